"""Hostile surroundings: interrupts, forks, full disks, other locales and little memory."""

import locale
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from textwrap import dedent

import numpy as np
import pytest
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from support import ROOT, missing

import cvtmesh as cm
from cvtmesh.formats.meshes.catalogue import FORMATS, WRITABLE
from cvtmesh.jit import kernel
from cvtmesh.meshing import smoothing
from cvtmesh.triangulation import backend

resource = pytest.importorskip("resource")
PLATE = cm.Rectangle((0, 0), (2, 1)) - cm.Circle((0.5, 0.5), 0.2)


@pytest.fixture(scope="module")
def mesh():
    return cm.generate(PLATE, 0.1)


def assert_same(mesh, other):
    np.testing.assert_array_equal(mesh.points, other.points)
    np.testing.assert_array_equal(mesh.triangles, other.triangles)


def run(script, folder, **variables):
    """In a process of its own, and return what it printed."""
    done = subprocess.run(
        [sys.executable, "-c", dedent(script)],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)} | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextmanager
def disk_with_room_for(count):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (count, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def fresh_kernel(monkeypatch, tmp_path):
    """One that has yet to be compiled."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def double(number):
        return 2 * number

    return kernel(double)


def test_a_kernel_runs_though_its_cache_cannot_be_saved(fresh_kernel):
    with disk_with_room_for(10):
        result = fresh_kernel(21)
    assert result == 42


@pytest.mark.parametrize("writable", [False, True])
def test_a_read_only_install_with_no_home_runs_and_says_what_it_lacks(tmp_path, writable):
    package, nowhere = tmp_path / "cvtmesh", tmp_path / "a file"
    shutil.copytree(ROOT / "cvtmesh", package, ignore=shutil.ignore_patterns("__pycache__"))
    # Files in the folders' places stop root too, which permissions would not.
    for blocked in [nowhere, *(x.with_name("__pycache__") for x in package.rglob("__init__.py"))]:
        blocked.touch()
    script = """
        import sys
        import cvtmesh as cm

        sys.stderr = sys.stdout
        assert cm.Mesh([(0, 0), (1, 0), (0, 1)], [(0, 1, 2)]).quality().area.sum() == 0.5
    """
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(nowhere))
    cache = str(tmp_path / "cache") if writable else ""
    notice = run(script, tmp_path, NUMBA_CACHE_DIR=cache, **homes)
    assert ("at once" if writable else "NUMBA_CACHE_DIR") in notice


def test_ctrl_c_inside_a_finaliser_still_stops_the_compiler(fresh_kernel):
    class Finalised:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    class Interrupter(event.Listener):
        def on_start(self, started):
            Finalised()

        def on_end(self, ended):
            pass

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), event.install_listener("numba:compile", Interrupter()):
        fresh_kernel(21)
    assert signal.signal(signal.SIGINT, handler) is signal.default_int_handler
    assert not fresh_kernel.signatures
    assert fresh_kernel(21) == 42


def test_ctrl_c_stops_a_long_job_in_the_stage_that_it_has_reached(mesh):
    stages = []

    def interrupt_soon(stage, fraction):
        if stage == "sampling":
            threading.Timer(0.001, os.kill, (os.getpid(), signal.SIGINT)).start()
        stages.append(stage)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        cm.generate(PLATE, lambda xy: 0.001 + 0.001 * xy[:, 0], progress=interrupt_soon)
    signal.signal(signal.SIGINT, handler)
    assert "polishing" not in stages
    assert_same(mesh, cm.generate(PLATE, 0.1))


def test_chunks_between_interrupts_do_not_change_the_mesh(mesh, monkeypatch):
    monkeypatch.setattr(smoothing, "_CHUNK", 7)
    monkeypatch.setattr("cvtmesh.cvt.relax._CHUNK", 7)
    assert_same(cm.generate(PLATE, 0.1), mesh)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("lock", [backend._ONE_AT_A_TIME, global_compiler_lock])
def test_a_child_meshes_though_another_thread_held_a_lock_at_the_fork(mesh, lock):
    holding, forked = threading.Event(), threading.Event()

    def hold():
        with lock:
            holding.set()
            forked.wait(0.2)

    threading.Thread(target=hold).start()
    holding.wait()
    if not (child := os.fork()):
        same = False
        try:
            signal.alarm(60)  # Ends a child that is stuck.
            with lock:
                same = np.array_equal(cm.generate(PLATE, 0.1).points, mesh.points)
        finally:
            os._exit(not same)
    forked.set()
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("suffix", [*sorted(WRITABLE), ".html"])
def test_a_full_disk_loses_no_file(mesh, tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    write = mesh.quality().write_html if suffix == ".html" else mesh.write
    write(path)
    before = {part: part.read_bytes() for part in tmp_path.iterdir()}
    longest = max(map(len, before.values()))
    for room in (0, longest // 2, longest - 20):
        with pytest.raises(cm.CvtmeshError, match="cannot write"), disk_with_room_for(room):
            write(path)
        assert {part: part.read_bytes() for part in tmp_path.iterdir()} == before


@pytest.mark.parametrize("wrapper", ["triangle", "meshpy"])
def test_a_decimal_comma_changes_nothing(mesh, tmp_path, monkeypatch, wrapper):
    pytest.importorskip(wrapper)
    monkeypatch.setattr(backend, "_HAS_TRIANGLE", wrapper == "triangle")
    before = locale.setlocale(locale.LC_ALL)
    try:
        locale.setlocale(locale.LC_ALL, "de_DE.UTF-8")
    except locale.Error:
        missing("there is no German locale")
    try:
        german = cm.generate(PLATE, 0.1)
        for suffix in FORMATS:
            german.write(tmp_path / f"a{suffix}")
        assert locale.localeconv()["decimal_point"] == ","
        for path in (tmp_path / f"a{suffix}" for suffix in FORMATS):
            assert cm.read_mesh(path).points == pytest.approx(german.points, abs=1e-9)
    finally:
        locale.setlocale(locale.LC_ALL, before)
    assert_same(german, cm.generate(PLATE, 0.1))


def test_a_billion_triangles_are_refused_in_two_gigabytes(mesh, tmp_path):
    script = """
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
        import cvtmesh as cm

        for options in (
            {"size": 4e-5},
            {"size": lambda xy: 2e-5 + 4e-5 * xy[:, 0]},
            {"size": lambda xy: 1e-9 + abs(xy[:, 0] - 0.5)},
            {"refine": {"boundary": 1e-8}},
            {"divisions": {"boundary": 2 * 10**8}},
        ):
            try:
                cm.generate(cm.Rectangle((0, 0), (1, 1)), **options)
            except cm.InputError as error:
                print(error)
    """
    assert run(script, tmp_path, OPENBLAS_NUM_THREADS="1").count("max_triangles") == 5


def test_the_kernels_run_as_plain_python(tmp_path):
    script = """
        import cvtmesh as cm

        plate = cm.Rectangle((0, 0), (2, 1))
        mesh = cm.generate(plate, lambda xy: 0.4 + 0.05 * xy[:, 0], order=2)
        assert not cm.improve(mesh).quality().defects
        assert cm.lloyd(plate, 6).converged
    """
    run(script, tmp_path, NUMBA_DISABLE_JIT="1", PYTHONWARNINGS="error::RuntimeWarning")


def test_results_pickle_after_use(mesh):
    report, cells = mesh.quality(), cm.lloyd(PLATE, 20, density=lambda xy: 1 + xy[:, 0])
    text, shapes = str(report), cells.cells
    report, cells, copy = pickle.loads(pickle.dumps((report, cells, mesh)))
    assert str(report) == text
    assert list(cells.cells) == list(shapes)
    assert_same(cm.generate(copy.domain, 0.1), mesh)


def test_an_error_pickles_with_its_place():
    with pytest.raises(cm.GeometryError) as caught:
        cm.Domain([(0, 0), (2, 2), (2, 0), (0, 2)])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy), copy.location) == (cm.GeometryError, str(caught.value), (1, 1))
