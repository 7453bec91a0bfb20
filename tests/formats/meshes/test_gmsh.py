"""Gmsh opens our files, and we open its own."""

import numpy as np
import pytest
from plates import (
    AREAS,
    LENGTHS,
    area,
    as_named_cells,
    length,
    measures,
    named_cells,
    periodic_plate,
    plate,
)
from support import package

import cvtmesh as cm

pytestmark = pytest.mark.usefixtures("in_empty_folder")
MEASURES = pytest.approx(AREAS | LENGTHS)
ORDERS = pytest.mark.parametrize("order", [1, 2])
MSH = [{"version": version, "binary": b} for version in ("2.2", "4.1") for b in (False, True)]


@pytest.fixture
def gmsh():
    gmsh = package("gmsh")
    gmsh.initialize(readConfigFiles=False, interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    yield gmsh
    gmsh.finalize()


def gmsh_groups(gmsh):
    """Names to the coordinates of their cells' nodes."""
    groups = {}
    for dimension, tag in gmsh.model.getPhysicalGroups():
        cells = []
        for entity in gmsh.model.getEntitiesForPhysicalGroup(dimension, tag):
            _, [elements], [nodes] = gmsh.model.mesh.getElements(dimension, entity)
            points = [gmsh.model.mesh.getNode(node)[0][:2] for node in nodes]
            cells.append(np.reshape(points, (len(elements), -1, 2)))
        groups[gmsh.model.getPhysicalName(dimension, tag)] = np.concatenate(cells)
    return groups


@ORDERS
@pytest.mark.parametrize("options", MSH, ids=str)
def test_gmsh(gmsh, order, options):
    mesh = plate(order)
    x = mesh.points[mesh.triangles, 0].mean(axis=1)
    table = mesh.write("a.msh", point_data={"p": mesh.points}, cell_data={"x": x}, **options)
    gmsh.open("a.msh")
    groups = gmsh_groups(gmsh)
    assert measures(groups) == MEASURES
    assert as_named_cells(groups) == named_cells(mesh)
    assert gmsh.model.getPhysicalName(1, table["slit"]) == "slit"
    at_points, in_cells = gmsh.view.getTags()
    assert gmsh.view.probe(at_points, 0.1, 0.2, 0)[0] == pytest.approx([0.1, 0.2, 0])
    centre = mesh.points[mesh.triangles[5]].mean(axis=0)
    assert gmsh.view.probe(in_cells, *centre, 0)[0] == pytest.approx([x[5]])


@pytest.mark.parametrize("options", MSH, ids=str)
def test_gmsh_takes_periodic_pairs(gmsh, options):
    mesh = periodic_plate()
    table = mesh.write("a.msh", **options)
    gmsh.option.setNumber("Mesh.IgnorePeriodicity", 0)
    gmsh.open("a.msh")
    source, images, sources, affine = gmsh.model.mesh.getPeriodicNodes(1, table["right"])
    assert (source, affine[3]) == (table["left"], pytest.approx(4))
    assert sorted(zip(sources - 1, images - 1, strict=True)) == [
        *map(tuple, mesh.periodic["left", "right"])
    ]


@ORDERS
@pytest.mark.parametrize("binary", [0, 1])
@pytest.mark.parametrize("version", [2.2, 4.1, None])
def test_gmsh_s_own_files_are_read(gmsh, version, binary, order):
    model, shapes = gmsh.model, gmsh.model.occ
    shapes.addRectangle(0, 0, 0, 2, 1)
    slit = shapes.addLine(shapes.addPoint(0.5, 0.5, 0), shapes.addPoint(1.5, 0.5, 0))
    shapes.synchronize()
    model.mesh.embed(1, [slit], 2, 1)
    model.mesh.setPeriodic(1, [2], [4], (np.eye(4) + 2 * np.eye(4, k=3)).ravel())
    for dimension, name, entities in [
        (2, "mild steel", [1]),
        (2, "all", [1]),
        (1, "left", [4]),
        (1, "right", [2]),
        (1, "walls", [1, 2]),
        (1, "slit", [slit]),
        (0, "corner", [1]),
    ]:
        model.addPhysicalGroup(dimension, entities, name=name)
    model.mesh.generate(2)
    model.mesh.setOrder(order)
    gmsh.option.setNumber("Mesh.Binary", binary)
    if version:
        gmsh.option.setNumber("Mesh.MshFileVersion", version)
    if version != 2.2:  # Then the top edge is in the file, though in no group.
        gmsh.option.setNumber("Mesh.SaveAll", 1)
    gmsh.write("a.msh")
    mesh = cm.read_mesh("a.msh")
    assert named_cells(mesh) == as_named_cells(gmsh_groups(gmsh))
    assert area(mesh.points[mesh.triangles]) == pytest.approx(2)
    sources, images = mesh.points[mesh.periodic["left", "right"].T]
    assert np.allclose(images - sources, [2, 0])
    assert len(images) == order * len(mesh.boundaries["left"]) + 1


@pytest.mark.parametrize("version", [2.2, 4.1])
def test_periodic_pairs_that_gmsh_only_copied_are_dropped(gmsh, version):
    periodic_plate().write("a.msh")
    gmsh.open("a.msh")
    gmsh.model.mesh.refine()
    gmsh.model.mesh.renumberNodes()
    gmsh.option.setNumber("Mesh.MshFileVersion", version)
    gmsh.write("b.msh")
    with pytest.warns(cm.CvtmeshWarning, match="IgnorePeriodicity"):
        mesh = cm.read_mesh("b.msh")
    assert (len(mesh.triangles), mesh.periodic) == (256, {})


@ORDERS
@pytest.mark.parametrize(("surfaces", "version"), [([], 2.2), ([], 4.1), ([1], 4.1)])
def test_periodic_curves_in_no_group_become_boundaries(gmsh, surfaces, version, order):
    gmsh.model.occ.addRectangle(0, 0, 0, 2, 1)
    gmsh.model.occ.synchronize()
    gmsh.model.mesh.setPeriodic(1, [2], [4], (np.eye(4) + 2 * np.eye(4, k=3)).ravel())
    for surface in surfaces:  # Then Gmsh saves no edges, and in 2.2 no pairs either.
        gmsh.model.addPhysicalGroup(2, [surface])
    gmsh.model.mesh.generate(2)
    gmsh.model.mesh.setOrder(order)
    gmsh.option.setNumber("Mesh.MshFileVersion", version)
    gmsh.write("a.msh")
    mesh = cm.read_mesh("a.msh")
    sources, images = mesh.points[mesh.periodic["curve_4", "curve_2"].T]
    assert np.allclose(images - sources, [2, 0])
    assert len(sources) == (mesh.points[:, 0] == 0).sum()
    assert [length(mesh.points[e]) for e in mesh.boundaries.values()] == pytest.approx([1, 1])


def test_gmsh_s_version_4_0_is_read(gmsh):
    plate().write("a.msh")
    gmsh.open("a.msh")
    gmsh.option.setNumber("Mesh.MshFileVersion", 4.0)
    gmsh.write("b.msh")
    assert named_cells(cm.read_mesh("b.msh")) == named_cells(plate())


def test_gmsh_s_vtk_keeps_its_groups_by_number(gmsh):
    table = plate().write("a.msh")
    gmsh.open("a.msh")
    gmsh.write("b.vtk")
    mesh = cm.read_mesh("b.vtk")
    found = {mesh.numbers[name]: cells for name, cells in named_cells(mesh).items()}
    assert found == {table[name]: cells for name, cells in named_cells(plate()).items()}


@pytest.mark.parametrize("suffix", [".inp", ".bdf", ".mesh", ".vtk", ".su2"])
def test_gmsh_s_other_formats_are_read(gmsh, suffix):
    plate().write("a.msh")
    gmsh.open("a.msh")
    gmsh.write(f"b{suffix}")
    mesh = cm.read_mesh(f"b{suffix}")
    assert (len(mesh.triangles), area(mesh.points[mesh.triangles])) == (64, pytest.approx(8, 1e-4))


@ORDERS
def test_gmsh_reads_nastran(gmsh, order):
    table = plate(order).write("a.bdf")
    gmsh.open("a.bdf")
    for name, expected in AREAS.items():
        elements = gmsh.model.mesh.getElements(2, table[name])[1][0]
        assert gmsh.model.mesh.getElementQualities(elements, "volume").sum() == pytest.approx(
            expected
        )
