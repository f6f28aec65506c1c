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
    return FlowOptions(**{name: values[name] for name in ("bins", "history", "length") if name in values})


def options_for(choice: Choice, values: dict[str, Any]) -> Options:
    """`values` holds the controls that the reader has seen, by name."""
    flow, defaults = flow_options(values), Options()
    source, target = _whole(values.get("source")), _whole(values.get("target"))
    return Options(
        modules=values.get("modules", defaults.modules),
        signs=values.get("signs", defaults.signs),
        strongest=int(values.get("strongest", defaults.strongest)),
        node=_whole(values.get("node")),
        stream=_whole(values.get("stream")) or 0,
        flow=flow,
        pair=None if source is None or target is None else (source, target),
        ancestor=lambda: lookup.reservoir(choice.run_id, 0, 0),
        significance=lambda: surrogates.result(choice, flow),
    )


def _whole(value: Any) -> int | None:
    return value if isinstance(value, int) and value >= 0 else None  # an empty field holds ""
