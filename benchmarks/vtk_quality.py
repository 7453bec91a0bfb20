"""VTK's mesh-quality filter, which is both the oracle and the rival of our measures."""

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, numpy_to_vtkIdTypeArray, vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkPoints
from vtkmodules.vtkCommonDataModel import VTK_TRIANGLE, vtkCellArray, vtkUnstructuredGrid
from vtkmodules.vtkFiltersVerdict import vtkMeshQuality

VTK_NAMES = {
    "area": "Area",
    "shape": "Shape",
    "min_angle": "MinAngle",
    "max_angle": "MaxAngle",
    "radius_ratio": "RadiusRatio",
    "aspect_ratio": "AspectRatio",
    "skew": "EquiangleSkew",
    "scaled_jacobian": "ScaledJacobian",
}


def as_grid(points: np.ndarray, triangles: np.ndarray) -> vtkUnstructuredGrid:
    nodes, cells, grid = vtkPoints(), vtkCellArray(), vtkUnstructuredGrid()
    nodes.SetData(numpy_to_vtk(np.c_[points, np.zeros(len(points))], deep=True))
    cells.SetData(3, numpy_to_vtkIdTypeArray(triangles.astype(np.int64).ravel(), deep=True))
    grid.SetPoints(nodes)
    grid.SetCells(VTK_TRIANGLE, cells)
    return grid


def measured(grid: vtkUnstructuredGrid, name: str) -> np.ndarray:
    """One pass of the filter, which gives one measure."""
    quality = vtkMeshQuality()
    quality.SetInputData(grid)
    getattr(quality, f"SetTriangleQualityMeasureTo{VTK_NAMES[name]}")()
    quality.Update()
    return vtk_to_numpy(quality.GetOutput().GetCellData().GetArray("Quality"))
