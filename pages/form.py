"""The form of settings, made from an experiment's model."""

from typing import Any, get_args

import dash_mantine_components as dmc
from dash import dcc, html
from pydantic.fields import FieldInfo

from esn_core.settings import Settings, fields, flatten, load
from esn_core.settings.design import as_text


def layout(settings: Settings) -> list[Any]:
    values, sections = flatten(settings.model_dump()), dict[str, list[Any]]()
    for key, field in fields(type(settings)).items():
        if key != "experiment":
            section = type(settings).model_fields[key.split(".")[0] if "." in key else "search"]
            sections.setdefault(section.title or "", []).append(_input(key, field, values[key]))
    groups = [html.Section([html.H3(title), html.Div(inputs)], className="card") for title, inputs in sections.items()]
    return [dcc.Store("form-experiment", data=settings.experiment), *groups]


def _input(key: str, field: FieldInfo, value: Any) -> Any:
    shared: dict[str, Any] = {"id": {"setting": key}, "label": field.title, "description": field.description}
    shared |= {"inputWrapperOrder": ["label", "input", "error", "description"], "labelProps": {"title": key}}
    if isinstance(value, bool):
        choices = [{"value": "true", "label": "yes"}, {"value": "false", "label": "no"}]
        return dmc.Select(data=choices, value=as_text(value), allowDeselect=False, **shared)
    if options := get_args(field.annotation):
        return dmc.Select(data=list(options), value=value, allowDeselect=False, **shared)
    return dmc.TextInput(value=as_text(value), autoComplete="off", **shared)  # a number input would refuse 1e-6


def read(experiment: str, ids: list[dict[str, str]], values: list[str]) -> Settings:
    return load({"experiment": experiment} | {one["setting"]: value for one, value in zip(ids, values, strict=True)})
