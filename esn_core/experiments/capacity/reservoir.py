"""One reservoir of a `capacity` run."""

from functools import cached_property

import numpy as np

from esn_core.analysis.capacity import WASHOUT, probes, simulate
from esn_core.arrays import Array
from esn_core.evolution.randomness import Purpose, generator
from esn_core.experiments.capacity.genome import Design
from esn_core.experiments.reservoir import Reservoir
from esn_core.settings.capacity import CapacitySettings


def scaled(design: Design, radius: float, precision: str) -> Array:
    return design.w0 * np.array(design.spectral_radius / radius, precision)


class CapacityReservoir(Reservoir):
    tasks = ("random input",)

    def __init__(self, settings: CapacitySettings, design: Design, scores: Array, generation: int) -> None:
        self._design, self._stored, self.probe_seed = design, scores, settings.probe.seed
        w = scaled(design, float(scores["radius"]), settings.precision)
        columns = int(np.ceil(np.sqrt(len(w))))
        super().__init__(w, design.w_in, design.leak, columns, generation, settings.precision)

    @cached_property
    def scores(self) -> dict[str, float]:
        design, unseen = self._design, self.unseen_capacity
        return {
            "mc": float(self._stored["mc"]),
            **{name: int(self._stored[name]) for name in ("kr", "gr", "size")},
            **{"unseen_mc": unseen.mc, "unseen_kr": unseen.kr, "unseen_gr": unseen.gr},
            **{
                "leak": design.leak,
                "spectral_radius": design.spectral_radius,
                "input_gain": design.input_gain,
            },
        }

    def arrays(self) -> dict[str, Array]:
        inputs = probes(self.probe_seed)
        weights = {"w": self.w, "w_in": self.w_in, "leak": np.array(self.leak)}
        return weights | {"wide": inputs.wide, "narrow": inputs.narrow}

    def _record(self, length: int) -> tuple[Array, Array, list[Array]]:
        u = 2 * generator(self.probe_seed, Purpose.ANALYSIS).random(WASHOUT + length) - 1
        states = simulate(self.w, self.w_in, self.leak, u, self.precision)[WASHOUT:]
        return states, np.zeros(length, int), [np.arange(length)[None]]
