"""Evolves reservoirs for high memory capacity and kernel rank, and low generalisation rank and size."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from esn_core.analysis.capacity import Probes, measure, probes
from esn_core.arrays import Array
from esn_core.evolution.loop import Population
from esn_core.evolution.selection import hypervolume, pareto_front
from esn_core.experiments.base import Experiment, Metrics, quantiles
from esn_core.experiments.capacity.genome import Design, Genome
from esn_core.experiments.capacity.reservoir import CapacityReservoir, scaled
from esn_core.experiments.reservoir import Reservoir
from esn_core.kernels.algebra import single_threaded_blas
from esn_core.kernels.lanes import lane_count
from esn_core.kernels.radius import LEAST_RADIUS, spectral_radius
from esn_core.kernels.threads import parallel_map
from esn_core.settings.capacity import CapacitySettings

SCORES = np.dtype([(name, float) for name in ("mc", "kr", "gr", "size", "radius")])


class Capacity(Experiment):
    objective_signs: ClassVar = {"mc": -1, "kr": -1, "gr": 1, "size": 1}
    keeps_archive = True
    reference = np.array([0, 0, 101, 101])

    def __init__(self, settings: CapacitySettings) -> None:
        self.settings, self.genome = settings, Genome(settings)

    def sample(self, rng: np.random.Generator, count: int) -> Array:
        return self.genome.sample(rng, count)

    def vary(self, rng: np.random.Generator, children: Array) -> None:
        self.genome.vary(rng, children)

    def evaluate(self, genes: Array, generation: int) -> Array:
        return self._score(genes, probes(self.settings.probe.seed))

    def to_keep(self, genes: Array) -> Array:
        return self.genome.without_dormant(genes)

    def hypervolume(self, objectives: Array, reference: Array) -> float:
        return hypervolume(objectives / 100, reference / 100)

    def observe(self, population: Population, front: Array) -> Metrics:
        measured: Metrics = {
            "hypervolume": self.hypervolume(self.objectives(population.scores[front]), self.reference),
            "archive_hypervolume": self.hypervolume(population.archive, self.reference),
            "archive_size": len(population.archive),
        }
        for name in self.objective_signs:
            spread = quantiles(name, population.scores[name])
            measured |= {name: spread.pop(f"{name}_median"), **spread}
        return measured

    def survey(self, population: Population) -> Metrics:
        front = population.genes[pareto_front(self.objectives(population.scores))]
        unseen = self._score(front, probes(self.settings.probe.seed, unseen=True))
        return {"unseen_hypervolume": self.hypervolume(self.objectives(unseen), self.reference)}

    def reservoir(self, genes: Array, scores: Array, generation: int) -> CapacityReservoir:
        return CapacityReservoir(self.settings, self.genome.decode(genes.copy()), scores.copy(), generation)

    def front_arrays(self, reservoirs: Sequence[Reservoir], generation: int) -> dict[str, Array]:
        sizes, largest = [len(reservoir.w) for reservoir in reservoirs], self.settings.reservoir.max_size
        inputs = probes(self.settings.probe.seed)
        return {
            "w": _padded([reservoir.w for reservoir in reservoirs], (largest, largest), float),
            "w_in": _padded([reservoir.w_in for reservoir in reservoirs], (largest, 2), float),
            "size": np.array(sizes),
            "leak": np.array([reservoir.leak for reservoir in reservoirs]),
            "wide": inputs.wide,
            "narrow": inputs.narrow,
        }

    def _score(self, genes: Array, inputs: Probes) -> Array:
        precision = self.settings.precision
        # Largest first: the threads then finish together, and matrices that share a vector are of a size.
        order = np.argsort(-self.genome.sizes(genes), kind="stable")
        designs, lanes = [self.genome.decode(genes[index]) for index in order], lane_count(precision)

        def radii_from(first: int) -> list[float]:
            group = [design.w0 for design in designs[first : first + lanes]]
            return spectral_radius(_padded(group, group[0].shape, np.float32), precision).tolist()

        def score(design_and_radius: tuple[Design, float]) -> tuple[float, ...]:
            design, radius = design_and_radius
            if not radius > LEAST_RADIUS:
                return np.nan, np.nan, np.nan, len(design.w0), radius
            found = measure(scaled(design, radius, precision), design.w_in, design.leak, inputs, precision)
            return found.mc, found.kr, found.gr, found.size, radius

        scores = np.empty(len(genes), SCORES)
        with single_threaded_blas():
            radii = [radius for group in parallel_map(radii_from, range(0, len(genes), lanes)) for radius in group]
            scores[order] = np.array(parallel_map(score, zip(designs, radii, strict=True)), SCORES)
        return scores


def _padded(matrices: list[Array], shape: tuple[int, ...], dtype: type) -> Array:
    out: Array = np.zeros((len(matrices), *shape), dtype)
    for room, matrix in zip(out, matrices, strict=True):
        room[: len(matrix), : matrix.shape[1]] = matrix
    return out
