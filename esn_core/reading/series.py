"""One column of a table as a series. Where the file leaves a doubt, the user is asked."""

import re

import numpy as np

from esn_core.arrays import Array
from esn_core.errors import UserError
from esn_core.reading.table import Table

FILLS = ("linear", "previous")
_CLOCK = re.compile(
    r"(index|idx|id|row|no|nr|step|sample|t|time|timestamp|date|datetime|year|month|day|hour|unnamed: 0)([ _]?[(\[].*)?"
)
_DATE = re.compile(r"(1[5-9]|20)\d\d(0[1-9]|1[0-2])([0-3]\d(\d{2,6})?)?(\.0)?")
Column = str | int | None  # a name, or a number from 1


def find_column(table: Table, wanted: Column) -> int:
    """Its index from 0. Without a wish, the only column of numbers that is not a clock or a counter."""
    text = "" if wanted is None else str(wanted).strip()
    if table.maybe_decimal_commas and text != "2":
        first = ",".join(table.cells.row(0))
        raise UserError(
            f"{table.name}: {first!r} may be one number or two columns. Set the decimal mark to comma or point."
        )
    if not text:
        if len(found := _candidates(table)) != 1:
            raise UserError(f"{table.name}: choose a column from {_listing(table)}")
        return found[0]
    numbered = [int(text) - 1] if text.isdecimal() and len(text) < 9 and 1 <= int(text) <= len(table.names) else []
    exact = [index for index, name in enumerate(table.names) if name == text]
    named = exact or [index for index, name in enumerate(table.names) if _folded(name) == _folded(text)]
    if len(found := numbered or named) != 1:
        problem = "several columns are called" if found else "there is no column"
        raise UserError(f"{table.name}: {problem} {text!r:.40}. Choose from {_listing(table)}")
    return found[0]


def read_series(table: Table, column: int, fill: str | None = None) -> Array:
    if (fill := fill and str(fill).strip().lower()) and fill not in FILLS:
        raise UserError(f"fill should be {' or '.join(FILLS)}, not {fill!r:.20}")
    values = table.numbers(column)
    rows, known = np.arange(len(values)), np.flatnonzero(~np.isnan(values))
    if len(known) < 2:
        raise UserError(f"{table.name}, {table.label(column)} is too short: it has {len(known)} numbers")
    if len(known) < len(values):
        if not fill:
            raise UserError(
                f"{table.place(int(np.isnan(values).argmax()), column)} has no value (gaps in all: "
                f"{len(values) - len(known):,}). Mend the file, or choose to fill gaps: {' or '.join(FILLS)}."
            )
        before = known[np.maximum(np.searchsorted(known, rows, "right") - 1, 0)]
        values = np.interp(rows, known, values[known]) if fill == "linear" else values[before]
    if values.min() == values.max():
        raise UserError(f"{table.name}, {table.label(column)} is constant: every value is {values[0]:g}")
    return values


def _folded(name: str) -> str:
    return " ".join(name.casefold().split())


def _candidates(table: Table) -> list[int]:
    numeric = table.numeric_columns()
    filled = [index for index in range(len(table.names)) if any(table.sample(index))]
    if len(filled) == 1:
        return filled
    first_counts = filled[0] in numeric and _counts_rows(table, filled[0])
    clocks = [index for index in numeric if _CLOCK.fullmatch(_folded(table.names[index])) and table.names[index] != "T"]
    return [index for index in numeric if index not in clocks and not (index == filled[0] and first_counts)]


def _counts_rows(table: Table, column: int) -> bool:
    """Whether it holds dates like 20240131, or goes on in nearly even steps."""
    if all(_DATE.fullmatch(cell) for cell in table.sample(column)):
        return True
    try:
        steps = np.diff(table.numbers(column))
    except UserError:  # dates like 31.01.2024
        return all(cell.count(".") == 2 for cell in table.sample(column))
    return len(steps) > 1 and bool(steps[0] != 0 and np.allclose(steps, steps[0], rtol=0.15, atol=0))


def _listing(table: Table) -> str:
    shown = [
        f"{index + 1}{f' {name!r:.40}' if name else ''} ({table.beginning(index)})"
        for index, name in enumerate(table.names[:12])
    ]
    return "; ".join(shown) + (f" and {len(table.names) - 12:,} more" if len(table.names) > 12 else "")
