"""The dynamical systems behind two standard tasks."""

import numpy as np

from esn_core.arrays import Array
from esn_core.kernels.jit import helper, kernel

NARMA_CEILING = 1.5  # the system is unstable, and now and then runs away
SUBSTEPS, TRANSIENT = 10, 500


@kernel
def narma(u: Array, since: Array, order: int) -> Array:
    """y(t + 1) for each u(t). The system starts from rest wherever `since`, the count of steps, is 0."""
    y = np.zeros(len(u))
    for t in range(len(u)):
        total = 0.0
        for lag in range(1, min(order, since[t]) + 1):
            total += y[t - lag]
        last = y[t - 1] if since[t] else 0.0
        early = u[t - order + 1] if since[t] >= order - 1 else 0.0
        value = 0.3 * last + 0.05 * last * total + 1.5 * early * u[t] + 0.1
        y[t] = np.tanh(value) if order > 10 else min(value, NARMA_CEILING)
    return y


@kernel
def mackey_glass(samples: int, tau: int) -> Array:
    """One sample per unit of time, by Heun's method, once the start has died away."""
    delay = tau * SUBSTEPS
    x, out = np.full(delay + 1 + (TRANSIENT + samples) * SUBSTEPS, 1.2), np.empty(samples)
    for t in range(delay, len(x) - 1):
        slope = _production(x[t - delay]) - 0.1 * x[t]
        x[t + 1] = x[t] + (slope + _production(x[t + 1 - delay]) - 0.1 * (x[t] + slope / SUBSTEPS)) / (2 * SUBSTEPS)
    for sample in range(samples):
        out[sample] = x[delay + (TRANSIENT + sample + 1) * SUBSTEPS]
    return out


@helper
def _production(past: float) -> float:
    fifth = past * past * past * past * past
    return 0.2 * past / (1 + fifth * fifth)
