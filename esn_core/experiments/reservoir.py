"""One evolved reservoir, and the analyses that any experiment's reservoirs have."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esn_core.analysis.capacity import Capacity, measure
from esn_core.analysis.standard_tasks import task_error
from esn_core.analysis.modularity import SIGNS, Modules, Null, Sign, modules, shuffled_null
from esn_core.analysis.transfer_entropy import Transitions, check_binning, constant_nodes, discretise
from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.kernels.threads import parallel_map

SHORTEST_FLOW, LONGEST_FLOW = 500, 100_000


@dataclass(frozen=True)
class FlowOptions:
    """How transfer entropy is estimated."""

    bins: int = 2
    history: int = 1
    length: int = 10_000

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if isinstance(value, bool) or not isinstance(value, int | np.integer):
                raise UserError(f"{name} should be a whole number, not {value!r}")
        check_binning(self.bins, self.history)
        if not SHORTEST_FLOW <= self.length <= LONGEST_FLOW:
            raise UserError(f"length should be from {SHORTEST_FLOW} to {LONGEST_FLOW:,}, not {self.length:,}")


@dataclass(frozen=True)
class Flow:
    """A long recording of the nodes, and its transitions for each task."""

    states: Array  # (steps, nodes)
    task: Array  # (steps,)
    constant: Array  # (nodes,)
    by_task: dict[str, Transitions]

    @property
    def bits(self) -> Array:
        """Transfer entropy, shaped (tasks, sources, targets)."""
        return np.array([transitions.bits for transitions in self.by_task.values()])


class Reservoir(ABC):
    tasks: tuple[str, ...]

    def __init__(self, w: Array, w_in: Array, leak: float, columns: int, generation: int, precision: str) -> None:
        self.w, self.w_in, self.leak = w.astype(float), w_in.astype(float), leak
        self.generation, self.precision = generation, precision
        self.places = grid_places(len(w), columns)
        self._last_flow: tuple[FlowOptions, Flow] | None = None

    @property
    @abstractmethod
    def scores(self) -> dict[str, float]:
        """The objectives as the front has them, and the scores on data that selection never saw."""

    @abstractmethod
    def arrays(self) -> dict[str, Array]:
        """All that is needed to run this reservoir elsewhere."""

    @abstractmethod
    def _record(self, length: int) -> tuple[Array, Array, list[Array]]:
        """States, each step's task, and for each task its steps' numbers shaped (blocks, steps)."""

    @cached_property
    def modules(self) -> dict[Sign, Modules]:
        return dict(zip(SIGNS, parallel_map(lambda sign: modules(self.w, sign), SIGNS), strict=True))

    @cached_property
    def nulls(self) -> dict[Sign, Null | None]:
        return {sign: shuffled_null(self.w, sign) for sign in SIGNS}

    @cached_property
    def capacity(self) -> Capacity:
        """Memory capacity and ranks, driven by the input alone."""
        return measure(self.w, self.w_in, self.leak, precision=self.precision)

    def task_error(self, task: str) -> float:
        """Held-out NRMSE on a standard task, driven by the input alone."""
        return task_error(task, self.w, self.w_in, self.leak, self.precision)

    def flow(self, options: FlowOptions | None = None) -> Flow:
        options, last = options or FlowOptions(), self._last_flow
        if last and last[0] == options:
            return last[1]
        states, task, blocks = self._record(options.length)
        if not np.isfinite(states).all():
            raise UserError("This reservoir's output diverges on a long stream, so it has no transfer entropy.")
        symbols = discretise(states, options.bins)
        by_task = {
            name: Transitions(symbols[steps], options.bins, options.history)
            for name, steps in zip(self.tasks, blocks, strict=True)
        }
        flow = Flow(states, task, constant_nodes(states), by_task)
        self._last_flow = options, flow
        return flow


def grid_places(nodes: int, columns: int) -> Array:
    """Each node's row and column."""
    return np.column_stack(np.divmod(np.arange(nodes), columns))


def grid_distances(places: Array) -> Array:
    return np.sqrt(((places[:, None] - places) ** 2).sum(axis=2))
