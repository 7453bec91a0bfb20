import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely
import shapely.affinity
from numpy.testing import assert_allclose, assert_array_equal

import cvtmesh as cm

SQUARE = shapely.box(0, 0, 1, 1)
RING = shapely.Point(0, 0).buffer(1) - shapely.Point(0.02, 0).buffer(0.9)
HEXAGON = 5 / (18 * np.sqrt(3))


@pytest.mark.parametrize("method", ["fast", "lloyd"])
@pytest.mark.parametrize(
    "density", [None, lambda xy: np.exp(2 * xy[:, 0]), np.eye(6)[::-1] + np.eye(6)]
)
def test_the_energy_never_rises(method, density):
    seen = []
    result = cm.lloyd(RING, 9, density=density, method=method, max_rounds=6, callback=seen.append)
    energies = [cm.voronoi(RING, state.sites, density=density).energy for state in seen[::2]]
    assert_allclose(energies, result.energies[::2], rtol=1e-9)
    assert (np.diff(result.energies) <= 0).all()
    assert result.energy == result.energies[-1] < result.energies[0]


def test_many_sites_approach_the_hexagon_from_above():
    result = cm.lloyd(SQUARE, 2000)
    assert result.converged
    assert result.residual <= 1e-4
    assert HEXAGON < 2000 * result.energy < 1.02 * HEXAGON
    assert result.hexagon_share > 0.8


def test_fast_takes_a_fraction_of_the_rounds():
    fast, textbook = (cm.lloyd(SQUARE, 300, method=method) for method in ("fast", "lloyd"))
    assert fast.converged
    assert 4 * fast.rounds < textbook.rounds


def test_restarts_find_the_row():
    strip, block = shapely.box(0, 0, 4, 1), [(1, 0.25), (1, 0.75), (3, 0.25), (3, 0.75)]
    stuck = cm.lloyd(strip, block)
    assert stuck.converged
    assert stuck.energy == pytest.approx(17 / 12)
    best = cm.lloyd(strip, block, restarts=4)
    assert best.energy == pytest.approx(2 / 3)
    assert_allclose(np.sort(best.sites[:, 0]), [0.5, 1.5, 2.5, 3.5], atol=1e-3)
    assert len(best.restart_energies) == 4
    assert best.spread == pytest.approx(17 / 12 - 2 / 3)


@pytest.mark.parametrize("count", [1, 2, 3])
def test_sites_stay_inside_when_their_centroids_do_not(count):
    result = cm.lloyd(RING, count)
    assert result.converged
    assert shapely.contains_xy(RING, result.sites).all()
    gaps = shapely.distance(RING, shapely.points(result.centroids))
    assert result.longest_arrow == pytest.approx(gaps.max(), abs=1e-3)
    free = cm.lloyd(RING, result.sites, keep_inside=False)
    assert not shapely.contains_xy(RING, free.sites).all()
    assert free.energy < result.energy


@pytest.mark.parametrize("angle", range(0, 90, 7))
def test_a_centroid_midway_between_two_parts_does_not_keep_a_site_hopping(angle):
    twins = shapely.affinity.rotate(SQUARE | shapely.box(2, 0, 3, 1), angle)
    result = cm.lloyd(twins, 1)
    assert result.converged
    assert result.rounds <= 3


@pytest.mark.parametrize("method", ["fast", "lloyd"])
def test_coincident_and_outside_sites_are_put_to_use(method):
    result = cm.lloyd(SQUARE, [(0.5, 0.5)] * 4 + [(9, 9)] * 3 + [(-1e9, 0)], method=method)
    assert result.converged
    assert result.masses.min() > 0.08


def test_a_tight_bunch_spreads_along_a_thin_strip():
    bunch = 0.3 + 1e-4 * np.random.default_rng(0).normal(size=(100, 2))
    assert cm.lloyd(shapely.box(0, 0, 1, 1e-3), bunch).converged


def test_sites_leave_the_blank_part_of_an_image():
    sites = cm.random_sites(SQUARE, 30)
    result = cm.lloyd(SQUARE, sites, density=[[1, 0], [0, 0]])
    assert result.converged
    assert shapely.contains_xy(shapely.box(0, 0.5, 0.5, 1), result.sites).all()


def test_pinned_sites_stay_bit_for_bit_through_restarts():
    sites = np.r_[[(0.1, 0.3), (1.05, 0.7)], cm.random_sites(SQUARE, 20)]
    given = sites.copy()
    result = cm.lloyd(SQUARE, sites, pinned=np.arange(22) < 2, restarts=3)
    assert result.converged
    assert_array_equal(result.sites[:2], sites[:2])
    assert_array_equal(sites, given)


def test_a_callback_or_the_budget_stops_it():
    stopped = cm.lloyd(SQUARE, 50, restarts=3, callback=lambda state: state.rounds == 3)
    assert (stopped.rounds, stopped.converged) == (3, False)
    assert_array_equal(stopped.sites, cm.lloyd(SQUARE, 50, max_rounds=3).sites)


