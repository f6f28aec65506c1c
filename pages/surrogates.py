"""Tests transfer entropy for significance in the background, while a page watches."""

import time
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from threading import Lock

import numpy as np

from esn_core.analysis.transfer_entropy import SURROGATES, Significance
from esn_core.arrays import Array
from esn_core.experiments.reservoir import FlowOptions
from pages import lookup

Which = tuple[str, int, int]  # run, generation, individual
PATIENCE_SECONDS = 3.0

_tester, _lock = ThreadPoolExecutor(2, thread_name_prefix="surrogates"), Lock()


@dataclass
class _Job:
    watched: float = field(default_factory=time.monotonic)
    share: float = 0.0
    future: Future[object] = field(init=False)


_jobs: dict[str, _Job] = {}


def result(which: Which, options: FlowOptions) -> list[Significance] | None:
    """For each task, if the test has been done."""
    arrays = lookup.recall(_key(which, options))
    if arrays is None:
        return None
    return [Significance(*each) for each in zip(*(arrays[name] for name in Significance._fields), strict=True)]


def progress(which: Which, options: FlowOptions) -> float:
    """The share that is done. Starts the test if need be; it is given up when nobody asks any more."""
    key = _key(which, options)
    with _lock:
        if key not in _jobs:
            if result(which, options) is not None:
                return 1.0
            _jobs[key] = started = _Job()
            started.future = _tester.submit(lookup.remembered, key, lambda: _test(which, options, started))
        job = _jobs[key]
        job.watched = time.monotonic()
        done = job.future.done()
        for other in [name for name, each in _jobs.items() if each.future.done() and (each is job or _forsaken(each))]:
            del _jobs[other]
    if not done:
        return min(job.share, 0.99)
    try:
        job.future.result()
    except CancelledError:
        return 0.0
    return 1.0


def _test(which: Which, options: FlowOptions, job: _Job) -> dict[str, Array]:
    reservoir = lookup.reservoir(*which)

    def count() -> None:
        if _forsaken(job):
            raise CancelledError
        job.share += 1 / (SURROGATES * len(reservoir.tasks))

    tests = reservoir.flow(options).significance(count)
    return {name: np.array([getattr(test, name) for test in tests]) for name in Significance._fields}


def _forsaken(job: _Job) -> bool:
    return time.monotonic() - job.watched > PATIENCE_SECONDS


def _key(which: Which, options: FlowOptions) -> str:
    return f"significance {which} {options}"
