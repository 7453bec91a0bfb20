"""Draw the sample domains, and mesh them coarsely, into this folder: `python meshes/draw.py`."""

import json
from pathlib import Path

import numpy as np
import shapely
from shapely import LineString, Point, Polygon, affinity, box

HERE = Path(__file__).parent


def bracket() -> Polygon:
    """An angle bracket in millimetres, with a fillet, a bore, two bolt holes and a slot."""
    foot = LineString([(0, 20), (140, 20)]).buffer(20, quad_segs=10) & box(0, 0, 160, 40)
    leg = LineString([(24, 0), (24, 76)]).buffer(24, quad_segs=12) & box(0, 0, 48, 100)
    fillet = box(48, 40, 68, 60) - Point(68, 60).buffer(20, quad_segs=10)
    holes = [
        Point(24, 76).buffer(12, quad_segs=8),
        Point(24, 22).buffer(6, quad_segs=6),
        Point(140, 20).buffer(6, quad_segs=6),
        LineString([(72, 20), (108, 20)]).buffer(6, quad_segs=6),
    ]
    solid = shapely.union_all([foot, leg, fillet], grid_size=1e-6)
    return (solid - shapely.union_all(holes)).simplify(1e-5)


def airfoil_in_channel() -> Polygon:
    """A NACA 4412 of unit chord, with a closed trailing edge, at 8° in a channel."""
    x = (1 - np.cos(np.linspace(0, 0.85 * np.pi, 45))) / (1 - np.cos(0.85 * np.pi))
    half = 0.6 * (0.2969 * np.sqrt(x) + np.polyval([-0.1036, 0.2843, -0.3516, -0.126, 0], x))
    run = np.where(x < 0.4, 0.4, 0.6)
    camber, slope = 0.04 * (1 - ((x - 0.4) / run) ** 2), -0.08 * (x - 0.4) / run**2
    normals = np.column_stack([-slope, np.ones_like(x)]) / np.hypot(slope, 1)[:, None]
    upper, lower = (np.column_stack([x, camber]) + s * half[:, None] * normals for s in (1, -1))
    section = affinity.rotate(Polygon([*upper, *lower[-2:0:-1]]), -8, origin=(0.25, 0))
    return box(-1, -0.75, 2.5, 0.75) - section


def encased_column() -> dict[str, Polygon]:
    """A steel H section in chamfered concrete, in millimetres."""
    flanges = box(-120, 102, 120, 120) | box(-120, -120, 120, -102)
    steel = flanges | box(-6, -102, 6, 102)
    block = box(-180, -180, 180, 180).buffer(20, join_style="bevel")
    return {"concrete": block - steel, "steel": steel}


def write_domains() -> None:
    for shape in (bracket, airfoil_in_channel):
        text = shapely.to_wkt(shape(), rounding_precision=6)
        (HERE / f"{shape.__name__}.wkt").write_text(text + "\n")
    features = [
        {"type": "Feature", "properties": {"name": name}, "geometry": part.__geo_interface__}
        for name, part in encased_column().items()
    ]
    collection = {"type": "FeatureCollection", "features": features}
    (HERE / "encased_column.geojson").write_text(json.dumps(collection) + "\n")


def write_meshes() -> None:
    import cvtmesh as cm

    cm.generate(cm.read_domain(HERE / "bracket.wkt"), size=6).write(HERE / "bracket.msh")
    column = cm.read_domain(HERE / "encased_column.geojson")
    cm.generate(column, size=30).write(HERE / "encased_column.vtu")


if __name__ == "__main__":
    write_domains()
    write_meshes()
