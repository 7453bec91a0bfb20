"""Triangle meshes for finite elements, from centroidal Voronoi tessellations."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `cvtmesh --help` need not wait for numba.
_HOMES = {
    "CvtmeshError": "errors",
    "CvtmeshWarning": "errors",
    "GeometryError": "errors",
    "InputError": "errors",
    "Convergence": "convergence",
    "Domain": "geometry.domain",
    "Arc": "geometry.paths",
    "Spline": "geometry.paths",
    "Shape": "geometry.shapes",
    "Circle": "geometry.shapes",
    "Ellipse": "geometry.shapes",
    "Outline": "geometry.shapes",
    "Rectangle": "geometry.shapes",
    "Mesh": "mesh",
    "read_mesh": "mesh",
    "SizeMap": "meshing.size_map",
    "adapt": "meshing.adapt",
    "improve": "meshing.improve",
    "generate": "meshing.generate",
    "read_domain": "formats.domains",
    "ImageDensity": "tessellation.density",
    "Interval": "tessellation.interval",
    "PointMasses": "tessellation.point_masses",
    "Tessellation": "tessellation.result",
    "lloyd": "tessellation.lloyd",
    "voronoi": "tessellation.lloyd",
    "hexagonal_sites": "tessellation.sampling",
    "poisson_sites": "tessellation.sampling",
    "random_sites": "tessellation.sampling",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cvtmesh' has no attribute {name!r}")
    return getattr(import_module(f"cvtmesh.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
