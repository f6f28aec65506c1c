"""One generation of NSGA-II after another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from esn_core.arrays import Array
from esn_core.evolution.randomness import Purpose, generator
from esn_core.evolution.selection import best_first, failed, pareto_front, tournament_winners
from esn_core.kernels.population import copied_parents
from esn_core.settings.base import Search


class Problem(Protocol):
    """Genes are (count, length) in float32. Scores are an array with a row for each individual."""

    keeps_archive: bool

    def sample(self, rng: np.random.Generator, count: int) -> Array: ...

    def vary(self, rng: np.random.Generator, children: Array) -> None:
        """Cross and mutate, in place, copies of parents that lie in pairs."""

    def evaluate(self, genes: Array, generation: int) -> Array:
        """The scores, each of which depends on its own genes and the generation alone."""

    def rescore(self, genes: Array, scores: Array, generation: int) -> Array:
        """Bring the scores of the generation before up to date."""

    def objectives(self, scores: Array) -> Array:
        """(count, m), all minimised."""

    def selected_on(self, objectives: Array, generation: int) -> Array:
        """The columns that count in this generation's selection."""


@dataclass(frozen=True)
class Population:
    """All that is needed to go on: each generation's random numbers follow from the seed and its number."""

    generation: int
    genes: Array  # best first
    scores: Array
    archive: Array  # the objectives of everything non-dominated so far, if the problem keeps them
    failures: int  # evaluations that failed in this generation


def evolve(problem: Problem, search: Search, seed: int, last: Population | None = None) -> Iterator[Population]:
    """The generations after `last`, or from generation 0, without end."""
    while True:
        generation = last.generation + 1 if last else 0
        rng = generator(seed, Purpose.SEARCH, generation)
        if last is None:
            genes = problem.sample(rng, search.population)
            scores = problem.evaluate(genes, generation)
        else:
            genes, scores = _parents_and_children(problem, search, rng, last)
        objectives = problem.objectives(scores)
        archive = last.archive if last else objectives[:0]
        if problem.keeps_archive:
            archive = np.concatenate([archive, objectives])
            archive = archive[pareto_front(archive)]
        survivors = best_first(rng, problem.selected_on(objectives, generation), search.population)
        last = Population(generation, genes[survivors], scores[survivors], archive, int(failed(objectives).sum()))
        yield last


def _parents_and_children(
    problem: Problem, search: Search, rng: np.random.Generator, parents: Population
) -> tuple[Array, Array]:
    size, generation = search.population, parents.generation + 1
    copies = np.zeros(0, int)  # of parents, which need no evaluation
    if search.algorithm == "random":
        children = problem.sample(rng, size)
    else:
        mates = tournament_winners(rng, size, size + size % 2)
        children = parents.genes[mates]
        problem.vary(rng, children)
        origins = copied_parents(children[:size], parents.genes, mates)
        children = children[:size][origins < 0]
        if search.copies == "keep":
            copies = origins[origins >= 0]
    scores = problem.rescore(parents.genes, parents.scores, generation)
    return (
        np.concatenate([parents.genes, parents.genes[copies], children]),
        np.concatenate([scores, scores[copies], problem.evaluate(children, generation)]),
    )
