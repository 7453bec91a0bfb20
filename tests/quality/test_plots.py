import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely
from matplotlib.figure import Figure
from PIL import Image
from specimens import MARKUP, lattice, quadratic, shaken, two_materials
from support import ROOT

import cvtmesh as cm
from cvtmesh.quality import MEASURES, plots
from cvtmesh.quality.drawing import FILLS, STROKES


@pytest.fixture
def ax():
    return Figure().add_subplot()


def labels(ax):
    ax.figure.draw_without_rendering()
    return [text.get_text() for text in ax.get_legend().get_texts()]


def colour_at(ax, xy, tmp_path):
    ax.figure.savefig(tmp_path / "plot.png")
    picture = Image.open(tmp_path / "plot.png").convert("RGB")
    x, y = ax.transData.transform(xy)
    return "#" + bytes(picture.getpixel((int(x), int(picture.height - y)))).hex()


@pytest.mark.parametrize("by", MEASURES)
def test_by_each_measure(ax, by):
    mesh = two_materials(sizes=np.full(81, 0.14))
    assert mesh.plot(ax, by=by) is ax
    np.testing.assert_allclose(ax.collections[0].get_array(), getattr(mesh.quality(), by))
    assert ax.child_axes[0].get_ylabel() == MEASURES[by].label
    bars = plots.histogram(mesh.quality(), Figure().add_subplot(), by=by).patches
    assert sum(bar.get_height() for bar in bars) == 128


def test_by_region_with_names_that_look_like_mathematics(ax, tmp_path):
    mesh = two_materials("_$\\frac{$", "rubber", "$x$\n")
    mesh.plot(ax, by="region")
    assert labels(ax) == ["_$\\frac{$", "rubber", "$x$\\n"]
    for triangle, fill in (20, FILLS[0]), (100, FILLS[1]):
        assert colour_at(ax, mesh.points[mesh.triangles[triangle]].mean(axis=0), tmp_path) == fill


def test_many_names_make_a_short_legend(ax):
    regions = {f"grain {number}": np.array([number]) for number in range(128)}
    cm.Mesh(*shaken(), regions=regions).plot(ax, by="region")
    assert labels(ax)[-2:] == ["grain 7", "and 120 more"]


def test_voronoi_cells_over_the_triangles(ax):
    cm.Mesh(*lattice()).plot(ax, by=None, voronoi=True)
    lengths = [np.hypot(*(b - a)) for a, b in ax.collections[1].get_segments()]
    assert np.median(lengths) == pytest.approx(3**-0.5)


def test_own_values_on_six_node_triangles(ax):
    cm.Mesh(*quadratic(*shaken())).plot(ax, by=np.arange(128))
    assert ax.collections[0].get_array().tolist() == list(range(128))
    assert len(ax.collections[0].get_paths()[0]) == 7


@pytest.mark.parametrize("by", ["beauty", "size_ratio", [1, 2]])
def test_what_it_cannot_colour_by(ax, by):
    with pytest.raises(cm.InputError):
        two_materials().plot(ax, by=by)


def test_a_domain(ax, tmp_path):
    hole, wall = cm.Circle((1, 1), 0.5), shapely.box(2, 0, 3, 2)
    domain = cm.Domain(
        {"plate": cm.Rectangle((0, 0), (2, 2)) - hole, "wall": wall},
        boundaries={"hole": hole},
        points={"probe": shapely.Point(2.5, 1.5)},
    )
    domain.plot(ax)
    assert sorted(labels(ax)) == ["boundary", "hole", "plate", "probe", "wall"]
    colours = [colour_at(ax, xy, tmp_path) for xy in [(0.2, 0.2), (2.5, 0.5), (1, 1), (2.5, 1.5)]]
    assert colours == [FILLS[0], FILLS[1], "#ffffff", STROKES[2]]


def test_saving(tmp_path):
    mesh = two_materials(side=MARKUP)
    plots.save(mesh, tmp_path / "mesh.PNG")
    plots.save(mesh, tmp_path / "mesh.svg", by="region")
    with pytest.raises(cm.InputError, match="suffix"):
        plots.save(mesh, tmp_path / "mesh.doc")
    assert Image.open(tmp_path / "mesh.PNG").width > 1000
    assert ElementTree.parse(tmp_path / "mesh.svg").getroot().tag.endswith("svg")
    assert len(list(tmp_path.iterdir())) == 2


def test_only_plots_need_matplotlib():
    script = """
import sys; sys.modules["matplotlib"] = None
import cvtmesh as cm, specimens
mesh = specimens.two_materials()
assert "<svg" in mesh._repr_html_() and "<svg" in mesh.quality()._repr_html_()
try:
    mesh.plot()
except cm.CvtmeshError as error:
    print(error)
"""
    path = f"import sys; sys.path[:0] = {[str(ROOT), str(ROOT / 'tests')]!r}"
    done = subprocess.run([sys.executable, "-c", path + script], capture_output=True, text=True)
    assert "cvtmesh[plot]" in done.stdout, done.stderr
