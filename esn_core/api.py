"""Runs, for Python programs, the command and the dashboard alike.

The numerical modules are imported where they are needed, so that listing or stopping runs stays quick.
"""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from esn_core.analysis.front import Limits, best_within
from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.files import Files, write_files
from esn_core.settings import Settings, Spec, load
from esn_core.store import open_store
from esn_core.store.catalogue import LONGEST_NAME
from esn_core.store.records import RunRecord, Snapshot, Ticket

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from esn_core.experiments.base import Experiment
    from esn_core.experiments.reservoir import Reservoir


def run(
    spec: Spec = "continual",
    changes: Mapping[str, Any] | None = None,
    *,
    name: str | None = None,
    progress: bool = True,
) -> "Run":
    """Evolve in this process. An interrupt leaves the run stopped, and it can be resumed."""
    ticket = _create(spec, changes, name, held=True)
    return Run(ticket.run_id)._advance(ticket, progress)


def submit(spec: Spec = "continual", changes: Mapping[str, Any] | None = None, *, name: str | None = None) -> "Run":
    """Queue a run for the workers."""
    return Run(_create(spec, changes, name, held=False).run_id)


def runs() -> list["Run"]:
    """Newest first."""
    return [Run(record.id) for record in open_store().runs.all()]


def open_run(run_id: str) -> "Run":
    return Run(open_store().runs.get(run_id.strip().lower()).id)


def default_name(spec: Spec, settings: Settings) -> str:
    return Path(spec).stem[:LONGEST_NAME] if isinstance(spec, str | Path) else settings.experiment


def _create(spec: Spec, changes: Mapping[str, Any] | None, name: str | None, held: bool) -> Ticket:
    settings = load(spec, changes)
    return open_store().runs.create(settings, name or default_name(spec, settings), held=held)


