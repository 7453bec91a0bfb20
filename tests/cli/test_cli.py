import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import shapely
from support import ROOT

import cvtmesh as cm
from cvtmesh.cli import console, main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CVTMESH_DEBUG", raising=False)
    Path("square.wkt").write_text("POLYGON ((0 0, 1 0, 1 1, 0 1, 0 0))")
    Path("wedge.wkt").write_text("POLYGON ((0 0, 3 0, 0 1, 0 0))")
    Path("bowtie.wkt").write_text("POLYGON ((0 0, 1 1, 1 0, 0 1, 0 0))")


@pytest.fixture
def run(capsys):
    def run(line):
        status = main(shlex.split(line))
        out, err = capsys.readouterr()
        return status, out, err.splitlines()

    return run


def test_generate_writes_each_output_and_prints_the_numbers(run):
    shutil.copy(ROOT / "meshes" / "encased_column.geojson", "column.geojson")
    status, out, err = run("generate column.geojson --size 30 -o a.msh -o a.png --report a.html")
    assert (status, err) == (0, [])
    mesh = cm.generate(cm.read_domain("column.geojson"), size=30)
    assert str(mesh.quality()) in out
    for name, number in mesh.write("b.msh").items():
        assert f" {number}  {name}\n" in out
    assert Path("a.msh").read_bytes() == Path("b.msh").read_bytes()
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    assert "column.geojson" in Path("a.html").read_text(encoding="utf-8")


def test_names_and_sizes_reach_the_mesh(run):
    status, _, err = run(
        "generate square.wkt --size 0.2 --order 2 --renumber --seed 3 --growth 0.2 -o a.msh "
        "--boundary 'left=LINESTRING (0 0, 0 1)' --boundary 'right=LINESTRING (1 0, 1 1)' "
        "--boundary 'top=LINESTRING (0 1, 1 1)' --divisions top=12 --periodic left right "
        "--line 'wall=LINESTRING (0.3 0.5, 0.6 0.5)' --point 'well=POINT (0.5 0.2)' "
        "--refine wall=0.03 --refine 'POINT (0.8 0.2)=0.01'"
    )
    assert (status, err) == (0, [])
    mesh = cm.read_mesh("a.msh")
    assert mesh.boundaries["top"].shape == (12, 3)
    assert len(mesh.boundaries["wall"]) >= 9
    assert list(mesh.periodic) == [("left", "right")]
    assert mesh.points[mesh.named_points["well"]].tolist() == [[0.5, 0.2]]
    assert (np.hypot(*(mesh.points - (0.8, 0.2)).T) < 0.03).sum() > 20


def test_format_options_go_to_the_formats_that_have_them(run):
    line = "generate square.wkt --triangles 99 -q -o a.msh -o a.inp"
    assert run(f"{line} --binary --msh-version 4.1 --plane strain") == (0, "", [])
    assert Path("a.msh").read_bytes().startswith(b"$MeshFormat\n4.1 1")
    assert "CPE3" in Path("a.inp").read_text()


def test_longitude_and_latitude_go_there_and_back(run):
    Path("field.wkt").write_text(shapely.box(10, 50, 10.02, 50.01).wkt)
    line = "generate field.wkt --crs EPSG:4326 --size 200 -o a.vtu --point 'w=POINT (10.01 50.004)'"
    status, _, err = run(line)
    assert status == 2
    assert "--wkt-crs" in err[0]
    assert run(f"{line} --wkt-crs EPSG:4326 --to-crs EPSG:4326")[0] == 0
    mesh = cm.read_mesh("a.vtu")
    assert mesh.points[mesh.named_points["w"][0]] == pytest.approx([10.01, 50.004], abs=1e-8)


