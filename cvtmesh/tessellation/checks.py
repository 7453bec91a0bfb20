"""Turning what users pass into arrays and random generators, or refusing it."""

from typing import Any

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.errors import InputError

MOST_SITES = 20_000_000  # A site in the plane takes a few hundred bytes.
HEAVIEST = 1e290  # So that a sum of weights fits in a float.


def finite_array(values: Any, name: str) -> Floats:
    """A copy of `values` as finite floats."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} cannot have masked entries")
    try:
        array = np.asarray(values).astype(float, order="C", casting=_casting(values))
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must be an array of real numbers ({error})") from error
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0]
        raise InputError(f"{name} must be finite, but entry {index.tolist()} is not")
    return array


def _casting(values: Any) -> Any:
    # Only complex numbers would lose something in silence.
    return "safe" if np.iscomplexobj(values) else "unsafe"


def weight_array(values: Any, name: str) -> Floats:
    """A copy of `values` as finite floats, none below zero and some above. Masked ones are 0."""
    array = finite_array(values.filled(0) if np.ma.isMaskedArray(values) else values, name)
    if array.max(initial=0) > HEAVIEST:
        raise InputError(f"{name} can be {HEAVIEST:g} at most, not {array.max():g}")
    if (array < 0).any():
        raise InputError(f"{name} cannot be negative, but the least is {array.min():g}")
    if not array.any():
        raise InputError(f"{name} must have an entry above zero")
    return array


def generator(seed: Any) -> np.random.Generator:
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError) as error:
        raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}") from error
