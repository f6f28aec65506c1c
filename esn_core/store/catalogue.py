"""What users do with runs: create, read, stop, resume, rename and delete."""

import secrets
from importlib.metadata import version
from typing import Any

import numpy as np
import sqlalchemy as sa

from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.settings import EXPERIMENTS, Settings, load
from esn_core.store.leases import LEASE_SECONDS, new_token
from esn_core.store.packing import unpack
from esn_core.store.records import ACTIVE, Row, RunRecord, Snapshot, Ticket
from esn_core.store.schema import Now, generations, runs, snapshots

LONGEST_NAME = 120

# A run whose worker has gone silent is waiting, whether or not anything has noticed yet.
_status = sa.case((runs.c.status.in_(ACTIVE) & (runs.c.lease < Now()), "queued"), else_=runs.c.status)
_records = sa.select(
    *runs.c["id", "name", "settings", "version", "created", "latest", "seconds", "error"],
    _status.label("status"),
)


class Catalogue:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def create(self, settings: Settings, name: str, *, held: bool = False) -> Ticket:
        """A new run, for the workers; or, if `held`, for the caller to advance."""
        ticket = Ticket(secrets.choice("abcdef") + secrets.token_hex(4)[1:], new_token())  # never looks numeric
        with self._engine.begin() as connection:
            connection.execute(
                runs.insert().values(
                    id=ticket.run_id,
                    name=_checked_name(name),
                    settings=settings.model_dump(),
                    version=version("esn-evolve"),
                    created=Now(),
                    seconds=0,
                    **_waiting(ticket, held),
                )
            )
        return ticket

    def get(self, run_id: str) -> RunRecord:
        found = self._read(_records.where(runs.c.id == run_id)) if run_id.isalnum() else []
        if not found:
            raise UserError(f"there is no run with the id {run_id!r}")
        return _record(found[0])

    def all(self, limit: int | None = None) -> list[RunRecord]:
        """Newest first."""
        return [_record(row) for row in self._read(_records.order_by(runs.c.created.desc()).limit(limit))]

    def rename(self, run_id: str, name: str) -> None:
        self._change(run_id, runs.update().values(name=_checked_name(name)))

    def stop(self, run_id: str) -> None:
        self._change(run_id, runs.update().where(runs.c.status.in_(ACTIVE)).values(status="stopped", token=""))

    def resume(self, run_id: str, until: int | None = None, *, held: bool = False) -> Ticket:
        """Let a run go on, to generation `until` if given. Whoever was advancing it loses it."""
        ticket = Ticket(run_id, new_token())
        self.get(run_id)
        with self._engine.begin() as connection:
            # Taking the token first keeps the run from moving on while it is checked.
            this = runs.update().where(runs.c.id == run_id)
            connection.execute(this.values(error=None, **_waiting(ticket, held)))
            run = _record(connection.execute(_records.where(runs.c.id == run_id)).one())
            settings = run.settings if until is None else load(run.settings, {"search.generations": until})
            if settings.search.generations <= run.generation:
                raise UserError(
                    f"run {run_id} has reached generation {run.generation:,}: to extend it, ask for more generations"
                )
            connection.execute(this.values(settings=settings.model_dump()))
        return ticket

    def delete(self, run_id: str) -> None:
        self._change(run_id, runs.delete())

    def history(self, run_id: str, after: int = -1) -> list[Row]:
        query = sa.select(generations.c.metrics).where(generations.c.run_id == run_id, generations.c.generation > after)
        return [row.metrics for row in self._read(query.order_by(generations.c.generation))]

    def front(self, run_id: str, generation: int) -> Array | None:
        """The front's objectives, row after row."""
        query = sa.select(generations.c.front).filter_by(run_id=run_id, generation=generation)
        return next((np.frombuffer(row.front, "<f8") for row in self._read(query)), None)

    def snapshot_generations(self, run_id: str) -> list[int]:
        """Those that will stay, and the newest."""
        query = sa.select(snapshots.c.generation, snapshots.c.lasting).filter_by(run_id=run_id)
        rows = self._read(query.order_by(snapshots.c.generation))
        return [row.generation for row in rows if row.lasting or row is rows[-1]]

    def snapshot(self, run_id: str, generation: int | None = None) -> Snapshot | None:
        """Of the given generation, or the newest."""
        query = sa.select(snapshots.c.generation, snapshots.c.arrays).filter_by(run_id=run_id)
        if generation is not None:
            query = query.filter_by(generation=generation)
        rows = self._read(query.order_by(snapshots.c.generation.desc()).limit(1))
        return Snapshot(rows[0].generation, **unpack(rows[0].arrays)) if rows else None

    def keep_snapshot(self, run_id: str, generation: int) -> None:
        with self._engine.begin() as connection:
            passing = snapshots.update().filter_by(run_id=run_id, generation=generation, lasting=False)
            connection.execute(passing.values(lasting=True))

    def _read(self, query: sa.Executable) -> list[Any]:
        with self._engine.connect() as connection:
            return list(connection.execute(query))

    def _change(self, run_id: str, statement: sa.Update | sa.Delete) -> None:
        self.get(run_id)
        with self._engine.begin() as connection:
            connection.execute(statement.where(runs.c.id == run_id))


def _waiting(ticket: Ticket, held: bool) -> dict[str, Any]:
    return {
        "status": "queued",
        "token": ticket.token,
        "attempts": 0,
        "lease": Now() + LEASE_SECONDS if held else 0,
    }


def _record(row: Any) -> RunRecord:
    settings = EXPERIMENTS[row.settings["experiment"]].model_validate(row.settings)
    return RunRecord(**row._asdict() | {"settings": settings})


def _checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 1 <= len(name) <= LONGEST_NAME or not name.replace("\u200d", "").isprintable():
        raise UserError(f"a name should have from 1 to {LONGEST_NAME} printable characters")
    return name
