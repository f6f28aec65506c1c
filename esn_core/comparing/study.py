"""Studies, for Python programs, the command and the dashboard alike."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from esn_core.api import Run, default_name, open_run
from esn_core.errors import UserError
from esn_core.files import Files, write_files
from esn_core.settings import Spec, load
from esn_core.settings.design import QUESTIONS, Named, Varied, design
from esn_core.store import open_store
from esn_core.store.records import Row, RunRecord, StudyRecord

if TYPE_CHECKING:
    from esn_core.comparing.comparison import Comparison


def study(
    spec: Spec,
    changes: Mapping[str, Any] | None = None,
    *,
    seeds: int,
    vary: Varied | None = None,
    conditions: Named | None = None,
    question: str | None = None,
    name: str | None = None,
) -> "Study":
    """Queue conditions × seeds, counted up from the settings' seed. `wait` sees it through."""
    if question is not None:
        if question not in QUESTIONS or conditions or vary:
            raise UserError(f"question should be {' or '.join(QUESTIONS)}, and brings its own conditions")
        conditions, name = QUESTIONS[question].conditions, name or QUESTIONS[question].title
    base = load(spec, changes)
    designed = design(base, conditions or {}, vary or {}, seeds)
    return Study(open_store().studies.create(name or default_name(spec, base), designed, seeds))


def studies() -> list["Study"]:
    """Newest first."""
    return [Study(record.id) for record in open_store().studies.all()]


def open_study(study_id: str) -> "Study":
    return Study(open_store().studies.get(study_id.strip().lower()).id)


def compare(runs: Iterable[Run | str]) -> "Comparison":
    """Any runs of one experiment. Those that differ in their seed alone are one condition."""
    from esn_core.comparing.comparison import Comparison

    return Comparison.of_runs((open_run(run) if isinstance(run, str) else run).record for run in runs)


class Study:
    """A handle on a stored study. Each call reads the store afresh."""

    def __init__(self, study_id: str) -> None:
        self.id = study_id
        self._store = open_store()

    def __repr__(self) -> str:
        record = self.record
        return f"<Study {self.id} {record.name!r}: {len(record.conditions)} conditions × {record.seeds} seeds>"

    @property
    def record(self) -> StudyRecord:
        return self._store.studies.get(self.id)

    def run_records(self) -> list[RunRecord]:
        return self._store.runs.of_study(self.id)

    def runs(self) -> list[Run]:
        return [Run(record.id) for record in self.run_records()]

    def stop(self) -> None:
        self._store.studies.stop(self.id)

    def resume(self) -> "Study":
        """Queue again its stopped and failed runs, and those that wait for another version."""
        for run in self.run_records():
            if run.resumable:
                self._store.runs.resume(run.id)
        return self

    def add_seeds(self, seeds: int) -> "Study":
        self._store.studies.add_seeds(self.id, seeds)
        return self

    def delete(self) -> None:
        """With all its runs."""
        self._store.studies.delete(self.id)

    def wait(self, *, progress: bool = True) -> "Study":
        """Until no run is queued or running. With no worker about, this process does the work."""
        try:
            from tqdm import tqdm

            with tqdm(desc=self.id, unit="gen", disable=not progress) as bar:

                def report_active(_: object = None) -> bool:
                    records = self.run_records()
                    bar.total = sum(run.generations for run in records)
                    bar.update(sum(run.generation for run in records) - bar.n)
                    return any(run.active for run in records)

                while report_active():
                    if self._store.workers.count() or not self._work(report_active):
                        time.sleep(0.25)
        except KeyboardInterrupt:
            self.stop()
            raise
        return self

    def comparison(self) -> "Comparison":
        from esn_core.comparing.comparison import Comparison

        record, found = self.record, self.run_records()
        names, gone = list(record.conditions), len(record.conditions) * record.seeds - len(found)
        runs = {name: [run for run in found if (run.position or 0) % len(names) == k] for k, name in enumerate(names)}
        return Comparison(record.conditions, runs, [f"{gone} of its runs were deleted."] if gone > 0 else [])

    def files(self) -> Files:
        from esn_core.comparing.presentation import comparison_files

        return comparison_files(self.comparison(), self.record.name)

    def export(self, folder: str | Path) -> Path:
        return write_files(self.files(), folder)

    def _work(self, on_commit: Callable[[Row], object]) -> bool:
        from esn_core.runner import see_through

        tickets = self._store.leases.overdue(self.id)
        for ticket in tickets:
            try:
                see_through(self._store, ticket, on_commit)
            except Exception as error:  # the run shows it, and the others go on
                logging.getLogger(__name__).warning("Run %s failed: %s", ticket.run_id, error)
        return bool(tickets)
