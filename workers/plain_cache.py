"""A diskcache that holds only text and bytes, so that nothing read from it is ever unpickled."""

from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import MODE_PICKLE


class _PlainDisk(diskcache.Disk):
    def get(self, key: Any, raw: bool) -> Any:
        return super().get(key, raw) if raw else None

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode == MODE_PICKLE:
            raise FileNotFoundError("only text and bytes are read")  # diskcache takes this for a miss
        return super().fetch(mode, filename, value, read)


def plain_cache(folder: Path, **settings: Any) -> diskcache.Cache:
    return diskcache.Cache(folder, disk=_PlainDisk, **settings)
