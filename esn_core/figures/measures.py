"""What each score is called, and what it means."""

from typing import NamedTuple


class Measure(NamedTuple):
    label: str
    help: str
    short: str = ""
    logarithmic: bool = False

    @property
    def brief(self) -> str:
        return self.short or self.label


MEASURES = {
    "mse": Measure("Error", "Mean squared error on the stream that selection used.", logarithmic=True),
    "held_out_mse": Measure("Held-out error", "Mean error on streams that selection never saw. Quote this one."),
    "switch_mse": Measure("Error after a switch", "Held-out error in the 4 steps after a switch.", "After a switch"),
    "cost": Measure("Connection cost", "Sum of |weight| × distance, as selection counts it.", "Cost"),
    "cost_genes": Measure("Cost of W0", "The cost of the genes, before scaling."),
    "cost_normalised": Measure("Cost of W", "The cost of the weights as they run, after scaling."),
    "q_negative": Measure("Q−", "Modularity of the negative weights."),
    "q_positive": Measure("Q+", "Modularity of the positive weights."),
    "hypervolume": Measure("Hypervolume", "How much of the objectives' space the front dominates."),
    "archive_hypervolume": Measure("Archive hypervolume", "The same for the best of all generations so far."),
    "unseen_hypervolume": Measure("Unseen hypervolume", "The same on a probe that selection never saw."),
    "shared_hypervolume": Measure("Shared hypervolume", "The shared hypervolume has one reference for all conditions."),
    "q_negative_mean": Measure("Population's Q−", "Mean modularity of the negative weights."),
    "q_positive_mean": Measure("Population's Q+", "Mean modularity of the positive weights."),
    "mc": Measure("Memory capacity", "How many past inputs can be recalled. More is better.", "MC"),
    "mc_max": Measure("Best MC", "The highest memory capacity in the population."),
    "kr": Measure("Kernel rank", "Dimensions that different inputs excite. More is better.", "KR"),
    "gr": Measure("Generalisation rank", "Dimensions that nearly equal inputs excite. Fewer is better.", "GR"),
    "size": Measure("Size", "Number of nodes. Fewer is better."),
    "unseen_mc": Measure("Unseen MC", "On an input that selection never saw."),
    "unseen_kr": Measure("Unseen KR", "On an input that selection never saw."),
    "unseen_gr": Measure("Unseen GR", "On an input that selection never saw."),
    "leak": Measure("Leak rate", "The share of a node's state that is renewed each step."),
    "spectral_radius": Measure("Spectral radius", "The largest absolute eigenvalue of W."),
    "input_gain": Measure("Input gain", "The factor on all input weights."),
    "series": Measure("NRMSE on your series", "Held-out error of a ridge readout."),
    "narma10": Measure("NARMA-10 NRMSE", "Held-out error of a ridge readout."),
    "mackey_glass": Measure("Mackey-Glass NRMSE", "Held-out error of a ridge readout, 20 steps ahead."),
}
