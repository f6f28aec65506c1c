"""The alternating tasks: predict a sine one step ahead, and tell the parity of the last three bits."""

from typing import NamedTuple

import numpy as np

from esn_core.arrays import Array
from esn_core.settings.continual import Streams

TASKS = ("sine", "parity")
SINE, PARITY = range(2)
TARGET_MEAN_SQUARE = 0.5  # of either task


class Stream(NamedTuple):
    u: Array
    d: Array
    task: Array


def schedule(steps: int, block: int) -> Array:
    return np.arange(steps) // block % len(TASKS)


def draw_stream(rng: np.random.Generator, steps: int, block: int) -> Stream:
    """A longer stream from the same generator begins with the shorter one."""
    task = schedule(steps, block)
    sine = _sine(steps + 1)
    bits = (rng.random(steps) < 0.5) & (task == PARITY)  # so the bits before a block count as 0
    padded = np.append([False, False], bits)
    parity = padded[2:] ^ padded[1:-1] ^ padded[:-2]
    return Stream(np.where(task == SINE, sine[:-1], bits), np.where(task == SINE, sine[1:], parity), task)


def stack(streams: list[Stream]) -> Array:
    """Streams as the kernel takes them, with the readout learning throughout."""
    return np.array([(stream.u, stream.d, np.ones(len(stream.u))) for stream in streams])


def yardsticks(streams: Streams) -> tuple[float, float]:
    """The expected error of always answering 0, and of repeating the sine's input and answering 0.5 on parity."""
    on_sine = schedule(streams.steps, streams.block) == SINE
    sine = _sine(streams.steps + 1)
    silent = np.where(on_sine, sine[1:] ** 2, 0.5)
    guessing = np.where(on_sine, np.diff(sine) ** 2, 0.25)
    return float(silent[streams.unscored :].mean()), float(guessing[streams.unscored :].mean())


def _sine(steps: int) -> Array:
    return np.resize(np.sin(np.pi * np.arange(20) / 10), steps)
