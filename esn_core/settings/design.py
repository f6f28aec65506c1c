"""A study's conditions: what each changes in the settings that they share."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence, Sized
from itertools import product
from typing import Any, NamedTuple

from esn_core.data import Fetch
from esn_core.errors import SettingsError, UserError
from esn_core.settings import Settings, flatten, load
from esn_core.settings.base import DAY
from esn_core.settings.tasks import describe_tasks

MOST_CONDITIONS, MOST_RUNS = 100, 2000
LONGEST_STUDY = 90 * DAY  # seconds of one core
# Names end up in figures and spreadsheets, which would act on markup or on a leading sign.
_NAME = re.compile(r"\w[\w .,()+=-]{0,199}")

Named = Mapping[str, Mapping[str, Any]]
Varied = Mapping[str, Sequence[Any]]


class Question(NamedTuple):
    title: str
    purpose: str
    preset: str
    conditions: Named


QUESTIONS = {
    "cost": Question(
        "Does connection cost prevent forgetting?",
        "Cost, error alone, and cost on shuffled distances, held against the claims of Kawai et al.",
        "continual-paper",
        {"cost": {}, "error only": {"cost.probability": 0}, "shuffled distances": {"cost.distances": "shuffled"}},
    ),
    "approaches": Question(
        "Which approach finds the best reservoirs?",
        "Approaches 1, 2 and 3 and random search, held against Ito's claims.",
        "capacity-3",
        {
            "approach 1": {"evolve.weights": False},
            "approach 2": {"evolve.dynamics": False},
            "approach 3": {},
            "random search": {"search.algorithm": "random"},
        },
    ),
}


def design(base: Settings, named: Named, varied: Varied, seeds: int, fetch: Fetch | None = None) -> dict[str, Settings]:
    """Each named condition, crossed with each combination of the varied settings."""
    for key, options in varied.items():
        if isinstance(options, str) or not isinstance(options, Sized):
            raise SettingsError({key: "should be given a list of values to try"})
    count = max(len(named), 1) * math.prod(len(values) for values in varied.values())
    if not 1 <= count <= MOST_CONDITIONS:
        raise UserError(f"a study should have from 1 to {MOST_CONDITIONS} conditions, not {count:,}")
    conditions: dict[str, Settings] = {}
    for (name, changes), *values in product((named or {"": {}}).items(), *varied.values()):
        grid = dict(zip(varied, values, strict=True))
        changes = flatten(changes) | flatten(grid)
        for key in changes.keys() & {"seed", "experiment", "preset"}:
            raise SettingsError({key: "is shared by all the conditions of a study"})
        settings, label = load(base, changes, fetch=fetch), ", ".join(filter(None, [name, _label(grid)])) or "as set"
        if not _NAME.fullmatch(label):
            raise UserError(
                f"a condition's name should start with a letter and hold no signs but .,()+=-: {label!r:.60}"
            )
        if twin := next((other for other, its in conditions.items() if its == settings), None):
            raise UserError(f"the conditions {twin!r} and {label!r} have the same settings")
        if label in conditions:
            raise UserError(f"two conditions would both be called {label!r}: give them names")
        conditions[label] = settings
    check_seeds(conditions, seeds)
    load(base, {"seed": base.seed + seeds - 1})
    return conditions


def check_seeds(conditions: Mapping[str, Settings], seeds: int) -> None:
    seconds = sum(settings.work() * settings.search.generations for settings in conditions.values())
    most = min(MOST_RUNS // len(conditions), int(LONGEST_STUDY / seconds))
    if not isinstance(seeds, int) or not 1 <= seeds <= most:
        raise UserError(f"seeds should be from 1 to {most:,} with {len(conditions)} conditions of this size")


def question_of(conditions: Mapping[str, Settings]) -> str | None:
    """The ready-made question that these conditions answer, whatever they share."""
    for key, question in QUESTIONS.items():
        if conditions.keys() == question.conditions.keys():
            [base] = [conditions[name] for name, changes in question.conditions.items() if not changes]
            if base.experiment == load(question.preset).experiment and all(
                conditions[name] == load(base, changes) for name, changes in question.conditions.items()
            ):
                return key
    return None


def differences(settings: Iterable[Settings]) -> list[str]:
    """The keys, other than the seed, whose values are not all the same."""
    first, *others = (flatten(one.model_dump()) for one in settings)
    return [key for key in first if key != "seed" and any(other[key] != first[key] for other in others)]


def describe(changes: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={as_text(value)}" for key, value in changes.items())


def as_text(value: Any) -> str:
    if isinstance(value, tuple) and all(isinstance(task, dict) and "kind" in task for task in value):
        return describe_tasks(value)
    return value if isinstance(value, str) else str(value).lower().removesuffix(".0")


def _label(changes: Mapping[str, Any]) -> str:
    return re.sub(r"[^\w .,()+=-]+", " ", describe(changes)).strip()[:200]


def parse_lines(lines: Iterable[str]) -> tuple[Named, Varied]:
    """Each is `KEY=A,B` to vary a setting, or `NAME: KEY=VALUE, KEY=VALUE` for a named condition."""
    named: dict[str, Any] = {}
    varied: dict[str, Any] = {}
    for line in filter(None, map(str.strip, lines)):
        name, colon, rest = line.partition(":")
        if colon:
            found, key = named, name.strip()
            value: Any = parse_pairs(_split(rest))
        else:
            [(key, values)] = parse_pairs([line]).items()
            found, value = varied, _split(values)
        if key in found:
            raise UserError(f"{key!r} is given twice")
        found[key] = value
    return named, varied


def parse_pairs(pairs: Iterable[str]) -> dict[str, str]:
    """From texts like KEY=VALUE."""
    changes = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"expected KEY=VALUE, not {pair!r}")
        changes[key.strip().lower()] = re.sub(r"""^(['"])(.*)\1$""", r"\2", value.strip())
    return changes


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]
