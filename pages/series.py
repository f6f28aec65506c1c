"""The dialog that turns an uploaded table into a series. The task's settings arrive in the store "series-chosen"."""

from functools import lru_cache
from typing import TYPE_CHECKING, Any

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, ctx, dcc, html, set_props

from esn_core.errors import UserError
from esn_core.figures import previews
from esn_core.figures.style import message, number
from esn_core.settings.continual import Streams
from esn_core.settings.own_data import one_task, series_from
from esn_core.settings.tasks import Series, seen_rows
from pages import uploads
from pages.components import dialog, graph, on_client, sentence

if TYPE_CHECKING:
    from esn_core.reading.table import Table

CHOICES = ("sheet", "decimal", "column", "target", "horizon", "fill")
CHOSEN = Input("series-chosen", "data")


def chooser(label: str) -> html.Div:
    def select(name: str, title: str, placeholder: str, **more: Any) -> dmc.Select:
        return dmc.Select(id=f"series-{name}", label=title, placeholder=placeholder, size="xs", **more)

    fills = [{"value": "linear", "label": "fill linearly"}, {"value": "previous", "label": "repeat the last value"}]
    controls = [
        select("sheet", "Sheet", "choose one"),
        select("column", "Input column", "choose one", searchable=True, allowDeselect=False),
        select("target", "Target column", "the input, later", searchable=True),
        dmc.NumberInput(id="series-horizon", label="Steps ahead", value=1, min=0, allowDecimal=False, size="xs"),
        select("fill", "Gaps", "are errors", data=fills),
        select("decimal", "Decimal mark", "as the file shows", data=["point", "comma"]),
    ]
    content = [
        html.Div(controls, className="fields"),
        graph("series-preview", 260),
        html.Div(id="series-message", role="status"),
        dmc.Group(dmc.Button("Use this series", id="series-use"), justify="flex-end"),
    ]
    stores = [dcc.Store("series-ready"), dcc.Store("series-chosen")]
    return html.Div(
        [uploads.button(label, "series"), dialog("series-dialog", "Your series", dmc.Stack(content)), *stores]
    )


@lru_cache(maxsize=2)
def _table(key: str, name: str, decimal: str | None, sheet: str | None) -> "Table":
    from esn_core.reading.table import read_table  # Polars takes a moment to load

    return read_table(uploads.source({"key": key, "name": name}), decimal, sheet)


def _offer_columns(table: "Table") -> None:
    options = [
        {
            "value": str(index + 1),
            "label": f"{index + 1}: {table.names[index] or table.beginning(index)}",
        }
        for index in table.numeric_columns()
    ]
    for name in ("column", "target"):
        set_props(f"series-{name}", {"data": options})


def _read(upload: dict[str, Any], how: dict[str, Any]) -> Series:
    from esn_core.reading.series import find_column

    table = _table(upload["key"], upload["name"], how["decimal"], how["sheet"])
    _offer_columns(table)
    how["column"] = str(find_column(table, how["column"]) + 1)
    task = one_task(
        series_from(table, how["column"], how["target"], how["fill"]) | {"horizon": how["horizon"]}, uploads.fetch
    )
    for key, problem in task.conflicts(Streams.model_fields["block"].default).items():
        raise UserError(f"the {key} {problem}")
    return task


@callback(
    {name: Output(f"series-{name}", "value") for name in CHOICES}
    | {"figure": Output("series-preview", "figure"), "text": Output("series-message", "children")}
    | {"task": Output("series-ready", "data"), "stuck": Output("series-use", "disabled")},
    {"upload": uploads.uploaded("series"), "how": {name: Input(f"series-{name}", "value") for name in CHOICES}},
    running=[(Output("series-use", "loading"), True, False)],
    prevent_initial_call=True,
)
def preview(upload: dict[str, Any] | None, how: dict[str, Any]) -> dict[str, Any]:
    from esn_core.reading.table import sheet_names

    how, nothing = dict(how), {"figure": message("Nothing to draw yet."), "task": None, "stuck": True}
    if not upload:
        return how | nothing | {"text": ""}
    if isinstance(ctx.triggered_id, dict):
        how, sheets = dict.fromkeys(CHOICES) | {"horizon": 1}, sheet_names(uploads.source(upload))
        set_props("series-sheet", {"data": sheets, "display": "block" if len(sheets) > 1 else "none"})
        set_props("series-dialog", {"opened": True, "title": upload["name"]})
        for name in ("column", "target"):
            set_props(f"series-{name}", {"data": []})
    elif ctx.triggered_id == "series-target":
        how["horizon"] = int(how["target"] in (None, how["column"]))
    try:
        task = _read(upload, how)
    except UserError as error:
        return how | nothing | {"text": html.Span(sentence(str(error)), className="problem")}
    seen = task.data.values[: seen_rows(task.data.rows), 0]
    text = (
        f"{task.data.rows:,} values. The first {len(seen):,} span {number(seen.min())} to {number(seen.max())}, "
        "which is scaled to ±1. The rest is held out from selection and scaling."
    )
    ready = task.model_dump(mode="json") | {"data": uploads.keep(task.data)}
    return how | {"figure": previews.series(task.data.values), "text": text, "task": ready, "stuck": False}


on_client(
    "confirm",
    Output("series-chosen", "data"),
    Output("series-dialog", "opened"),
    Input("series-use", "n_clicks"),
    State("series-ready", "data"),
    prevent_initial_call=True,
)
