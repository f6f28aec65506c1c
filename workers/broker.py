"""The embedded broker: a kombu transport over diskcache's queues, for the processes of one machine."""

from queue import Empty
from typing import Any

import diskcache
from kombu.transport import virtual
from kombu.utils import json

from esn_core.home import home


class Channel(virtual.Channel):
    def __init__(self, connection: Any, **options: Any) -> None:
        super().__init__(connection, **options)
        self._queues = diskcache.Cache(home() / "broker", eviction_policy="none")

    def _put(self, queue: str, message: Any, **_: Any) -> None:
        self._queues.push(json.dumps(message), prefix=queue, retry=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        _, text = self._queues.pull(prefix=queue, retry=True) if len(self._queues) else (None, None)
        if text is None:
            raise Empty
        return json.loads(text)

    def _size(self, queue: str) -> int:
        return len(self._queues)  # there is only the one queue

    def _purge(self, queue: str) -> int:
        return self._queues.clear(retry=True)

    def close(self) -> None:
        super().close()
        self._queues.close()


class Transport(virtual.Transport):
    Channel = Channel
    polling_interval = 0.05
    driver_type = driver_name = "diskcache"
