"""Evolve echo state networks and look inside them. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from esn_core.errors import SettingsError, UserError

if TYPE_CHECKING:
    from esn_core.api import Run, open_run, run, runs, submit
    from esn_core.comparing.study import Study, compare, open_study, studies, study

__all__ = [
    "Run",
    "SettingsError",
    "Study",
    "UserError",
    "compare",
    "open_run",
    "open_study",
    "run",
    "runs",
    "studies",
    "study",
    "submit",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `esn --help` answers at once.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("esn_core.api"), name, None) or getattr(
        import_module("esn_core.comparing.study"), name
    )
