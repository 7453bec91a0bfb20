import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose
from scipy.spatial import KDTree
from scipy.stats import kstest

import cvtmesh as cm

SQUARE = shapely.box(0, 0, 1, 1)
ELL = SQUARE - shapely.box(0.5, 0.5, 1, 1)


def gaps(sites):
    return KDTree(sites).query(sites, k=2)[0][:, 1]


def test_random_sites_are_uniform_and_inside():
    sites = cm.random_sites(ELL, 20_000)
    assert shapely.contains_xy(ELL, sites).all()
    assert_allclose(sites.mean(axis=0), 5 / 12, atol=0.01)


def test_random_sites_follow_the_density():
    in_plane = cm.random_sites(SQUARE, 5000, density=lambda xy: xy[:, 0])[:, 0]
    on_line = cm.random_sites(cm.Interval(0, 1), 5000, density=lambda x: x)
    assert min(kstest(x**2, "uniform").pvalue for x in (in_plane, on_line)) > 0.01
    on_image = cm.random_sites(SQUARE, 5000, density=[[1, 0, 3]])[:, 0]
    assert_allclose(np.histogram(on_image, 3, (0, 1))[0], [1250, 0, 3750], rtol=0.08)


def test_poisson_sites_keep_apart_and_leave_no_holes():
    sites = cm.poisson_sites(ELL, 0.03)
    assert shapely.contains_xy(ELL, sites).all()
    assert gaps(sites).min() >= 0.03
    assert KDTree(sites).query(cm.random_sites(ELL, 5000, seed=9))[0].max() < 1.3 * 0.03


def test_hexagonal_sites_make_a_honeycomb():
    sites = cm.hexagonal_sites(ELL, 0.03)
    assert_allclose(gaps(sites), 0.03)
    assert len(sites) == pytest.approx(ELL.area / (0.03**2 * np.sqrt(3) / 2), rel=0.05)
    assert cm.voronoi(ELL, sites).hexagon_share > 0.98


@pytest.mark.parametrize("sampler", ["poisson_sites", "hexagonal_sites"])
@pytest.mark.parametrize("spacing", [0, 1e-7, 1e-300])
def test_a_hopeless_spacing_is_refused(sampler, spacing):
    with pytest.raises(cm.InputError, match="spacing"):
        getattr(cm, sampler)(SQUARE, spacing)


@pytest.mark.parametrize(
    "pixels",
    [
        np.array([[0, 255, 51]], np.uint8),
        np.array([[0, 65535, 13107]], np.uint16),
        np.array([[(0, 0, 0, 255), (0, 0, 0, 0), (51, 51, 51, 255)]], np.uint8),
    ],
)
def test_a_picture_is_read_as_darkness(tmp_path, pixels):
    pytest.importorskip("PIL.Image").fromarray(pixels).save(tmp_path / "picture.png")
    assert_allclose(cm.ImageDensity.read(tmp_path / "picture.png").values, [[1, 0, 0.8]])
    (tmp_path / "picture.png").write_text("not a picture")
    with pytest.raises(cm.InputError, match="as a picture"):
        cm.ImageDensity.read(tmp_path / "picture.png")


def test_hexagonal_sites_on_a_long_slanting_strip():
    strip = shapely.LineString([(0, 0), (1000, 1000)]).buffer(1)
    sites = cm.hexagonal_sites(strip, 0.2)
    assert len(sites) == pytest.approx(strip.area / (0.2**2 * np.sqrt(3) / 2), rel=1e-3)
    assert_allclose(KDTree(sites).query(sites, 2)[0][:, 1], 0.2)
