"""Moving through a run's generations and along their fronts."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import ALL, Input, Output, State, callback, dcc, html, set_props

import esn_core
from esn_core.analysis.front import front_size, knee
from esn_core.errors import UserError
from esn_core.figures.front import projection
from esn_core.figures.measures import MEASURES
from esn_core.figures.style import Figure, number
from esn_core.store import open_store
from esn_core.store.records import RunRecord
from pages import lookup
from pages.components import card, data_grid, dialog, graph, on_client, stats
from pages.explorer.choice import Choice
from pages.run_front import colour_chooser, colouring


def layout(run: esn_core.Run, record: RunRecord, choice: Choice) -> list[Any]:
    view, generations = lookup.view(run.id), run.snapshots()
    open_store().runs.keep_snapshot(run.id, generations[-1])  # the end of the slider, if the run goes on
    small: dict[str, Any] = {"variant": "default", "size": "compact-sm", "fz": "xs"}
    slider = dmc.Slider(
        id="generation",
        min=0,
        max=max(len(generations) - 1, 1),
        value=generations.index(choice.generation),
        label=None,
        updatemode="drag",
        thumbLabel="Generation",
        disabled=len(generations) < 2,
        flex=1,
    )
    steps = [
        dmc.Button("←", id="previous", **small, **{"aria-label": "Previous reservoir"}),
        *(dmc.Button(name, id={"landmark": name}, flex="auto", **small) for name in view.landmarks),
        dmc.Button("→", id="next", **small, **{"aria-label": "Next reservoir"}),
    ]
    front = [
        graph("explored-front", 230, _front_figure(choice, view.front_colour, [])),
        dmc.Group(steps, gap=4, wrap="nowrap"),
        dmc.Group([dmc.Button("Play", id="play", w=62, **small), slider], gap="xs"),
        dmc.Group(
            [
                dmc.Checkbox(id="backdrop", label="Show all generations", size="xs", radius="sm"),
                dmc.Button("Table", id="open-table", **small),
            ],
            justify="space-between",
        ),
        colour_chooser("explored-colour", view, list(run.experiment.objective_signs)),
    ]
    return [
        dcc.Link(f"← {record.name}", href=f"/runs/{run.id}", className="link"),
        html.Div(_heading(choice), id="which"),
        card(
            "Pareto front",
            "Click a point, or step with the ← and → keys.",
            dmc.Stack(front, gap="xs"),
            downloads=True,
        ),
        html.Dl(_scores(choice), id="scores", className="card"),
        dialog("table-dialog", "The front: choose a row"),
        dcc.Store("generations", data=generations),
        dcc.Store("wanted"),
        dcc.Store("front-size", data=front_size(lookup.front(*choice[:2]))),
        dcc.Interval("player", interval=650, disabled=True),
    ]


def _heading(choice: Choice) -> list[Any]:
    where = f"of {front_size(lookup.front(*choice[:2]))} on the front of generation {choice.generation:,}"
    return [html.H1(f"Reservoir {choice.individual}"), html.Span(where, className="quiet")]


def _scores(choice: Choice) -> list[html.Div]:
    return stats(lookup.reservoir(*choice).overview(), brief=True)


def _front_figure(choice: Choice, colour: str | None, backdrop: list[int]) -> Figure:
    run_id, generation, individual = choice
    return projection(
        lookup.front(run_id, generation),
        generation,
        lookup.view(run_id).front_axes,
        colouring(run_id, generation, colour),
        individual,
        [lookup.front(run_id, other) for other in backdrop],
    )


def _resolve(run_id: str, wanted: dict[str, Any]) -> Choice:
    """`wanted` has a generation, and an individual, a landmark, or a share of the way along the front."""
    front = lookup.front(run_id, wanted["generation"])
    if not (size := front_size(front)):
        raise UserError(f"generation {wanted['generation']} has no front, because every evaluation failed")
    if "landmark" in wanted:
        signs, name = (
            esn_core.open_run(run_id).experiment.objective_signs,
            lookup.view(run_id).landmarks[wanted["landmark"]],
        )
        individual = knee(front, signs) if name is None else int(np.argmin(signs[name] * front[name]))
    else:
        individual = round(wanted["share"] * (size - 1)) if "share" in wanted else wanted["individual"]
    return Choice(run_id, wanted["generation"], min(max(individual, 0), size - 1))


@callback(
    Output("choice", "data"),
    Output("front-size", "data"),
    Output("which", "children"),
    Output("scores", "children"),
    Output("explored-front", "figure"),
    Input("wanted", "data"),
    Input("explored-colour", "value"),
    Input("backdrop", "checked"),
    State("choice", "data"),
    State("generations", "data"),
    prevent_initial_call=True,
)
def move(
    wanted: dict[str, Any] | None,
    colour: str | None,
    backdrop: bool,
    current: dict[str, Any],
    generations: list[int],
) -> tuple[Any, ...]:
    choice = _resolve(current["run_id"], wanted) if wanted else Choice(**current)
    figure = _front_figure(choice, colour, generations if backdrop else [])
    return choice._asdict(), front_size(lookup.front(*choice[:2])), _heading(choice), _scores(choice), figure


@callback(Input("open-table", "n_clicks"), State("choice", "data"), prevent_initial_call=True)
def open_table(_: int, choice: dict[str, Any]) -> None:
    front = lookup.front(choice["run_id"], choice["generation"])
    rows = [
        {"id": str(index), "individual": index}
        | {name: values[index] for name, values in front.items()}
        | {"shown": {name: number(values[index]) for name, values in front.items()}}
        for index in range(front_size(front))
    ]
    columns: list[dict[str, Any]] = [{"field": "individual", "headerName": "Reservoir"}]
    columns += [
        {
            "field": name,
            "headerName": MEASURES[name].label,
            "valueFormatter": {"function": f"params.data.shown.{name}"},
        }
        for name in front
    ]
    selection = {"mode": "singleRow", "checkboxes": False, "enableClickSelection": True}
    set_props(
        "table-dialog",
        {"opened": True, "children": data_grid("front-table", columns, rows, "60vh", rowSelection=selection)},
    )


on_client(
    "want",
    Output("wanted", "data"),
    Input("generation", "value"),
    Input("explored-front", "clickData"),
    Input("previous", "n_clicks"),
    Input("next", "n_clicks"),
    Input({"landmark": ALL}, "n_clicks"),
    Input("front-table", "selectedRows", allow_optional=True),
    State("wanted", "data"),
    State("choice", "data"),
    State("front-size", "data"),
    State("generations", "data"),
    prevent_initial_call=True,
)
on_client(
    "play",
    Input("play", "n_clicks"),
    Input("player", "n_intervals"),
    State("player", "disabled"),
    State("generation", "value"),
    State("generations", "data"),
    State("choice", "data"),
    prevent_initial_call=True,
)
