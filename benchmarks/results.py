"""What the presets reach at full size, as the median [range] of seeds 0 to 4. About half an hour on 2 cores."""

import sys
from typing import Any

import esn_core
from benchmarks.common import scratch_home, summary

CONTINUAL = ("mse", "held_out_mse", "cost", "q_negative", "q_positive")
CAPACITY = ("unseen_hypervolume", "hypervolume", "archive_hypervolume")
RANDOM = {"search.algorithm": "random"}
CONDITIONS: list[tuple[str, dict[str, Any], tuple[str, ...]]] = [
    ("continual", {}, CONTINUAL),
    ("continual-paper", {}, CONTINUAL),
    ("continual-paper", {"cost.probability": 0}, CONTINUAL),
    ("continual-paper", {"search.copies": "drop"}, CONTINUAL),
    ("continual-paper", {"search.copies": "drop", "cost.probability": 0}, CONTINUAL),
    ("capacity-2", {}, CAPACITY),
    ("capacity-2", RANDOM, CAPACITY),
    ("capacity-3", {}, CAPACITY),
    ("capacity-3", RANDOM, CAPACITY),
]


def last_row(preset: str, changes: dict[str, Any]) -> dict[str, float]:
    row = esn_core.run(preset, changes, progress=False).record.latest
    assert row is not None
    return row | row["survey"]


def main(presets: list[str]) -> None:
    with scratch_home():
        for preset, changes, measures in CONDITIONS:
            if preset in presets or not presets:
                rows = [last_row(preset, changes | {"seed": seed}) for seed in range(5)]
                print(preset, changes or "", flush=True)
                for measure in measures:
                    print(f"  {measure:20} {summary([row[measure] for row in rows], 4)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
