"""Names for parts that lack one, and the numbers that stand for names in files."""

import re
from collections.abc import Container, Iterable, Mapping
from itertools import count
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from cvtmesh.arrays import Ints
from cvtmesh.errors import InputError
from cvtmesh.formats.meshes.catalogue import EDGE, POINT, TRIANGLE

if TYPE_CHECKING:
    from cvtmesh.mesh import Mesh

# What the readers of meshes and of domains call a part that has only a number.
_NUMBERED = re.compile(r"(?:region|boundary|line|point)_([1-9][0-9]{0,8})")


def members_by_dimension(mesh: "Mesh") -> dict[int, Mapping[str, Ints]]:
    """The mesh's named parts, with any triangles that have no region put in one."""
    regions = dict(mesh.regions)
    if len(rest := in_no_region(regions.values(), len(mesh.triangles))):
        regions[unused_name("domain", {*regions, *mesh.boundaries, *mesh.named_points})] = rest
    return {TRIANGLE: regions, EDGE: mesh.boundaries, POINT: mesh.named_points}


def in_no_region(regions: Iterable[Ints], triangles: int) -> Ints:
    is_left = np.ones(triangles, dtype=bool)
    for members in regions:
        is_left[members] = False
    return np.flatnonzero(is_left)


def unused_name(name: str, taken: Container[str]) -> str:
    """The name, with a number after it if it is taken."""
    return next(n for k in count(1) if (n := name if k == 1 else f"{name}_{k}") not in taken)


def assign_numbers(
    names: Mapping[int, Iterable[str]], given: Mapping[str, int], *, one_numbering: bool
) -> dict[str, int]:
    """Number regions, boundaries and points from 1, each kind sorted by name.

    Given numbers are kept, and then those of names such as `boundary_7`, unless two would clash.
    """
    for name, number in given.items():
        if not (isinstance(number, Integral) and 0 < number < 2**31):
            raise InputError(f"{name!r} needs a whole number from 1 to 2³¹ − 1, not {number!r}")
    listed = [(dimension, name) for dimension in names for name in sorted(names[dimension])]
    implied = {name: found[1] for _, name in listed if (found := _NUMBERED.fullmatch(name))}
    wanted = {**implied, **given}
    claims: dict[tuple[int, int], str] = {}
    # Boundaries claim first, since a solver's conditions go by their numbers.
    for dimension, name in sorted(listed, key=lambda part: (part[1] not in given, part[0] != EDGE)):
        if name in wanted:
            claims.setdefault((0 if one_numbering else dimension, int(wanted[name])), name)
    table = {name: claimed for (_, claimed), name in claims.items()}
    taken = set(table.values())
    free = (fresh for fresh in count(1) if fresh not in taken)
    return {name: table.get(name) or next(free) for _, name in listed}
