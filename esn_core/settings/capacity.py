"""Settings of the `capacity` experiment. The defaults are the `capacity-3` preset."""

from typing import Literal

from pydantic import Field

from esn_core.settings.base import Real, Search, Section, Settings, Whole

LARGEST_SIZE = 100  # the hypervolume's reference point is fixed just beyond it


class Evolved(Section):
    weights: bool = Field(True, title="Evolve weights", description="Otherwise each child draws new ones.")
    dynamics: bool = Field(
        True, title="Evolve dynamics", description="Leak and radius. Otherwise they are as set under Reservoir."
    )


class Bounds(Section):
    min_size: Whole = Field(10, ge=2, le=LARGEST_SIZE, title="Fewest nodes", description="Size always evolves.")
    max_size: Whole = Field(
        100,
        ge=2,
        le=LARGEST_SIZE,
        title="Most nodes",
        description="Nodes beyond a reservoir's size lie dormant.",
    )
    leak: Real = Field(1.0, gt=0, le=1, title="Leak rate a", description="Used when it does not evolve.")
    spectral_radius: Real = Field(
        0.9, ge=0.001, le=100, title="Spectral radius ρ", description="Used when it does not evolve."
    )


class Probe(Section):
    seed: Whole = Field(
        0, ge=0, lt=2**53, title="Probe seed", description="Compare only runs that share their test inputs."
    )


class Variation(Section):
    crossover_probability: Real = Field(
        0.9, ge=0, le=1, title="Crossover chance", description="For each pair of parents."
    )
    eta: Real = Field(
        15.0, ge=0, le=1000, title="Index η", description="For size, leak and radius; higher stays closer."
    )
    gene_rate: Real = Field(0.02, gt=0, le=1, title="Gene rate", description="Share of weights that get noise.")
    sigma: Real = Field(0.1, gt=0, le=2, title="Gaussian σ", description="Of that noise.")
    rescale_probability: Real = Field(
        0.5,
        ge=0,
        le=1,
        title="Rescale chance",
        description="That a child's input weights are all scaled.",
    )
    rescale_sigma: Real = Field(0.5, gt=0, le=5, title="Rescale σ", description="Of the factor's logarithm.")


class CapacitySettings(Settings):
    experiment: Literal["capacity"] = "capacity"
    search: Search = Field(Search(population=100, generations=200), title="Search")
    evolve: Evolved = Field(default_factory=Evolved, title="Approach")
    reservoir: Bounds = Field(default_factory=Bounds, title="Reservoir")
    probe: Probe = Field(default_factory=Probe, title="Probe")
    variation: Variation = Field(default_factory=Variation, title="Variation")

    def work(self) -> float:
        largest = self.reservoir.max_size
        typical = (self.reservoir.min_size + largest) / 2
        return 0.01 + self.search.population * (4e-4 + 3.5e-5 * typical + 2e-8 * largest**2)

    def conflicts(self) -> dict[str, str]:
        largest = self.reservoir.max_size
        if self.reservoir.min_size > largest:
            return {"reservoir.min_size": f"should be at most reservoir.max_size, which is {largest}"}
        return self._past_limits(largest * (largest + 2))
