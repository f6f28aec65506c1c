"""Independent random streams, each named by the seed, a purpose and a number."""

from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    """Stored runs are reopened through these numbers, so they never change."""

    SEARCH = 0
    WIRING = 1
    STREAM = 2
    HELD_OUT = 3
    COST_COUNTS = 4
    DISTANCES = 5
    ANALYSIS = 6


def generator(seed: int, purpose: Purpose, number: int = 0) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(np.random.SeedSequence(seed, spawn_key=(int(purpose), number))))
