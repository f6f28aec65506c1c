"""What users bring: series, weight matrices, and runs from another installation."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from esn_core.arrays import Array
from esn_core.data import Data
from esn_core.reading.source import Source, read_file

if TYPE_CHECKING:
    from esn_core.api import Run

# One generation of copies: the run then holds the matrix alone, and scores it.
_UNCHANGED = {
    "search.population": 2,
    "search.generations": 1,
    "variation.crossover_probability": 0,
    "variation.mutation_probability": 0,
    "reservoir.evolve_inputs": False,
    "reservoir.input_scale": 1,
}


def read_series(
    file: str | Path,
    column: str | int | None = None,
    *,
    fill: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> Array:
    """The values that a task would get from this file, before scaling. Columns count from 1."""
    source = read_file(file)
    from esn_core.reading import series, table

    cells = table.read_table(source, decimal, sheet)
    return series.read_series(cells, series.find_column(cells, column), fill)


def open_matrix(matrix: Any, changes: Mapping[str, Any] | None = None, *, name: str | None = None) -> "Run":
    """A run whose one reservoir has these weights, from a file or an array. W is not scaled unless `changes` say so."""
    from esn_core.api import default_name, run
    from esn_core.reading.matrix import radius
    from esn_core.settings import flatten, load

    is_file, changes = isinstance(matrix, str | Path), flatten(changes or {})
    key = "start.file" if is_file else "start.data" if isinstance(matrix, Data) else "start.matrix"
    settings = load("continual", _UNCHANGED | {key: matrix} | changes)
    if "reservoir.spectral_radius" not in changes:
        weights = flatten(settings.model_dump())["start.data"].values
        settings = load(settings, {"reservoir.spectral_radius": radius(weights[:-3])})
    return run(settings, name=name or (default_name(matrix, settings) if is_file else "matrix"), progress=False)


def import_run(file: str | Path | Source) -> "Run":
    """From the file that `Run.archive` wrote. The run gets a new id."""
    from esn_core.api import Run
    from esn_core.archive import LARGEST_ARCHIVE, import_archive
    from esn_core.store import open_store

    return Run(import_archive(open_store(), file if isinstance(file, Source) else read_file(file, LARGEST_ARCHIVE)))
