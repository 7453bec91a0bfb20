"""Share the plane out among regions: carve, mend what is slight, and refuse the rest."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import chain, pairwise, permutations

import numpy as np

from cvtmesh.arrays import NONE, Bools, Ints
from cvtmesh.errors import GeometryError, place
from cvtmesh.geometry.faces import OUTSIDE, Faces
from cvtmesh.geometry.indexing import least
from cvtmesh.geometry.network import Network
from cvtmesh.geometry.noding import node
from cvtmesh.geometry.plane import refusal, to_xy
from cvtmesh.geometry.proximity import SLENDER, SLIVER, sliver_width
from cvtmesh.geometry.snapping import PASSES, SLIGHT, measure_regions, snap
from cvtmesh.geometry.strokes import Strokes

MENDABLE = 1e-4  # Overlaps and self-crossings may total this share of the whole area.


class Repairs(dict[str, tuple[int, complex]]):
    """Each kind of thing that was mended: how many there were, and where one is."""

    def add(self, kind: str, count: int, where: complex) -> None:
        before, where = self.get(kind, (0, where))
        self[kind] = (before + count, where)

    def __str__(self) -> str:
        return "; ".join(
            f"{kind}, {'' if count == 1 else f'in {count} places, such as '}at {place(to_xy(z))}"
            for kind, (count, z) in self.items()
        )


def partition(strokes: Strokes, names: Sequence[str], repairs: Repairs) -> tuple[Network, Ints]:
    """The noded borders of the regions, and the region to the left and right of each edge."""
    network = Network.of(strokes) if len(strokes.z) else None
    if network is not None and len(network.ends):
        network, contacts = node(network)
    if network is None or not len(network.ends):
        raise _no_area(strokes, names, 0)
    faces = Faces(network)
    region = _award(faces, names, repairs)
    if len(spikes := np.flatnonzero(faces.sides[:, 0] == faces.sides[:, 1])):
        repairs.add("removed a spike or slit of no width", len(spikes), network.start[spikes[0]])
    for _ in range(PASSES):
        if not (snapped := snap(network, contacts, region[faces.sides])):
            break
        repairs.add("closed a sliver", len(snapped[1].foot), snapped[1].foot[0])
        network, contacts = node(snapped[0])
        faces = Faces(network)
        region = _award(faces, names, Repairs())
    if _slivers(faces, np.sqrt(faces.area.sum()), True).any():
        faces, region = _absorb_slivers(faces, region, repairs)
    if not (present := np.bincount(region + 1, minlength=len(names) + 1)[1:]).all():
        raise _no_area(strokes, names, int(present.argmin()))
    return faces.network, region[faces.sides]


def _no_area(strokes: Strokes, names: Sequence[str], region: int) -> GeometryError:
    message = f"region {names[region]!r} has no area of its own"
    if not len(own := strokes.z[strokes.owner == region]):
        return GeometryError(f"{message}: it is empty")
    remedy = "it is flat, or other regions cover it; remove it or correct its outline"
    return refusal(f"{message} at <here>: {remedy}", own.min())


def _award(faces: Faces, names: Sequence[str], repairs: Repairs) -> Ints:
    """The region of each face."""
    covers = [sorted(owner for owner, n in turns.items() if n > 0) for turns in faces.windings]
    twisted = twisted_faces(faces)
    contested: list[int] = []
    if any(len(cover) > 1 for cover in covers):
        covers = _innermost(covers) or _carve(covers, faces.area.tolist())
        contested = [face for face, cover in enumerate(covers) if len(cover) > 1]
    region = np.array([cover[0] if cover else NONE for cover in covers])
    if not (dirty := sorted({*twisted, *contested})):
        return region
    share = (
        faces.area[dirty].sum()
        / faces.area[np.union1d(dirty, np.flatnonzero(region != NONE))].sum()
    )
    if share >= MENDABLE:
        worst = dirty[faces.area[dirty].argmax()]
        if worst in twisted:
            raise self_crossing(faces, worst, f"region {names[twisted[worst]]!r}")
        first, second = (names[owner] for owner in covers[worst][:2])
        raise refusal(
            f"regions {first!r} and {second!r} overlap at <here>, and overlaps make up "
            f"{100 * share:.3g}% of the domain; subtract one region from the other",
            faces.point_in(worst),
        )
    for kind, found in (
        ("undid a self-crossing", list(twisted)),
        ("gave an overlap to the earlier region", contested),
    ):
        if found:
            repairs.add(kind, len(found), faces.point_in(found[faces.area[found].argmax()]))
    return region


def twisted_faces(faces: Faces) -> dict[int, int]:
    """The faces that an owner winds about backwards or twice, and that owner."""
    return {
        face: owner
        for face, turns in enumerate(faces.windings)
        for owner, count in turns.items()
        if count != 1
    }


def self_crossing(faces: Faces, face: int, what: str) -> GeometryError:
    return refusal(
        f"{what} crosses or overlaps itself at <here>; put its points in order and keep its "
        "holes inside it and apart, or see whether shapely.make_valid gives what you mean",
        faces.busiest_corner(face),
    )


def _innermost(covers: list[list[int]]) -> list[list[int]] | None:
    """The innermost region over each face, if regions only nest. It compares no distant pairs."""
    faces = Counter(chain.from_iterable(covers))
    nests = [sorted(cover, key=faces.__getitem__) for cover in covers]
    shared = Counter(chain.from_iterable(map(pairwise, nests)))
    if all(count == faces[inner] < faces[outer] for (inner, outer), count in shared.items()):
        return [nest[:1] for nest in nests]
    return None


def _carve(covers: list[list[int]], areas: list[float]) -> list[list[int]]:
    """Take each region off the faces of the regions that lie within it."""
    own: dict[int, float] = defaultdict(float)
    common: dict[tuple[int, ...], float] = defaultdict(float)
    for cover, area in zip(covers, areas, strict=True):
        for region in cover:
            own[region] += area
        for pair in permutations(cover, 2):
            common[pair] += area
    slack = MENDABLE * sum(area for cover, area in zip(covers, areas, strict=True) if cover)
    within = {
        (inner, outer)
        for (inner, outer), area in common.items()
        if own[inner] - area <= min(slack, SLIGHT * own[inner])
    }
    wholly = {pair for pair in within if own[pair[0]] == common[pair]}
    carves = {pair for kind in (within, wholly) for pair in kind if pair[::-1] not in kind}
    return [
        [outer for outer in cover if not any((inner, outer) in carves for inner in cover)]
        for cover in covers
    ]


def _slivers(faces: Faces, size: float, between_regions: Bools | bool) -> Bools:
    """The thin faces. A gap between two regions is seldom meant, so a short one counts too."""
    length = faces.perimeter / 2
    short = np.minimum(SLIVER * size, SLENDER * length) * between_regions
    thin = faces.area < length * np.maximum(sliver_width(length, size), short)
    thin[OUTSIDE] = False
    return thin


def _absorb_slivers(faces: Faces, region: Ints, repairs: Repairs) -> tuple[Faces, Ints]:
    """Give each sliver to its earliest neighbour, unless it is much of a thin region."""
    if (region == NONE).all():
        return faces, region
    faces = Faces(faces.network.bordering(region[faces.sides]))
    region = np.array([next(iter(turns), NONE) for turns in faces.windings])
    size, widths = measure_regions(faces.network, region[faces.sides])
    face, neighbour = np.r_[faces.sides, faces.sides[:, ::-1]].T
    mixed = region[neighbour] != least(face, region[neighbour], faces.count)[face]
    thin = _slivers(faces, size, (region == NONE) & (np.bincount(face, mixed) > 0))
    thin &= 2 * faces.area < faces.perimeter * SLIGHT * widths[region]
    able = thin[face] & ~thin[neighbour]
    if not able.any():
        return faces, region
    face, heir = face[able], region[neighbour[able]]
    order = np.lexsort((heir, heir == NONE))
    face, first = np.unique(face[order], return_index=True)
    for kind, found in (
        ("filled a sliver hole or gap", face[region[face] == NONE]),
        ("removed a sliver of a region", face[region[face] != NONE]),
    ):
        if len(found):
            repairs.add(kind, len(found), faces.point_in(found[faces.area[found].argmax()]))
    region[face] = heir[order[first]]
    return faces, region
