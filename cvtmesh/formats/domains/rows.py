"""Rows of numbers in text, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Sequence
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError
from cvtmesh.formats.domains.contents import parsing
from cvtmesh.geometry.plane import LARGEST

SEPARATORS = (";", "\t", ",", "|", " ")
SAMPLE = 100  # Rows that are enough to tell the separator by.
# "#N/A" and "#DIV/0!" are spoilt cells, and do not start comments.
COMMENT = re.compile(r"\s*(#(?![A-Z][A-Z/0]+[!?]?[,;\t]|#+[,;\t])|%|//|```)+")


BROKEN_ROW = re.compile(r'(?<![^,;\t\n])"[^"\n,;\t][^"\n]*\n[^"]*"(?![^,;\t\n]).*')


def _notation(point: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands}' ]\d{{3}})+)"
    digits = rf"(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)"
    return re.compile(rf"[-+]?(?:{digits}(?:[ed][-+]?\d+)?|nan|inf)", re.I)


NOTATIONS = {".": _notation(".", ","), ",": _notation(",", ".")}
NUMBER = re.compile("|".join(notation.pattern for notation in NOTATIONS.values()), re.I)


class Row(NamedTuple):
    line: int
    cells: list[str]  # Without the empty ones at the end.
    is_comment: bool = False
    after_gap: bool = False  # Whether an empty row comes before it.

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def count_numbers(self) -> int:
        return sum(map(is_number, self.cells))


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell) is not None


def split_rows(text: str) -> list[Row]:
    """The rows that are not empty, split at the separator that makes the most sense of them."""
    # A line break in a quoted cell moves to the end of its row, which keeps the lines' numbers.
    text = BROKEN_ROW.sub(lambda row: row[0].replace("\n", " ") + "\n" * row[0].count("\n"), text)
    lines = text.replace("\N{MINUS SIGN}", "-").split("\n")
    filled = [line for line in lines if line.strip() and not COMMENT.match(line)]
    sample = filled[:: len(filled) // SAMPLE + 1]
    rows, after_gap = [], False
    with parsing("this as a table"):
        separator = max(SEPARATORS, key=lambda separator: _sense(sample, separator))
        for number, line in enumerate(lines, 1):
            comment = COMMENT.match(line)
            cells = _cells(line[comment.end() :] if comment else line.split(" #")[0], separator)
            if cells:
                rows.append(Row(number, cells, bool(comment), after_gap))
            after_gap = not cells or (after_gap and bool(comment))
    return rows


def _cells(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    cells = [" ".join(field.split()) for field in fields]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _sense(lines: list[str], separator: str) -> tuple[int, int]:
    """How many lines the separator makes points of, and then how few other cells it leaves."""
    rows = [Row(0, _cells(line, separator)) for line in lines]
    points = [row for row in rows if row.count_numbers() >= 2]
    return len(points), sum(row.count_numbers() - len(row.cells) for row in points)


def coordinates(rows: Sequence[Row], columns: tuple[int, int]) -> Floats:
    """The points in two columns, with the decimal mark that fits all of them."""
    cells = [row.cell(column) for row in rows for column in columns]

    def refusal(cell: str, message: str) -> InputError:
        return InputError(f"line {rows[cells.index(cell) // 2].line}: {message}")

    misfits = {
        mark: next(filterfalse(notation.fullmatch, cells), None)
        for mark, notation in NOTATIONS.items()
    }
    marks = [mark for mark, misfit in misfits.items() if misfit is None]
    if not marks and (cell := next(filterfalse(is_number, cells), None)) is not None:
        raise refusal(cell, f"{cell[:40]!r} is not a number" if cell else "a coordinate is missing")
    with_comma = next((cell for cell in cells if "," in cell), None)
    if unclear := (misfits["."] if not marks else with_comma if len(marks) > 1 else None):
        raise refusal(
            unclear,
            f"the comma in {unclear!r} could mark decimals or thousands; write all numbers with a "
            "decimal point and no separators",
        )
    plain = str.maketrans(f"{marks[0]}dD", ".ee", "' " + ("," if marks[0] == "." else "."))
    values = np.array("\n".join(cells).translate(plain).split(), dtype=float)
    if not (usable := np.abs(values) < LARGEST).all():
        cell = cells[usable.argmin()]
        raise refusal(cell, f"{cell[:40]!r} is not a finite number of usable size")
    return values.reshape(-1, 2)
