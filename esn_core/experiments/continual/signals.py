"""Each kind of task's input and target, for the steps of a stream at which it is on."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import NamedTuple, assert_never

import numpy as np

from esn_core.arrays import Array
from esn_core.kernels import systems
from esn_core.settings.tasks import MackeyGlass, Narma, Parity, Recall, Series, Sine, Task, seen_rows

MACKEY_GLASS_SAMPLES = 20_000


class Steps(NamedTuple):
    clock: Array
    since: Array  # steps since the task came on
    noise: Array  # uniform in [0, 1)
    block: int
    held_out: bool


Signal = Callable[[Steps], tuple[Array, Array]]


@lru_cache(maxsize=16)
def signal_of(task: Task) -> Signal:
    match task:
        case Sine():
            return partial(_sine, task)
        case Parity():
            return partial(_parity, task)
        case Recall():
            return partial(_recall, task)
        case Narma():
            return partial(_narma, task)
        case MackeyGlass():
            return _Recording(systems.mackey_glass(MACKEY_GLASS_SAMPLES, task.tau)[:, None], task.horizon)
        case Series():
            return _Recording(task.data.values, task.horizon)
    assert_never(task)


def _sine(task: Sine, steps: Steps) -> tuple[Array, Array]:
    now, later = (
        np.sin(np.pi * ((steps.clock + ahead) % task.period) / (task.period / 2)) for ahead in (0, task.horizon)
    )
    return now, later


def _parity(task: Parity, steps: Steps) -> tuple[Array, Array]:
    bits = steps.noise < 0.5
    ones = np.append(0, bits.cumsum())
    first = np.arange(len(bits)) - np.minimum(steps.since, task.bits - 1)
    return bits, (ones[1:] - ones[first]) % 2


def _recall(task: Recall, steps: Steps) -> tuple[Array, Array]:
    u = 2 * steps.noise - 1
    return u, np.where(steps.since >= task.delay, np.roll(u, task.delay), 0)


def _narma(task: Narma, steps: Steps) -> tuple[Array, Array]:
    u = steps.noise / 2
    return 4 * u - 1, 4 * systems.narma(u, steps.since, task.order) - 1


class _Recording:
    """Goes on from block to block through one part of a series, from a random place, and round again at its end."""

    def __init__(self, values: Array, horizon: int) -> None:
        split = seen_rows(len(values))
        low, high = values[:split].min(axis=0), values[:split].max(axis=0)
        self._parts, self._horizon = np.split(2 * (values - low) / (high - low) - 1, [split]), horizon

    def __call__(self, steps: Steps) -> tuple[Array, Array]:
        part, (blocks, within) = self._parts[steps.held_out], np.divmod(np.arange(len(steps.noise)), steps.block)
        starts = len(part) - self._horizon - steps.block + 1
        rows = (int(steps.noise[0] * starts) + blocks * steps.block) % starts + within
        return part[rows, 0], part[rows + self._horizon, -1]
