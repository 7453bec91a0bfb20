"""How good a mesh is, where it is worst, and why."""

from cvtmesh.quality.defects import Defect
from cvtmesh.quality.measures import MEASURES
from cvtmesh.quality.report import Report, Triangle
from cvtmesh.quality.text import compare

__all__ = ["MEASURES", "Defect", "Report", "Triangle", "compare"]
