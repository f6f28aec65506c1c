"""The only record of runs, and the only code that knows SQL."""

import os
import shutil
from functools import cache
from pathlib import Path
from typing import NamedTuple

from esn_core.home import home
from esn_core.store.catalogue import Catalogue
from esn_core.store.database import connect
from esn_core.store.leases import Leases
from esn_core.store.roster import Roster, lease_seconds
from esn_core.store.studies import Studies

LEAST_ROOM = 20_000_000  # bytes


class Store(NamedTuple):
    runs: Catalogue
    leases: Leases
    studies: Studies
    workers: Roster
    file: Path | None  # of an SQLite store

    def disk_is_full(self) -> bool:
        return self.file is not None and shutil.disk_usage(self.file).free < LEAST_ROOM


def open_store() -> Store:
    """The store that ESN_DATABASE_URL names, or else the one in the data folder."""
    return _open(os.environ.get("ESN_DATABASE_URL"), home())


@cache
def _open(address: str | None, folder: Path) -> Store:
    lease_seconds()  # a mistake in it shows before anything is stored
    engine = connect(address, folder)
    file = Path(engine.url.database) if engine.dialect.name == "sqlite" and engine.url.database else None
    return Store(Catalogue(engine), Leases(engine), Studies(engine), Roster(engine), file)
