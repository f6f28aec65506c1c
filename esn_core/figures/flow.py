"""Panels on how information flows between a reservoir's nodes."""

import numpy as np

from esn_core.analysis.graph import strongest_edges
from esn_core.analysis.modularity import SIGNS, module_name
from esn_core.analysis.transfer_entropy import FALSE_DISCOVERY_RATE, SURROGATES, between_groups
from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.experiments.reservoir import Reservoir
from esn_core.figures import style
from esn_core.figures.matrices import across, colour_scale, heatmap, matrix_axes, node_matrices
from esn_core.figures.network import arrows, edge_tips, grid_axes, node_markers
from esn_core.figures.panels import Options, Panel
from esn_core.figures.style import Figure

STRONGEST_FLOWS = 30
LOCAL_STEPS = 320
WAITING = "Testing against surrogates…"


def transfer_entropy(reservoir: Reservoir, options: Options) -> Figure:
    flow = reservoir.flow(options.flow)
    constant = [str(node) for node in np.flatnonzero(flow.constant)]
    listed = ", ".join(constant[:12]) + (f" and {len(constant) - 12} more" if len(constant) > 12 else "")
    note = f"Constant nodes, which give 0: {listed}" if constant else ""
    matrices = dict(zip(reservoir.tasks, flow.bits, strict=True))
    return node_matrices(matrices, reservoir.modules[options.modules], "bits", note=note)


def significant(reservoir: Reservoir, options: Options) -> Figure:
    if (excess := _significant_bits(reservoir, options)) is None:
        return style.message(WAITING)
    nodes = len(reservoir.w)
    counts = ", ".join(f"{np.isfinite(bits).sum():,} on {task}" for task, bits in excess.items())
    note = f"Significant, of {nodes * (nodes - 1):,} pairs: {counts}"
    return node_matrices(excess, reservoir.modules[options.modules], "bits over chance", note=note)


def difference(reservoir: Reservoir, options: Options) -> Figure:
    differences = _less_the_first(reservoir, options)
    quantity = f"bits, {next(iter(differences))}" if len(differences) == 1 else "bits"
    return node_matrices(differences, reservoir.modules[options.modules], quantity, signed=True)


def _less_the_first(reservoir: Reservoir, options: Options) -> dict[str, Array]:
    (first, base), *others = zip(reservoir.tasks, reservoir.flow(options.flow).bits, strict=True)
    return {f"{task} − {first}": bits - base for task, bits in others}


def between_modules(reservoir: Reservoir, options: Options) -> Figure:
    by_task = dict(zip(reservoir.tasks, reservoir.flow(options.flow).bits, strict=True))
    differences = _less_the_first(reservoir, options) if len(by_task) == 2 else {}  # more would not fit
    signs = [sign for sign in SIGNS if reservoir.modules[sign].number]
    if not signs:
        raise UserError("This reservoir has no edges between nodes, so it has no modules.")
    traces: list[style.Trace] = []
    means: dict[bool, list[float]] = {False: [], True: []}
    for sign in signs:
        groups = reservoir.modules[sign].members()
        names = [module_name(module) for module in range(len(groups))]
        for name, bits in (by_task | differences).items():
            values, signed = between_groups(bits, groups), name in differences
            means[signed] += values.ravel().tolist()
            trace = heatmap(f"{sign} modules, {name}", values, names, "bits", len(traces))
            traces.append(trace | {"coloraxis": "coloraxis2" if signed else "coloraxis", "xgap": 1, "ygap": 1})
    columns = len(by_task | differences)
    axes = [matrix_axes("module", 11)] * len(traces)
    layout = style.facets(axes, [trace["name"] for trace in traces], columns, (0.09, 0.22), square=True)
    layout["coloraxis"] = colour_scale(np.array(means[False]), "mean bits", False)
    if differences:
        layout["coloraxis2"] = colour_scale(np.array(means[True]), "difference", True)
        layout["coloraxis"]["colorbar"] |= {"len": 0.45, "y": 0.78}
        layout["coloraxis2"]["colorbar"] |= {"len": 0.45, "y": 0.22}
    return style.figure(traces, **layout)


