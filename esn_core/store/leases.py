"""What workers do with runs. Each write checks its ticket in its own transaction, so only one can count."""

import secrets
from typing import Any

import sqlalchemy as sa

from esn_core.arrays import Array
from esn_core.store.packing import unpack
from esn_core.store.progress import PackedProgress
from esn_core.store.records import ACTIVE, Progress, Ticket
from esn_core.store.roster import lease_seconds, of_this_version, this_process
from esn_core.store.schema import Now, checkpoints, runs
from esn_core.version import program_version

MOST_ATTEMPTS = 4
TURNS_PER_WORKER = 8  # of runs that are in no study


def new_token() -> str:
    return secrets.token_hex(16)


class Leases:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def overdue(self, study_id: str | None = None) -> list[Ticket]:
        """Runs of this version that nobody is seen to be handling, oldest first. The caller sends their tickets.

        A study offers only as many runs at a time as there are workers, so that later runs get their turn.
        """
        place = sa.func.row_number().over(partition_by=runs.c.study_id, order_by=(runs.c.position, runs.c.created))
        active = sa.select(runs.c.id, runs.c.study_id, place.label("place")).where(_ours()).subquery()
        turns = sa.case((active.c.study_id.is_(None), TURNS_PER_WORKER), else_=1)
        in_turn = (active.c.place <= turns) | (active.c.place <= turns * of_this_version().scalar_subquery())
        offered = sa.select(active.c.id).where(in_turn, active.c.study_id == study_id if study_id else sa.true())
        due = sa.select(runs.c.id).where(_ours(), runs.c.lease < Now(), runs.c.id.in_(offered))
        with self._engine.begin() as connection:
            if not connection.scalar(due.limit(1)):  # spares the write lock
                return []
            free = runs.c.id.in_(due.with_for_update(skip_locked=True).correlate(None))  # a frozen worker may hold one
            offer = runs.update().where(free).values(status="queued", lease=Now() + lease_seconds())
            rows = connection.execute(offer.returning(runs.c.created, runs.c.id, runs.c.token))
            return [Ticket(row.id, row.token) for row in sorted(rows)]

    def claim(self, ticket: Ticket) -> Ticket | None:
        """Swap a ticket for one that nobody else has. None if it is out of date."""
        claimed = Ticket(ticket.run_id, new_token())
        with self._engine.begin() as connection:
            if not _write(connection, ticket, token=claimed.token, attempts=runs.c.attempts + 1, worker=this_process()):
                return None
            attempts = connection.scalar(sa.select(runs.c.attempts).where(runs.c.id == ticket.run_id))
        if attempts and attempts > MOST_ATTEMPTS:
            self.fail(claimed, f"{MOST_ATTEMPTS} workers in a row died on this run, perhaps for lack of memory.")
            return None
        return claimed

    def renew(self, ticket: Ticket) -> bool:
        with self._engine.begin() as connection:
            return _write(connection, ticket)

    def fail(self, ticket: Ticket, error: str) -> None:
        with self._engine.begin() as connection:
            _write(connection, ticket, status="failed", error=error)

    def postpone(self, ticket: Ticket, note: str) -> None:
        """For a fault that is not the run's own, and so does not count against it."""
        with self._engine.begin() as connection:
            _write(connection, ticket, status="queued", note=note, attempts=0)

    def checkpoint(self, run_id: str) -> dict[str, Array] | None:
        with self._engine.connect() as connection:
            data = connection.scalar(sa.select(checkpoints.c.arrays).filter_by(run_id=run_id))
        return unpack(data) if data else None

    def commit(self, ticket: Ticket, progress: Progress) -> bool:
        """Store all of it. False, and nothing stored, if the run was stopped, deleted or taken over."""
        packed, status = PackedProgress(ticket.run_id, progress), "finished" if progress.finished else "running"
        news = {"latest": progress.latest, "seconds": runs.c.seconds + progress.seconds, "attempts": 0, "note": None}
        with self._engine.begin() as connection:
            if held := _write(connection, ticket, status=status, **news):
                packed.write(connection)
        return held


def _ours() -> sa.ColumnElement[bool]:
    """Another version's arithmetic may differ, so only its user moves a run to it, by resuming."""
    return runs.c.status.in_(ACTIVE) & (runs.c.version == program_version())


def _write(connection: sa.Connection, ticket: Ticket, **values: Any) -> bool:
    held = runs.update().where(runs.c.id == ticket.run_id, runs.c.token == ticket.token, _ours())
    return (
        connection.execute(held.values({"status": "running", "lease": Now() + lease_seconds()} | values)).rowcount == 1
    )
