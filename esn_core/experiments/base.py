"""What an experiment adds to a problem for the loop: what to record, and how to open an individual."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from esn_core.arrays import Array
from esn_core.evolution.loop import Population, Problem
from esn_core.experiments.reservoir import Reservoir

Metrics = dict[str, float | None]
QUANTILES = {"min": 0.0, "q25": 0.25, "median": 0.5, "q75": 0.75, "max": 1.0}


class Experiment(Problem):
    """Scores are a structured array, with a field for each name in `objective_signs` and maybe more."""

    objective_signs: ClassVar[dict[str, int]]  # 1 to minimise, -1 to maximise
    reference: Array  # of the hypervolume

    def objectives(self, scores: Array | Mapping[str, Array]) -> Array:
        return np.column_stack([sign * scores[name] for name, sign in self.objective_signs.items()])

    def selected_on(self, objectives: Array, generation: int) -> Array:
        return objectives

    def rescore(self, genes: Array, scores: Array, generation: int) -> Array:
        return scores

    def to_keep(self, genes: Array) -> Array:
        """The genes as a snapshot holds them."""
        return genes

    @abstractmethod
    def hypervolume(self, objectives: Array, reference: Array) -> float: ...

    @abstractmethod
    def observe(self, population: Population, front: Array) -> Metrics:
        """A generation's row of the history. `front` indexes the population."""

    def survey(self, population: Population) -> Metrics:
        """Measures that are too slow for every generation, taken with each lasting snapshot."""
        return {}

    @abstractmethod
    def reservoir(self, genes: Array, scores: Array, generation: int) -> Reservoir: ...

    def reservoirs(self, generation: int, genes: Array, scores: Array) -> list[Reservoir]:
        return [self.reservoir(*individual, generation) for individual in zip(genes, scores, strict=True)]

    @abstractmethod
    def front_arrays(self, reservoirs: Sequence[Reservoir], generation: int) -> dict[str, Array]:
        """The contents of front.npz."""


def quantiles(name: str, values: Array) -> Metrics:
    """Of the finite values, interpolated linearly."""
    ordered = np.sort(values[np.isfinite(values)])
    keys = [f"{name}_{suffix}" for suffix in QUANTILES]
    if not len(ordered):
        return dict.fromkeys(keys)
    places = np.array(list(QUANTILES.values())) * (len(ordered) - 1)
    return dict(zip(keys, np.interp(places, np.arange(len(ordered)), ordered).tolist(), strict=True))
