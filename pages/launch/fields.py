"""A setting as a field of the form. Each has the id {"setting": its dotted key}, and holds text."""

from typing import Any, get_args

import dash_mantine_components as dmc
from dash import ALL, Input, State
from pydantic.fields import FieldInfo

from esn_core.settings.design import as_text

CHANGED = Input({"setting": ALL}, "value")
VALUES, IDS = State({"setting": ALL}, "value"), State({"setting": ALL}, "id")


def field_for(key: str, field: FieldInfo, value: Any, **more: Any) -> Any:
    shared: dict[str, Any] = {"id": {"setting": key}, "label": field.title, "description": field.description}
    shared |= {"inputWrapperOrder": ["label", "input", "error", "description"], "labelProps": {"title": key}}
    if isinstance(value, bool):
        choices = [{"value": "true", "label": "yes"}, {"value": "false", "label": "no"}]
        return dmc.Select(data=choices, value=as_text(value), allowDeselect=False, **shared)
    if options := get_args(field.annotation):
        return dmc.Select(data=list(options), value=value, allowDeselect=False, **shared)
    # A number input would refuse 1e-6.
    return dmc.TextInput(value=as_text(value), autoComplete="off", **shared, **more)


def hidden_field(key: str, value: Any) -> dmc.TextInput:
    return dmc.TextInput(id={"setting": key}, value=str(value or ""), display="none")


def typed(ids: list[dict[str, str]], values: list[str]) -> dict[str, Any]:
    """What the fields hold, by key, with the tasks' fields gathered in a list."""
    found: dict[str, Any] = {}
    tasks: dict[str, dict[str, str]] = {}
    for one, value in zip(ids, values, strict=True):
        section, _, rest = one["setting"].partition(".")
        if section == "tasks":
            number, _, name = rest.partition(".")
            tasks.setdefault(number, {})[name] = value
        elif value or rest != "data":
            found[one["setting"]] = value
    return found | ({"tasks": list(tasks.values())} if tasks else {})
