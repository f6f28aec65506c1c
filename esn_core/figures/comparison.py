"""Conditions beside each other, each in its own colour and marker."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from esn_core.analysis.front import Front
from esn_core.arrays import Array
from esn_core.figures import style
from esn_core.figures.measures import MEASURES
from esn_core.figures.style import Figure, Trace

COLOURS = (style.BLUE, style.VERMILION, style.GREEN, style.PURPLE, style.ORANGE, style.SKY, style.GREY)
SYMBOLS = ("circle", "diamond", "square", "triangle-up", "x")
MOST_POINTS = 3000  # of overlaid fronts, in each facet
LEGEND = {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "font": {"size": 11}, "maxheight": 60}


class Curve(NamedTuple):
    generations: Array
    means: Array
    half_widths: Array


def curves(measure: str, by_condition: Mapping[str, Curve]) -> Figure:
    traces: list[Trace] = []
    for index, (name, (generations, means, halves)) in enumerate(by_condition.items()):
        colour, known = COLOURS[index % len(COLOURS)], np.isfinite(halves)
        band = {"showlegend": False, "hoverinfo": "skip", "legendgroup": name}
        low, high = (
            style.line(f"{name}, {end}", generations[known], (means + sign * halves)[known], colour, width=0) | band
            for end, sign in (("from", -1), ("to", 1))
        )
        dash = ("solid", "dash", "dot")[index // len(COLOURS) % 3]
        mean = style.line(name, generations, means, colour, dash=dash) | {"legendgroup": name}
        traces += [low, high | {"fill": "tonexty", "fillcolor": style.faded(colour, 0.16)}, mean]
    y_axis = style.axis(MEASURES[measure].label, hoverformat=".4~g")
    return style.figure(traces, xaxis=style.axis("Generation"), yaxis=y_axis, legend=LEGEND, hovermode="x unified")


def final_values(by_measure: Mapping[str, Mapping[str, Mapping[int, float]]]) -> Figure:
    traces, axes = [], []
    for facet, (measure, by_condition) in enumerate(by_measure.items()):
        for index, (name, by_seed) in enumerate(by_condition.items()):
            places = index + np.linspace(-0.25, 0.25, len(by_seed) + 2)[1:-1]
            tips = {"hovertext": [f"{name}, seed {seed}: {style.number(value)}" for seed, value in by_seed.items()]}
            rows = {"customdata": [[measure, *item] for item in by_seed.items()]}
            points = _points(name, index, facet, places, list(by_seed.values()), 7)
            traces.append(
                points | tips | rows | {"hoverinfo": "text", "meta": {"columns": ["measure", "seed", "value"]}}
            )
        x_axis = style.axis("", showticklabels=False, showgrid=False, range=[-0.6, len(by_condition) - 0.4])
        axes.append((x_axis, style.axis(MEASURES[measure].label)))
    return style.figure(traces, **style.facets(axes, columns=-(-len(axes) // 2), gap=(0.07, 0.08)), legend=LEGEND)


def fronts(by_condition: Mapping[str, Sequence[Front]], objectives: Sequence[str]) -> Figure:
    pairs, traces = list(combinations(objectives, 2)), []
    for index, (name, each) in enumerate(by_condition.items()):
        pooled = {key: np.concatenate([[], *(front[key] for front in each)]) for key in objectives}
        stride = len(pooled[objectives[0]]) * len(by_condition) * len(pairs) // MOST_POINTS + 1
        traces += [
            _points(name, index, facet, pooled[x][::stride], pooled[y][::stride], 5)
            for facet, (y, x) in enumerate(pairs)
        ]
    axes = [
        (style.axis(MEASURES[x].label), (style.log_axis if MEASURES[y].logarithmic else style.axis)(MEASURES[y].label))
        for y, x in pairs
    ]
    return style.figure(traces, **style.facets(axes, columns=min(len(pairs), 3), gap=(0.085, 0.14)), legend=LEGEND)


def _points(name: str, index: int, facet: int, x: Any, y: Any, size: int) -> Trace:
    colour = COLOURS[index % len(COLOURS)]
    marker = {"color": colour, "size": size, "opacity": 0.75, "symbol": SYMBOLS[index % len(SYMBOLS)]}
    legend = {"legendgroup": name, "showlegend": not facet}
    return style.line(name, x, y, colour) | {"mode": "markers", "marker": marker} | legend | style.on_axes(facet)