def on_the_grid(reservoir: Reservoir, options: Options) -> Figure:
    if (excess := _significant_bits(reservoir, options)) is None:
        return style.message(WAITING)
    flows = {task: strongest_edges(np.nan_to_num(bits.T), STRONGEST_FLOWS) for task, bits in excess.items()}
    largest = max(edges.weights.max(initial=1e-300) for edges in flows.values())
    traces, shapes = [], []
    for facet, (task, edges) in enumerate(flows.items()):
        shapes += arrows(reservoir.places, edges, largest, style.TASK_COLOURS[facet], STRONGEST_FLOWS, facet)
        tips = edge_tips(reservoir.places, edges, "bits") | {"name": task}
        traces += [
            trace | style.on_axes(facet)
            for trace in (tips, node_markers(reservoir, options, 300 if len(flows) < 3 else 240))
        ]
    titles = [task if len(edges.weights) else f"{task}: nothing significant" for task, edges in flows.items()]
    layout = style.facets(
        [grid_axes(reservoir.places)] * len(flows), titles, across(len(flows)), (0.04, 0.1), square=True
    )
    return style.figure(traces, **layout, shapes=shapes, margin={"l": 4, "r": 4, "t": 24, "b": 4})


def local(reservoir: Reservoir, options: Options) -> Figure:
    flow, nodes = reservoir.flow(options.flow), len(reservoir.w)
    source, target = options.pair or divmod(int(flow.bits.max(axis=0).argmax()), nodes)
    if source == target or not (0 <= source < nodes and 0 <= target < nodes):
        raise UserError(f"Choose two different nodes from 0 to {nodes - 1}.")
    traces = []
    for index, (task, transitions) in enumerate(flow.by_task.items()):
        values, steps = transitions.local(source, target), flow.steps[task][:, options.flow.history :]
        early = steps < max(LOCAL_STEPS, steps[0, :16].max())
        traces.append(
            {
                "type": "bar",
                "name": f"{task}: mean {values.mean():.3f} bits",
                "x": steps[early].tolist(),
                "y": style.plain(values[early]),
                "width": 1,
                "marker": {"color": style.TASK_COLOURS[index]},
            }
        )
    x_axis, y_axis = (
        style.axis("Step of the recording"),
        style.axis(f"Bits from node {source} to node {target}"),
    )
    return style.figure(traces, xaxis=x_axis, yaxis=y_axis, showlegend=True, barmode="overlay")


def _significant_bits(reservoir: Reservoir, options: Options) -> dict[str, Array] | None:
    """Transfer entropy less the surrogates' mean; NaN where it is not significant."""
    if (tests := options.significance()) is None:
        return None
    each = zip(reservoir.tasks, reservoir.flow(options.flow).bits, tests, strict=True)
    return {task: np.where(test.significant, bits - test.bias, np.nan) for task, bits, test in each}


PANELS = {
    "transfer_entropy": Panel(
        "Transfer entropy",
        "How much a row's node tells about a column's next step, beyond that node's own past. Boxes are modules.",
        transfer_entropy,
        height=390,
        wide=True,
    ),
    "local": Panel(
        "One pair over time",
        "Local transfer entropy, from pyinform. Click a cell of a heatmap to choose the pair.",
        local,
        height=260,
        wide=True,
    ),
    "difference": Panel(
        "Difference between tasks",
        "Each task less the first. Flows that depend on the task stand out.",
        difference,
        360,
        True,
    ),
    "significant": Panel(
        "Significant flows",
        f"Above {SURROGATES} surrogates with shuffled blocks, at a false-discovery rate of {FALSE_DISCOVERY_RATE:.0%}.",
        significant,
        height=410,
        wide=True,
    ),
    "flow_grid": Panel(
        "Strongest flows on the grid",
        f"The {STRONGEST_FLOWS} strongest significant flows. A flow need not follow a connection.",
        on_the_grid,
        height=370,
        wide=True,
    ),
    "module_flow": Panel(
        "Within and between modules",
        "Mean transfer entropy from each module to each, for the modules of either sign.",
        between_modules,
        height=480,
        wide=True,
    ),
}
