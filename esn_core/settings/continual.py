"""Settings of the `continual` experiment. The defaults are the `continual` preset."""

from typing import Annotated, Literal

from pydantic import Field

from esn_core.settings.base import AnyCase, Real, Section, Settings, Whole

MOST_NODES = 400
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
        1.0, ge=0.001, le=100, title="Spectral radius α", description="W is the genes scaled to this radius."
    )
    input_scale: Real = Field(
        1.0, ge=0.001, le=100, title="Input scale", description="Input weights are uniform within ± this."
    )
    feedback: Annotated[Literal["output", "teacher", "none"], AnyCase] = Field(
        "output", title="Feedback", description="What the reservoir hears of the step before."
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
    mutation: Annotated[Literal["zero-or-redraw", "redraw", "polynomial", "gaussian"], AnyCase] = Field(
        "zero-or-redraw", title="Mutation", description="What happens to a gene that mutates."
    )
    mutants: Annotated[Literal["each", "one"], AnyCase] = Field(
        "each", title="Mutants", description="Each child may mutate, or one child in a generation."
    )
    mutation_probability: Real = Field(
        0.8, ge=0, le=1, title="Mutation chance", description="That such a child does mutate."
    )
    gene_rate: Real = Field(
        0.01,
        ge=0,
        le=1,
        title="Gene rate",
        description="Share of its genes that change; on average at least one.",
    )
    sigma: Real = Field(0.1, gt=0, le=2, title="Gaussian σ", description="Step of Gaussian mutation.")
    eta: Real = Field(
        20.0,
        ge=0,
        le=1000,
        title="Index η",
        description="Of SBX and polynomial mutation; higher stays closer.",
    )


class ContinualSettings(Settings):
    experiment: Literal["continual"] = "continual"
    cost: Cost = Field(default_factory=Cost, title="Connection cost")
    grid: Grid = Field(default_factory=Grid, title="Grid")
    reservoir: Dynamics = Field(default_factory=Dynamics, title="Reservoir")
    readout: Readout = Field(default_factory=Readout, title="Readout")
    stream: Streams = Field(default_factory=Streams, title="Stream")
    variation: Variation = Field(default_factory=Variation, title="Variation")

    @property
    def nodes(self) -> int:
        return self.grid.rows * self.grid.cols

    def work(self) -> float:
        double = self.precision == "float64"
        learning = 1.1e-10 * self.stream.steps * self.nodes * (self.nodes + 10) * (2 if double else 1)
        radius = 5e-10 * self.nodes**3 * (5 if double else 1)
        return 0.004 + self.search.population * (learning * (1.8 if self.stream.fresh else 0.8) + 0.8 * radius)

    def conflicts(self) -> dict[str, str]:
        if not 2 <= self.nodes <= MOST_NODES:
            return {"grid.rows": f"times grid.cols should be from 2 to {MOST_NODES} nodes, not {self.nodes:,}"}
        problems = self._too_many_genes(self.nodes**2)
        least = self.stream.unscored + 2 * self.stream.block
        if self.stream.steps < least:
            problems["stream.steps"] = (
                f"should be at least {least:,}, so that a block of each task (stream.block) is scored "
                "after stream.unscored"
            )
        if self.stream.held_out * self.stream.steps > MOST_HELD_OUT_STEPS:
            problems["stream.held_out"] = f"times stream.steps should be at most {MOST_HELD_OUT_STEPS:,}"
        return problems
