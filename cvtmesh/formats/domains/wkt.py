"""Well-known text: one geometry or several, with or without the SRID that PostGIS writes."""

import re
from collections.abc import Iterator

import numpy as np
import shapely

from cvtmesh.errors import InputError
from cvtmesh.formats.domains.contents import (
    Contents,
    Feature,
    Request,
    features_of,
    listing,
    parsing,
)

SRID = re.compile(r"SRID\s*=\s*(\d+)\s*;", re.IGNORECASE)
NOT_GEOMETRY = re.compile(r"^(#|--|```).*|[\"']", re.MULTILINE)  # Comments, fences and quotes.
DEEPEST = 32  # Brackets. GEOS parses by recursion, and would run out of stack.


def read(request: Request) -> Contents:
    return parse([(NOT_GEOMETRY.sub("", request.text()), None)])


def parse(texts: list[tuple[str, str | None]]) -> Contents:
    """The features in some pieces of WKT, each with its name."""
    codes = sorted({code for text, _ in texts for code in SRID.findall(text)} - {"0"})
    if len(codes) > 1:
        raise InputError(f"the geometries have different SRIDs: {listing(codes)}")
    features: list[Feature] = []
    for number, (text, name) in enumerate(texts, 1):
        for line, source in _geometries(SRID.sub("", text)):
            which = f"of feature {number}" if len(texts) > 1 else f"that starts on line {line}"
            with parsing(f"the WKT {which}"), np.errstate(all="ignore"):
                features += features_of(shapely.from_wkt(source), name)
    return Contents(features, f"EPSG:{codes[0]}" if codes else None)


def _geometries(text: str) -> Iterator[tuple[int, str]]:
    """The line number and the text of each geometry, which may wrap over many lines."""
    start, depth, line = 0, 0, 1
    for mark in re.finditer(r"[()]|EMPTY|\Z", text, re.IGNORECASE):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if depth > DEEPEST:
            raise InputError(f"brackets nest more than {DEEPEST} deep")
        if depth <= 0 or not mark[0]:
            source = re.sub(r"^[\s,;]+", "", text[start : mark.end()])
            line += text.count("\n", start, mark.end())
            if "\0" in source:  # GEOS would stop reading there.
                raise InputError(f"line {line} is not UTF-8 text")
            if source:
                yield line - source.count("\n"), " ".join(source.split())
            start = mark.end()
