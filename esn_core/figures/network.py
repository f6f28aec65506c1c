"""A reservoir drawn on its grid."""

from typing import Any

import numpy as np

from esn_core.analysis.graph import Edges, strongest_edges
from esn_core.analysis.modularity import module_name
from esn_core.arrays import Array
from esn_core.experiments.reservoir import Reservoir
from esn_core.figures import style
from esn_core.figures.panels import Options
from esn_core.figures.style import SIGN_COLOURS, Figure, Trace

MOST_EDGES = 10_000
STRENGTHS = 5  # classes of edge; each is one SVG path, so that a thousand edges draw as fast as ten
NODE_RADIUS, HEAD = 0.24, 0.11  # in cells


def shown_edges(reservoir: Reservoir, options: Options) -> Edges:
    w = reservoir.w
    if options.signs != "both":
        w = np.minimum(w, 0) if options.signs == "negative" else np.maximum(w, 0)
    if (node := _isolated(reservoir, options)) is not None:
        is_node = np.arange(len(w)) == node
        w = w * (is_node | is_node[:, None])
    return strongest_edges(w, min(options.strongest, MOST_EDGES))


def network(reservoir: Reservoir, options: Options) -> Figure:
    edges, w, node = shown_edges(reservoir, options), reservoir.w, _isolated(reservoir, options)
    everything = strongest_edges(w).weights
    largest = np.abs(everything).max(initial=1e-300)
    shapes, legend = [], []
    for sign, of_sign in (("negative", edges.weights < 0), ("positive", edges.weights > 0)):
        part = Edges(*(column[of_sign] for column in edges))
        shapes += arrows(reservoir.places, part, largest, SIGN_COLOURS[sign], crowd=len(edges.weights))
        legend.append(style.line(sign, [None], [None], SIGN_COLOURS[sign], width=2.5))

    nodes = node_markers(reservoir, options, 330)
    loops = np.diag(w)
    nodes["marker"]["line"] = {
        "color": [SIGN_COLOURS["negative" if loop < 0 else "positive"] for loop in loops],
        "width": (3.5 * np.abs(loops) / np.abs(w).max()).round(2).tolist(),
    }
    if node is not None:
        touched = np.isin(np.arange(len(w)), [node, *edges.sources, *edges.targets])
        nodes["marker"]["opacity"] = np.where(touched, 1, 0.3).tolist()

    found = reservoir.modules[options.modules]
    for module in range(min(found.number, len(style.MODULE_COLOURS))):
        swatch = {"mode": "markers", "marker": {"size": 11, "color": style.module_colour(module)}, "legend": "legend2"}
        legend.append(style.line(module_name(module), [None], [None], style.GREY) | swatch)
    shown = f"{len(edges.weights):,} of {len(everything):,} edges" + ("" if node is None else f", at node {node}")
    modules = f"{found.number} {options.modules} modules, Q = {found.q:.2f}" if found.q is not None else None
    x_axis, y_axis = grid_axes(reservoir.places)
    return style.figure(
        [*legend, edge_tips(reservoir.places, edges, "weight"), nodes],
        **style.facets([(x_axis, y_axis)], square=True),
        shapes=shapes,
        title=style.caption(f"{shown} · {modules or f'no {options.modules} edges, so no modules'}"),
        margin={"l": 4, "r": 4, "t": 24, "b": 24},
        legend={
            "orientation": "h",
            "x": 0.5,
            "xanchor": "center",
            "y": 1,
            "yanchor": "bottom",
            "itemclick": False,
        },
        legend2={"x": 1, "y": 0.5, "yanchor": "middle", "itemclick": False, "font": {"size": 11}},
    )


def grid_axes(places: Array) -> tuple[dict[str, Any], dict[str, Any]]:
    rows, columns = places.max(axis=0).tolist()
    return {"visible": False, "range": [-0.55, columns + 0.55]}, {
        "visible": False,
        "range": [rows + 0.55, -0.55],
    }


