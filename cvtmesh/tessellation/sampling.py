"""Ways to lay out sites: at random, at random but apart, and on a lattice."""

from typing import Any

import numpy as np
import shapely

from cvtmesh.arrays import Floats
from cvtmesh.checks import positive, whole_number
from cvtmesh.errors import InputError
from cvtmesh.geometry.domain import as_domain
from cvtmesh.geometry.indexing import ranges
from cvtmesh.tessellation.checks import MOST_SITES, generator
from cvtmesh.tessellation.job import Job
from cvtmesh.tessellation.plane.support import PlaneSupport

ROW_GAP = 3**0.5 / 2  # Of a hexagonal lattice, in spacings.
VOLLEYS = 40  # Of darts, each with one for every spacing² of area.


def random_sites(over: Any, count: int, *, density: Any = None, seed: int = 0) -> Floats:
    """Independent random points, as likely as the density, on anything that `voronoi` takes."""
    job = Job.read(over, whole_number(count, "count", 1), density)
    return job.shown(job.support.frame.outward(job.support.sample(count, generator(seed))))


def poisson_sites(domain: Any, spacing: float, *, seed: int = 0) -> Floats:
    """Random points that fill a domain, with no two closer than `spacing`."""
    from scipy.spatial import KDTree

    geometry, rng = as_domain(domain).geometry, generator(seed)
    spacing = positive(spacing, "spacing")
    # A thin domain holds more sites than its area says.
    darts = _within_limit(geometry.area / spacing / spacing + geometry.length / spacing, spacing)
    support = PlaneSupport(geometry, 1.0, 1)
    sites = np.empty((0, 2))
    for _ in range(VOLLEYS):
        thrown = support.frame.outward(support.sample(darts + 16, rng))
        thrown = thrown[KDTree(sites).query(thrown, distance_upper_bound=spacing)[0] > spacing]
        later = KDTree(thrown).query_pairs(spacing, output_type="ndarray")[:, 1]
        sites = np.concatenate([sites, np.delete(thrown, later, axis=0)])
    return sites


def hexagonal_sites(domain: Any, spacing: float) -> Floats:
    """The points in a domain of a lattice with level rows, centred on its bounding box."""
    geometry = as_domain(domain).geometry
    spacing = positive(spacing, "spacing")
    low, high = np.reshape(geometry.bounds, (2, 2))
    steps = spacing * np.array([1, ROW_GAP])
    across, up = (np.floor((high - low) / 2 / steps) + 1).tolist()
    # Row by row, since a thin or scattered domain fills little of its bounding box.
    _within_limit(max(geometry.area / spacing / spacing / ROW_GAP, 2 * up, 2 * across), spacing)
    middle, rows = (low + high) / 2, np.arange(-up, up + 1)
    levels = middle[1] + rows * steps[1]
    ends = np.stack(np.broadcast_arrays([low[0], high[0]], levels[:, None]), axis=2)
    crossings = shapely.intersection(shapely.multilinestrings(shapely.linestrings(ends)), geometry)
    if crossings.is_empty:
        return np.empty((0, 2))
    left, level, right, _ = shapely.bounds(shapely.get_parts(crossings)).T
    rows = np.rint((level - middle[1]) / steps[1])
    first, last = np.floor((np.array([left, right]) - middle[0]) / spacing - rows % 2 / 2)
    counts = (last - first + 2).astype(int)
    columns = ranges(first, counts)
    places = np.unique(rows.repeat(counts) + 1j * columns)
    lattice = middle + np.c_[places.imag + places.real % 2 / 2, places.real] * steps
    return lattice[shapely.contains_xy(geometry, lattice)]


def _within_limit(count: float, spacing: float) -> int:
    if count > MOST_SITES:
        raise InputError(
            f"a spacing of {spacing:g} needs about {count:.2g} sites; the most is {MOST_SITES:,}"
        )
    return int(count)
