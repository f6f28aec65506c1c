"""Spreads independent pieces of work over the cores.

Python threads around GIL-free kernels sleep when idle, may be called from several web requests at once
and survive a fork. numba's own thread pools each lack one of those.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numba

from esn_core.errors import UserError

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    text = os.environ.get("ESN_THREADS") or str(numba.config.NUMBA_NUM_THREADS)  # type: ignore[attr-defined]
    if not text.isdecimal() or int(text) < 1:
        raise UserError(f"ESN_THREADS must be a whole number from 1 up, not {text!r}")
    return int(text)


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="kernel")


def parallel_map(task: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`task` of each item, in order. A thread takes the next item as soon as it is free."""
    numbered = list(enumerate(items))
    pending = iter(numbered)
    results: dict[int, Result] = {}

    def drain() -> None:
        for index, item in pending:
            results[index] = task(item)

    threads = thread_count()
    helpers = [_pool(threads).submit(drain) for _ in range(min(threads, len(numbered)) - 1)]
    drain()
    for future in helpers:
        if not future.cancel():
            future.result()
    return [results[index] for index in range(len(numbered))]
