"""One reservoir of a `continual` run: how it learns, and what it forgets."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from esn_core.analysis.modularity import SIGNS, Sign
from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.evolution.randomness import Purpose, generator
from esn_core.experiments.continual.setup import Setup
from esn_core.experiments.continual.streams import Stream, stack
from esn_core.experiments.reservoir import Reservoir
from esn_core.kernels.learning import Learned, learn

NUDGES, NUDGE, CHAOTIC_SHIFT = 16, 1e-6, 0.01
FREEZES, FROZEN_STREAMS = 8, 16
STEPS_AFTER_SWITCH = 4


class Trace(NamedTuple):
    stream: Stream
    output: Array
    states: Array
    mse: float


class ContinualReservoir(Reservoir):
    def __init__(self, setup: Setup, w0: Array, wiring: Array, scores: Array, generation: int) -> None:
        """`wiring` is (1, 3, nodes): w_in, w_fb and the initial w_out."""
        self.setup, self.w0, self.wiring, self._stored = setup, w0, wiring, scores
        self.streams, self.tasks = setup.settings.stream, setup.schedule.names
        self._scale = setup.scales(np.atleast_1d(scores["radius"]))
        settings = setup.settings
        super().__init__(w0 * self._scale, wiring[0, 0], 1.0, settings.grid.cols, generation, settings.precision)

    @cached_property
    def scores(self) -> dict[str, float]:
        costs = {name: float(self._stored[name]) for name in ("cost", "cost_genes", "cost_normalised")}
        held_out = float(self._held_out.mse.mean(dtype=float))
        switch = float(self._held_out_errors[self._since_switch < STEPS_AFTER_SWITCH].mean())
        return {"mse": float(self._stored["mse"]), "held_out_mse": held_out, "switch_mse": switch, **costs}

    def arrays(self) -> dict[str, Array]:
        w_in, w_fb, w_out = self.wiring[0].astype(float)
        weights = {"w0": self.w0.astype(float), "w": self.w, "w_in": w_in, "w_fb": w_fb, "w_out": w_out}
        rule = {name: np.array(value) for name, value in self.setup.rule._asdict().items()}
        return weights | self.setup.own_stream(self.generation)._asdict() | rule

    def summary(self) -> dict[str, Any]:
        tables = {name: getattr(self, name).tolist() for name in ("errors_by_task", "error_since_switch", "retention")}
        silenced = {f"silenced_{sign}": self.silenced(sign).tolist() for sign in SIGNS}
        return super().summary() | tables | silenced | {"sensitivity": self.sensitivity, "chaotic": self.chaotic}

    def stream(self, number: int = 0) -> Stream:
        """Stream 0 is the one that this reservoir was scored on. The others are new."""
        return self.setup.stream(Purpose.ANALYSIS, number) if number else self.setup.own_stream(self.generation)

    def trace(self, stream: Stream | None = None) -> Trace:
        stream = stream or self.stream()
        learned = self._learn(stack([stream]), states=True)
        return Trace(stream, learned.outputs[0], learned.states[0], float(learned.mse[0]))

    @cached_property
    def error_since_switch(self) -> Array:
        """Held-out squared error by task and by the steps since it came on, shaped (tasks, block)."""
        block = self.streams.block
        early, cells = self._since_switch < block, self._scored_tasks * block + self._since_switch
        return _means(cells[early], self._held_out_errors[early], len(self.tasks) * block).reshape(-1, block)

    @cached_property
    def errors_by_task(self) -> Array:
        return self._by_task(self._held_out)

    @cached_property
    def retention(self) -> Array:
        """Held-out error [last task learnt, task scored] in the round after the readout is frozen."""
        block, tasks = self.streams.block, len(self.tasks)
        ends = np.arange(block, self.streams.steps + 1, block)
        ends = ends[ends > self.streams.unscored][-FREEZES:]
        numbers = range(min(self.streams.held_out, FROZEN_STREAMS))
        cyclic, seed = self.setup.schedule.in_turn(), self.setup.settings.seed
        streams = stack([cyclic.draw(seed, Purpose.HELD_OUT, number, tasks * block) for number in numbers])
        sums, counts = np.zeros((tasks, tasks)), np.zeros((tasks, 1))
        for end in ends:
            streams[:, 2] = np.arange(streams.shape[2]) < end
            after = slice(end, end + tasks * block)
            errors = (self._learn(streams[:, :, : after.stop]).outputs[:, after] - streams[:, 1, after]) ** 2
            sums[(end // block - 1) % tasks] += np.roll(errors.mean(0).reshape(tasks, -1).mean(1), end // block)
            counts[(end // block - 1) % tasks] += 1
        return sums / counts

    def silenced(self, sign: Sign) -> Array:
        """Held-out error of each task with each module's nodes held at 0, shaped (modules, tasks)."""
        errors = []
        for members in self.modules[sign].members():
            w0, wiring = self.w0.copy(), self.wiring.copy()
            w0[members] = wiring[:, :, members] = 0
            learned = learn(w0[None], self._scale, wiring, self.setup.held_out, self.setup.rule, outputs=True)
            errors.append(self._by_task(learned))
        return np.array(errors).reshape(-1, len(self.tasks))

    @cached_property
    def sensitivity(self) -> float:
        """The largest relative change of the error when each weight is nudged by about a millionth of itself."""
        noise = generator(self.setup.settings.seed, Purpose.ANALYSIS).standard_normal((NUDGES, *self.w0.shape))
        nudged = (self.w0 * (1 + NUDGE * noise)).astype(np.float32)
        scales = np.repeat(self._scale, NUDGES)
        errors = learn(nudged, scales, self.wiring, stack([self.stream()]), self.setup.rule).mse
        return float(np.nan_to_num(np.abs(errors / self._stored["mse"] - 1), nan=np.inf, posinf=np.inf).max())

    @property
    def chaotic(self) -> bool:
        return self.sensitivity > CHAOTIC_SHIFT

    def _record(self, length: int) -> tuple[Array, Array, list[Array]]:
        start, block = self.streams.steps, self.streams.block
        stream = self.setup.own_stream(self.generation, extra_steps=length)
        task = stream.task[start:]
        blocks = np.arange(-start % block, length - block + 1, block)[:, None] + np.arange(block)
        by_task = [blocks[task[blocks[:, 0]] == index] for index in range(len(self.tasks))]
        if not all(map(len, by_task)):
            raise UserError(f"length should be at least {2 * len(by_task) * block:,}, to hold a block of each task")
        return self.trace(stream).states[start:], task, by_task

    def _learn(self, streams: Array, states: bool = False) -> Learned:
        return learn(self.w0[None], self._scale, self.wiring, streams, self.setup.rule, outputs=True, states=states)

    @cached_property
    def _held_out(self) -> Learned:
        return self._learn(self.setup.held_out)

    @cached_property
    def _held_out_errors(self) -> Array:
        return self._scored_errors(self._held_out)

    @property
    def _scored_tasks(self) -> Array:
        return self.setup.held_out_tasks[:, self.streams.unscored :]

    @property
    def _since_switch(self) -> Array:
        return self.setup.held_out_since_switch[:, self.streams.unscored :]

    def _scored_errors(self, on_held_out: Learned) -> Array:
        return ((on_held_out.outputs - self.setup.held_out[:, 1]) ** 2)[:, self.streams.unscored :]

    def _by_task(self, on_held_out: Learned) -> Array:
        return _means(self._scored_tasks.ravel(), self._scored_errors(on_held_out).ravel(), len(self.tasks))


def _means(groups: Array, values: Array, count: int) -> Array:
    """NaN for an empty group."""
    sizes = np.bincount(groups, minlength=count)
    return np.bincount(groups, values, count) / np.where(sizes, sizes, np.nan)