def test_one_bad_file_costs_only_its_own_result(run):
    status, out, err = run("generate square.wkt bowtie.wkt no.wkt wedge.wkt --json -o {stem}.vtu")
    assert status == 2
    assert [json.loads(line)["file"] for line in out.splitlines()] == ["square.wkt", "wedge.wkt"]
    assert [line.split(": ")[1:3] for line in err] == [["error", "bowtie.wkt"], ["error", "no.wkt"]]
    assert sorted(map(str, Path().glob("*.vtu"))) == ["square.vtu", "wedge.vtu"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("", "-o/--output"),
        ("-o a.msh --size 0", "--size: must be a finite number above zero"),
        ("-o a.msh --size -1", "above zero"),
        ("-o a.msh --size nan", "above zero"),
        ("-o a.msh --size 0,5", "decimals with a point"),
        ("-o a.msh --size 1 --triangles 9", "not allowed with"),
        ("-o a.msh --triangles 2.5", "whole number"),
        ("-o a.msh --refine 0.1", "NAME=H"),
        ("-o a.msh --refine domain=1 --refine domain=2", "twice"),
        ("-o a.msh --line a=nonsense", "as WKT"),
        ("-o a.msh --to-crs EPSG:4326", "CRS to start from"),
        ("-o a.msh --plane strain", "--plane does not apply"),
        ("-o a.doc --binary", "use one of"),
        ("-o a.su2 --order 2", "order 2"),
        ("-o absent/a.msh", "no folder"),
        ("-o a.msh --report absent/a.html", "no folder"),
        ("-o a.msh --report square.wkt", "must end in .html"),
        ("drawing.svg -o {stem}.svg", "replace the input"),
        ("wedge.wkt -o a.msh", "put {stem} in the name"),
    ],
)
def test_bad_options_get_one_line_before_any_meshing(run, monkeypatch, options, message):
    monkeypatch.setattr(cm, "generate", lambda *_, **__: pytest.fail("meshed"), raising=False)
    status, out, err = run(f"generate square.wkt {options}")
    assert (status, out, len(err)) == (2, "", 1)
    assert message in err[0]


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (KeyboardInterrupt, 130, "interrupted"),
        (MemoryError, 2, "out of memory"),
        (IndexError("two\nlines"), 3, "IndexError: two lines"),
    ],
)
def test_no_failure_shows_a_traceback(run, monkeypatch, failure, status, message):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(cm, "generate", fail, raising=False)
    result = run("generate square.wkt -o a.msh")
    assert (result[0], len(result[2])) == (status, 1)
    assert message in result[2][0]


def test_a_warning_is_one_plain_line(run):
    status, _, err = run("generate square.wkt --size 1 --point 'a b=POINT (0 0)' -o a.msh")
    assert (status, len(err)) == (0, 1)
    assert err[0].startswith("cvtmesh: warning: a.msh: ")


def test_quality_is_a_gate_and_compares(run):
    run("generate square.wkt wedge.wkt --size 0.2 -o {stem}.msh")
    assert run("quality square.msh --min-angle 30")[0] == 0
    status, out, err = run("quality square.msh wedge.msh --min-angle 30")
    assert (status, len(err)) == (1, 1)
    assert "wedge.msh" in err[0]
    assert out.splitlines()[0].split() == ["square.msh", "wedge.msh"]
    summary = json.loads(run("quality wedge.msh --json")[1])
    assert summary["angle"]["min"] == pytest.approx(np.degrees(np.arctan(1 / 3)))
    assert run("quality square.wkt")[0] == 2


def test_a_defect_fails_only_a_gate(run):
    points = np.array([(0.0, 0), (1, 0), (0, 1)])
    cm.Mesh(points, np.array([(0, 1, 2), (1, 2, 0)])).write("twice.vtu")
    assert (run("quality twice.vtu")[0], run("quality twice.vtu --min-angle 0")[0]) == (0, 1)


def test_improve_in_place(run):
    points = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0.2, 0.1)])
    cm.Mesh(points, np.array([(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)])).write("a.vtu")
    before = cm.read_mesh("a.vtu")
    status, out, _ = run("improve a.vtu -o a.vtu --freeze-boundary --freeze-connectivity")
    assert (status, out.split()[:2]) == (0, ["before", "after"])
    after = cm.read_mesh("a.vtu")
    expected = cm.improve(before, freeze_boundary=True, freeze_connectivity=True)
    assert np.array_equal(after.points, expected.points)
    assert after.quality().shape.min() > before.quality().shape.min()


def test_a_terminal_sees_progress(run, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr(console, "BAR_DELAY", 0)
    assert "%|" in "".join(run("generate square.wkt --size 0.1 -o a.msh")[2])


def test_a_closed_pipe_loses_no_file():
    reader, writer = os.pipe()
    os.close(reader)
    command = "-m cvtmesh generate square.wkt wedge.wkt --size 0.5 -o {stem}.msh"
    result = subprocess.run(
        [sys.executable, *command.split()], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert result.returncode == 0
    assert b"Error" not in result.stderr
    assert Path("wedge.msh").exists()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "cvtmesh", "generate", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--size" in result.stdout
    imported = {line.split()[-1] for line in result.stderr.splitlines()}
    assert not imported & {"numba", "numpy", "shapely", "meshio"}
