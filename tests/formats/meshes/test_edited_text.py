"""Text meshes that have been through an editor, for better or worse."""

import re

import numpy as np
import pytest

import cvtmesh as cm

TEXTS = {
    ".su2": "NDIME= 2\nNELEM= 2\n5 0 1 2 0\n5 0 2 3 1\nNPOIN= 4\n0 0 0\n2.5e+0 0 1\n2.5 1 2\n"
    "0 1 3\nNMARK= 1\nMARKER_TAG= 7\nMARKER_ELEMS= 1\n3 0 1\n",
    ".mesh": "MeshVersionFormatted 2\nDimension\n2\nVertices\n4\n0 0 0\n2.5e+0 0 0\n2.5 1 0\n"
    "0 1 0\nEdges\n1\n1 2 7\nTriangles\n2\n1 2 3 1\n1 3 4 1\nEnd\n",
    ".inp": "*NODE\n1, 0, 0\n2, 2.5e+0, 0\n3, 2.5, 1\n4, 0, 1, 0\n*ELEMENT, TYPE=CPS3\n1, 1, 2, 3\n"
    "2, 1, 3, 4\n*SURFACE, NAME=7\n1, S1\n",
    ".bdf": "BEGIN BULK\nGRID,1,,0.,0.,0.\nGRID,2,,2.5e+0,0.,0.\nGRID,3,,2.5,1.,0.\n"
    "GRID,4,,0.,1.,0.\nCTRIA3,1,1,1,2,3\nCTRIA3,2,1,1,3,4\n$ cvtmesh-name:1:7::base\nSET1,7,1,2\n"
    "PLOTEL,3,1,2\nENDDATA\n",
    ".msh": '$MeshFormat\n2.2 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n1 7 "base"\n'
    "$EndPhysicalNames\n$Nodes\n4\n1 0 0 0\n2 2.5e+0 0 0\n3 2.5 1 0\n4 0 1 0\n$EndNodes\n"
    "$Elements\n3\n1 1 2 7 7 1 2\n2 2 2 1 1 1 2 3\n3 2 2 1 1 1 3 4\n$EndElements\n",
}
EDITS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "empty rows": lambda text: text.replace("\n", "\n\n"),
    "trailing blanks": lambda text: text.replace("\n", " \t\n"),
    "title": lambda text: "Plate, second try\n" + text,
    "fortran": lambda text: text.replace("e+0", "D+0"),
    "cr": lambda text: text.replace("\n", "\r"),
    "lower case": str.lower,
    "tabs": lambda text: re.sub("(?m)^| ", "\t", text),
}
AGAINST_THE_FORMAT = {(".msh", "cr"), (".msh", "lower case"), (".bdf", "tabs")}


def read(tmp_path, suffix, text):
    (path := tmp_path / f"a{suffix}").write_bytes(text.encode())
    return cm.read_mesh(path)


@pytest.mark.parametrize(
    ("suffix", "edit"), [(s, e) for s in TEXTS for e in EDITS if (s, e) not in AGAINST_THE_FORMAT]
)
def test_the_way_it_is_saved_does_not_matter(tmp_path, suffix, edit):
    mesh = read(tmp_path, suffix, EDITS[edit](TEXTS[suffix]))
    assert mesh.points.tolist() == [[0, 0], [2.5, 0], [2.5, 1], [0, 1]]
    assert mesh.triangles.tolist() == [[0, 1, 2], [0, 2, 3]]
    [name] = read(tmp_path, suffix, TEXTS[suffix]).boundaries
    np.testing.assert_equal(mesh.boundaries, {name: [[0, 1]]})


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [
        (".su2", "5 0 2 3 1\n", "", "NELEM promises 2 rows, but 1 follow"),
        (".su2", "2.5 1 2\n", "2.5 1 2\n" * 2, "NPOIN promises 4 rows, but 5 follow"),
        (".su2", "2.5 1 2", "2.5 2", "'2.5 2' has 2 numbers, and others 3"),
        (".su2", "5 0 2 3 1", "9 0 1 2 3 1", "quad cells"),
        (".mesh", "2.5 1 0", "2.5 l 0", "Vertices, the row '2.5 l 0' has 'l'"),
        (".mesh", "1 3 4 1\n", "", "Triangles are not a count and that many rows"),
        (".mesh", "Edges", "Edgs", "unknown keyword 'Edgs'"),
        (".inp", "3, 2.5, 1", "3, 2.5", "'3 2.5' lacks a coordinate"),
        (".inp", "1, 3, 4", "1, 3, x", "'2 1 3 x' has 'x'"),
        (".inp", "S1", "S", "'1 S' names no face"),
        (".inp", ", TYPE=CPS3", "", "lacks TYPE="),
        (".bdf", "2.5,1.", "2.5,x", "the card above line 5 "),
        (".bdf", "1,3,4", "1,3,9", "node 9, which it lacks"),
        (".bdf", "CTRIA3,2", "CTRIA3,1", "two elements numbered 1"),
        (".bdf", "ENDDATA", "", "cut short"),
        (".msh", "1 1 2 3\n", "1 1 2 3\n2 2 2 1 1 1 2 3\n", "Elements section is longer"),
        (".msh", "1 1 2 3\n3 2 2", "1 1 2\n2 2 2", "'2 2 2 1 1 1 2' has too few"),
        (".msh", '1 7 "base"\n', "", "should count the 0 names"),
        (".msh", "2.2 0 8", "2.2", "needs a version"),
        (".msh", "1 3 4\n", "1 3 4.5\n", "4.5 stands for a count or a label"),
        (".msh", "3 2.5 1 0", "3 2,5 1 0", "the row '3 2,5 1 0' has '2,5'"),
        (".msh", '1 7 "base"', '7 "base"', "needs a dimension"),
    ],
)
def test_damage_is_named(tmp_path, suffix, old, new, message):
    with pytest.raises(cm.InputError, match=re.escape(message)):
        read(tmp_path, suffix, TEXTS[suffix].replace(old, new))


def test_an_empty_abaqus_coordinate_is_zero(tmp_path):
    mesh = read(tmp_path, ".inp", TEXTS[".inp"].replace("4, 0, 1, 0", "4, , 1, 0"))
    assert mesh.points[3].tolist() == [0, 1]


@pytest.mark.parametrize(
    ("suffix", "old", "new", "message"),
    [(".inp", "1, S1", "1,", "no face"), (".bdf", "ENDDATA", "INCLUDE 'b'\nENDDATA", "includes")],
)
def test_what_is_left_out_gets_a_warning(tmp_path, suffix, old, new, message):
    with pytest.warns(cm.CvtmeshWarning, match=message):
        read(tmp_path, suffix, TEXTS[suffix].replace(old, new))


def test_a_deck_of_ours_cut_within_its_last_surface_gets_a_warning(tmp_path):
    text = TEXTS[".inp"].replace("*SURFACE, NAME=7", "*NSET, NSET=a\n1, 2, 3\n*SURFACE, NAME=a")
    with pytest.warns(cm.CvtmeshWarning, match="cut short"):
        read(tmp_path, ".inp", "** cvtmesh-name:1:1:a:a\n" + text)
