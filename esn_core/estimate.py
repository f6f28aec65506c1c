"""How long a run will take."""

import statistics

from esn_core.kernels.threads import thread_count
from esn_core.settings import Settings
from esn_core.store import open_store

RECENT_RUNS = 20
TELLING_SECONDS = 5.0


def estimated_seconds(settings: Settings) -> float:
    """From the work that the settings imply, at the pace of recent runs of the same experiment, if any."""
    paces = [
        run.seconds / (run.generation * run.settings.work())
        for run in open_store().runs.all(RECENT_RUNS)
        if run.settings.experiment == settings.experiment and run.seconds > TELLING_SECONDS and run.generation
    ]
    pace = statistics.median(paces) if paces else 0.15 + 0.85 / thread_count()
    return pace * settings.work() * settings.search.generations
