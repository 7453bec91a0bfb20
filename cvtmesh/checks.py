"""Checks on the single numbers that users pass."""

import math
import reprlib
import sys
from numbers import Integral, Real
from typing import Any

import numpy as np

from cvtmesh.errors import InputError


def positive(value: Any, what: str, *, or_zero: bool = False) -> float:
    """`value` as a float, if it is a finite number above zero."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not (0 < value <= sys.float_info.max or (or_zero and value == 0)):
        allowed = "zero or a finite number" if or_zero else "a finite number"
        raise InputError(f"{what} must be {allowed} above zero, not {reprlib.repr(value)}")
    return float(value)


def is_whole(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def whole_number(value: Any, what: str, least: int, most: float = math.inf) -> int:
    """`value` as an int, if it is one within these limits."""
    if not is_whole(value) or int(value) < least:
        raise InputError(f"{what} must be a whole number, {least} or more, not {value!r}")
    if int(value) > most:
        raise InputError(f"{what} can be {most:,} at most, not {int(value):,}")
    return int(value)
