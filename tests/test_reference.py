"""docs/reference.md lists every public name and member, with its true signature."""

import ast
import inspect
import re
from functools import cache
from importlib import import_module

import pytest
from support import ROOT

import cvtmesh as cm

PAGE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
ENTRY = re.compile(r"`(?:\w+\.)?(\w+)(\(.*?\))?`")


def sections(text, level):
    _, *parts = re.split(rf"^{level} (.*)\n", text, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def entries(text):
    """The names in the tables' first columns, each to its signature or to ""."""
    return dict(ENTRY.findall(" ".join(re.findall(r"^\| (`.*?) \|", text, re.MULTILINE))))


MODULES = sections(PAGE, "##")
CLASSES = {
    title: body for text in MODULES.values() for title, body in sections(text, "###").items()
}


@cache
def specimens():
    """One of each class, since attributes that `__init__` sets show only on an instance."""
    points = [(0, 0), (1, 0), (1, 1)]
    mesh = cm.generate(points, size=0.3)
    report = cm.Mesh([*points, (5, 5)], [(0, 1, 2)]).quality()
    made = [mesh, mesh.convergence, mesh.domain, mesh.dual(), cm.SizeMap(points, [1, 1, 1])]
    made += [report, *report.worst(), *report.defects]
    made += [cm.Shape(), cm.Rectangle((0, 0), (1, 1)), cm.Outline(points)]
    made += [cm.Circle((0, 0), 1), cm.Ellipse((0, 0), (2, 1)), cm.Arc(*points), cm.Spline(points)]
    made += [cm.Interval(0, 1), cm.PointMasses(points), cm.ImageDensity([[1]])]
    return {type(thing).__name__: thing for thing in made}


def assert_signature(written, function):
    def parsed(signature):
        return ast.unparse(ast.parse(f"def f{signature}: pass"))

    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    if written.endswith(", ...)"):  # The rest are listed as attributes.
        written, bare = written.replace(", ...", ""), bare[: written.count(",")]
    assert parsed(written) == parsed(inspect.Signature(bare)), function


@pytest.mark.parametrize("title", MODULES)
def test_a_module_has_the_names_that_are_listed(title):
    module, listed = import_module(title), entries(MODULES[title].partition("\n### ")[0])
    classes = {name for names in sections(MODULES[title], "###") for name in names.split(", ")}
    assert {*listed, *classes} == set(getattr(module, "__all__", listed))
    for name, signature in listed.items():
        if inspect.isfunction(thing := getattr(module, name)):
            assert_signature(signature, thing)


@pytest.mark.parametrize("title", CLASSES)
def test_a_class_has_the_members_that_are_listed(title):
    things, listed = [specimens()[name] for name in title.split(", ")], entries(CLASSES[title])
    members = set()
    for thing in things:
        kind = type(thing)
        if signature := listed.pop(kind.__name__):
            assert_signature(signature, kind)
        own = {name for name in dir(thing) if not name.startswith("_")}
        own -= set(dir(tuple) if isinstance(thing, tuple) else ())
        for name in own & listed.keys():
            if listed[name] or inspect.isfunction(getattr(kind, name, None)):
                assert_signature(listed[name], getattr(thing, name))
        members |= own
    assert set(listed) == members
