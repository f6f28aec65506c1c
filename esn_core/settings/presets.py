"""Named settings. Each lists only what differs from its experiment's defaults."""

from typing import Any, NamedTuple


class Preset(NamedTuple):
    title: str
    purpose: str
    values: dict[str, Any]


_AS_IN_THE_PAPER = {
    "experiment": "continual",
    "stream.fresh": False,
    "cost.probability": 1.0,
    "variation.mutation": "redraw",
    "variation.mutants": "one",
    "variation.gene_rate": 0.0,
}

PRESETS = {
    "continual": Preset(
        "Learn without forgetting",
        "Start here. Evolves cheaply wired reservoirs that switch between two tasks, and do so on streams "
        "they have never seen.",
        {"experiment": "continual"},
    ),
    "continual-paper": Preset(
        "Kawai et al.'s experiment",
        "The paper's search on one fixed stream, with a readout that is kept stable. Use it to test whether "
        "connection cost helps.",
        _AS_IN_THE_PAPER,
    ),
    "continual-literal": Preset(
        "The paper to the letter",
        "The readout as printed, but for a sign. It winds up and learns nothing: run it to see why the other "
        "presets bound it.",
        # Unbounded, R outgrows float32's range.
        _AS_IN_THE_PAPER | {"readout.bounded": False, "precision": "float64"},
    ),
}
