"""How kernels are compiled and cached."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import numba
from filelock import FileLock
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


def _cache_folder() -> Path:
    # numba notices a change to a kernel's own file only, not to the files whose code it inlines.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    base = Path(numba.config.CACHE_DIR or user_cache_path("esn-evolve"))  # type: ignore[attr-defined]
    return base / f"kernels-{hashlib.sha256(sources).hexdigest()[:12]}"


CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile an entry point: cached on disk, and free of the GIL so that threads can share the work."""
    config: Any = numba.config
    previous, config.CACHE_DIR = config.CACHE_DIR, str(CACHE_FOLDER)
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy")(function)  # type: ignore[return-value]
    finally:
        config.CACHE_DIR = previous


def helper(function: Function) -> Function:
    """Compile a function that only kernels call."""
    options: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return numba.njit(error_model="numpy", **options)(function)


@contextmanager
def compiling_once() -> Iterator[None]:
    """Processes that start together take turns, so that one compiles and the others find its work."""
    with FileLock(CACHE_FOLDER / "lock"):
        if not any(CACHE_FOLDER.glob("*/*.nbi")):
            logging.getLogger(__name__).warning("Compiling for this processor. This happens only once.")
        yield
