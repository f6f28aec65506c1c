"""The explorer: one reservoir of a front, from its wiring to its information flow."""

from typing import Any

import dash
import dash_mantine_components as dmc
from dash import Input, dcc, html

import esn_core
from esn_core.errors import UserError
from esn_core.figures.views import TAB_TITLES
from esn_core.store import open_store
from pages import lookup
from pages.components import on_client, page
from pages.explorer import controls, navigator, tabs
from pages.explorer.choice import Choice

_CONTROLS_BODY: dict[str, Any] = {"aria-controls": "tab-body"}


@page
def layout(
    run_id: str = "", generation: str = "", individual: str = "0", tab: str = "", other: str = "", **_: str
) -> Any:
    run = esn_core.open_run(run_id)
    record, view = run.record, lookup.view(run.id)
    choice = Choice(
        run.id,
        _whole("generation", generation) if generation else record.generation,
        _whole("individual", individual),
    )
    open_store().runs.keep_snapshot(run.id, choice.generation)  # so that this address keeps working
    lookup.reservoir(*choice)
    titles = {name: TAB_TITLES[name] for name in view.tabs} | tabs.EXTRA_TABS
    tab = tab if tab in titles else "overview"
    compared = _other(other) if other else Choice(run.id, 0, 0)
    return html.Div(
        [
            html.Aside(navigator.layout(run, record, choice)),
            html.Div(
                [
                    dmc.Tabs(
                        dmc.TabsList(
                            [dmc.TabsTab(title, value=name, **_CONTROLS_BODY) for name, title in titles.items()]
                        ),
                        id="tab",
                        value=tab,
                    ),
                    html.Div(controls.layout(tab, compared, controls.DEFAULTS), id="controls"),
                    html.Div(tabs.layout(tab, choice, controls.DEFAULTS), id="tab-body", role="tabpanel"),
                ]
            ),
            dcc.Store("choice", data=choice._asdict()),
            dcc.Store("other", data=compared._asdict()),
            dcc.Store("options", data=controls.DEFAULTS),
        ],
        className="explorer",
    )


def _whole(name: str, text: Any) -> int:
    if not isinstance(text, str) or not text.isdecimal() or len(text) > 9:
        raise UserError(f"the {name} in the address should be a whole number")
    return int(text)


def _other(text: Any) -> Choice:
    run_id, generation, individual = (*str(text).split("-"), "", "")[:3]
    return Choice(
        esn_core.open_run(run_id).id,
        _whole("other generation", generation),
        _whole("other individual", individual),
    )


on_client("keepAddress", Input("choice", "data"), Input("tab", "value"), Input("other", "data"))

dash.register_page(__name__, path_template="/runs/<run_id>/reservoir", title="Reservoir · ESN Evolve", layout=layout)
