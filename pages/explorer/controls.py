"""The controls above each tab. Their values gather in the store "options", and so outlast the tab."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, dcc, html, no_update

import esn_core
from esn_core.analysis.front import front_size
from esn_core.analysis.modularity import SIGNS
from esn_core.analysis.transfer_entropy import MOST_BINS, SURROGATES
from esn_core.errors import UserError
from esn_core.experiments.reservoir import FlowOptions
from esn_core.figures.network import MOST_EDGES
from esn_core.figures.panels import Options
from esn_core.store import open_store
from pages import lookup, surrogates
from pages.components import answered, asked, on_client, poller, sentence
from pages.explorer.choice import Choice, flow_options

_STRENGTHS = [{"value": str(count), "label": str(count)} for count in (30, 100, 300)]
_CHOICES: dict[str, tuple[str, list[Any]]] = {
    "modules": ("Modules of", list(SIGNS)),
    "signs": ("Edges", ["both", *SIGNS]),
    "strongest": ("Strongest", [*_STRENGTHS, {"value": str(MOST_EDGES), "label": "all"}]),
}
_NUMBERS: dict[str, tuple[str, dict[str, Any]]] = {
    "node": ("Isolate node", {"placeholder": "or click one", "w": 110}),
    "stream": ("Stream (0 is its own)", {"w": 130}),
    "bins": ("Bins", {"min": 2, "max": MOST_BINS, "w": 70}),
    "history": ("History", {"min": 1, "w": 70}),
    "length": ("Length", {"step": 1000, "w": 95}),
    "source": ("From node", {"placeholder": "auto", "w": 80}),
    "target": ("To node", {"placeholder": "auto", "w": 80}),
}
DEFAULTS: dict[str, Any] = dict.fromkeys(_NUMBERS, "") | vars(FlowOptions())
DEFAULTS |= {"modules": Options.modules, "signs": Options.signs, "strongest": str(Options.strongest), "stream": 0}
_BY_TAB = {
    "overview": ("modules", "signs", "strongest", "node"),
    "wiring": ("modules", "signs", "strongest", "node"),
    "forgetting": ("modules", "stream"),
    "flow": ("modules", "bins", "history", "length", "source", "target"),
    "compare": ("modules", "signs", "strongest"),
}


def layout(tab: str, other: Choice, values: dict[str, Any]) -> list[Any]:
    controls = [_control(name, values[name]) for name in _BY_TAB.get(tab, ())]
    if tab == "flow":
        controls += [html.Div(id="testing"), dcc.Store("tested"), poller("surrogates", 300)]
    if tab == "compare":
        controls.append(dmc.Group(_other_chooser(other), gap="xs"))
    return controls


def _control(name: str, value: Any) -> Any:
    if name in _CHOICES:
        label, choices = _CHOICES[name]
        control = dmc.SegmentedControl(id={"option": name}, data=choices, value=value, size="xs", display="flex")
        return dmc.InputWrapper(control, label=label, size="xs")
    label, more = _NUMBERS[name]
    rules: dict[str, Any] = {
        "min": 0,
        "allowDecimal": False,
        "allowNegative": False,
        "clampBehavior": "none",
        "debounce": 250,
    }
    return dmc.NumberInput(id={"option": name}, label=label, value=value, size="xs", **rules | more)


def _other_chooser(other: Choice) -> list[Any]:
    runs = [{"value": run.id, "label": f"{run.name} ({run.id})"} for run in open_store().runs.all() if run.latest]
    shared: dict[str, Any] = {"size": "xs", "allowDeselect": False}
    generations = sorted({*esn_core.open_run(other.run_id).snapshots(), other.generation})
    return [
        dmc.Select(id="other-run", label="Other run", data=runs, value=other.run_id, searchable=True, w=200, **shared),
        dmc.Select(
            id="other-generation",
            label="Generation",
            data=[str(one) for one in generations],
            value=str(other.generation),
            w=100,
            **shared,
        ),
        dmc.NumberInput(
            id="other-individual",
            label="Reservoir",
            value=other.individual,
            min=0,
            allowDecimal=False,
            size="xs",
            w=85,
        ),
    ]


on_client(
    "gatherOptions",
    Output("options", "data"),
    Input({"option": ALL}, "value"),
    State({"option": ALL}, "id"),
    State("options", "data"),
    prevent_initial_call=True,
)


@callback(
    Output("other", "data"),
    Output("other-generation", "data"),
    Output("other-generation", "value"),
    Output("other-individual", "max"),
    Input("other-run", "value"),
    Input("other-generation", "value"),
    Input("other-individual", "value"),
    State("other", "data"),
    prevent_initial_call=True,
)
def choose_other(run_id: str, generation: str, individual: int | str, last_other: dict[str, Any]) -> tuple[Any, ...]:
    generations = esn_core.open_run(run_id).snapshots()
    chosen = int(generation) if run_id == last_other["run_id"] else generations[-1]
    open_store().runs.keep_snapshot(run_id, chosen)
    last = max(front_size(lookup.front(run_id, chosen)) - 1, 0)
    other = Choice(run_id, chosen, min(individual, last) if isinstance(individual, int) else 0)
    return other._asdict(), [str(one) for one in sorted({*generations, chosen})], str(chosen), last


@callback(
    Output("testing", "children"),
    Output("tested", "data"),
    Output({"timer": "surrogates"}, "disabled"),
    answered("surrogates"),
    asked("surrogates"),
    Input("choice", "data"),
    Input("options", "data"),
)
def watch_surrogates(question: dict[str, Any], choice: dict[str, Any], values: dict[str, Any]) -> tuple[Any, ...]:
    try:
        share = surrogates.progress(Choice(**choice), flow_options(values))
    except UserError as error:
        return html.Span(sentence(str(error)), className="problem"), {"error": str(error)}, True, question
    if share == 1:
        return html.Span(f"Tested against {SURROGATES} surrogates", className="quiet"), {}, True, question
    label: dict[str, Any] = {"aria-label": "Surrogates"}
    bar = [
        html.Span("Testing against surrogates…", className="quiet"),
        dmc.Progress(value=100 * share, size="sm", **label),
    ]
    return bar, no_update, False, question
