"""How a table is laid out in its text: the separator, the header, and the line where the values start.

The last lines show what a row looks like, and the first ones where such rows begin.
"""

import csv
import re
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from esn_core.errors import UserError

SPACES, NO_SEPARATOR = " ", "\x1f"
GAPS = ("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "?", "-", "--", ".")
SPREADSHEET_ERROR = r'^\s*"?#(N/A|[A-Z/0]+[!?])'
_NUMBER = re.compile(r"[-+−]?([.,]?\d([\d.,'’\xa0\u202f]| \d{3}\b)*([eE][-+−]?\d+)?|inf)")
_COMMA_DECIMAL = re.compile(r'"?[-+−]?\d+(,\d+)?([eE][-+]?\d+)?"?')
_ONE_NAME = re.compile(r"[^\s,]+( [(\[].*)?")
_DATED = re.compile(r"\d+[-/.:]\d[^\s,]*(\s+\d+:[^\s,]+)?(\s+[-+−]?\d+(,\d+)?)+")  # as in `2024-05-01 3,5`

Line = tuple[int, str]  # its number, from 1, and its text


class Layout(NamedTuple):
    separator: str
    names: list[str]  # one for each column; empty where it has none
    first_line: int
    maybe_decimal_commas: bool  # two columns of integers, unless the commas are decimal marks


def find_layout(head: list[Line], tail: list[Line], comments: dict[int, str], decimal: str | None) -> Layout:
    texts = [text for _, text in tail if any(map(str.isdigit, text))]
    if not texts:
        raise UserError("holds no numbers")
    separator, doubtful = _separator(texts, [text for _, text in head], decimal)
    body = [row for text in texts if any(map(is_number, row := split(text, separator)))]
    if not body:
        raise UserError(f"has no column of numbers. Its last line is {tail[-1][1]!r:.60}.")
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    columns = list(zip(*(row for row in body if len(row) == width), strict=True))
    lead = next(index for index, cells in enumerate(columns) if any(cells))
    labelled = _mostly([_is_word(cell) for cell in columns[lead]])
    numeric = [index for index, cells in enumerate(columns) if any(map(is_number, cells))]

    rows = [(number, (split(text, separator) + [""] * width)[:width]) for number, text in head]
    first = _first_row([row for _, row in rows], lead, labelled, numeric)
    last = (split(tail[-1][1], separator) + [""] * width)[lead]
    if width > 1 and not labelled and _is_word(last):
        raise UserError(
            f"ends with {tail[-1][1]!r:.40} in line {tail[-1][0]}, which is no row of the table. Remove it."
        )
    above = head[first - 1][1] if first else comments.get(rows[0][0] - 1, "").lstrip("#%/ ")
    names = split(above, separator) if above else []
    if len(names) == width - 1 and lead == 0 and width - 1 in numeric:  # R leaves its row names without a heading
        names.insert(0, "")
    while len(names) > width and not names[-1]:
        names.pop()
    usable = numeric[-1] < len(names) <= width
    return Layout(separator, (names * usable + [""] * width)[:width], rows[first][0], doubtful)


def split(text: str, separator: str) -> list[str]:
    text = " ".join(text.split()) if separator == SPACES else text
    try:
        return [cell.strip() for cell in next(csv.reader([text], delimiter=separator, skipinitialspace=True))]
    except csv.Error as error:
        raise UserError(f"is not a table of text: {error}") from None


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None


def _is_word(cell: str) -> bool:
    """Not a number, a gap, a spreadsheet's error, or something that starts like a date."""
    return not (cell.lower() in GAPS or is_number(cell) or cell[0].isdigit() or re.match(SPREADSHEET_ERROR, cell))


def _mostly(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


def _separator(texts: list[str], head: list[str], decimal: str | None) -> tuple[str, bool]:
    for separator in "\t;|":
        if _mostly([len(split(text, separator)) > 1 for text in texts]):
            return separator, False
    heading = next((above for above, text in pairwise(head) if _COMMA_DECIMAL.fullmatch(text.strip())), "")
    values = [text.strip() for text in texts if text != heading or _COMMA_DECIMAL.fullmatch(text.strip())]
    if _mostly([bool(_COMMA_DECIMAL.fullmatch(text)) for text in values]) and any("," in text for text in values):
        return _comma_or_one_column([text for text in values if _COMMA_DECIMAL.fullmatch(text)], heading, decimal)

    def share_of_numbers(separator: str) -> float:
        cells = [cell for text in texts for cell in split(text, separator) if cell]
        return sum(is_number(cell) and " " not in cell and not cell.endswith(",") for cell in cells) / len(cells)

    splitting = [one for one in ("," + SPACES) if _mostly([len(split(text, one)) > 1 for text in texts])]
    if SPACES in splitting and (decimal == "," or _mostly([bool(_DATED.fullmatch(text.strip())) for text in texts])):
        return SPACES, False
    return max(splitting, key=share_of_numbers, default=NO_SEPARATOR), False


def _comma_or_one_column(texts: list[str], heading: str, decimal: str | None) -> tuple[str, bool]:
    """For lines like `3,25`."""
    if decimal:
        return NO_SEPARATOR if decimal == "," else ",", False
    named = bool(heading) and not _COMMA_DECIMAL.fullmatch(heading.strip())
    if named and len(split(heading, ",")) == 2:
        return ",", False
    if any(re.search(r'^[-−]0,|,0\d|[eE"]|^[^,]*$', text) for text in texts):
        return NO_SEPARATOR, False
    wholes = [int(text.split(",")[0].replace("−", "-")) for text in texts]
    if len(wholes) > 2 and {after - before for before, after in pairwise(wholes)} == {1}:
        return ",", False
    if named and _ONE_NAME.fullmatch(heading.strip()):  # a longer line may be a title over two columns
        return NO_SEPARATOR, False
    return ",", True


def _first_row(rows: list[list[str]], lead: int, labelled: bool, numeric: list[int]) -> int:
    def is_header(row: list[str]) -> bool:
        return all(_is_word(row[column]) for column in {lead, *numeric})

    def holds_values(row: list[str], under_header: bool) -> bool:
        """A row with a bad cell must count, or it would be dropped as a title."""
        if len(row) == 1:
            decimal_within = under_header and re.search(r"\d[.,]\d", row[0])
            return bool(is_number(row[0]) or decimal_within or not (_is_word(row[0]) or " " in row[0]))
        if not row[lead] and row[lead + 1 :] == [str(k) for k in range(len(row) - lead - 1)]:
            return False  # pandas numbers the columns that have no name
        if any(is_number(row[index]) for index in numeric) and (labelled or under_header):
            return True
        words = [_is_word(row[index]) for index in numeric]
        plausible = (not _mostly(words) or len(numeric) == 1) and (bool(row[lead]) or not any(words))
        return not labelled and not _is_word(row[lead]) and plausible

    found = (index for index, row in enumerate(rows) if holds_values(row, index > 0 and is_header(rows[index - 1])))
    if (first := next(found, None)) is None:
        raise UserError(f"has no row of numbers in its first {len(rows)} lines")
    # A title may look like a date. Then a header follows before any whole row does.
    for index in range(first + 1, len(rows) - 1):
        above = rows[index - 1]
        filled = all(is_number(above[column]) or above[column].lower() in GAPS[1:] for column in numeric)
        if filled and (labelled or not _is_word(above[lead])):
            break
        if is_header(rows[index]):
            return index + 1
    return first
