"""Make the sample domains, their meshes and the README's picture: `python meshes/draw.py`."""

import json
from pathlib import Path

import numpy as np
import shapely
from shapely import LineString, Point, Polygon, affinity, box

import cvtmesh as cm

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
    cm.generate(cm.read_domain(HERE / "bracket.wkt"), size=6).write(HERE / "bracket.msh")
    column = cm.read_domain(HERE / "encased_column.geojson")
    cm.generate(column, size=30).write(HERE / "encased_column.vtu")


def draw_picture() -> None:
    """The README's picture."""
    from matplotlib.colors import ListedColormap
    from matplotlib.figure import Figure
    from PIL import Image

    wake = {LineString([(1, -0.11), (1.8, -0.16)]): 0.025}
    jobs = {
        "bracket.wkt": {"size": 4},
        "encased_column.geojson": {"size": 20, "refine": {"steel": 7}},
        "airfoil_in_channel.wkt": {"size": 0.12, "refine": wake},
    }
    figure = Figure(figsize=(15, 3.2), layout="constrained")
    axes = figure.subplots(1, 3, width_ratios=(1.6, 1, 3.5 / 1.5))
    for ax, (name, sizes) in zip(axes, jobs.items(), strict=True):
        mesh = cm.generate(cm.read_domain(HERE / name), **sizes)
        for part, colour in zip(mesh.regions.values(), ("#dce9f5", "#f6c177"), strict=False):
            ax.tripcolor(
                *mesh.points.T,
                mesh.triangles[part],
                facecolors=np.zeros(len(part)),
                cmap=ListedColormap([colour]),
                edgecolors="#1d3557",
                linewidth=0.35,
            )
        ax.set(aspect="equal", xmargin=0.01, ymargin=0.01)
        ax.set_axis_off()
    path = HERE.parent / "docs" / "images" / "samples.png"
    figure.savefig(path, dpi=130)
    Image.open(path).convert("RGB").quantize(48).save(path, optimize=True)  # A smaller file.


if __name__ == "__main__":
    write_domains()
    write_meshes()
    draw_picture()
