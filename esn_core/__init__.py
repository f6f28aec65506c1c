"""Evolve echo state networks and look inside them. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from esn_core.errors import SettingsError, UserError

if TYPE_CHECKING:
    from esn_core.api import Run, open_run, run, runs, submit

__all__ = ["Run", "SettingsError", "UserError", "open_run", "run", "runs", "submit"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `esn --help` answers at once.
    if name in __all__:
        return getattr(import_module("esn_core.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
