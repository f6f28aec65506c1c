"""Node-by-node heatmaps, ordered by module."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from esn_core.analysis.modularity import Modules, module_name
from esn_core.arrays import Array
from esn_core.figures import style
from esn_core.figures.style import Figure

MOST_ACROSS = 3


def across(facets: int) -> int:
    return facets if facets <= MOST_ACROSS else -(-facets // 2)


def colour_scale(values: Array, quantity: str, signed: bool) -> dict[str, Any]:
    reach = float(np.abs(values[np.isfinite(values)]).max(initial=0)) or 1.0
    scale = style.DIVERGING if signed else style.SEQUENTIAL
    return {
        "colorscale": scale,
        "cmin": -reach if signed else 0,
        "cmax": reach,
        "colorbar": style.colour_bar(quantity),
    }


def heatmap(name: str, values: Array, names: list[str], quantity: str, facet: int) -> style.Trace:
    return {
        "type": "heatmap",
        "name": name,
        "x": names,
        "y": names,
        "z": style.plain(values),
        "coloraxis": "coloraxis",
        "hoverongaps": False,
        "hovertemplate": f"%{{y}} → %{{x}}<br>%{{z:.3g}} {quantity}<extra></extra>",
        **style.on_axes(facet),
    }


def matrix_axes(noun: str, size: int) -> tuple[dict[str, Any], dict[str, Any]]:
    shared = {
        "type": "category",
        "showgrid": False,
        "ticks": "",
        "tickfont": {"size": size},
        "automargin": False,
    }
    return style.axis(f"To {noun}", **shared), style.axis(f"From {noun}", autorange="reversed", **shared)


def node_matrices(
    matrices: Mapping[str, Array], modules: Modules, quantity: str, *, signed: bool = False, note: str = ""
) -> Figure:
    """Side by side on one colour scale, with sources in rows. Each module is boxed and named."""
    order = np.argsort(modules.labels % (modules.number + 1), kind="stable")  # the unconnected come last
    names = [str(node) for node in order]
    x_axis, y_axis = matrix_axes("node", 9)
    axes = [(x_axis | {"tickangle": 0}, y_axis)] * len(matrices)
    layout = style.facets(
        axes, list(matrices) if len(matrices) > 1 else (), columns=across(len(matrices)), gap=(0.1, 0.15), square=True
    )
    traces, boxes = [], []
    for facet, (name, matrix) in enumerate(matrices.items()):
        traces.append(heatmap(name, matrix[np.ix_(order, order)], names, quantity, facet))
        start, (x, y) = -0.5, style.on_axes(facet).values()
        for module, members in enumerate(modules.members()):
            end = start + len(members)
            outline = {"color": style.module_colour(module), "width": 2.5 if signed else 1.5}
            corners = {"x0": start, "x1": end, "y0": start, "y1": end, "xref": x, "yref": y}
            boxes.append({"type": "rect", "line": outline, **corners})
            place = {"xref": f"{x} domain", "yref": y, "xanchor": "left", "font": {"size": 10}}
            layout["annotations"].append(style.label(module_name(module), 1, (start + end) / 2, **place))
            start = end
    return style.figure(
        traces,
        **layout,
        shapes=boxes,
        coloraxis=colour_scale(np.array(list(matrices.values())), quantity, signed),
        title=style.caption(note),
        margin={"l": 44, "r": 12, "t": 24, "b": 62 if note else 42},
    )
