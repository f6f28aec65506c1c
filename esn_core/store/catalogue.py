"""What users do with runs: create, read, stop, resume, rename and delete."""

import logging
import secrets
from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import sqlalchemy as sa

from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.settings import Settings, load
from esn_core.store.database import shrink
from esn_core.store.datasets import fetch_data, keep_data
from esn_core.store.leases import new_token
from esn_core.store.packing import unpack
from esn_core.store.progress import PackedProgress
from esn_core.store.records import ACTIVE, Progress, Row, RunRecord, Snapshot, Ticket
from esn_core.store.roster import lease_seconds
from esn_core.store.schema import Now, generations, runs, snapshots
from esn_core.version import program_version

LONGEST_NAME = 120
ALL_DRAWN = 1000  # generations; then every 10th to ten times as many, and so on

# A run whose worker has gone silent is waiting, whether or not anything has noticed yet.
_status = sa.case((runs.c.status.in_(ACTIVE) & (runs.c.lease < Now()), "queued"), else_=runs.c.status)
_records = sa.select(
    *runs.c["id", "name", "version", "earlier", "created", "latest", "seconds", "error", "note", "worker"],
    *runs.c["study_id", "position"],
    runs.c.settings.label("values"),
    _status.label("status"),
)


class Catalogue:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine, self.fetch = engine, partial(fetch_data, engine)

    def create(self, settings: Settings, name: str, *, held: bool = False) -> Ticket:
        """A new run, for the workers; or, if `held`, for the caller to advance."""
        ticket = Ticket(new_id(), new_token())
        with self._engine.begin() as connection:
            _insert(connection, settings, new_run(ticket, settings, name, held))
        return ticket

    def adopt(self, settings: Settings, name: str, version: str, earlier: list[Any], progress: Progress) -> str:
        """A run that has come this far elsewhere."""
        row = new_run(Ticket(new_id(), ""), settings, name, held=False)
        row |= {"version": version, "earlier": earlier, "latest": progress.latest, "seconds": progress.seconds}
        packed = PackedProgress(row["id"], progress)
        with self._engine.begin() as connection:
            _insert(connection, settings, row | {"status": "finished" if progress.finished else "stopped"})
            packed.write(connection)
        return row["id"]

    def get(self, run_id: str) -> RunRecord:
        found = self._read(_records.where(runs.c.id == run_id)) if run_id.isalnum() else []
        if not found:
            raise UserError(f"there is no run with the id {run_id!r}")
        return self._record(found[0])

    def all(self, limit: int | None = None) -> list[RunRecord]:
        """Newest first."""
        return [self._record(row) for row in self._read(_records.order_by(runs.c.created.desc()).limit(limit))]

    def outline(self) -> list[tuple[Any, ...]]:
        """A few columns that change whenever any run does, but for the progress of an active one."""
        settled = sa.case((runs.c.status.in_(ACTIVE), 0), else_=runs.c.seconds)
        query = sa.select(runs.c.id, runs.c.name, _status, runs.c.latest.is_(None), settled).order_by(runs.c.id)
        return list(map(tuple, self._read(query)))

    def active(self) -> list[RunRecord]:
        """Oldest first."""
        query = _records.where(runs.c.status.in_(ACTIVE)).order_by(runs.c.created, runs.c.position)
        return [self._record(row) for row in self._read(query)]

    def of_study(self, study_id: str) -> list[RunRecord]:
        query = _records.where(runs.c.study_id == study_id).order_by(runs.c.position)
        return [self._record(row) for row in self._read(query)]

    def rename(self, run_id: str, name: str) -> None:
        self._change(run_id, runs.update().values(name=checked_name(name)))

    def stop(self, run_id: str) -> None:
        self._change(run_id, runs.update().where(runs.c.status.in_(ACTIVE)).values(status="stopped", token=""))

    def resume(self, run_id: str, until: int | None = None, *, held: bool = False) -> Ticket:
        """Let a run go on, to generation `until` if given. Whoever was advancing it loses it."""
        ticket = Ticket(run_id, new_token())
        self.get(run_id)
        with self._engine.begin() as connection:
            # Taking the token first keeps the run from moving on while it is checked.
            this = runs.update().where(runs.c.id == run_id)
            connection.execute(this.values(error=None, note=None, **_waiting(ticket, held)))
            run = self._record(connection.execute(_records.where(runs.c.id == run_id)).one())
            settings = run.settings if until is None else load(run.settings, {"search.generations": until})
            if settings.search.generations <= run.generation:
                raise UserError(
                    f"run {run_id} has reached generation {run.generation:,}: to extend it, ask for more generations"
                )
            earlier = run.earlier
            if run.latest and run.version != program_version():
                earlier = [*earlier, (run.generation, run.version)]
                notice = "Run %s was evolved with version %s and goes on with %s, whose numbers may differ."
                logging.getLogger(__name__).warning(notice, run_id, run.version, program_version())
            values = settings.model_dump(mode="json")
            connection.execute(this.values(settings=values, version=program_version(), earlier=earlier))
        return ticket

    def delete(self, run_id: str) -> None:
        self._change(run_id, runs.delete())
        shrink(self._engine)

    def history(self, run_id: str, after: int = -1, *, thinned: bool = False) -> list[Row]:
        number = generations.c.generation
        query = sa.select(generations.c.metrics).where(generations.c.run_id == run_id, number > after)
        if thinned:
            query = query.where(
                sa.or_(*((number <= ALL_DRAWN * step) & (number % step == 0) for step in (1, 10, 100, 1000)))
            )
        return [row.metrics for row in self._read(query.order_by(generations.c.generation))]

    def histories(self, run_ids: list[str], chosen: Iterable[int]) -> dict[str, list[Row]]:
        """The rows of some generations, for many runs at once."""
        found: dict[str, list[Row]] = {run_id: [] for run_id in run_ids}
        query = sa.select(generations.c.run_id, generations.c.metrics).order_by(*generations.primary_key)
        for run_id, row in self._read(
            query.where(generations.c.run_id.in_(run_ids), generations.c.generation.in_(chosen))
        ):
            found[run_id].append(row)
        return found

    def last_fronts(self, run_ids: list[str]) -> dict[str, Array]:
        last = generations.c.generation == runs.c.latest["generation"].as_integer()
        query = sa.select(runs.c.id, generations.c.front).join(generations).where(runs.c.id.in_(run_ids), last)
        return {run_id: np.frombuffer(front, "<f8") for run_id, front in self._read(query)}

    def front(self, run_id: str, generation: int) -> Array | None:
        """The front's objectives, row after row."""
        query = sa.select(generations.c.front).filter_by(run_id=run_id, generation=generation)
        return next((np.frombuffer(row.front, "<f8") for row in self._read(query)), None)

    def fronts(self, run_id: str) -> list[Array]:
        query = sa.select(generations.c.front).filter_by(run_id=run_id).order_by(generations.c.generation)
        return [np.frombuffer(row.front, "<f8") for row in self._read(query)]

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

    def _record(self, row: Any) -> RunRecord:
        return RunRecord(**row._asdict(), fetch=self.fetch)

    def _read(self, query: sa.Executable) -> list[Any]:
        with self._engine.connect() as connection:
            return list(connection.execute(query))

    def _change(self, run_id: str, statement: sa.Update | sa.Delete) -> None:
        self.get(run_id)
        with self._engine.begin() as connection:
            connection.execute(statement.where(runs.c.id == run_id))


def new_id() -> str:
    return secrets.choice("abcd") + secrets.token_hex(5)[1:]  # a spreadsheet never takes it for a number


def new_run(ticket: Ticket, settings: Settings, name: str, held: bool) -> dict[str, Any]:
    row = {"id": ticket.run_id, "name": checked_name(name), "settings": settings.model_dump(mode="json")}
    return row | {"version": program_version(), "earlier": [], "seconds": 0} | _waiting(ticket, held)


def _insert(connection: sa.Connection, settings: Settings, row: dict[str, Any]) -> None:
    connection.execute(runs.insert().values(created=Now(), **row))
    keep_data(connection, settings.own_data(), run_id=row["id"])


def _waiting(ticket: Ticket, held: bool) -> dict[str, Any]:
    return {
        "status": "queued",
        "token": ticket.token,
        "attempts": 0,
        "lease": Now() + lease_seconds() if held else 0,
    }


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 1 <= len(name) <= LONGEST_NAME or not name.replace("\u200d", "").isprintable():
        raise UserError(f"a name should have from 1 to {LONGEST_NAME} printable characters")
    return name
