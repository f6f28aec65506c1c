"""A reservoir's error with a ridge readout: on NARMA-10, on Mackey-Glass prediction, or on a user's series."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from esn_core.analysis.capacity import STEPS, TESTED, WASHOUT, ridge_readout, simulate
from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.kernels import systems
from esn_core.kernels.algebra import single_threaded_blas
from esn_core.settings.own_data import one_task
from esn_core.settings.tasks import Series, seen_rows

HORIZON = 20
MOST_TRAINED, MOST_TESTED = 5000, 2000  # steps of a long series, on either side of its split
LEAST_BLOCK = 30  # a series must have two of these to test on


class Prediction(NamedTuple):
    u: Array
    target: Array
    trained: slice
    tested: slice


def _standard(u: Array, target: Array) -> Prediction:
    return Prediction(u, target, slice(WASHOUT, TESTED.start), TESTED)


@cache
def narma10() -> Prediction:
    """The input u(t), uniform in [0, 0.5], and the target y(t + 1)."""
    u = 0.5 * np.random.Generator(np.random.PCG64(0)).random(STEPS)
    return _standard(u, systems.narma(u, np.arange(STEPS), 10))


@cache
def mackey_glass() -> Prediction:
    """The series with τ = 17, and the same 20 samples later."""
    series = systems.mackey_glass(STEPS + HORIZON, 17)
    return _standard(series[:STEPS], series[HORIZON:])


TASKS: dict[str, Callable[[], Prediction]] = {"narma10": narma10, "mackey_glass": mackey_glass}


def prediction(task: str | Mapping[str, Any]) -> Prediction:
    """A standard task by its name, or a series as the setting `tasks` takes one."""
    if isinstance(task, str) and task in TASKS:
        return TASKS[task]()
    if (isinstance(task, str) and "=" not in task) or not isinstance(series := one_task(task), Series):
        raise UserError(f"there is no task {task!r:.40}. Choose from {', '.join(TASKS)}, or give a series.")
    for key, problem in series.conflicts(LEAST_BLOCK).items():
        raise UserError(f"the series' {key} {problem}")
    return _own_series(series)


def _own_series(task: Series) -> Prediction:
    """No target that is trained on lies in the held-out part."""
    values, horizon = task.data.values, task.horizon
    split = seen_rows(len(values))
    first, last = max(split - horizon - MOST_TRAINED, 0), min(split + MOST_TESTED, len(values) - horizon)
    trained = slice(min(WASHOUT, split // 10), split - horizon - first)
    u, target = values[first:last, 0], values[first + horizon : last + horizon, -1]
    if not np.ptp(u[trained]) or not np.ptp(target[split - first :]):
        raise UserError("the series is constant on one side of its split")
    return Prediction(u, target, trained, slice(split - first, None))


def task_error(task: str | Prediction, w: Array, w_in: Array, leak: float = 1.0, precision: str = "float64") -> float:
    """The held-out NRMSE of a ridge readout on [1; u; x]. Always answering the mean scores about 1."""
    u, target, trained, tested = prediction(task) if isinstance(task, str) else task
    u = 2 * (u - u[trained].min()) / np.ptp(u[trained]) - 1  # the range of the wide probe
    features = np.column_stack([simulate(w, w_in, leak, u, precision), u])
    features -= features[trained].mean(axis=0)
    target = target - target[trained].mean()
    with single_threaded_blas():
        readout = ridge_readout(features[trained], target[trained] @ features[trained])
        errors = features[tested] @ readout - target[tested]
    return float(np.sqrt(np.mean(errors**2) / target[tested].var()))
