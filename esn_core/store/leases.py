"""What workers do with runs. Each write checks its ticket in its own transaction, so only one can count."""

import secrets
from typing import Any

import sqlalchemy as sa

from esn_core.arrays import Array
from esn_core.store.packing import pack, unpack
from esn_core.store.records import ACTIVE, Progress, Snapshot, Ticket
from esn_core.store.schema import Now, checkpoints, generations, runs, snapshots, workers

LEASE_SECONDS = 10.0
MOST_ATTEMPTS = 4
PASSING_SNAPSHOTS = 12  # some seconds' worth, so that a front on screen can still be opened

_WORKERS = sa.select(sa.func.count()).where(workers.c.lease >= Now())


def new_token() -> str:
    return secrets.token_hex(16)


class Leases:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def overdue(self, study_id: str | None = None) -> list[Ticket]:
        """Runs that nobody is seen to be handling, oldest first. The caller sends their tickets to the workers.

        A study offers only as many runs at a time as there are workers, so that later runs get their turn.
        """
        place = sa.func.row_number().over(partition_by=runs.c.study_id, order_by=runs.c.position).label("place")
        active = sa.select(runs.c.id, runs.c.study_id, place).where(runs.c.status.in_(ACTIVE)).subquery()
        in_turn = active.c.study_id.is_(None) | (active.c.place == 1) | (active.c.place <= _WORKERS.scalar_subquery())
        offered = sa.select(active.c.id).where(in_turn, active.c.study_id == study_id if study_id else sa.true())
        due = runs.c.status.in_(ACTIVE) & (runs.c.lease < Now()) & runs.c.id.in_(offered)
        with self._engine.begin() as connection:
            if not connection.scalar(sa.select(sa.exists().where(due))):  # spares the write lock
                return []
            offer = runs.update().where(due).values(status="queued", lease=Now() + LEASE_SECONDS)
            rows = connection.execute(offer.returning(runs.c.created, runs.c.id, runs.c.token))
            return [Ticket(row.id, row.token) for row in sorted(rows)]

    def claim(self, ticket: Ticket) -> Ticket | None:
        """Swap a ticket for one that nobody else has. None if it is out of date."""
        claimed = Ticket(ticket.run_id, new_token())
        with self._engine.begin() as connection:
            if not _write(connection, ticket, token=claimed.token, attempts=runs.c.attempts + 1):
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

    def checkpoint(self, run_id: str) -> dict[str, Array] | None:
        with self._engine.connect() as connection:
            data = connection.scalar(sa.select(checkpoints.c.arrays).filter_by(run_id=run_id))
        return unpack(data) if data else None

    def commit(self, ticket: Ticket, progress: Progress) -> bool:
        """Store all of it. False, and nothing stored, if the run was stopped, deleted or taken over."""
        run_id, checkpoint = ticket.run_id, pack(progress.checkpoint)
        rows = [
            {
                "run_id": run_id,
                "generation": row["generation"],
                "metrics": row,
                "front": front.astype("<f8").tobytes(),
            }
            for row, front in zip(progress.rows, progress.fronts, strict=True)
        ]
        fronts = [_snapshot_row(run_id, snapshot, True) for snapshot in progress.lasting]
        if progress.passing:
            fronts.append(_snapshot_row(run_id, progress.passing, False))
        passing = (snapshots.c.run_id == run_id) & ~snapshots.c.lasting
        newest = sa.select(snapshots.c.generation).where(passing).order_by(snapshots.c.generation.desc())
        newest = newest.limit(PASSING_SNAPSHOTS).correlate(None)
        status = "finished" if progress.finished else "running"
        seconds = runs.c.seconds + progress.seconds
        with self._engine.begin() as connection:
            if not _write(connection, ticket, status=status, latest=progress.latest, seconds=seconds, attempts=0):
                return False
            connection.execute(generations.insert(), rows)
            connection.execute(snapshots.delete().where(passing, snapshots.c.generation.not_in(newest)))
            connection.execute(checkpoints.delete().filter_by(run_id=run_id))
            connection.execute(snapshots.insert(), fronts)
            connection.execute(checkpoints.insert().values(run_id=run_id, arrays=checkpoint))
        return True

    def announce_worker(self, name: str, *, alive: bool = True) -> None:
        with self._engine.begin() as connection:
            connection.execute(workers.delete().where((workers.c.name == name) | (workers.c.lease < Now())))
            if alive:
                connection.execute(workers.insert().values(name=name, lease=Now() + LEASE_SECONDS))

    def worker_count(self) -> int:
        with self._engine.connect() as connection:
            return connection.scalar(_WORKERS) or 0


def _write(connection: sa.Connection, ticket: Ticket, **values: Any) -> bool:
    held = runs.update().where(runs.c.id == ticket.run_id, runs.c.token == ticket.token, runs.c.status.in_(ACTIVE))
    return connection.execute(held.values({"status": "running", "lease": Now() + LEASE_SECONDS} | values)).rowcount == 1


def _snapshot_row(run_id: str, snapshot: Snapshot, lasting: bool) -> dict[str, Any]:
    arrays = pack({"genes": snapshot.genes, "scores": snapshot.scores})
    return {"run_id": run_id, "generation": snapshot.generation, "lasting": lasting, "arrays": arrays}
