"""Small files of each domain format, and ways to read them."""

import json
import warnings

import numpy as np
import pytest
import shapely

import cvtmesh as cm


def read(path, text, **options):
    """Write a file and read it, with any warning as an error."""
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_quietly(path, **options)


def read_quietly(path, **options):
    with warnings.catch_warnings(action="error", category=cm.CvtmeshWarning):
        return cm.read_domain(path, **options)


def census(domain):
    """The area, the holes and the parts, where curves are flattened."""
    parts = shapely.get_parts(domain.geometry)
    return domain.geometry.area, shapely.get_num_interior_rings(parts).sum(), len(parts)


def about(area, holes=0, parts=1):
    return pytest.approx(area, rel=3e-4), holes, parts


def areas(domain):
    return {name: pytest.approx(part.area, rel=3e-4) for name, part in domain.regions.items()}


def curve_points(domain):
    """Points of the true curves, between those of their polylines."""
    stretches = domain.graph.stretches.values()
    return np.concatenate(
        [s.curve.at((s.parameters[1:] + s.parameters[:-1]) / 2) for s in stretches]
    )


def geojson(*features, **members):
    """Features are shapely geometries, or pairs of one and its properties."""
    pairs = [each if isinstance(each, tuple) else (each, None) for each in features]
    records = [
        {"type": "Feature", "properties": fields, "geometry": shape and shape.__geo_interface__}
        for shape, fields in pairs
    ]
    return json.dumps({"type": "FeatureCollection", **members, "features": records})


def write_layer(path, shapes, *, crs="EPSG:32633", layer=None, **fields):
    pytest.importorskip("pyogrio.raw").write(
        str(path),
        shapely.to_wkb(shapes),
        [np.array(values) for values in fields.values()],
        list(fields),
        crs=crs,
        layer=layer,
        geometry_type=shapes[0].geom_type,
    )
    return path


def svg(body, root='viewBox="0 0 20 10"'):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"<svg {spaces} {root}>{body}</svg>"


POLY = """\
# A 4 x 2 block, parted at x = 2, with a square hole on the left
11 2 0 1
1 0 0 0
2 2 0 0
3 4 0 0
4 4 2 0
5 2 2 0
6 0 2 0
7 0.5 0.5 0
8 1.5 0.5 0
9 1.5 1.5 0
10 0.5 1.5 0
11 3 1 7  # a well
11 1
1 1 2 0
2 2 3 0
3 3 4 2
4 4 5 0
5 5 6 0
6 6 1 1
7 2 5 3
8 7 8 4
9 8 9 4
10 9 10 4
11 10 7 4
1
1 1 1
2
1 0.1 0.1 1 0.01
2 3.9 0.1 2 -1
"""


def surfaces(count=12):
    """The upper and lower surfaces of a cambered section, each from the leading edge."""
    x = (1 - np.cos(np.linspace(0, np.pi, count))) / 2
    return [np.c_[x, depth * np.sqrt(x) * (1 - x)].round(6) for depth in (0.2, -0.1)]


def rows(points, separator=" "):
    return "".join(f"{x}{separator}{y}\n" for x, y in np.asarray(points).tolist())
