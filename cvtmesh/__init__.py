"""Triangle meshes for finite elements, from centroidal Voronoi tessellations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # What `_HOMES` says, in the form that editors and type checkers read.
    from cvtmesh.convergence import Convergence as Convergence
    from cvtmesh.errors import CvtmeshError as CvtmeshError
    from cvtmesh.errors import CvtmeshWarning as CvtmeshWarning
    from cvtmesh.errors import GeometryError as GeometryError
    from cvtmesh.errors import InputError as InputError
    from cvtmesh.formats.domains import read_domain as read_domain
    from cvtmesh.geometry.domain import Domain as Domain
    from cvtmesh.geometry.paths import Arc as Arc
    from cvtmesh.geometry.paths import Spline as Spline
    from cvtmesh.geometry.shapes import Circle as Circle
    from cvtmesh.geometry.shapes import Ellipse as Ellipse
    from cvtmesh.geometry.shapes import Outline as Outline
    from cvtmesh.geometry.shapes import Rectangle as Rectangle
    from cvtmesh.geometry.shapes import Shape as Shape
    from cvtmesh.mesh import Mesh as Mesh
    from cvtmesh.mesh import read_mesh as read_mesh
    from cvtmesh.meshing.adapt import adapt as adapt
    from cvtmesh.meshing.generate import generate as generate
    from cvtmesh.meshing.improve import improve as improve
    from cvtmesh.meshing.size_map import SizeMap as SizeMap
    from cvtmesh.tessellation.density import ImageDensity as ImageDensity
    from cvtmesh.tessellation.interval import Interval as Interval
    from cvtmesh.tessellation.lloyd import lloyd as lloyd
    from cvtmesh.tessellation.lloyd import voronoi as voronoi
    from cvtmesh.tessellation.point_masses import PointMasses as PointMasses
    from cvtmesh.tessellation.result import Tessellation as Tessellation
    from cvtmesh.tessellation.sampling import hexagonal_sites as hexagonal_sites
    from cvtmesh.tessellation.sampling import poisson_sites as poisson_sites
    from cvtmesh.tessellation.sampling import random_sites as random_sites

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

if not TYPE_CHECKING:  # A checker that saw these would accept any misspelt name.
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'cvtmesh' has no attribute {name!r}")
        return getattr(import_module(f"cvtmesh.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
