"""Imports run one way only: each layer uses those before it."""

import ast
from graphlib import TopologicalSorter

import pytest
from support import ROOT

import cvtmesh

LAYERS = [
    {"geometry"},
    {"triangulation"},
    {"cvt"},
    {"quality", "formats"},
    {"mesh"},
    {"meshing", "tessellation"},
    {"cli"},
    {"__init__", "__main__"},
]
RANK = {name: rank for rank, layer in enumerate(LAYERS, 1) for name in layer}
# Their methods, such as `plot`, hand over to later layers when called.
FACADES = {"cvtmesh.geometry.domain", "cvtmesh.mesh"}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts): ast.parse(path.read_bytes())
    for path in sorted((ROOT / "cvtmesh").rglob("*.py"))
}


def imports(node, deferred=True):
    """The names that are imported at run time; `deferred` includes those inside functions."""
    match node:
        case ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return
        case ast.FunctionDef() if not deferred:
            return
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            assert level == 0, "imports are absolute"
            for alias in names:
                yield f"{module}.{alias.name}" if f"{module}.{alias.name}" in MODULES else module
    for child in ast.iter_child_nodes(node):
        yield from imports(child, deferred)


def rank(module):
    """Any other top-level module is a utility, which comes before every layer."""
    layer = module.split(".")[1]
    return RANK[layer] if (ROOT / "cvtmesh" / layer).is_dir() else RANK.get(layer, 0)


def test_no_module_imports_a_later_layer():
    upward = [
        (module, used)
        for module, tree in MODULES.items()
        for used in imports(tree, deferred=module not in FACADES)
        if used.startswith("cvtmesh.") and rank(used) > rank(module)
    ]
    assert upward == []


def test_modules_load_without_a_cycle():
    graph = {module: set(imports(tree, deferred=False)) for module, tree in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) >= set(MODULES)


@pytest.mark.parametrize(
    ("library", "home"),
    [("triangle", "triangulation"), ("meshpy", "triangulation"), ("meshio", "formats")],
)
def test_a_library_is_known_to_one_layer(library, home):
    users = {
        module.split(".")[1]
        for module, tree in MODULES.items()
        if library in {used.split(".")[0] for used in imports(tree)}
    }
    assert users <= {home}


@pytest.mark.parametrize("name", cvtmesh.__all__)
def test_public_names_load(name):
    assert getattr(cvtmesh, name).__name__ == name


def test_type_checkers_see_the_names_that_load():
    seen = {
        alias.asname: node.module
        for node in ast.walk(MODULES["cvtmesh.__init__"])
        if isinstance(node, ast.ImportFrom) and node.module.startswith("cvtmesh.")
        for alias in node.names
    }
    assert seen == {name: getattr(cvtmesh, name).__module__ for name in cvtmesh.__all__}