@pytest.mark.parametrize("outside", [0, 1])
def test_a_density_with_a_jump_converges(outside):
    def disc(xy):
        return np.where(np.hypot(*(xy - 0.5).T) < 0.3, 10, outside)

    result = cm.lloyd(SQUARE, 7, density=disc)
    assert result.converged
    assert result.masses.sum() == pytest.approx(outside + (10 - outside) * np.pi * 0.09, rel=1e-5)


def test_masked_values_weigh_nothing():
    image = np.ma.masked_equal([[1, 9999], [1, 1]], 9999)
    for density in (image, lambda xy: np.ma.array(np.ones(len(xy)), mask=(xy > 0.5).all(axis=1))):
        assert cm.voronoi(SQUARE, 3, density=density).masses.sum() == pytest.approx(0.75)
    assert cm.voronoi(cm.PointMasses([1, 2, 3, 4], image.ravel()), [0]).masses == [3]


@pytest.mark.parametrize("kind", [shapely.points, shapely.multipoints])
def test_sites_can_be_shapely_points(kind):
    assert_allclose(cm.voronoi(SQUARE, kind([(0, 0), (0.5, 0)])).masses, [0.25, 0.75])


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs a timer signal")
@pytest.mark.parametrize("density", [None, lambda xy: 1 + xy[:, 0]])
def test_ctrl_c_ends_a_long_job(density):
    cm.lloyd(RING, 9, density=density, max_rounds=3)
    before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
    try:
        with pytest.raises(KeyboardInterrupt):
            cm.lloyd(RING, 50_000, density=density, tolerance=0)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


def test_results_repeat_across_threads_and_pickle():
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda seed: cm.lloyd(RING, 40, seed=seed), [1, 1, 2]))
    assert_array_equal(results[0].sites, results[1].sites)
    assert results[0].energy != results[2].energy
    result = cm.voronoi(SQUARE, 5, density=lambda xy: xy[:, 0])
    assert shapely.equals(pickle.loads(pickle.dumps(result)).cells, result.cells).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sites": 0}, "1 or more"),
        ({"sites": 2.5}, "whole number"),
        ({"sites": 10**10}, "at most"),
        ({"sites": []}, "1 or more"),
        ({"sites": None}, "finite"),
        ({"sites": [0.1, 0.2]}, r"shape \(n, 2\)"),
        ({"sites": [(0, 0), (1,)]}, "real numbers"),
        ({"sites": [(0, 1j)]}, "real numbers"),
        ({"sites": [(0, 0), (np.nan, 1)]}, r"entry \[1, 0\]"),
        ({"sites": [(1e200, 0)]}, "too far"),
        ({"sites": [(1e9, 0)], "keep_inside": False}, "same coordinates"),
        ({"density": -1}, "density must be a finite number above zero"),
        ({"density": lambda xy: xy}, "one value a point"),
        ({"density": lambda x, y: x}, "density failed"),
        ({"density": lambda xy: xy[:, 0] - 0.5}, r"not negative.* at \("),
        ({"density": lambda xy: 0}, "zero"),
        ({"density": np.ones((2, 2, 3))}, "one value a pixel"),
        ({"density": cm.ImageDensity([[1]], (5, 5, 6, 6))}, "zero"),
        ({"over": cm.Interval(0, 1), "density": lambda x: 0 * x}, "zero"),
        ({"over": cm.PointMasses([1, 2]), "density": 2}, "weights"),
        ({"method": "quick"}, "method"),
        ({"restarts": 0}, "restarts"),
        ({"max_rounds": -1}, "max_rounds"),
        ({"tolerance": np.nan}, "tolerance"),
        ({"keep_inside": "no"}, "True or False"),
        ({"sites": np.ma.masked_equal([(0, 9)], 9)}, "masked"),
        ({"sites": [shapely.Point(0, 0), SQUARE]}, "finite"),
        ({"density": [[1e308]]}, "at most"),
        ({"seed": -1}, "seed"),
        ({"pinned": [0]}, "places"),
        ({"sites": [(0, 0)], "pinned": [3]}, "indices"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(cm.InputError, match=message):
        cm.lloyd(**({"over": SQUARE, "sites": 3} | options))


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        ("Interval", (1, 1)),
        ("Interval", (0, np.inf)),
        ("PointMasses", ([],)),
        ("PointMasses", ([1, 2], [1])),
        ("PointMasses", ([1, 2], [1, -1])),
        ("PointMasses", ([1, 2], [0, 0])),
        ("ImageDensity", ([[1]], (0, 0, 0, 1))),
    ],
)
def test_bad_supports_are_refused(kind, arguments):
    with pytest.raises(cm.InputError):
        getattr(cm, kind)(*arguments)
