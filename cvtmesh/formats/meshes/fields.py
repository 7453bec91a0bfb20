"""Numbers from text in bulk. Only after a failure is the text searched for the row at fault."""

import re
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError

_PLAIN = str.maketrans("\r\ndD", "  ee")  # Fortran writes 1.5D+00.
_REAL = re.compile(r"[-+]?((\d+(\.\d*)?|\.\d+)([ed][-+]?\d+)?|nan|inf(inity)?)", re.I | re.A)
_WHOLE = re.compile(r"[-+]?\d{1,18}", re.A)


def filled_rows(text: str) -> list[str]:
    return list(filter(str.strip, text.splitlines()))


def row_error(what: str, row: str, fault: str) -> InputError:
    return InputError(f"in its {what}, the row {' '.join(row.split())[:80]!r} {fault}")


def reals(text: str, what: str) -> Floats:
    """All the numbers, however they are spread over lines."""
    if not text.strip():
        return np.empty(0)
    try:
        return np.loadtxt([text.translate(_PLAIN)], comments=None, ndmin=1)
    except ValueError:
        _check_words(filled_rows(text), float, what)
        raise


def whole(values: Floats, dtype: Any, what: str) -> NDArray[Any]:
    cast = values.astype(dtype)
    if len(odd := values[cast != values]):
        raise InputError(f"in its {what}, {odd[0]:.15g} stands for a count or a label")
    return cast


def table(rows: list[str], dtype: type, what: str, least: int) -> NDArray[Any]:
    """Rows that are equally long, with at least so many numbers."""
    if not rows:
        return np.empty((0, least), dtype)
    try:
        values: NDArray[Any] = np.loadtxt(rows, dtype, comments=None, ndmin=2)
    except ValueError:
        _check_words(rows, dtype, what)
        widths = [len(row.split()) for row in rows]
        [(usual, _)] = Counter(widths).most_common(1)
        for row, width in zip(rows, widths, strict=True):
            if width != usual:
                raise row_error(what, row, f"has {width} numbers, and others {usual}") from None
        values = reals("\n".join(rows), what).reshape(len(rows), usual)
    if values.shape[1] < least:
        raise row_error(what, rows[0], f"has fewer than {least} numbers")
    return values


def _check_words(rows: list[str], dtype: type, what: str) -> None:
    pattern, noun = (_WHOLE, "a whole number") if dtype is int else (_REAL, "a number")
    for row in rows:
        for word in row.split():
            if not pattern.fullmatch(word):
                raise row_error(what, row, f"has {word[:40]!r}, which is not {noun}")
