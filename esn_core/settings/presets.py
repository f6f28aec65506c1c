"""Named settings. Each lists only what differs from its experiment's defaults."""

from typing import Any, NamedTuple


class Preset(NamedTuple):
    title: str
    purpose: str
    values: dict[str, Any]


_PLAIN = {
    "experiment": "continual",
    "search.population": 500,
    "reservoir.input_scale": 1.0,
    "reservoir.feedback_scale": 1.0,
    "reservoir.evolve_inputs": False,
    "start.recurrence": 1.0,
    "variation.mutation": "zero-or-redraw",
    "variation.gene_rate": 0.01,
}
_AS_IN_THE_PAPER = _PLAIN | {
    "search.copies": "keep",  # as the NSGA-II that the paper cites does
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
    "continual-plain": Preset(
        "The plain search",
        "The paper's reservoirs on fresh streams, with only the recurrent weights evolving. The default's baseline.",
        _PLAIN,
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
    "capacity-1": Preset(
        "Tune random reservoirs",
        "Ito's approach 1. Evolves size, leak rate and spectral radius, with new random weights for each child.",
        {"experiment": "capacity", "evolve.weights": False},
    ),
    "capacity-2": Preset(
        "Evolve the weights",
        "Ito's approach 2. Evolves size and weights, at a fixed leak rate and spectral radius.",
        {"experiment": "capacity", "evolve.dynamics": False},
    ),
    "capacity-3": Preset(
        "Evolve everything",
        "Ito's approach 3. Evolves size, weights, leak rate and spectral radius together.",
        {"experiment": "capacity"},
    ),
}
