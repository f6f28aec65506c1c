"""Validation, with messages that name the key and say what to do."""

import difflib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from esn_core.data import Fetch
from esn_core.errors import SettingsError

Model = TypeVar("Model", bound=BaseModel)


def validated(model: type[Model], values: Mapping[str, Any], fetch: Fetch | None, prefix: str = "") -> Model:
    try:
        return model.model_validate(values, context=fetch)
    except ValidationError as error:
        problems = {prefix + ".".join(map(str, each["loc"])): _explain(each) for each in error.errors()}
        raise SettingsError(problems) from None


def suggest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    # A key without its section, or a section without its key, is nearer than its spelling says.
    related = [choice for choice in choices if {word.split(".")[-1]} & set(choice.split("."))]
    nearest = difflib.get_close_matches(word, related or choices, n=1, cutoff=0 if related else 0.5)
    return f" Did you mean {nearest[0]}?" if nearest else f" Choose from {', '.join(choices)}."


def _explain(error: Mapping[str, Any]) -> str:
    if error["type"] == "missing" or error["input"] is None or str(error["input"]) == "":
        return "needs a value"
    rule = error["msg"].removeprefix("Input ").removeprefix("Value error, ").split(", unable to")[0]
    return f"{rule.split(', got a')[0]}, not {error['input']!r:.40}"
