"""Choose a preset, change its settings, and launch."""

from typing import Any, get_args

import dash
import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, dcc, html
from pydantic.fields import FieldInfo

import esn_core
from esn_core.errors import SettingsError
from esn_core.estimate import estimated_seconds
from esn_core.figures.views import VIEWS
from esn_core.settings import Settings, fields, flatten, load
from esn_core.settings.presets import PRESETS
from pages.components import duration, go_to, page
from workers.tasks import check_broker, dispatch


@page
def layout(clone: str = "", **_: str) -> html.Div:
    original = esn_core.open_run(clone).record if clone else None
    settings = original.settings if original else load("continual")
    preset = min(_presets_of(settings.experiment), key=lambda name: len(_changes(name, settings)))
    groups = [
        html.Div(
            [
                html.H2(view.title),
                html.P(view.question),
                html.Div([_preset_card(name) for name in _presets_of(experiment)], className="presets"),
            ]
        )
        for experiment, view in VIEWS.items()
    ]
    summary = [
        dmc.TextInput(
            id="run-name",
            label="Name",
            placeholder=preset,
            value=f"{original.name[:110]} (copy)" if original else "",
        ),
        html.Div(id="estimate"),
        dmc.Button("Launch", id="launch", size="md", fullWidth=True),
        html.P("The same from a terminal:"),
        dmc.Code(id="command", block=True),
    ]
    chooser = dmc.RadioGroup(groups, id="preset", value=preset)
    main = [
        html.H1("Launch an evolution"),
        chooser,
        html.H2("Settings"),
        html.Div(_form(settings), id="form"),
    ]
    return html.Div([html.Div(main), html.Aside(summary, className="card")], className="launch")


def _presets_of(experiment: str) -> list[str]:
    return [name for name, preset in PRESETS.items() if preset.values["experiment"] == experiment]


def _preset_card(name: str) -> dmc.RadioCard:
    preset = PRESETS[name]
    content = [
        html.Div([html.B(preset.title), dmc.RadioIndicator(size="xs")]),
        html.Span(preset.purpose),
        html.Code(name),
    ]
    return dmc.RadioCard(content, value=name, className="preset")


def _form(settings: Settings) -> list[Any]:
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
        return dmc.Select(data=choices, value=_text(value), allowDeselect=False, **shared)
    if options := get_args(field.annotation):
        return dmc.Select(data=list(options), value=value, allowDeselect=False, **shared)
    return dmc.TextInput(value=_text(value), autoComplete="off", **shared)  # a number input would refuse 1e-6


def _text(value: Any) -> str:
    return str(value).lower().removesuffix(".0")


def _changes(preset: str, settings: Settings) -> dict[str, Any]:
    defaults = flatten(load(preset).model_dump())
    return {key: value for key, value in flatten(settings.model_dump()).items() if defaults.get(key) != value}


def _read_form(experiment: str, ids: list[dict[str, str]], values: list[str]) -> Settings:
    return load({"experiment": experiment} | {one["setting"]: value for one, value in zip(ids, values, strict=True)})


@callback(
    Output("form", "children"),
    Output("run-name", "placeholder"),
    Input("preset", "value"),
    prevent_initial_call=True,
)
def choose_preset(preset: str) -> tuple[list[Any], str]:
    return _form(load(preset if preset in PRESETS else "continual")), preset


@callback(
    Output({"setting": ALL}, "error"),
    Output("estimate", "children"),
    Output("command", "children"),
    Output("launch", "disabled"),
    Input({"setting": ALL}, "value"),
    State({"setting": ALL}, "id"),
    State("form-experiment", "data"),
    State("preset", "value"),
)
def check(values: list[str], ids: list[dict[str, str]], experiment: str, preset: str) -> tuple[Any, ...]:
    try:
        settings = _read_form(experiment, ids, values)
    except SettingsError as error:
        errors = [error.problems.get(one["setting"]) for one in ids]
        summary = [html.Div(f"{key} {problem}", className="problem") for key, problem in error.problems.items()]
        return [text and text[0].upper() + text[1:] for text in errors], summary, "…", True
    search = settings.search
    estimate = [
        html.B(f"About {duration(estimated_seconds(settings))}"),
        html.Span(f"{search.population:,} reservoirs × {search.generations:,} generations"),
    ]
    changes = _changes(preset, settings) if preset in PRESETS else {}
    command = [f"esn run {preset}", *(f"--set {key}={_text(value)}" for key, value in changes.items())]
    return [None] * len(ids), estimate, " \\\n  ".join(command), False


@callback(
    Input("launch", "n_clicks"),
    State({"setting": ALL}, "value"),
    State({"setting": ALL}, "id"),
    State("form-experiment", "data"),
    State("run-name", "value"),
    State("preset", "value"),
    running=[(Output("launch", "loading"), True, False)],
    prevent_initial_call=True,
)
def launch(clicks: int, values: list[str], ids: list[dict[str, str]], experiment: str, name: str, preset: str) -> None:
    if clicks:
        settings = _read_form(experiment, ids, values)
        check_broker()
        run = esn_core.submit(settings, name=name.strip() or preset)
        dispatch()
        go_to(f"/runs/{run.id}")


dash.register_page(__name__, path="/", title="Launch · ESN Evolve", layout=layout)