def node_markers(reservoir: Reservoir, options: Options, pixels: int) -> Trace:
    """For a grid that is about `pixels` across."""
    labels, w = reservoir.modules[options.modules].labels.tolist(), reservoir.w
    size = min(2 * NODE_RADIUS * pixels / (int(reservoir.places.max()) + 1), 40)
    tips = [
        f"<b>Node {i}</b>, module {module_name(module)}<br>"
        f"Σ|in| {np.abs(w[i]).sum():.3g} · Σ|out| {np.abs(w[:, i]).sum():.3g} · self {w[i, i]:.3g}"
        for i, module in enumerate(labels)
    ]
    return {
        "type": "scatter",
        "mode": "markers+text" if size >= 15 else "markers",
        "name": "nodes",
        "x": reservoir.places[:, 1].tolist(),
        "y": reservoir.places[:, 0].tolist(),
        "text": [str(i) for i in range(len(w))],
        "textfont": {"size": 11 if size > 22 else 8, "color": "#212529"},
        "marker": {"size": size, "color": [style.module_colour(module) for module in labels], "opacity": 1},
        "customdata": [{"node": i} for i in range(len(w))],
        "hovertext": tips,
        "hoverinfo": "text",
        "showlegend": False,
    }


def edge_tips(places: Array, edges: Edges, quantity: str) -> Trace:
    """Invisible points near the middle of each edge, for hovering, and the rows of the figure's CSV."""
    start, bend, end = _curves(places, edges)
    t = np.array([[0.5], [0.42], [0.58], [0.34]])
    along = (1 - t) ** 2 * start + 2 * t * (1 - t) * bend + t**2 * end
    clear = np.abs(along - along.round()) > NODE_RADIUS  # one that lay on a node would take its clicks
    middle = along[clear.argmax(axis=0), np.arange(len(start))]
    return style.line(quantity, middle.real.round(3), middle.imag.round(3), style.GREY, width=0) | {
        "customdata": [list(edge) for edge in zip(*(column.tolist() for column in edges), strict=True)],
        "meta": {"columns": ["source", "target", quantity]},
        "hovertemplate": f"%{{customdata[0]}} → %{{customdata[1]}}<br>{quantity} %{{customdata[2]:.3g}}<extra></extra>",
        "showlegend": False,
    }


def arrows(
    places: Array, edges: Edges, largest: float, colour: str, crowd: int, facet: int = 0
) -> list[dict[str, Any]]:
    """Shapes for the edges, wider and more solid with strength. The more there are, the more the weak ones fade."""
    start, bend, end = _curves(places, edges)
    back = HEAD * (bend - end) / np.abs(bend - end)
    points = np.stack([start, bend, end, end + back * (1 + 0.45j), end, end + back * (1 - 0.45j)], axis=1)
    outline = "M{:.2f},{:.2f}Q{:.2f},{:.2f} {:.2f},{:.2f}M{:.2f},{:.2f}L{:.2f},{:.2f}L{:.2f},{:.2f}"
    classes = np.minimum(np.abs(edges.weights) / largest * STRENGTHS, STRENGTHS - 1).astype(int)
    room = min(1.0, (50 / max(crowd, 1)) ** 0.33)
    opacities = np.linspace(0.4 * room**2, 0.95 * room**0.5, STRENGTHS)
    x, y = style.on_axes(facet).values()
    return [
        {
            "type": "path",
            "path": "".join(outline.format(*row) for row in points[classes == level].view(float).tolist()),
            "line": {
                "color": style.faded(colour, opacities[level]),
                "width": (0.7 + 0.38 * level) * room,
            },
            "xref": x,
            "yref": y,
            "layer": "below",
        }
        for level in np.unique(classes).tolist()
    ]


def _curves(places: Array, edges: Edges) -> tuple[Array, Array, Array]:
    """Each edge's start, control point and end, as x + iy. The bend parts opposite edges and clears nodes."""
    points = places[:, 1] + 1j * places[:, 0]
    start, end = points[edges.sources], points[edges.targets]
    along = end - start
    bend = (start + end) / 2 + 1j * along / np.abs(along) * np.minimum(0.45 * np.abs(along) - 0.27, 0.85)
    rim = [point + NODE_RADIUS * (bend - point) / np.abs(bend - point) for point in (start, end)]
    return rim[0], bend, rim[1]


def _isolated(reservoir: Reservoir, options: Options) -> int | None:
    return options.node if options.node in range(len(reservoir.w)) else None
