"""The experiments, each built from its settings."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from esn_core.experiments.base import Experiment
from esn_core.experiments.capacity.experiment import Capacity
from esn_core.experiments.continual.experiment import Continual
from esn_core.settings import Settings

_KINDS: dict[str, Callable[[Any], Experiment]] = {"continual": Continual, "capacity": Capacity}


@lru_cache(maxsize=8)
def experiment_for(settings: Settings) -> Experiment:
    return _KINDS[settings.experiment](settings)
