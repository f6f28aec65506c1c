"""The dialog that reads an uploaded weight matrix. The settings that use it arrive in the store "matrix-chosen"."""

from typing import Any

import dash_mantine_components as dmc
import numpy as np
from dash import Input, Output, State, callback, ctx, dcc, html, set_props

from esn_core.data import Data
from esn_core.errors import UserError
from esn_core.figures.style import number
from esn_core.reading.matrix import radius, read_weights
from esn_core.settings.own_data import fitting_grid
from pages import uploads
from pages.components import dialog, on_client, sentence

CHOSEN = Input("matrix-chosen", "data")


def chooser(label: str, action: str, keep_radius: bool) -> html.Div:
    content = [
        html.Div(id="matrix-message", role="status"),
        dmc.Checkbox(
            id="matrix-transposed",
            label="Rows are sources",
            description="As in many connectomes. Otherwise W[i, j] is the weight from j to i, as in ReservoirPy.",
            checked=False,
        ),
        dmc.Checkbox(
            id="matrix-unscaled",
            label="Keep its spectral radius",
            description="Otherwise it is scaled to 1. Far above 1, the nodes saturate.",
            checked=keep_radius,
        ),
        dmc.Group(dmc.Button(action, id="matrix-use"), justify="flex-end"),
    ]
    asking = dialog("matrix-dialog", "Your matrix", dmc.Stack(content), size="md")
    return html.Div([uploads.button(label, "matrix"), asking, dcc.Store("matrix-ready"), dcc.Store("matrix-chosen")])


@callback(
    Output("matrix-message", "children"),
    Output("matrix-ready", "data"),
    Output("matrix-use", "disabled"),
    uploads.uploaded("matrix"),
    Input("matrix-transposed", "checked"),
    Input("matrix-unscaled", "checked"),
    running=[(Output("matrix-use", "loading"), True, False)],
    prevent_initial_call=True,
)
def describe(upload: dict[str, Any] | None, transposed: bool, unscaled: bool) -> tuple[Any, ...]:
    if not upload:
        return "", None, True
    if isinstance(ctx.triggered_id, dict):
        set_props("matrix-dialog", {"opened": True, "title": upload["name"]})
    try:
        weights = read_weights(uploads.source(upload), transposed)
    except UserError as error:
        return html.Span(sentence(str(error)), className="problem"), None, True
    w, grid = weights[:-3], fitting_grid(weights.shape[1])
    own_radius, inputs = radius(w), "drawn at random" if np.isnan(weights[-3, 0]) else "the file's"
    text = (
        f"{len(w)} nodes, {np.count_nonzero(w):,} connections and a spectral radius of {number(own_radius)}. "
        f"The nodes fill a {grid['grid.rows']}×{grid['grid.cols']} grid, row by row. Input weights are {inputs}."
    )
    changes = grid | {
        "start.data": uploads.keep(Data.of(weights)),
        "reservoir.spectral_radius": own_radius if unscaled else 1,
    }
    return text, {"name": upload["name"], "changes": changes}, False


on_client(
    "confirm",
    Output("matrix-chosen", "data"),
    Output("matrix-dialog", "opened"),
    Input("matrix-use", "n_clicks"),
    State("matrix-ready", "data"),
    prevent_initial_call=True,
)
