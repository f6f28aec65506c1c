"""Validated settings, from a preset, a TOML file or a mapping, with changes by dotted key."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import ValidationError
from pydantic.fields import FieldInfo

from esn_core.errors import SettingsError, UserError
from esn_core.settings.base import Section, Settings
from esn_core.settings.capacity import CapacitySettings
from esn_core.settings.continual import ContinualSettings
from esn_core.settings.presets import PRESETS

EXPERIMENTS: dict[str, type[Settings]] = {"continual": ContinualSettings, "capacity": CapacitySettings}
LARGEST_FILE = 1_000_000

Spec = str | Path | Mapping[str, Any] | Settings


def load(spec: Spec, changes: Mapping[str, Any] | None = None) -> Settings:
    values = flatten(_read(spec)) | flatten(changes or {})
    if "preset" in values:
        preset = str(values.pop("preset")).lower()
        if preset not in PRESETS:
            raise SettingsError({"preset": f"there is no {preset!r}.{_suggest(preset, PRESETS)}"})
        values = PRESETS[preset].values | values
    return _validate(values)


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in values.items():
        name = prefix + str(key).strip().lower()
        entries = flatten(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
        if twice := flat.keys() & entries.keys():
            raise SettingsError(dict.fromkeys(twice, "is given twice"))
        flat |= entries
    return flat


def fields(model: type[Section], prefix: str = "") -> dict[str, FieldInfo]:
    """Each setting of a model by its dotted key."""
    found: dict[str, FieldInfo] = {}
    for name, field in model.model_fields.items():
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            found |= fields(field.annotation, f"{prefix}{name}.")
        else:
            found[prefix + name] = field
    return found


def to_toml(settings: Settings) -> str:
    return tomli_w.dumps(settings.model_dump())


def _read(spec: Spec) -> Mapping[str, Any]:
    if isinstance(spec, Settings):
        return spec.model_dump()
    if isinstance(spec, Mapping):
        return spec
    if isinstance(spec, str) and spec.lower() in PRESETS:
        return PRESETS[spec.lower()].values
    path = Path(spec).expanduser()
    if not path.is_file():
        raise UserError(f"{str(spec)!r} is neither a preset nor a file.{_suggest(str(spec), PRESETS)}")
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise UserError(f"{path} is over {LARGEST_FILE:,} bytes, too large for a file of settings")
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise UserError(f"{path} cannot be read as TOML: {error}") from None
    if not values:
        raise UserError(f"{path} holds no settings")
    return values


def _validate(values: dict[str, Any]) -> Settings:
    experiment = str(values.get("experiment", "continual")).strip().lower()
    if experiment not in EXPERIMENTS:
        raise SettingsError({"experiment": f"there is no {experiment!r}.{_suggest(experiment, EXPERIMENTS)}"})
    model = EXPERIMENTS[experiment]
    known = fields(model)
    problems = {key: f"{experiment} has no such setting.{_suggest(key, known)}" for key in values if key not in known}
    nested: dict[str, Any] = {}
    for key, value in (flatten(model.model_validate({}).model_dump()) | values | {"experiment": experiment}).items():
        if key in known:
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        settings = model.model_validate(nested)
        problems |= settings.conflicts()
    except ValidationError as error:
        problems |= {".".join(map(str, each["loc"])): _explain(each) for each in error.errors()}
    if problems:
        raise SettingsError(problems)
    return settings


def _explain(error: Mapping[str, Any]) -> str:
    if error["input"] in ("", None):
        return "needs a value"
    rule = error["msg"].removeprefix("Input ").removeprefix("Value error, ").split(", unable to")[0]
    return f"{rule.split(', got a')[0]}, not {error['input']!r:.40}"


def _suggest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    # A key without its section, or a section without its key, is nearer than its spelling says.
    related = [choice for choice in choices if {word.split(".")[-1]} & set(choice.split("."))]
    nearest = difflib.get_close_matches(word, related or choices, n=1, cutoff=0 if related else 0.5)
    return f" Did you mean {nearest[0]}?" if nearest else f" Choose from {', '.join(choices)}."
