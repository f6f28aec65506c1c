"""How each experiment is shown. Pages and reports go by this, and never ask which experiment they have."""

from typing import NamedTuple

from esn_core.figures import flow, forgetting, history, memory, wiring
from esn_core.figures.history import Chart
from esn_core.figures.panels import Panel


class View(NamedTuple):
    title: str
    question: str
    headline: tuple[str, ...]  # columns of the history
    charts: dict[str, Chart]
    front_axes: tuple[str, str]
    front_colour: str | None
    landmarks: dict[str, str | None]  # each is best in an objective; None is the knee
    panels: dict[str, Panel]
    tabs: dict[str, tuple[str, ...]]


_OVERVIEW = ("network", "behaviour", "transfer_entropy")

VIEWS = {
    "continual": View(
        title="Connection cost and forgetting",
        question="Does cheap wiring keep a reservoir from forgetting one task while it learns another?",
        headline=("held_out_mse", "mse", "cost", "q_negative", "q_positive", "hypervolume"),
        charts=history.CONTINUAL,
        front_axes=("cost", "mse"),
        front_colour=None,
        landmarks={"Champion": "mse", "Knee": None, "Cheapest": "cost"},
        panels=wiring.PANELS | forgetting.PANELS | flow.PANELS | memory.PANELS,
        tabs={
            "overview": _OVERVIEW,
            "wiring": tuple(wiring.PANELS),
            "forgetting": tuple(name for name in forgetting.PANELS if name != "behaviour"),
            "flow": tuple(flow.PANELS),
            "memory": ("measures", "singular_values", "memory"),
        },
    ),
    "capacity": View(
        title="Memory, rank and size",
        question="How much memory and separation can a small reservoir have, and still generalise?",
        headline=("hypervolume", "archive_hypervolume", "mc", "kr", "gr", "size"),
        charts=history.CAPACITY,
        front_axes=("size", "mc"),
        front_colour="gr",
        landmarks={"Most memory": "mc", "Knee": None, "Smallest": "size"},
        panels={
            **wiring.PANELS,
            **flow.PANELS,
            **memory.PANELS,
            "behaviour": memory.PANELS["memory"],
            "local": flow.PANELS["local"]._replace(wide=True, height=260),
            "module_flow": flow.PANELS["module_flow"]._replace(height=320),
        },
        tabs={
            "overview": (*_OVERVIEW[:2], "singular_values", "measures", "transfer_entropy"),
            "wiring": tuple(wiring.PANELS),
            "flow": tuple(name for name in flow.PANELS if name != "difference"),
        },
    ),
}

TAB_TITLES = {
    "overview": "Overview",
    "wiring": "Wiring",
    "forgetting": "Forgetting",
    "flow": "Information flow",
    "memory": "Memory",
}
