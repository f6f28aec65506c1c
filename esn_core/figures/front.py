"""A Pareto front. Each point carries its generation and its place on the front, so a click can open it."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from esn_core.analysis.front import Front, Limits, within
from esn_core.arrays import Array
from esn_core.figures import style
from esn_core.figures.measures import MEASURES
from esn_core.figures.style import Figure, Trace

LEFT_OUT = 0.12  # opacity of what the limits exclude


class Colouring(NamedTuple):
    measure: str
    values: Array


def scatter(front: Front, generation: int, x: str, y: str, colouring: Colouring | None = None) -> Trace:
    columns = {**front, **({colouring.measure: colouring.values} if colouring else {})}
    rows = list(zip(*(style.plain(values) for values in columns.values()), strict=True))
    tips = [
        "<br>".join(f"{MEASURES[name].brief} {style.number(value)}" for name, value in zip(columns, row, strict=True))
        for row in rows
    ]
    marker: dict[str, Any] = {"size": 9, "color": style.BLUE, "line": {"width": 0.7, "color": style.GREY}}
    if colouring:
        marker |= {"color": style.plain(colouring.values), "coloraxis": "coloraxis"}
    return {
        "type": "scatter",
        "mode": "markers",
        "name": "front",
        "x": front[x].tolist(),
        "y": front[y].tolist(),
        "marker": marker,
        "customdata": [[generation, index, *row] for index, row in enumerate(rows)],
        "meta": {"columns": ["generation", "individual", *columns], "x": x, "y": y},
        "hovertext": [f"<b>Reservoir {index}</b><br>{tip}" for index, tip in enumerate(tips)],
        "hoverinfo": "text",
    }


def projection(
    front: Front,
    generation: int,
    axes: tuple[str, str],
    colouring: Colouring | None = None,
    chosen: int | None = None,
    backdrop: Sequence[Front] = (),
) -> Figure:
    """Two objectives of a front, over other fronts in grey, with one point ringed."""
    (x, y), traces = axes, []
    if backdrop:
        xs, ys = (np.concatenate([one[name] for one in backdrop]) for name in axes)
        trail = style.line("other generations", xs, ys, style.GREY)
        traces.append(trail | {"mode": "markers", "marker": {"size": 3, "opacity": 0.35}, "hoverinfo": "skip"})
    traces.append(scatter(front, generation, x, y, colouring))
    if chosen is not None:
        traces.append(_ring(front, x, y, chosen))
    layout = {"showlegend": False, "margin": {"l": 56, "r": 12, "t": 22, "b": 44}, **_colour_axis(colouring)}
    y_axis, drawn = _axis(y), np.concatenate([one[y] for one in (front, *backdrop)])
    if MEASURES[y].logarithmic and 4 < drawn.max() / max(drawn.min(), 1e-30) < 1000:
        y_axis["dtick"] = "D2"  # Plotly would label every digit, one over the other
    return style.figure(traces, xaxis=_axis(x), yaxis=y_axis, uirevision=f"backdrop {bool(backdrop)}", **layout)


def pairs(
    front: Front,
    generation: int,
    colouring: Colouring | None,
    above: Limits,
    below: Limits,
    chosen: int | None,
) -> Figure:
    """Each pair of objectives. A box drawn in one sets limits for all."""
    opacity, traces, axes = np.where(within(front, above, below), 1, LEFT_OUT).tolist(), [], []
    for facet, (y, x) in enumerate(combinations(front, 2)):
        points: Trace = scatter(front, generation, x, y, colouring) | {"selectedpoints": None}
        points["marker"] |= {"opacity": opacity, "size": 7}
        if facet:  # the first holds all the rows for the CSV
            del points["meta"]["columns"]
        marks = [points] if chosen is None else [points, _ring(front, x, y, chosen)]
        traces += [mark | style.on_axes(facet) for mark in marks]
        axes.append((_axis(x), _axis(y)))
    layout = style.facets(axes, columns=3, gap=(0.085, 0.14)) | _colour_axis(colouring)
    revision = repr((above, below))  # once the limits show a box, the box itself can go
    return style.figure(traces, **layout, showlegend=False, dragmode="select", selectionrevision=revision)


def parallel(front: Front, colouring: Colouring | None, above: Limits, below: Limits) -> Figure:
    dimensions = []
    for name, values in front.items():
        low, high = float(np.floor(values.min() - 0.5)), float(np.ceil(values.max() + 0.5))
        dimension = {
            "label": MEASURES[name].brief,
            "name": name,
            "values": values.tolist(),
            "range": [low, high],
        }
        if name in above or name in below:
            # Plotly's range includes its ends, and the limits do not.
            ends = [above.get(name, low - 1) + 1e-6, below.get(name, high + 1) - 1e-6]
            dimension["constraintrange"] = ends
        dimensions.append(dimension | {"multiselect": False})
    colour = {"color": style.plain(colouring.values), "coloraxis": "coloraxis"} if colouring else {"color": style.BLUE}
    trace = {
        "type": "parcoords",
        "dimensions": dimensions,
        "line": colour,
        "rangefont": {"color": "rgba(0,0,0,0)"},
        "labelfont": {"size": 13},
        "unselected": {"line": {"color": style.GREY, "opacity": 0.25}},
    }
    layout = {"margin": {"l": 36, "r": 36, "t": 48, "b": 20}, "uirevision": repr((above, below))}
    return style.figure(
        [trace], **layout, coloraxis=_colour_axis(colouring).get("coloraxis", {}) | {"showscale": False}
    )


def _axis(name: str) -> dict[str, Any]:
    return (style.log_axis if MEASURES[name].logarithmic else style.axis)(MEASURES[name].label)


def _ring(front: Front, x: str, y: str, index: int) -> Trace:
    marker = {"symbol": "circle-open", "size": 18, "color": style.VERMILION, "line": {"width": 2.5}}
    point = style.line("chosen", front[x][[index]], front[y][[index]], style.VERMILION)
    return point | {"mode": "markers", "marker": marker, "hoverinfo": "skip"}


def _colour_axis(colouring: Colouring | None) -> dict[str, Any]:
    if not colouring:
        return {}
    return {
        "coloraxis": {
            "colorscale": style.POINT_SCALE,
            "colorbar": style.colour_bar(MEASURES[colouring.measure].label),
        }
    }
