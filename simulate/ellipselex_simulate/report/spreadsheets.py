"""Writes rows and means as CSV files, and reads such files as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ellipselex.errors import EllipselexError
from ellipselex.files import explained, shown
from ellipselex_simulate.means import Mean
from ellipselex_simulate.rows import AnyRow

Each = TypeVar("Each")
INTERVAL_COLUMNS = "low_95", "high_95", "objects", "images"  # that follow a mean's value
# Where a spreadsheet would begin a formula. In many locales it begins a new cell at each semicolon, even in quotes.
_FORMULA = re.compile(r'(^|[;\t\r\n])(?=[ "]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")


class CsvTable(NamedTuple):
    header: Sequence[str]
    lines: Iterable[Sequence[object]]


def rows_csv(rows: Sequence[AnyRow], header: Sequence[str], cells: Callable[[AnyRow], Iterable[object]]) -> CsvTable:
    """A table with a line for each row, which begins with its condition, seed and object."""
    lines = ([*row.label, *row.key, *cells(row)] for row in rows)
    return CsvTable([*rows[0].label._fields, "seed", "image", "object", *header], lines)


def means_csv(
    conditions: Mapping[Any, Each], by: str, score: str, means: Callable[[Each], Mapping[Any, Mean]]
) -> CsvTable:
    """A table of means with their intervals and counts: a line for each condition and each value of `by`."""
    lines = ([*label, key, *mean] for label, each in conditions.items() for key, mean in means(each).items())
    return CsvTable([*next(iter(conditions))._fields, by, score, *INTERVAL_COLUMNS], lines)


def write_csv(path: Path, header: Sequence[str], lines: Iterable[Sequence[object]]) -> None:
    """Write a CSV file in which no text is taken for a formula. A byte order mark tells spreadsheets it is UTF-8."""
    with explained("write", path), path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, header))
        writer.writerows(map(_cell, line) for line in lines)


def _cell(value: object) -> object:
    if isinstance(value, str) and not _NEGATIVE.fullmatch(value):
        return _FORMULA.sub(r"\1'", value)
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    return value


def read_csv(
    text: str, path: Path, is_header: Callable[[list[str]], bool], needed: str
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number, and its cells by their columns' lower-case names. `needed` describes the header."""
    try:
        for delimiter in ",;\t":  # a spreadsheet's delimiter depends on the user's locale
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            names = ([cell.strip().lower() for cell in line] for line in reader)
            if header := next(filter(is_header, names), None):
                break
        else:
            raise EllipselexError(f"{shown(path)} has no header with {needed}")
        for line in reader:
            cells = [cell.strip() for cell in line]
            if any(cells[len(header) :]):
                raise EllipselexError(f"line {reader.line_num} of {shown(path)} has more cells than its header")
            if any(cells):
                yield reader.line_num, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
    except csv.Error as error:
        raise EllipselexError(f"cannot read {shown(path)} as CSV: {error}") from error


def number_in(cell: str) -> float:
    """A cell's number, or NaN. A comma is taken for a decimal comma."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
