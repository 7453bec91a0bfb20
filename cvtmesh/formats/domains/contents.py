"""What a reader is asked for, what it finds, and how that becomes a domain."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely

from cvtmesh.errors import CvtmeshError, GeometryError, InputError
from cvtmesh.files import text_of
from cvtmesh.geometry.domain import Domain

Kind = Literal["region", "boundary", "line", "point"]
KINDS: tuple[Kind, ...] = ("region", "boundary", "line", "point")  # In order of claim to a name.
KIND_OF_DIMENSION: tuple[Kind, ...] = ("point", "line", "region")


class Request(NamedTuple):
    """The file to read, and the user's choices about it."""

    path: Path
    layers: tuple[str, ...] = ()
    name_field: str | None = None

    def text(self) -> str:
        return text_of(self.path)


class Feature(NamedTuple):
    """One thing in a file. Features of one kind and name are one part of the domain."""

    kind: Kind
    name: str | None
    shape: Any  # Shapely geometry, or a shape or curve of ours.
    size: float | None = None  # The edge length that the file asks for there.


class Contents(NamedTuple):
    """All that a file holds."""

    features: list[Feature]
    crs: str | None = None
    lonlat_by_default: bool = False  # Whether the format says so of files that name no CRS.
    unproject: Callable[[float, float], Iterable[float]] | None = None  # To the file's own place.


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Refuse a file that a library fails on. Parsers raise anything at all on a damaged one."""
    try:
        yield
    except (CvtmeshError, MemoryError, OSError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"cannot read {what}: {reason}") from error


def listing(names: Iterable[object]) -> str:
    """Names as a message offers them."""
    return ", ".join(map(repr, names)) or "none"


def pick(wanted: str, offered: Collection[str], what: str) -> str:
    """The layer or field that the user means, in whatever letter case."""
    for name in (wanted, *offered):
        if name in offered and name.casefold() == str(wanted).casefold():
            return name
    raise InputError(f"there is no {what} {wanted!r}; the file has {listing(offered)}")


def as_name(value: object) -> str | None:
    """An attribute as a name: 7.0 is "7", and nothing, NaN or a blank is no name."""
    if value is None or value != value:
        return None
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    printable = "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in str(value))
    return unicodedata.normalize("NFC", " ".join(printable.split())) or None


def feature_names(
    fields: Mapping[str, Sequence[Any]], name_field: str | None, count: int
) -> list[str | None]:
    """A name or None for each feature, from its attributes."""
    if name_field is not None:
        return [as_name(value) for value in fields[pick(name_field, fields, "field")]]
    plain = [values for field, values in fields.items() if field.casefold() == "name"]
    if plain:
        return [next(filter(None, map(as_name, row)), None) for row in zip(*plain, strict=True)]
    for field, values in fields.items():
        # A field such as "BoroName" is only a guess, so it must not merge any features.
        if "name" in field.casefold() and len(set(map(as_name, values)) - {None}) == count:
            return [as_name(value) for value in values]
    return [None] * count


def features_of(geometry: shapely.Geometry | None, name: str | None) -> Iterator[Feature]:
    """The regions, lines and points of a shapely geometry."""
    if geometry is None or geometry.is_empty:
        return
    if geometry.geom_type == "GeometryCollection":
        for part in geometry.geoms:
            yield from features_of(part, name)
        return
    if not np.isfinite(shapely.get_coordinates(geometry)).all():
        raise GeometryError(
            f"{repr(name) if name else 'a feature'} has a NaN or infinite coordinate"
        )
    kind = KIND_OF_DIMENSION[shapely.get_dimensions(geometry)]
    yield Feature(kind, name, shapely.force_2d(geometry))


def flattened(shape: Any) -> Any:
    """A feature's shape as shapely."""
    return getattr(shape, "geometry", shape)


def assemble(contents: Contents) -> Domain:
    """The domain that the features make."""
    parts: dict[Kind, dict[str, list[Feature]]] = {kind: {} for kind in KINDS}
    for feature, name in zip(contents.features, _unique_names(contents.features), strict=True):
        parts[feature.kind].setdefault(name, []).append(feature)
    if not parts["region"]:
        found = "only lines or points" if contents.features else "no geometry"
        raise InputError(f"there is no polygon to mesh; the file has {found}")
    sizes: dict[Any, float] = {}
    for name, own in parts["region"].items():
        alike = len({feature.size for feature in own}) == 1
        sizes |= {name if alike else flattened(f.shape): f.size for f in own if f.size}
    regions, boundaries, lines, points = (
        {name: [f.shape for f in own] if own[1:] else own[0].shape for name, own in named.items()}
        for named in parts.values()
    )
    return Domain(
        regions, boundaries=boundaries, lines=lines, points=points, crs=contents.crs, sizes=sizes
    )


def _unique_names(features: list[Feature]) -> list[str]:
    """Each feature's name in the domain, where no two kinds may share one."""
    owners: dict[str, Kind] = {"boundary": "boundary"}  # What is left of the outline has this name.
    for kind in KINDS:
        for feature in features:
            if feature.kind == kind and feature.name:
                owners.setdefault(feature.name, kind)

    def claim(name: str, kind: Kind) -> str:
        while name in owners:
            name += f"_{kind}"
        owners[name] = kind
        return name

    given = dict.fromkeys((f.kind, f.name) for f in features if f.name)
    final = {(kind, n): n if owners[n] == kind else claim(n, kind) for kind, n in given}
    totals = Counter(feature.kind for feature in features)
    seen: Counter[Kind] = Counter()
    names = []
    for kind, name, *_ in features:
        seen[kind] += 1
        alone = "domain" if kind == "region" else kind
        default = alone if totals[kind] == 1 else f"{kind}_{seen[kind]}"
        names.append(final[kind, name] if name else claim(default, kind))
    return names
