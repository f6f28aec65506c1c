"""Which reservoir the explorer shows, and how."""

from typing import Any, NamedTuple

from esn_core.experiments.reservoir import FlowOptions
from esn_core.figures.panels import Options
from pages import lookup, surrogates


class Choice(NamedTuple):
    run_id: str
    generation: int
    individual: int


def flow_options(values: dict[str, Any]) -> FlowOptions:
    return FlowOptions(values["bins"], values["history"], values["length"])


def options_for(choice: Choice, values: dict[str, Any]) -> Options:
    """From the values of the controls, by name."""
    flow, source, target = flow_options(values), _whole(values["source"]), _whole(values["target"])
    return Options(
        modules=values["modules"],
        signs=values["signs"],
        strongest=int(values["strongest"]),
        node=_whole(values["node"]),
        stream=_whole(values["stream"]) or 0,
        flow=flow,
        pair=None if source is None or target is None else (source, target),
        ancestor=lambda: lookup.reservoir(choice.run_id, 0, 0),
        significance=lambda: surrogates.result(choice, flow),
    )


def _whole(value: Any) -> int | None:
    return value if isinstance(value, int) and value >= 0 else None  # an empty field holds ""
