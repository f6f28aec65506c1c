"""The cells of a text, xlsx or npy file, and their numbers."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.reading.layout import GAPS, SPACES, SPREADSHEET_ERROR, Layout, find_layout, is_number, split
from esn_core.reading.source import NPY, ZIP, Source, read_npy, real_numbers, unzipped

MOST_ROWS, MOST_COLUMNS, MOST_CELLS = 5_000_000, 2_000, 50_000_000
HEAD, TAIL = 300, 60  # lines that show the layout
_COMMENT = r'^\s*"?(#|%|//)'
_THOUSANDS = r"^[-+]?[1-9]\d{{0,2}}({0}\d{{3}})+({1}\d*)?$"


@dataclass(frozen=True)
class Table:
    name: str
    names: list[str]  # of the columns; empty where one has none
    cells: pl.DataFrame  # text
    lines: Array  # each row's line in the file, from 1
    decimal: str | None = None  # None where the cells have to show it
    separator: str = ""
    maybe_decimal_commas: bool = False

    def label(self, column: int) -> str:
        return f"column {column + 1}" + (f" ({self.names[column]:.40})" if self.names[column] else "")

    def sample(self, column: int) -> list[str]:
        cells = self.cells.to_series(column).gather_every(len(self.lines) // TAIL + 1)
        return [cell.strip(' \t"') for cell in cells.drop_nulls()]

    def beginning(self, column: int) -> str:
        return ", ".join([*(cell.strip()[:14] for cell in self.cells.to_series(column).head(2).fill_null("")), "…"])

    def numeric_columns(self) -> list[int]:
        return [index for index in range(len(self.names)) if any(map(is_number, self.sample(index)))]

    def numbers(self, column: int) -> Array:
        """NaN where a cell is empty, or says that its value is missing."""
        cells = self.cells.to_series(column).fill_null("").str.strip_chars().str.strip_chars('"')
        values = cells.cast(pl.Float64, strict=False)
        if values.null_count() or self.decimal == ",":
            values = self._as_plain_numbers(cells, column).cast(pl.Float64, strict=False)
        numbers = values.fill_null(np.nan).to_numpy()
        unread = np.flatnonzero(~np.isfinite(numbers))
        for row in unread[~cells.gather(unread).str.to_lowercase().is_in(GAPS).to_numpy()][:1]:
            raise UserError(f"{self.place(row, column)} holds {cells[int(row)]!r:.40}, which is not a number")
        return numbers

    def place(self, row: int, column: int) -> str:
        return f"{self.name}, row {self.lines[row]}, {self.label(column)}"

    def _as_plain_numbers(self, cells: pl.Series, column: int) -> pl.Series:
        cells = cells.str.replace_all("−", "-").str.replace_all(r"(\d)[ '’\xa0\u202f](\d{3})", "$1$2")
        decimal = self.decimal or self._decimal_mark(cells, column)
        group = "," if decimal == "." else "."
        grouped = cells.str.contains(_THOUSANDS.format(re.escape(group), re.escape(decimal)))
        misplaced = cells.str.contains(group, literal=True) & ~grouped
        return (
            cells.str.replace_all(group, "", literal=True).str.replace(decimal, ".", literal=True).set(misplaced, "x")
        )

    def _decimal_mark(self, cells: pl.Series, column: int) -> str:
        commas = cells.filter(cells.str.contains(r"^[-+]?[\d.]*,[\d.,]*\d([eE].*)?$"))
        points = cells.str.contains(r"\.") & ~cells.str.contains(_THOUSANDS.format(r"\.", ","))
        if commas.is_empty() or points.sum() >= len(commas):
            return "."
        if not commas.str.contains(_THOUSANDS.format(",", r"\.")).all():
            return ","
        if points.any() or commas.str.contains(",.*,").any():
            return "."
        if self.separator == ";":
            return ","
        raise UserError(
            f"{self.name}, {self.label(column)}: {commas[0]!r} may have a decimal comma or a thousands separator. "
            "Set the decimal mark to comma or point."
        )


def read_table(source: Source, decimal: str | None = None, sheet: str | None = None) -> Table:
    marks = {None: None, "": None, "point": ".", ".": ".", "comma": ",", ",": ","}
    if (decimal := decimal and str(decimal).strip().lower()) not in marks:
        raise UserError(f"the decimal mark should be point or comma, not {decimal!r:.20}")
    if source.content.startswith(NPY):
        return _from_array(source.name, read_npy(source))
    if source.content.startswith(ZIP):
        text = _sheet_as_text(source, sheet)
    else:
        text = source.content.decode(json.detect_encoding(source.content), "replace")
    with _naming(source.name):
        return _from_text(source.name, text, marks[decimal])


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{name} {error}") from None


def _check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS or rows * columns > MOST_CELLS:
        raise UserError(
            f"has {rows:,} rows and {columns:,} columns. "
            f"The limits are {MOST_ROWS:,} rows, {MOST_COLUMNS:,} columns and {MOST_CELLS:,} cells."
        )


def _from_array(name: str, array: Array) -> Table:
    names = list(array.dtype.names or ())
    values = real_numbers(np.column_stack([array[field] for field in names]) if names else array, name).squeeze()
    with _naming(name):
        if values.ndim not in (1, 2) or not values.size:
            raise UserError(f"should be shaped (rows,) or (rows, columns), not {array.shape}")
        values = values.reshape(len(values), -1)
        _check_size(*values.shape)
    cells = pl.DataFrame(values, orient="row").cast(pl.String)
    return Table(name, names or [""] * cells.width, cells, np.arange(len(values)) + 1, ".")


def sheet_names(source: Source) -> list[str]:
    """Of the sheets that hold numbers, if it is a workbook."""
    return list(_sheets(source)) if source.content.startswith(ZIP) else []


def _sheets(source: Source) -> dict[str, Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    with unzipped(source):
        try:
            book = CalamineWorkbook.from_filelike(io.BytesIO(source.content))
            sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names}
            return {name: sheet for name, sheet in sheets.items() if sheet.height and _has_numbers(sheet)}
        except CalamineError as error:
            raise UserError(f"{source.name} cannot be read as a workbook: {error}") from None


def _has_numbers(sheet: Any) -> bool:
    return any(is_number(str(cell).strip()) for row in sheet.to_python(nrows=HEAD) for cell in row)


def _sheet_as_text(source: Source, wanted: str | None) -> str:
    sheets = _sheets(source)
    found = [name for name in sheets if not wanted or name.strip().lower() == str(wanted).strip().lower()]
    if len(found) != 1:
        raise UserError(
            f"{source.name}: choose a sheet from {', '.join(sheets)}" if sheets else f"{source.name} holds no numbers"
        )
    with _naming(source.name):
        _check_size(*(last + 1 for last in sheets[found[0]].end))

    def text(cell: object) -> str:
        return " ".join(cell.replace('"', "").split()) if isinstance(cell, str) else str(cell).removesuffix(".0")

    return "\n".join("\t".join(map(text, row)) + "\t" for row in sheets[found[0]].to_python(skip_empty_area=False))


def _from_text(name: str, text: str, decimal: str | None) -> Table:
    if "\0" in text:
        raise UserError("is not text, xlsx or npy")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    _check_size(text.count("\n"), 1)
    lines = pl.Series("text", [text]).str.split("\n").explode().to_frame().with_row_index("line", 1)
    column = pl.col("text")
    is_comment = column.str.contains(_COMMENT) & ~column.str.contains(SPREADSHEET_ERROR)
    comments = dict(lines.head(HEAD).filter(is_comment).rows())
    # A lone pair of quotes is how pandas writes a missing value.
    lines = lines.filter(~is_comment, column.str.contains(r'[^\s,;|"]|^""$'))
    layout = find_layout(lines.head(HEAD).rows(), lines.tail(TAIL).rows(), comments, decimal)
    lines = lines.filter(pl.col("line") >= layout.first_line)
    if len(lines) == 1 and len(layout.names) > 2 and not any(layout.names):  # a series in one row
        row = pl.DataFrame({"cell": split(lines["text"][0], layout.separator)})
        return Table(name, [""], row, np.full(len(row), layout.first_line), decimal, layout.separator)
    _check_size(len(lines), len(layout.names))
    numbers, cells = _cells(lines, layout)
    return Table(name, layout.names, cells, numbers, decimal, layout.separator, layout.maybe_decimal_commas)


def _cells(lines: pl.DataFrame, layout: Layout) -> tuple[Array, pl.DataFrame]:
    separator, width, text = layout.separator, len(layout.names), pl.col("text")
    if separator == SPACES:
        text = text.str.strip_chars().str.replace_all(r"\s{2,}|\t", " ")
    # Each line carries its number through the reader, and there is a spare column for a cell too many.
    numbered = lines.select(pl.concat_str("line", text, separator=separator).str.join("\n")).item()
    schema = {"line": pl.Int64} | dict.fromkeys(map(str, range(width + 1)), pl.String)
    heading = separator.join(schema)
    try:
        cells = pl.read_csv(
            f"{heading}\n{numbered}".encode(), separator=separator, schema=schema, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError:
        odd = lines.filter(pl.col("text").str.count_matches('"') % 2 == 1)["line"].first()
        raise UserError("has a quotation mark out of place" + (f" in row {odd!s}" if odd else "")) from None
    uneven = pl.col(str(width)).str.strip_chars() != ""
    if separator == SPACES:  # nothing shows which cell is missing
        uneven |= pl.col(str(width - 1)).is_null()
    for line in cells.filter(uneven)["line"].head(1):
        raise UserError(f"has {width} columns, but row {line} has another number of cells")
    return cells["line"].to_numpy(), cells.drop("line", str(width))
