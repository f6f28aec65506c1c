"""Estimates with intervals, and tests between two groups of seeds."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from esn_core.arrays import Array

LEVEL = 0.05
FEWEST_SEEDS = 3

BySeed = Mapping[int, float]
Verdict = Literal["supported", "not supported", "inconclusive"]


class Estimate(NamedTuple):
    mean: float
    low: float
    high: float


class Difference(NamedTuple):
    """Of a second group from a first."""

    seeds: int  # the pairs, or the size of the smaller group
    paired: bool
    estimate: Estimate | None = None  # None with too few seeds
    effect: float | None = None  # Hedges' g, on the groups' own spread
    p: float | None = None


def half_widths(counts: Array | int, spreads: Array | float, level: float = LEVEL) -> Array:
    """Of Student's interval around a mean. NaN where there are too few values."""
    counts = np.where(counts >= FEWEST_SEEDS, counts, np.nan)
    return stats.t.isf(level / 2, counts - 1) * spreads / np.sqrt(counts)


def estimate(values: Sequence[float], level: float = LEVEL) -> Estimate | None:
    if len(values) < FEWEST_SEEDS:
        return None
    mean, half = float(np.mean(values)), float(half_widths(len(values), float(np.std(values, ddof=1)), level))
    return Estimate(mean, mean - half, mean + half)


def difference(first: BySeed, second: BySeed) -> Difference:
    """A paired t-test on the seeds that both have, if they are most of the smaller group; otherwise Welch's."""
    shared, smaller = sorted(first.keys() & second.keys()), min(len(first), len(second))
    paired = len(shared) >= FEWEST_SEEDS and 2 * len(shared) > smaller
    a, b = (np.array([group[seed] for seed in (shared if paired else group)]) for group in (first, second))
    seeds = min(len(a), len(b))
    if seeds < FEWEST_SEEDS:
        return Difference(seeds, paired)
    change, freedom = float(b.mean() - a.mean()), len(a) + len(b) - 2
    spread = np.sqrt((len(a) * a.var() + len(b) * b.var()) / freedom)
    effect = float((1 - 3 / (4 * freedom - 1)) * change / spread) if spread > 0 else None
    if not (np.ptp(b - a) if paired else spread):
        # With no spread there is no t. All that can be said is how seldom every seed would fall the same way.
        return Difference(
            seeds, paired, Estimate(change, change, change), effect, 2.0 ** (1 - seeds) if change else 1.0
        )
    test = stats.ttest_rel(b, a) if paired else stats.ttest_ind(b, a, equal_var=False)
    low, high = test.confidence_interval(1 - LEVEL)
    return Difference(seeds, paired, Estimate(change, float(low), float(high)), effect, float(test.pvalue))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjusted so that the chance of any false alarm among them all stays at the level."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, index) in enumerate(ranked):
        adjusted[index] = floor = min(max(floor, p * (len(ranked) - rank)), 1.0)
    return adjusted


def verdict(found: Estimate | None, low: float, high: float) -> Verdict:
    """Whether the whole interval lies inside what a claim predicts, outside it, or neither."""
    if found is None:
        return "inconclusive"
    if low < found.low and found.high < high:
        return "supported"
    return "not supported" if found.high <= low or found.low >= high else "inconclusive"
