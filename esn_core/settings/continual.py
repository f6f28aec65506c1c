"""Settings of the `continual` experiment. The defaults are the `continual` preset."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from esn_core.data import Data, Fetch
from esn_core.reading.matrix import MOST_NODES
from esn_core.settings.base import AnyCase, Own, Real, Search, Section, Settings, Whole
from esn_core.settings.own_data import fitting_grid, with_start, with_tasks
from esn_core.settings.tasks import Parity, Series, Sine, Task

MOST_HELD_OUT_STEPS = 2_000_000


class Grid(Section):
    rows: Whole = Field(6, ge=1, le=MOST_NODES, title="Rows", description="There is a node in each cell.")
    cols: Whole = Field(6, ge=1, le=MOST_NODES, title="Columns", description="Neighbours are 1 apart.")


class Cost(Section):
    probability: Real = Field(
        0.5,
        ge=0,
        le=1,
        title="Cost probability",
        description="Share of generations in which cost counts. 0 selects on error alone.",
    )
    weights: Annotated[Literal["genes", "normalised"], AnyCase] = Field(
        "genes", title="Costed weights", description="The genes W0, or W after scaling to its radius."
    )
    distances: Annotated[Literal["grid", "shuffled"], AnyCase] = Field(
        "grid", title="Distances", description="Shuffled distances are a control: cost without geometry."
    )


class Dynamics(Section):
    spectral_radius: Real = Field(
        1.0, ge=1e-6, le=1e9, title="Spectral radius α", description="W is the genes scaled to this radius."
    )
    input_scale: Real = Field(
        3.0, ge=0.001, le=100, title="Input scale", description="Input weights lie within ± this."
    )
    feedback_scale: Real = Field(
        0.1, ge=0.001, le=100, title="Feedback scale", description="Feedback weights lie within ± this."
    )
    evolve_inputs: bool = Field(
        True, title="Evolve inputs", description="Input and feedback weights are genes too. Otherwise all share them."
    )
    feedback: Annotated[Literal["output", "teacher", "none"], AnyCase] = Field(
        "output", title="Feedback", description="What the reservoir hears of the step before."
    )


class Start(Section):
    recurrence: Real = Field(
        0.04,
        ge=0.001,
        le=1,
        title="Recurrence",
        description="Scales the first weights to a node itself and to earlier ones. 1 is a uniform matrix.",
    )
    data: Own | None = Field(None, title="Your matrix", description="The first generation descends from it.")
    share: Real = Field(
        1.0, gt=0, le=1, title="Seeded share", description="Of the first generation, if you give a matrix."
    )


class Readout(Section):
    forgetting: Real = Field(
        0.7, gt=0, le=1, title="Forgetting factor μ", description="Lower forgets faster; 1 never forgets."
    )
    delta: Real = Field(0.1, ge=1e-12, le=1e12, title="Regularisation δ", description="Learning starts from R = I/δ.")
    bounded: bool = Field(True, title="Bounded", description="Keeps R from winding up. Unbounded is as printed.")


class Streams(Section):
    steps: Whole = Field(480, ge=8, le=100_000, title="Steps", description="Length of a stream.")
    block: Whole = Field(16, ge=4, le=5_000, title="Block length", description="Steps until the task switches.")
    order: Annotated[Literal["cyclic", "random"], AnyCase] = Field(
        "cyclic", title="Order", description="Random shuffles each round of the tasks."
    )
    unscored: Whole = Field(160, ge=0, title="Unscored steps", description="The error leaves out this start.")
    held_out: Whole = Field(
        16, ge=1, le=256, title="Held-out streams", description="Streams that selection never sees."
    )
    fresh: bool = Field(
        True, title="Fresh streams", description="A new one each generation. A fixed one is learnt by heart."
    )


class Variation(Section):
    crossover: Annotated[Literal["uniform", "sbx"], AnyCase] = Field(
        "uniform", title="Crossover", description="Swap genes, or blend them (simulated binary)."
    )
    crossover_probability: Real = Field(
        0.8, ge=0, le=1, title="Crossover chance", description="For each pair of parents."
    )
    mutation: Annotated[Literal["refine", "zero-or-redraw", "redraw", "polynomial", "gaussian"], AnyCase] = Field(
        "refine", title="Mutation", description="What happens to a gene that mutates."
    )
    mutants: Annotated[Literal["each", "one"], AnyCase] = Field(
        "each", title="Mutants", description="Each child may mutate, or one child in a generation."
    )
    mutation_probability: Real = Field(
        0.8, ge=0, le=1, title="Mutation chance", description="That such a child does mutate."
    )
    gene_rate: Real = Field(
        0.035,
        ge=0,
        le=1,
        title="Gene rate",
        description="Share of its genes that change; on average at least one.",
    )
    sigma: Real = Field(0.1, gt=0, le=2, title="Gaussian σ", description="Step of refining and Gaussian mutation.")
    eta: Real = Field(
        20.0,
        ge=0,
        le=1000,
        title="Index η",
        description="Of SBX and polynomial mutation; higher stays closer.",
    )


class ContinualSettings(Settings):
    experiment: Literal["continual"] = "continual"
    search: Search = Field(Search(population=250), title="Search")
    tasks: tuple[Task, ...] = Field((Sine(), Parity()), title="Tasks", description="They take turns in the stream.")
    stream: Streams = Field(default_factory=Streams, title="Stream")
    cost: Cost = Field(default_factory=Cost, title="Connection cost")
    grid: Grid = Field(default_factory=Grid, title="Grid")
    reservoir: Dynamics = Field(default_factory=Dynamics, title="Reservoir")
    readout: Readout = Field(default_factory=Readout, title="Readout")
    start: Start = Field(default_factory=Start, title="First generation")
    variation: Variation = Field(default_factory=Variation, title="Variation")

    @classmethod
    def prepared(cls, values: dict[str, Any], fetch: Fetch | None) -> dict[str, Any]:
        return with_start(with_tasks(values, [task.model_dump() for task in cls().tasks], fetch), fetch)

    def own_data(self) -> set[Data]:
        series = {task.data for task in self.tasks if isinstance(task, Series)}
        return series | ({self.start.data} if self.start.data else set())

    @property
    def nodes(self) -> int:
        return self.start.data.columns if self.start.data else self.grid.rows * self.grid.cols

    def work(self) -> float:
        double = self.precision == "float64"
        learning = 1.1e-10 * self.stream.steps * self.nodes * (self.nodes + 10) * (2 if double else 1)
        radius = 5e-10 * self.nodes**3 * (5 if double else 1)
        # Children that equal a parent are not scored, and where they are kept they grow common.
        new = 0.5 if self.search.copies == "keep" and self.variation.mutants == "one" else 0.8
        return 0.001 + self.search.population * (learning * (new + self.stream.fresh) + new * radius)

    def conflicts(self) -> dict[str, str]:
        if not 2 <= self.nodes <= MOST_NODES:
            return {"grid.rows": f"times grid.cols should be from 2 to {MOST_NODES} nodes, not {self.nodes:,}"}
        problems, stream = self._past_limits(self.nodes**2) | self._start_conflicts(), self.stream
        least = stream.unscored + len(self.tasks) * stream.block * (2 if stream.order == "random" else 1)
        if stream.steps < least:
            problems["stream.steps"] = (
                f"should be at least {least:,}, so that a block of each task (stream.block) is scored "
                "after stream.unscored"
            )
        if stream.held_out * stream.steps > MOST_HELD_OUT_STEPS:
            problems["stream.held_out"] = f"times stream.steps should be at most {MOST_HELD_OUT_STEPS:,}"
        for number, task in enumerate(self.tasks, 1):
            problems |= {f"tasks.{number}.{key}": text for key, text in task.conflicts(stream.block).items()}
        return problems

    def _start_conflicts(self) -> dict[str, str]:
        if not (data := self.start.data):
            return {}
        if data.rows != self.nodes + 3 or not np.isfinite(data.values[:-3]).all() or not data.values[:-3].any():
            return {"start.data": "is not a reservoir's weights"}
        if not 0 <= self.grid.rows * self.grid.cols - self.nodes < self.grid.cols:
            rows, columns = fitting_grid(self.nodes).values()
            return {
                "grid.rows": f"times grid.cols should fit your matrix's {self.nodes} nodes, as {rows} × {columns} does"
            }
        largest = dict(zip(("input_scale", "feedback_scale"), np.abs(data.values[-3:-1]).max(axis=1), strict=True))
        return {
            f"reservoir.{key}": f"should be at least {np.ceil(100 * weight) / 100:g}, to hold the weights that you gave"
            for key, weight in largest.items()
            if self.reservoir.evolve_inputs and weight > getattr(self.reservoir, key) * (1 + 1e-6)
        }
