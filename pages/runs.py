"""The table of all runs."""

import zlib
from typing import Any

import dash
import dash_mantine_components as dmc
import orjson
from dash import Input, Output, State, callback, html, no_update

from esn_core.figures.measures import MEASURES
from esn_core.figures.style import number
from esn_core.store import open_store
from esn_core.store.records import RunRecord
from pages import actions
from pages.components import answered, asked, data_grid, empty_state, on_client, poller

SCORES = ("held_out_mse", "cost", "mc_max", "hypervolume")


def layout(**_: str) -> html.Div:
    rows = _rows()
    if not rows:
        return empty_state("No runs yet", "A full-size evolution takes under a minute.", "Launch one", "/")
    columns: list[dict[str, Any]] = [
        {"field": "name", "cellRenderer": "RunLink", "flex": 2.2, "minWidth": 170},
        {"field": "experiment"},
        {"field": "seed", "flex": 0.6, "minWidth": 70},
        {"field": "status", "cellRenderer": "Status", "minWidth": 110},
        {"field": "generations", "headerName": "Progress", "cellRenderer": "Progress", "flex": 1.4, "minWidth": 140}
        | {"comparator": {"function": "byProgress"}},
        *(
            {"field": name, "headerName": MEASURES[name].brief, "headerTooltip": MEASURES[name].help}
            | {"valueFormatter": {"function": f"params.data.shown.{name}"}, "cellDataType": "number"}
            | {"type": "rightAligned", "minWidth": 7 * len(MEASURES[name].brief) + 44}
            for name in SCORES
        ),
        {
            "field": "created",
            "sort": "desc",
            "valueFormatter": {"function": "localTime(params.value)"},
            "minWidth": 130,
        },
        {"field": "id", "hide": True},
    ]
    selection = {"mode": "multiRow", "enableClickSelection": True, "selectAll": "filtered"}
    grid = data_grid(
        "runs",
        columns,
        rows,
        "calc(100vh - 215px)",
        rowSelection=selection,
        includeHiddenColumnsInQuickFilter=True,
    )
    search = dmc.TextInput(
        id="search", placeholder="Search by name, status or id", w=280, size="xs", **{"aria-label": "Search"}
    )
    return html.Div(
        [html.H1("Runs"), html.Div([search, actions.toolbar([])], className="bar"), grid, poller("runs", 700)]
    )


def _rows() -> list[dict[str, Any]]:
    return [_row(run) for run in open_store().runs.all()]


def _row(run: RunRecord) -> dict[str, Any]:
    scores = {name: (run.latest or {}).get(name) for name in SCORES}
    return {
        **actions.target(run),
        **scores,
        "shown": {name: "" if value is None else number(value) for name, value in scores.items()},
        "name": run.name,
        "experiment": run.settings.experiment,
        "seed": run.settings.seed,
        "status": run.status,
        "progress": run.generation / run.generations,
        "generations": f"{run.generation:,} / {run.generations:,}",
        "created": run.created,
    }


@callback(
    Output("runs", "rowData"),
    answered("runs"),
    asked("runs"),
    State({"answered": "runs"}, "data"),
    prevent_initial_call=True,
)
def refresh(question: dict[str, Any], last: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    rows = _rows()
    digest = zlib.crc32(orjson.dumps(rows))
    return no_update if digest == last.get("digest") else rows, question | {"digest": digest}


on_client(
    "filterRuns",
    Output("runs", "dashGridOptions"),
    Input("search", "value"),
    State("runs", "dashGridOptions"),
    prevent_initial_call=True,
)
on_client("selectedRuns", Input("runs", "selectedRows"), Input("runs", "rowData"))

dash.register_page(__name__, path="/runs", title="Runs · ESN Evolve", layout=layout)
