"""A reservoir's error on NARMA-10 and on Mackey-Glass prediction. Every reservoir gets the same series."""

from collections.abc import Callable
from functools import cache

import numpy as np

from esn_core.analysis.capacity import STEPS, TESTED, TRAINED, ridge_readout, simulate
from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.kernels.algebra import single_threaded_blas

HORIZON = 20


@cache
def narma10() -> tuple[Array, Array]:
    """The input u(t), uniform in [0, 0.5], and the target y(t + 1)."""
    u = 0.5 * np.random.Generator(np.random.PCG64(0)).random(STEPS)
    y = np.zeros(STEPS + 1)
    for t in range(9, STEPS):
        y[t + 1] = 0.3 * y[t] + 0.05 * y[t] * y[t - 9 : t + 1].sum() + 1.5 * u[t - 9] * u[t] + 0.1
    return u, y[1:]


@cache
def mackey_glass() -> tuple[Array, Array]:
    """The series with τ = 17, one sample per unit of time, and the same 20 samples later."""
    substeps, transient = 10, 500
    delay, x = 17 * substeps, [1.2] * (17 * substeps + 1)
    for _ in range((transient + STEPS + HORIZON) * substeps):  # Heun's method
        now, then = (0.2 * past / (1 + past**10) for past in x[-1 - delay : 1 - delay])
        slope = now - 0.1 * x[-1]
        x.append(x[-1] + (slope + then - 0.1 * (x[-1] + slope / substeps)) / (2 * substeps))
    series = np.array(x[::substeps])[-STEPS - HORIZON :]
    return series[:STEPS], series[HORIZON:]


TASKS: dict[str, Callable[[], tuple[Array, Array]]] = {"narma10": narma10, "mackey_glass": mackey_glass}


def task_error(task: str, w: Array, w_in: Array, leak: float = 1.0, precision: str = "float64") -> float:
    """The held-out NRMSE of a ridge readout on [1; u; x]. Always answering the mean scores about 1."""
    if task not in TASKS:
        raise UserError(f"there is no task {task!r}. Choose from {', '.join(TASKS)}.")
    u, target = TASKS[task]()
    u = 2 * (u - u[TRAINED].min()) / np.ptp(u[TRAINED]) - 1  # the range of the wide probe
    features = np.column_stack([simulate(w, w_in, leak, u, precision), u])
    features -= features[TRAINED].mean(axis=0)
    target = target - target[TRAINED].mean()
    with single_threaded_blas():
        readout = ridge_readout(features[TRAINED], target[TRAINED] @ features[TRAINED])
        errors = features[TESTED] @ readout - target[TESTED]
    return float(np.sqrt(np.mean(errors**2) / target[TESTED].var()))