class Run:
    """A handle on a stored run. Each call reads the store afresh."""

    def __init__(self, run_id: str) -> None:
        self.id = run_id
        self._store = open_store()

    def __repr__(self) -> str:
        record = self.record
        return f"<Run {self.id} {record.name!r}: {record.status}, {record.generation}/{record.generations}>"

    @property
    def record(self) -> RunRecord:
        return self._store.runs.get(self.id)

    @property
    def settings(self) -> Settings:
        return self.record.settings

    @property
    def status(self) -> str:
        return self.record.status

    @property
    def generation(self) -> int:
        return self.record.generation

    @property
    def experiment(self) -> "Experiment":
        from esn_core.experiments import experiment_for

        return experiment_for(self.settings)

    def stop(self) -> None:
        self._store.runs.stop(self.id)

    def resume(self, generations: int | None = None, *, progress: bool = True) -> "Run":
        """Go on in this process; up to `generations` if given, which extends a finished run."""
        return self._advance(self._store.runs.resume(self.id, generations, held=True), progress)

    def queue(self, generations: int | None = None) -> "Run":
        """Like `resume`, but on the workers."""
        self._store.runs.resume(self.id, generations)
        return self

    def wait(self, timeout: float = np.inf) -> "Run":
        """Until the run is neither queued nor running."""
        deadline = time.monotonic() + timeout
        while self.record.active:
            if time.monotonic() > deadline:
                raise TimeoutError(f"run {self.id} is still {self.status} after {timeout:g} s")
            time.sleep(0.1)
        return self

    def rename(self, name: str) -> None:
        self._store.runs.rename(self.id, name)

    def delete(self) -> None:
        self._store.runs.delete(self.id)

    def history(self) -> dict[str, Array]:
        """The columns of history.csv, with NaN where a measure is undefined."""
        rows = self._store.runs.history(self.id)
        names = [name for name in rows[0] if name != "survey"] if rows else []
        return {name: np.array([np.nan if row[name] is None else row[name] for row in rows]) for name in names}

    def front(self, generation: int | None = None) -> dict[str, Array]:
        """The objectives of any generation's front, in the order that `reservoir` counts."""
        generation = self.generation if generation is None else generation
        names, values = self.experiment.objective_signs, self._store.runs.front(self.id, generation)
        if values is None:
            raise UserError(f"run {self.id} has no generation {generation}")
        return dict(zip(names, values.reshape(-1, len(names)).T.copy(), strict=True))

    def snapshots(self) -> list[int]:
        """The generations whose reservoirs can be opened."""
        return self._store.runs.snapshot_generations(self.id)

    def snapshot(self, generation: int | None = None) -> Snapshot:
        if found := self._store.runs.snapshot(self.id, generation):
            return found
        if generation is None or not (kept := self.snapshots()):
            raise UserError(f"run {self.id} is {self.status} and has not completed a generation")
        nearest = min(kept, key=lambda other: abs(other - generation))
        raise UserError(f"the reservoirs of generation {generation} are not kept; the nearest kept is {nearest}")

    def reservoir(self, individual: int = 0, generation: int | None = None) -> "Reservoir":
        """One reservoir of the front, by default the first of the last generation."""
        generation, genes, scores = self.snapshot(generation)
        if not len(genes):
            raise UserError(f"generation {generation} has no front, because every evaluation failed")
        if not 0 <= individual < len(genes):
            raise UserError(f"individual should be from 0 to {len(genes) - 1} on this front, not {individual}")
        return self.experiment.reservoir(genes[individual], scores[individual], generation)

    def ancestor(self) -> "Reservoir":
        """The best of generation 0."""
        return self.reservoir(0, generation=0)

    def files(self) -> Files:
        from esn_core.export import run_files

        snapshot = self.snapshot()  # before the history, which then reaches at least as far
        return run_files(self.record, self._store.runs.history(self.id), snapshot)

    def export(self, folder: str | Path) -> Path:
        return write_files(self.files(), folder)

    def archive(self, file: str | Path) -> Path:
        """Write the whole run as one file, for `import_run`."""
        from esn_core.archive import archive_bytes

        file = Path(file)
        return write_files({file.name: archive_bytes(self._store, self.id)}, file.parent) / file.name

    def find(self, best: str, *, above: Limits | None = None, below: Limits | None = None) -> int:
        """The individual of the last front that is best in one objective, strictly within limits on any."""
        found = best_within(self.front(), self.experiment.objective_signs, best, above or {}, below or {})
        if found is None:
            raise UserError("no reservoir on the front is within these limits")
        return found

    def task_errors(self, task: str | Mapping[str, Any], generation: int | None = None) -> Array:
        """The front's held-out NRMSE on "narma10", on "mackey_glass", or on a series given as a task is."""
        from esn_core.analysis.standard_tasks import prediction
        from esn_core.kernels.threads import parallel_map

        series, reservoirs = prediction(task), self.experiment.reservoirs(*self.snapshot(generation))
        return np.array(parallel_map(lambda reservoir: reservoir.task_error(series), reservoirs))

    def analysis_files(self, individual: int = 0, generation: int | None = None, **flow: int) -> Files:
        from esn_core.experiments.reservoir import FlowOptions
        from esn_core.figures.panels import Options
        from esn_core.report import analysis_files

        options = Options(flow=FlowOptions(**flow), ancestor=self.ancestor)
        record, reservoir = self.record, self.reservoir(individual, generation)
        about = {"run": self.id, "name": record.name, "version": record.versions}
        about_it = about | {"generation": reservoir.generation, "individual": individual}
        return analysis_files(reservoir, record.settings, options, about_it)

    def inspect(self, folder: str | Path, individual: int = 0, generation: int | None = None, **flow: int) -> Path:
        """Write one reservoir's analysis and report. `flow` takes bins, history and length."""
        return write_files(self.analysis_files(individual, generation, **flow), folder)

    def figure(self, name: str, individual: int = 0, generation: int | None = None) -> "go.Figure":
        """Any figure of the run's page or of the explorer, for a notebook."""
        import plotly.graph_objects as go

        from esn_core.figures.panels import Options
        from esn_core.figures.views import view_of

        view = view_of(self.settings)
        if name in view.charts:
            return go.Figure(view.charts[name].draw(self.settings, self._store.runs.history(self.id)))
        panels = {key: panel for key, panel in view.panels.items() if panel.height}
        if name not in panels:
            raise UserError(f"there is no figure {name!r}. Choose from {', '.join([*view.charts, *panels])}.")
        reservoir = self.reservoir(individual, generation)
        options = Options(ancestor=self.ancestor, significance=lambda: reservoir.flow().significance())
        return go.Figure(panels[name].draw(reservoir, options))

    def _advance(self, ticket: Ticket, progress: bool) -> "Run":
        try:
            from tqdm import tqdm

            from esn_core.runner import see_through

            record = self.record
            with tqdm(
                desc=self.id,
                total=record.generations,
                initial=record.generation,
                unit="gen",
                disable=not progress,
            ) as bar:
                see_through(self._store, ticket, lambda row: bar.update(row["generation"] - bar.n))
        except KeyboardInterrupt:
            self.stop()
            raise
        return self
