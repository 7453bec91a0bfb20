"""Arrays as lines of text, and last lines for the files that meshio writes."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray


def lines(*columns: NDArray[Any]) -> bytes:
    """A line for each row of the arrays, side by side, in the shortest digits that are exact."""
    if len(columns) == 1:
        return _rows(columns[0]) + b"\n"
    rows = zip(*(_rows(column).split(b"\n") for column in columns), strict=True)
    return b"\n".join(map(b" ".join, rows)) + b"\n"


def _rows(values: NDArray[Any]) -> bytes:
    # orjson prints a whole array in one compiled call, whatever the locale.
    table = np.ascontiguousarray(values.reshape(len(values), -1))
    text = orjson.dumps(table, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2]
    if table.dtype.kind == "f" and len(odd := table[~np.isfinite(table)]):  # JSON has no NaN.
        text = text.replace(b"null", b"%r") % tuple(odd.tolist())
    return text.translate(bytes.maketrans(b",]", b" \n"), b"[").replace(b"\n ", b"\n")


def replace_ending(path: Path, marker: str, ending: str) -> None:
    """Replace the end of a file, from a marker in its last lines, without reading the rest."""
    with path.open("r+b") as file:
        start = file.seek(max(0, file.seek(0, os.SEEK_END) - 100))
        file.seek(start + file.read().rindex(marker.encode()))
        file.truncate()
        file.write(ending.encode())


def insert_after(path: Path, marker: bytes, text: bytes) -> None:
    path.write_bytes(path.read_bytes().replace(marker, marker + text, 1))


def append(path: Path, text: str) -> None:
    replace_ending(path, "", text)


def wrapped(numbers: NDArray[Any], per_line: int, separator: str) -> list[str]:
    """The numbers, so many to a line."""
    words = list(map(str, numbers.tolist()))
    return [separator.join(words[k : k + per_line]) for k in range(0, len(words), per_line)]
