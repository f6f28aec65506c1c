"""Passes over a whole population's genes that would need large temporaries in NumPy."""

import numpy as np

from esn_core.arrays import Array
from esn_core.kernels.jit import kernel


@kernel
def differs_from_parents(children: Array, parents: Array, mates: Array) -> Array:
    """Whether each child differs from both its parents, which are mates[i] and mates[i ^ 1]."""
    differs = np.zeros(len(children), np.bool_)
    for child in range(len(children)):
        for parent in (mates[child], mates[child ^ 1]):
            i = 0
            while i < children.shape[1] and children[child, i] == parents[parent, i]:
                i += 1
            differs[child] = i < children.shape[1]
            if not differs[child]:
                break
    return differs


@kernel
def gene_spread(genes: Array) -> float:
    """The standard deviation of each gene over the population, averaged over the genes."""
    count, length = genes.shape
    sums, squares = np.zeros(length), np.zeros(length)
    for row in range(count):
        for i in range(length):
            offset = np.float64(genes[row, i] - genes[0, i])
            sums[i] += offset
            squares[i] += offset * offset
    total = 0.0
    for i in range(length):
        total += np.sqrt(max(squares[i] / count - (sums[i] / count) ** 2, 0.0))
    return total / length


@kernel
def wiring_cost(matrices: Array, distances: Array) -> Array:
    """Σ |w|·distance for each matrix in (count, n, n)."""
    count, n, _ = matrices.shape
    costs, by_column = np.zeros(count), np.zeros(n)
    for item in range(count):
        for i in range(n):
            for j in range(n):
                by_column[j] += abs(matrices[item, i, j]) * distances[i, j]
        for j in range(n):
            costs[item] += by_column[j]
            by_column[j] = 0.0
    return costs
