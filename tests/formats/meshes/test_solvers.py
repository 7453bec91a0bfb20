"""Solvers and VTK open our files, and measure what each name stands for."""

import json
import os
import re
import shutil
import subprocess
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from plates import (
    AREAS,
    LENGTHS,
    as_named_cells,
    measures,
    named_cells,
    plate,
)
from support import missing, package

import cvtmesh as cm

pytestmark = pytest.mark.usefixtures("in_empty_folder")
MEASURES = pytest.approx(AREAS | LENGTHS)
ORDERS = pytest.mark.parametrize("order", [1, 2])


def run(program, *arguments, **environment):
    if not shutil.which(program):
        missing(f"{program} is not installed")
    done = subprocess.run(
        [program, *arguments],
        capture_output=True,
        text=True,
        timeout=300,
        env=environment | dict(os.environ),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def skfem_measures(skfem, mesh):
    one, element = skfem.Functional(lambda w: 1 + 0 * w.x[0]), skfem.ElementTriP1()
    bases = {name: skfem.Basis(mesh, element, elements=name) for name in mesh.subdomains}
    bases |= {name: skfem.FacetBasis(mesh, element, facets=name) for name in mesh.boundaries}
    return {name: one.assemble(basis) for name, basis in bases.items()}


@ORDERS
def test_scikit_fem_in_memory(order):
    skfem = package("skfem")
    mesh = plate(order).renumbered().to_skfem()
    assert skfem_measures(skfem, mesh) == MEASURES
    flux = skfem.Functional(lambda w: w.n[0] + 10 * w.n[1])
    for name, expected in {"left": -2, "right": 2, "joint": 2, "slit": -15}.items():
        basis = skfem.FacetBasis(mesh, skfem.ElementTriP1(), facets=name)
        assert flux.assemble(basis) == pytest.approx(expected)


def test_scikit_fem_from_a_file():
    skfem = package("skfem")
    plate().write("a.msh")
    outline = {name: LENGTHS[name] for name in ("left", "right", "boundary")}
    assert skfem_measures(skfem, skfem.Mesh.load("a.msh")) == pytest.approx(AREAS | outline)
    through_meshio = package("skfem.io").from_meshio(plate().to_meshio())
    assert skfem_measures(skfem, through_meshio) == MEASURES


@ORDERS
def test_ngsolve(order):
    ngsolve, mesh = package("ngsolve"), plate(order)
    renamed = {"mild steel": mesh.regions["steel"], "brass": mesh.regions["brass"]}
    with pytest.warns(cm.CvtmeshWarning, match="mild_steel"):
        replace(mesh, regions=renamed).write("a.msh")
    loaded = package("netgen.read_gmsh").ReadGmsh("a.msh")
    loaded.dim = 2
    mesh = ngsolve.Mesh(loaded)
    parts = {name: mesh.Materials(name) for name in mesh.GetMaterials()}
    parts |= {name: mesh.Boundaries(name) for name in mesh.GetBoundaries()}
    found = {name: ngsolve.Integrate(1, mesh, definedon=part) for name, part in parts.items()}
    found["steel"] = found.pop("mild_steel")
    assert (mesh.ne, found) == (64, MEASURES)


def vtk_cells(grid):
    cells = (grid.GetCell(k).GetPoints() for k in range(grid.GetNumberOfCells()))
    return [[nodes.GetPoint(k)[:2] for k in range(nodes.GetNumberOfPoints())] for nodes in cells]


@ORDERS
@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("suffix", [".vtu", ".vtk"])
def test_vtk(suffix, binary, order):
    to_numpy, mesh = package("vtkmodules.util.numpy_support").vtk_to_numpy, plate(order)
    mesh = replace(mesh, named_points={'σ <&> "1"': mesh.named_points["probe"]})
    mesh.write(f"a{suffix}", point_data={"σ x": mesh.points[:, 0]}, binary=binary)
    if suffix == ".vtu":
        reader = package("vtkmodules.vtkIOXML").vtkXMLUnstructuredGridReader()
    else:
        reader = package("vtkmodules.vtkIOLegacy").vtkUnstructuredGridReader()
    reader.SetFileName(f"a{suffix}")
    reader.Update()
    grid = reader.GetOutput()
    cells, tags = vtk_cells(grid), to_numpy(grid.GetCellData().GetArray("tag"))
    field, groups = grid.GetFieldData(), {}
    for entry in map(field.GetArray, range(field.GetNumberOfArrays())):
        chosen = np.flatnonzero(tags == entry.GetValue(0))
        groups[entry.GetName()] = np.array([cells[k] for k in chosen])
    assert measures(groups) == MEASURES
    assert as_named_cells(groups) == named_cells(mesh)
    assert to_numpy(grid.GetPointData().GetArray("σ x")) == pytest.approx(mesh.points[:, 0])


@ORDERS
def test_vtk_reads_exodus(order):
    mesh = plate(order)
    mesh.write("a.exo", point_data={"p": mesh.points}, quality=True)
    reader = package("vtkmodules.vtkIOExodus").vtkExodusIIReader()
    reader.SetFileName("a.exo")
    reader.UpdateInformation()
    for kind in (reader.NODAL, reader.ELEM_BLOCK):
        reader.SetAllArrayStatus(kind, 1)
    for kind in (reader.SIDE_SET, reader.NODE_SET):
        for k in range(reader.GetNumberOfObjects(kind)):
            reader.SetObjectStatus(kind, k, 1)
    reader.Update()

    def children(block):
        indices = range(block.GetNumberOfBlocks())
        return {block.GetMetaData(k).Get(block.NAME()): block.GetBlock(k) for k in indices}

    kinds = {kind: children(block) for kind, block in children(reader.GetOutput()).items()}
    grids = kinds["Element Blocks"] | kinds["Side Sets"]
    assert measures({name: np.array(vtk_cells(grid)) for name, grid in grids.items()}) == MEASURES
    assert kinds["Node Sets"].keys() == {*LENGTHS, "probe", "pins"}
    assert kinds["Node Sets"]["left"].GetNumberOfCells() == 4 * order + 1
    assert grids["steel"].GetCellData().GetArray("max_angle").GetRange() == pytest.approx((90, 90))
    assert grids["steel"].GetPointData().GetArray("p_").GetRange(0)[0] == pytest.approx(-np.pi)


@ORDERS
@pytest.mark.parametrize(("plane", "stiffening"), [("stress", 1), ("strain", 1 / (1 - 0.25**2))])
def test_calculix(order, plane, stiffening):
    """A uniform pull on the surface "right" meets the node set "left", and moves "probe"."""
    mesh = plate(order)
    mesh.write("a.inp", plane=plane)
    sections = "".join(f"*SOLID SECTION, ELSET={name}, MATERIAL=M\n1.\n" for name in AREAS)
    volumes = "".join(f"*EL PRINT, ELSET={name}, TOTALS=ONLY\nEVOL\n" for name in AREAS)
    nodes = "".join(f"*NODE PRINT, NSET={name}\nU\n" for name in [*LENGTHS, "probe"])
    Path("job.inp").write_text(
        f"*INCLUDE, INPUT=a.inp\n*MATERIAL, NAME=M\n*ELASTIC\n1000., 0.25\n{sections}"
        "*BOUNDARY\nleft, 1\npins, 2\n*STEP\n*STATIC\n*DSLOAD\nright, P, -3.\n"
        f"{volumes}{nodes}*NODE PRINT, NSET=left, TOTALS=ONLY\nRF\n*END STEP\n"
    )
    assert "ERROR" not in run("ccx", "job")
    tables = re.findall(
        r"(\w+) (?:\(\S+\) )?for set (\w+) .*\n([-+.\dE\s]+)", Path("job.dat").read_text()
    )
    found = {(what, name.lower()): np.array(rows.split(), float) for what, name, rows in tables}
    assert {name: found["volume", name][0] for name in AREAS} == pytest.approx(AREAS)
    assert found["force", "left"][0] == pytest.approx(-3 * LENGTHS["right"])
    assert found["displacements", "probe"][1] == pytest.approx(1.5 * 0.003 / stiffening, rel=1e-5)
    for name, edges in mesh.boundaries.items():
        assert sorted(found["displacements", name][::4] - 1) == np.unique(edges).tolist()


@pytest.mark.parametrize(
    ("suffix", "loading"),
    [
        (".msh", 'load "gmsh"\nmesh Th = gmshload("a.msh");'),
        (".mesh", 'mesh Th = readmesh("a.mesh");'),
    ],
)
def test_freefem(suffix, loading):
    table = plate().write(f"a{suffix}")
    integrals = [f"int2d(Th, {table[name]})(1.)" for name in AREAS]
    integrals += [f"int1d(Th, {table[name]})(1.)" for name in LENGTHS]
    printing = "".join(f'cout << "= " << {value} << endl;\n' for value in ["Th.nt", *integrals])
    Path("job.edp").write_text(f'{loading}\n{printing}savemesh(Th, "theirs.mesh");\n')
    libraries = ";".join(str(file.parent) for file in Path("/usr/lib").glob("freefem*/**/gmsh.so"))
    output = run("FreeFem++", "-nw", "-v", "0", "job.edp", FF_LOADPATH=libraries)
    count, *values = map(float, re.findall(r"(?m)^= (.*)", output))
    assert (count, dict(zip(AREAS | LENGTHS, values, strict=True))) == (64, MEASURES)
    theirs = cm.read_mesh("theirs.mesh")
    assert len(theirs.boundaries[f"boundary_{table['left']}"]) == 4


DOLFINX = """
import json, sys
import dolfinx, ufl
from mpi4py import MPI

if sys.argv[1] == "a.msh":
    from dolfinx.io.gmsh import read_from_msh
    data = read_from_msh("a.msh", MPI.COMM_WORLD, gdim=2)
    mesh, cells, facets = data.mesh, data.cell_tags, data.facet_tags
    table = {name: group.tag for name, group in data.physical_groups.items()}
else:
    with dolfinx.io.XDMFFile(MPI.COMM_WORLD, "a.xdmf", "r") as file:
        mesh = file.read_mesh(name="Grid")
        cells = file.read_meshtags(mesh, name="Grid")
    mesh.topology.create_connectivity(1, 2)
    with dolfinx.io.XDMFFile(MPI.COMM_WORLD, "a_facets.xdmf", "r") as file:
        facets = file.read_meshtags(mesh, name="Grid")
    table = json.loads(sys.argv[2])

def measure(number):
    total = 0.0
    for kind, tags in (("dx", cells), ("ds", facets), ("dS", facets)):
        if number in tags.values:
            form = 1 * ufl.Measure(kind, domain=mesh, subdomain_data=tags)(int(number))
            total += dolfinx.fem.assemble_scalar(dolfinx.fem.form(form))
    return total

print(json.dumps([len(cells.values), {name: measure(number) for name, number in table.items()}]))
"""


@pytest.mark.conda
@ORDERS
@pytest.mark.parametrize("file", ["a.msh", "a.xdmf"])
def test_dolfinx(file, order):
    table = plate(order).write(file, quality=True)
    python = os.environ.get("CVTMESH_DOLFINX_PYTHON") or missing("CVTMESH_DOLFINX_PYTHON is unset")
    count, found = json.loads(run(python, "-c", DOLFINX, file, json.dumps(table)).splitlines()[-1])
    assert (count, found) == (64, pytest.approx(AREAS | LENGTHS | {"pins": 0, "probe": 0}))


@pytest.mark.conda
def test_su2():
    """A uniform stream crosses the plate, and SU2 measures the flow through each end."""
    with warnings.catch_warnings(action="ignore"):
        plate().write("a.su2")
    Path("job.cfg").write_text(
        "SOLVER= INC_EULER\nMESH_FILENAME= a.su2\nINC_DENSITY_INIT= 1\nINC_NONDIM= DIMENSIONAL\n"
        "INC_VELOCITY_INIT= (1, 0, 0)\nMARKER_EULER= (boundary)\nMARKER_INTERNAL= (joint, slit)\n"
        "INC_INLET_TYPE= VELOCITY_INLET\nMARKER_INLET= (left, 300, 1, 1, 0, 0)\n"
        "INC_OUTLET_TYPE= PRESSURE_OUTLET\nMARKER_OUTLET= (right, 0)\nMARKER_ANALYZE= (right)\n"
        "CONV_NUM_METHOD_FLOW= FDS\nMUSCL_FLOW= NO\nITER= 1\nHISTORY_OUTPUT= (ITER, FLOW_COEFF)\n"
    )
    output = run("SU2_CFD", "job.cfg")
    assert "45 grid points" in output and "64 triangles" in output
    markers = re.findall(r"(\d+) boundary elements in index \d+ \(Marker = (\w+)\)", output)
    assert {name: int(count) / 2 for count, name in markers} == LENGTHS
    header, row = (line.split(",") for line in Path("history.csv").read_text().splitlines()[:2])
    flow = row[[title.strip(' "') for title in header].index("Avg_Massflow")]
    assert abs(float(flow)) == pytest.approx(LENGTHS["right"])
