"""Which program this is, as far as a run's numbers can tell."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_ARITHMETIC = ("analysis", "evolution", "experiments", "kernels")
_LIBRARIES = ("numba", "numpy", "pymoo")


@cache
def program_version() -> str:
    """The release, and a digest of the code that computes a history. A release number alone is easily left behind."""
    paths = sorted(path for folder in _ARITHMETIC for path in (Path(__file__).parent / folder).rglob("*.py"))
    text = "".join([*(path.read_text("utf-8") for path in paths), *map(version, _LIBRARIES)])
    return f"{version('esn-evolve')}+{hashlib.sha256(text.encode()).hexdigest()[:8]}"
