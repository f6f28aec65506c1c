"""The Pareto front on a run's page. With more than two objectives, it can be brushed and searched."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, set_props

from esn_core.analysis.front import Front, Limits, best_within, front_size, within
from esn_core.analysis.standard_tasks import TASKS
from esn_core.data import Data
from esn_core.figures import front as figures
from esn_core.figures.front import Colouring
from esn_core.figures.measures import MEASURES
from esn_core.figures.style import Figure, message, number
from esn_core.figures.views import View
from pages import lookup, series, uploads
from pages.components import card, graph, on_client, reservoir_url

HELP = "No other reservoir of the generation beats one of these on every objective. Click a point to open it."


def colour_chooser(identity: str, view: View, objectives: list[str]) -> dmc.Group:
    names = [*(objectives if view.front_colour else ()), *TASKS]
    choices = [{"value": name, "label": f"Colour by {MEASURES[name].label}"} for name in names]
    shared: dict[str, Any] = {
        "aria-label": "Colour the front",
        "placeholder": "Colour by a task",
        "size": "xs",
    }
    select = dmc.Select(
        id=identity,
        flex=1,
        data=choices,
        value=view.front_colour,
        clearable=not view.front_colour,
        allowDeselect=False,
        **shared,
    )
    home = dcc.Store("colour-chooser", data={"id": identity, "choices": choices})
    return dmc.Group([select, series.chooser("Own series…"), home], gap=6, wrap="nowrap")


@callback(Output("colour-chooser", "data"), series.CHOSEN, State("colour-chooser", "data"), prevent_initial_call=True)
def colour_by_series(task: dict[str, Any] | None, chooser: dict[str, Any]) -> dict[str, Any]:
    if task:
        choice = {
            "value": f"series {task['data']} {task['horizon']}",
            "label": f"Colour by {task['name'] or 'your series'}",
        }
        chooser["choices"] = [*(one for one in chooser["choices"] if one["value"] != choice["value"]), choice]
        set_props(chooser["id"], {"data": chooser["choices"], "value": choice["value"]})
    return chooser


def colouring(run_id: str, generation: int, measure: str | None) -> Colouring | None:
    if measure in TASKS:
        return Colouring(measure, lookup.task_errors(run_id, generation, measure))
    if measure and measure.startswith("series "):
        _, key, horizon = measure.split()
        task = {"data": Data(key, uploads.fetch), "horizon": horizon}
        return Colouring("series", lookup.task_errors(run_id, generation, task))
    front = lookup.front(run_id, generation)
    return Colouring(measure, front[measure]) if measure and measure in front else None


def cards(view: View, signs: dict[str, int]) -> dict[str, html.Section]:
    chooser = colour_chooser("front-colour", view, list(signs))
    if len(signs) == 2:
        return {
            "front": card("Pareto front", HELP, html.Div([graph({"front": "points"}, 370), chooser]), downloads=True)
        }
    limits = [
        html.Div(
            [
                html.B(MEASURES[name].brief, title=MEASURES[name].label),
                _limit(name, "above"),
                _limit(name, "below"),
            ]
        )
        for name in signs
    ]
    goals = [
        {"value": name, "label": f"{'Lowest' if sign > 0 else 'Highest'} {MEASURES[name].label.lower()}"}
        for name, sign in signs.items()
    ]
    search = [
        dmc.Select(
            id="goal",
            data=goals,
            value=goals[-1]["value"],
            allowDeselect=False,
            label="Find the reservoir with",
            size="xs",
        ),
        html.Div(limits, className="limits"),
        html.Div("There is no front yet.", id="found", className="verdict"),
        dmc.Button("Clear limits", id="clear-limits", variant="default", size="xs"),
        chooser,
    ]
    brush = "Drag along an axis to set limits. Each line is a reservoir of the front."
    pairs = graph({"front": "points"}, 470)
    return {
        "parallel": card("Parallel coordinates", brush, graph({"front": "lines"}, 295), downloads=True),
        "search": card("Choose a reservoir", "Type limits, or brush either figure.", dmc.Stack(search, gap="xs")),
        "front": card("Pareto front", f"{HELP} Drag a box to set limits.", pairs, downloads=True),
    }


def _limit(name: str, side: str) -> dmc.NumberInput:
    label: dict[str, Any] = {"aria-label": f"{MEASURES[name].brief} {side}"}
    return dmc.NumberInput(
        id={"limit": name, "side": side}, placeholder=side, hideControls=True, size="xs", value="", **label
    )


@callback(
    Output({"front": ALL}, "figure"),
    Input("front-generation", "data"),
    Input("front-colour", "value"),
    Input({"limit": ALL, "side": ALL}, "value"),
    Input("goal", "value", allow_optional=True),
    State({"limit": ALL, "side": ALL}, "id"),
    State("signs", "data"),
    State("run-id", "data"),
)
def draw(
    generation: int | None,
    colour: str | None,
    values: list[float | str],
    goal: str | None,
    ids: list[dict[str, str]],
    signs: dict[str, int],
    run_id: str,
) -> list[Figure]:
    if generation is None or not front_size(front := lookup.front(run_id, generation)):
        empty = message("No generation yet." if generation is None else "Every evaluation failed.")
        return [empty] * len(ctx.outputs_list)
    colours = colouring(run_id, generation, colour)
    if goal is None:
        return [figures.projection(front, generation, lookup.view(run_id).front_axes, colours)]
    given = [(one, value) for one, value in zip(ids, values, strict=True) if isinstance(value, int | float)]
    above, below = ({one["limit"]: value for one, value in given if one["side"] == side} for side in ("above", "below"))
    best = best_within(front, signs, goal, above, below)
    set_props("found", {"children": _answer(run_id, generation, front, above, below, best)})
    return [
        figures.parallel(front, colours, above, below),
        figures.pairs(front, generation, colours, above, below, best),
    ]


def _answer(run_id: str, generation: int, front: Front, above: Limits, below: Limits, best: int | None) -> Any:
    inside = within(front, above, below)
    if best is None:
        return f"None of the {len(inside)} reservoirs on the front is within these limits."
    scores = ", ".join(f"{MEASURES[name].brief} {number(values[best])}" for name, values in front.items())
    link = dcc.Link(f"Open reservoir {best}", href=reservoir_url(run_id, generation, best), className="link")
    return [html.Div(f"Best of {inside.sum()} within the limits: {scores}."), link]


on_client("openReservoir", Input({"front": "points"}, "clickData"), State("run-id", "data"), prevent_initial_call=True)
on_client(
    "brush",
    Input({"front": "points"}, "selectedData"),
    Input({"front": "lines"}, "restyleData", allow_optional=True),
    Input("clear-limits", "n_clicks", allow_optional=True),
    State({"front": "points"}, "figure"),
    State("signs", "data"),
    prevent_initial_call=True,
)
