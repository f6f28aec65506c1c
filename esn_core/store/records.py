"""What goes into the store and what comes out."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from esn_core.arrays import Array
from esn_core.settings import Settings

Row = dict[str, Any]  # of a history: its generation, its metrics, and at lasting snapshots a "survey" of more
ACTIVE = ("queued", "running")


@dataclass(frozen=True)
class RunRecord:
    id: str
    name: str
    settings: Settings
    version: str
    created: float
    status: str
    latest: Row | None  # None until generation 0 is stored; a finished run's has a survey
    seconds: float
    error: str | None
    study_id: str | None
    position: int | None

    @property
    def generation(self) -> int:
        return self.latest["generation"] if self.latest else 0

    @property
    def generations(self) -> int:
        return self.settings.search.generations

    @property
    def active(self) -> bool:
        return self.status in ACTIVE


class StudyRecord(NamedTuple):
    id: str
    name: str
    conditions: dict[str, Settings]  # with the first seed
    seeds: int
    created: float


class Ticket(NamedTuple):
    """The right to advance a run. It is all that a message to a worker holds."""

    run_id: str
    token: str


class Snapshot(NamedTuple):
    """The front of one generation, with its genes."""

    generation: int
    genes: Array
    scores: Array


@dataclass
class Progress:
    """Consecutive generations that are stored together, or not at all."""

    rows: list[Row] = field(default_factory=list)
    latest: Row = field(default_factory=dict)
    fronts: list[Array] = field(default_factory=list)
    lasting: list[Snapshot] = field(default_factory=list)
    passing: Snapshot | None = None  # for the live front; dropped when newer ones arrive, unless it was opened
    checkpoint: dict[str, Array] = field(default_factory=dict)
    seconds: float = 0.0
    finished: bool = False
