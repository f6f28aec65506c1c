"""One reservoir as files: its numbers, its arrays, its graph, and a page that needs nothing else."""

from collections.abc import Iterable
from dataclasses import asdict, replace
from importlib.metadata import version
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np
import orjson
from plotly.io.json import to_json_plotly
from plotly.offline import get_plotlyjs

from esn_core.analysis.graph import Edges, directed_graph, graph_measures, strongest_edges
from esn_core.analysis.modularity import SIGNS, module_name
from esn_core.analysis.transfer_entropy import Significance
from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.experiments.reservoir import FlowOptions, Reservoir
from esn_core.figures.measures import MEASURES
from esn_core.figures.panels import Card, Options
from esn_core.figures.style import FONT, number
from esn_core.figures.views import TAB_TITLES, view_of
from esn_core.files import Files, npz_bytes
from esn_core.settings import Settings, to_toml


def analysis_files(reservoir: Reservoir, settings: Settings, options: Options, about: dict[str, Any]) -> Files:
    """`about` says which reservoir of which run this is."""
    summary = about | reservoir.summary() | {"graph": graph_measures(len(reservoir.w), strongest_edges(reservoir.w))}
    arrays = {"w": reservoir.w} | {f"modules_{sign}": reservoir.modules[sign].labels for sign in SIGNS}
    try:
        flow = reservoir.flow(options.flow)
        arrays |= {"states": flow.states.astype(float), "task": flow.task, "transfer_entropy": flow.bits}
        tests = flow.significance()
    except UserError as error:
        summary["transfer_entropy"] = {"unavailable": str(error)}
        options = replace(options, significance=lambda: reservoir.flow(options.flow).significance())
    else:
        summary["transfer_entropy"] = _flow_summary(reservoir, options.flow, tests)
        arrays |= _test_arrays(tests)
        options = replace(options, significance=lambda: tests)
    return {
        "analysis.json": orjson.dumps(summary, option=orjson.OPT_INDENT_2 | orjson.OPT_SERIALIZE_NUMPY),
        "analysis.npz": npz_bytes(arrays),
        "report.html": _page(reservoir, settings, options, about),
        **reservoir_files(reservoir, settings),
    }


def reservoir_files(reservoir: Reservoir, settings: Settings) -> Files:
    return {
        "reservoir.npz": npz_bytes(reservoir.arrays()),
        "reservoir.graphml": _graphml(reservoir),
        "load_reservoir.py": snippet(settings).encode(),
    }


def snippet(settings: Settings) -> str:
    """A program that loads reservoir.npz, and scores it in NumPy and in ReservoirPy."""
    return (files("esn_core") / "snippets" / f"{settings.experiment}.py").read_text("utf-8")


def _graphml(reservoir: Reservoir) -> bytes:
    import networkx as nx

    targets, sources = np.nonzero(reservoir.w)
    graph = directed_graph(len(reservoir.w), Edges(sources, targets, reservoir.w[targets, sources]))
    for node, (row, column) in enumerate(reservoir.places.tolist()):
        modules = {f"module_{sign}": module_name(reservoir.modules[sign].labels[node]) for sign in SIGNS}
        graph.nodes[node].update(x=column, y=row, **modules)
    return "\n".join(nx.generate_graphml(graph)).encode()


def _flow_summary(reservoir: Reservoir, options: FlowOptions, tests: list[Significance]) -> dict[str, Any]:
    return asdict(options) | {
        "constant_nodes": np.flatnonzero(reservoir.flow(options).constant),
        "significant_pairs": [int(test.significant.sum()) for test in tests],
    }


def _test_arrays(tests: list[Significance]) -> dict[str, Array]:
    columns = zip(Significance._fields, zip(*tests, strict=True), strict=True)
    return {f"transfer_entropy_{name}": np.array(values) for name, values in columns}


def _page(reservoir: Reservoir, settings: Settings, options: Options, about: dict[str, Any]) -> bytes:
    view, seen, sections = view_of(settings), set(), {}
    for tab, names in view.tabs.items():
        panels = [view.panels[name] for name in names if name not in seen]
        seen |= set(names)
        sections[TAB_TITLES[tab]] = [panel.card(panel.render(reservoir, options)) for panel in panels]
    which = "Reservoir {individual} on the front of generation {generation}, run {run}.".format(**about)
    return html_page(about["name"], which, sections, to_toml(settings), [about["version"]], reservoir.scores)


def html_page(
    title: str,
    subtitle: str,
    sections: dict[str, list[Card]],
    settings: str,
    evolved_with: Iterable[str],
    scores: dict[str, float] | None = None,
    notes: Iterable[str] = (),
) -> bytes:
    template = jinja2.Template((files("esn_core") / "report.html").read_text("utf-8"), autoescape=True)
    return template.render(
        title=title,
        subtitle=subtitle,
        scores=[(MEASURES[name], number(value)) for name, value in (scores or {}).items()],
        notes=notes,
        sections=sections,
        settings=settings,
        evolved_with=sorted(evolved_with),
        libraries={name: version(name) for name in ("esn-evolve", "numpy", "scipy", "numba", "pymoo")},
        to_json=to_json_plotly,
        plotly=get_plotlyjs(),
        font=FONT,
    ).encode()
