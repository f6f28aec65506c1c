"""How each experiment is shown. Pages and reports go by this, and never ask which experiment they have."""

from typing import NamedTuple

from esn_core.figures import flow, forgetting, history, memory, wiring
from esn_core.figures.history import Chart
from esn_core.figures.matrices import MOST_ACROSS
from esn_core.figures.panels import Panel
from esn_core.settings import Settings


class View(NamedTuple):
    title: str
    question: str
    headline: tuple[str, ...]  # columns of the history
    headline_note: str
    charts: dict[str, Chart]
    run_cards: tuple[dict[str, int], ...]  # rows of the run's page: each card's width, in twelfths
    front_axes: tuple[str, str]
    front_colour: str | None
    landmarks: dict[str, str | None]  # each is best in an objective; None is the knee
    panels: dict[str, Panel]
    tabs: dict[str, tuple[str, ...]]
    curves: tuple[str, ...]  # drawn over the generations when runs are compared
    compared: tuple[str, ...]  # tested at the end
    problem_keys: tuple[str, ...]  # beginnings of the settings that change what a score means


_OVERVIEW = ("network", "behaviour", "transfer_entropy")
_ONE_FOR_EACH_TASK = ("transfer_entropy", "significant", "flow_grid", "module_flow")

VIEWS = {
    "continual": View(
        title="Connection cost and forgetting",
        question="Does cheap wiring keep a reservoir from forgetting one task while it learns another?",
        headline=("held_out_mse", "mse", "cost", "q_negative", "q_positive", "hypervolume"),
        headline_note="The scores are the champion's: the reservoir with the least error on its own stream.",
        charts=history.CONTINUAL,
        run_cards=(
            {"error": 6, "champion_modularity": 3, "hypervolume": 3},
            {"front": 6, "network": 6},
            {"transfer_entropy": 8, "population_modularity": 4},
            {"cost": 6, "diversity": 6},
        ),
        front_axes=("cost", "mse"),
        front_colour=None,
        landmarks={"Champion": "mse", "Knee": None, "Cheapest": "cost"},
        panels=wiring.PANELS | forgetting.PANELS | flow.PANELS | memory.PANELS,
        tabs={
            "overview": _OVERVIEW,
            "wiring": tuple(wiring.PANELS),
            "forgetting": tuple(name for name in forgetting.PANELS if name != "behaviour"),
            "flow": tuple(flow.PANELS),
            "memory": tuple(memory.PANELS),
        },
        curves=("held_out_mse", "switch_mse", "q_negative_mean", "q_positive_mean", "cost", "hypervolume"),
        compared=("held_out_mse", "switch_mse", "mse", "cost", "q_negative", "q_positive"),
        problem_keys=(
            "tasks",
            "grid.",
            "cost.weights",
            "stream.order",
            "stream.steps",
            "stream.block",
            "stream.unscored",
        ),
    ),
    "capacity": View(
        title="Memory, rank and size",
        question="How much memory and separation can a small reservoir have, and still generalise?",
        headline=("hypervolume", "archive_hypervolume", "mc", "kr", "gr", "size"),
        headline_note="The four objectives are the population's medians.",
        charts=history.CAPACITY,
        run_cards=(
            {"hypervolume": 5, "parallel": 7},
            {"search": 3, "front": 9},
            {"mc": 3, "kr": 3, "gr": 3, "size": 3},
            {"network": 6, "transfer_entropy": 6},
        ),
        front_axes=("size", "mc"),
        front_colour="gr",
        landmarks={"Most memory": "mc", "Knee": None, "Smallest": "size"},
        panels={
            **wiring.PANELS,
            **flow.PANELS,
            **memory.PANELS,
            "behaviour": memory.PANELS["memory"]._replace(height=430),
            "singular_values": memory.PANELS["singular_values"]._replace(height=400),
            # With one task, these hold one figure instead of two.
            **{name: flow.PANELS[name]._replace(wide=False, height=400) for name in _ONE_FOR_EACH_TASK},
        },
        tabs={
            "overview": (*_OVERVIEW, "singular_values", "measures"),
            "wiring": tuple(wiring.PANELS),
            "flow": ("transfer_entropy", "significant", "local", "flow_grid", "module_flow"),
        },
        curves=("hypervolume", "archive_hypervolume", "mc", "kr", "gr", "size"),
        compared=("unseen_hypervolume", "mc", "kr", "gr", "size"),
        problem_keys=("probe.",),
    ),
}


def view_of(settings: Settings) -> View:
    """With room for a second row where there are more tasks than fit in one."""
    view, tasks = VIEWS[settings.experiment], len(getattr(settings, "tasks", ()))
    facets = dict.fromkeys(_ONE_FOR_EACH_TASK, tasks) | {"difference": tasks - 1}
    taller = {name: view.panels[name]._replace(height=620) for name, count in facets.items() if count > MOST_ACROSS}
    return view._replace(panels=view.panels | taller)


TAB_TITLES = {
    "overview": "Overview",
    "wiring": "Wiring",
    "forgetting": "Forgetting",
    "flow": "Information flow",
    "memory": "Memory",
}
