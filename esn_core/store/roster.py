"""The workers, for as long as they keep announcing themselves."""

import os
import socket

import sqlalchemy as sa

from esn_core.errors import UserError
from esn_core.store.records import WorkerRecord
from esn_core.store.schema import Now, workers
from esn_core.version import program_version


def lease_seconds() -> int:
    text = os.environ.get("ESN_LEASE_SECONDS") or "10"
    if not text.isdecimal() or not 1 <= int(text) <= 3600:
        raise UserError(f"ESN_LEASE_SECONDS must be a whole number from 1 to 3600, not {text!r}")
    return int(text)


def this_process() -> str:
    return f"{os.getpid()}@{socket.gethostname()}"


def of_this_version() -> sa.Select:
    return sa.select(sa.func.count()).where(workers.c.lease >= Now(), workers.c.version == program_version())


class Roster:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def announce(self, name: str, threads: int, note: str | None = None) -> None:
        row = {"name": name, "version": program_version(), "threads": threads, "note": note}
        gone = sa.select(workers.c.name).where(workers.c.lease < Now()).with_for_update(skip_locked=True)
        with self._engine.begin() as connection:
            connection.execute(workers.delete().where((workers.c.name == name) | workers.c.name.in_(gone)))
            connection.execute(workers.insert().values(lease=Now() + lease_seconds(), **row))

    def withdraw(self, name: str) -> None:
        with self._engine.begin() as connection:
            connection.execute(workers.delete().filter_by(name=name))

    def all(self) -> list[WorkerRecord]:
        query = sa.select(*workers.c[WorkerRecord._fields]).where(workers.c.lease >= Now()).order_by(workers.c.name)
        with self._engine.connect() as connection:
            return [WorkerRecord(*row) for row in connection.execute(query)]

    def count(self) -> int:
        """Those that take this program's runs."""
        with self._engine.connect() as connection:
            return connection.scalar(of_this_version()) or 0
