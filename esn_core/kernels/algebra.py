"""Small pieces of linear algebra that run beside each other on threads."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from esn_core.arrays import Array
from esn_core.kernels.jit import kernel

_lock, _limit, _users = threading.Lock(), ExitStack(), 0


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  # numba calls SciPy's BLAS, which must be loaded to be limited

    return ThreadpoolController()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """BLAS's own threads slow small matrices down, and change their rounding. May be nested and shared."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()


@kernel
def symmetric_eigenvalues(matrix: Array) -> Array:
    """NumPy's own eigvalsh holds the GIL on matrices this small."""
    return np.linalg.eigvalsh(matrix)


@kernel
def centred_with_input(u: Array, states: Array) -> Array:
    """[states, u] less the mean of each column, which stands in for a readout's bias."""
    steps, n = states.shape
    means, out = np.zeros(n + 1), np.empty((steps, n + 1))
    for t in range(steps):
        for i in range(n):
            means[i] += states[t, i]
        means[n] += u[t]
    for i in range(n + 1):
        means[i] /= steps
    for t in range(steps):
        for i in range(n):
            out[t, i] = states[t, i] - means[i]
        out[t, n] = u[t] - means[n]
    return out
