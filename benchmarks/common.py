"""What the benchmarks share."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Keeps a benchmark's runs out of the user's store."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ESN_HOME"] = folder
        os.environ.pop("ESN_DATABASE_URL", None)
        os.environ.pop("ESN_BROKER_URL", None)
        yield Path(folder)


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_seconds(call: Callable[[], object], repeats: int = 15) -> float:
    call()
    return statistics.median(seconds(call) for _ in range(repeats))


def summary(values: list[float], digits: int = 3) -> str:
    return f"{statistics.median(values):.{digits}f} [{min(values):.{digits}f}, {max(values):.{digits}f}]"
