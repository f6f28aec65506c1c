"""A reservoir's weights, from an npy, npz or text file or from an array."""

import io

import numpy as np

from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.reading.source import NPY, ZIP, Source, read_npy, real_numbers, unzipped

MOST_NODES = 400
_WIRING = ("win", "wfb", "wout")


def read_weights(source: Source, transpose: bool = False) -> Array:
    """As `checked_weights` gives them. An npz file may bring w_in, w_fb and w_out too."""
    if source.content.startswith(NPY):
        return checked_weights(read_npy(source), source.name, transpose)
    arrays = _npz(source) if source.content.startswith(ZIP) else {}
    if not arrays:
        return checked_weights(_from_table(source), source.name, transpose)
    if "shape" in arrays and "format" in arrays:
        return checked_weights(_sparse(source, arrays["shape"]), source.name, transpose)
    by_name = {name.lower().replace("_", ""): array for name, array in arrays.items()}
    squares = [name for name, array in by_name.items() if array.ndim == 2 and len(array) == array.shape[1] > 1]
    if "w" not in by_name and len(squares) != 1:
        listing = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise UserError(f"{source.name} should hold one square matrix, or one called w. It holds {listing:.200}.")
    weights = checked_weights(by_name["w" if "w" in by_name else squares[0]], source.name, transpose)
    for row, name in zip(weights[-3:], _WIRING, strict=True):
        if name in by_name:
            given = real_numbers(by_name[name], f"{source.name}: {name}").ravel()
            if given.shape != row.shape or not np.isfinite(given).all():
                raise UserError(f"{source.name}: {name} should hold a finite weight for each of the {len(row)} nodes")
            row[:] = given
    return weights


def checked_weights(matrix: object, name: str, transpose: bool = False) -> Array:
    """Shaped (n + 3, n): W, and under it rows for w_in, w_fb and w_out, which are NaN where they are not given."""
    _check_shape(getattr(matrix, "shape", (2, 2)), name)  # before a sparse one is filled in
    w = real_numbers(matrix, name)
    _check_shape(w.shape, name)
    for row, column in np.argwhere(~np.isfinite(w))[:1]:
        raise UserError(f"{name} has no finite weight in row {row + 1}, column {column + 1} of the matrix")
    if radius(w) <= 1e-5 * np.abs(w).max():
        raise UserError(f"{name} has a spectral radius of 0, as a network without cycles does, so it cannot be scaled")
    return np.vstack([w.T if transpose else w, np.full((3, len(w)), np.nan)])


def radius(w: Array) -> float:
    return float(np.abs(np.linalg.eigvals(w)).max())


def _check_shape(shape: tuple[int, ...], name: str) -> None:
    if len(shape) != 2 or shape[0] != shape[1] or not 2 <= shape[0] <= MOST_NODES:
        raise UserError(f"{name} should be a square matrix of 2 to {MOST_NODES} nodes, but its shape is {shape}")


def _npz(source: Source) -> dict[str, Array]:
    with unzipped(source) as archive:
        members = [name for name in archive.namelist() if name.endswith(".npy")]
        return {name.removesuffix(".npy"): read_npy(Source(source.name, archive.read(name))) for name in members}


def _sparse(source: Source, shape: Array) -> object:
    from scipy import sparse

    _check_shape(tuple(real_numbers(shape, source.name).astype(int).ravel().tolist()), source.name)
    try:
        matrix = sparse.load_npz(io.BytesIO(source.content))
        if hasattr(matrix, "check_format"):  # its indices are used unchecked
            matrix.check_format()
    except (ValueError, KeyError, TypeError, NotImplementedError) as error:
        raise UserError(f"{source.name} cannot be read as a sparse matrix: {error}") from None
    return matrix


def _from_table(source: Source) -> Array:
    from esn_core.reading.table import read_table

    table = read_table(source)
    columns, rows = table.numeric_columns(), len(table.lines)
    if rows > MOST_NODES + 1 or len(columns) < 2:
        _check_shape((rows, len(columns)), source.name)
    place = {table.names[column]: column for column in columns}
    labels = [str(label).strip() for label in table.cells.to_series(0)]
    if 0 not in columns and sorted(labels) == sorted(place):  # named nodes may be in another order across than down
        columns = [place[label] for label in labels]
    values = np.column_stack([table.numbers(column) for column in columns])

    def numbers_nodes(cells: Array) -> bool:
        return cells[0] in (0, 1) and bool((np.diff(cells) == 1).all())

    if len(columns) == rows + 1 and numbers_nodes(values[:, 0]):
        return values[:, 1:]
    if rows == len(columns) + 1 and numbers_nodes(values[0]):
        return values[1:]
    if rows == len(columns) > 2 and np.isnan(values[0, 0]) and numbers_nodes(values[0, 1:]):
        return values[1:, 1:]
    return values
