"""Choosing from a front. Scores are by name; a sign is 1 for less is better and -1 for more."""

from collections.abc import Mapping

import numpy as np

from esn_core.arrays import Array
from esn_core.errors import UserError

Front = Mapping[str, Array]
Limits = Mapping[str, float]


def front_size(front: Front) -> int:
    return len(next(iter(front.values())))


def within(front: Front, above: Limits, below: Limits) -> Array:
    """Which points are strictly within all the limits."""
    _check_names(front, [*above, *below])
    inside = np.ones(front_size(front), bool)
    for name, limit in above.items():
        inside &= front[name] > limit
    for name, limit in below.items():
        inside &= front[name] < limit
    return inside


def best_within(front: Front, signs: Mapping[str, int], name: str, above: Limits, below: Limits) -> int | None:
    """The point that is best in one objective within the limits. The earlier of equals wins."""
    _check_names(front, [name])
    candidates = np.flatnonzero(within(front, above, below))
    return int(candidates[np.argmin(signs[name] * front[name][candidates])]) if len(candidates) else None


def knee(front: Front, signs: Mapping[str, int]) -> int:
    """The best compromise: the least sum of the objectives, each scaled to the front's own range."""
    columns = [sign * front[name] for name, sign in signs.items()]
    return int(np.argmin(np.sum([(column - column.min()) / (np.ptp(column) or 1) for column in columns], axis=0)))


def _check_names(front: Front, names: list[str]) -> None:
    for name in names:
        if name not in front:
            raise UserError(f"there is no objective {name!r}. Choose from {', '.join(front)}.")
