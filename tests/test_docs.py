"""The manual's code runs, and its links lead somewhere."""

import doctest
import re
import shlex
import shutil
from importlib import import_module

import matplotlib
import pytest
from support import ROOT

from cvtmesh.cli import main
from cvtmesh.cli.arguments import build_parser

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "cvtmesh").rglob("*.py"))
    if b">>> " in path.read_bytes()
]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_code_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    """`python` blocks share a namespace; in `console` blocks, each `cvtmesh` command succeeds."""
    shutil.copytree(ROOT / "meshes", tmp_path / "meshes")
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        language, code = block.groups()
        if language == "python":
            # So that tracebacks give the page's line numbers.
            padding = "\n" * text.count("\n", 0, block.start(2))
            exec(compile(padding + code, page, "exec"), namespace)
        elif language == "console":
            for command in re.findall(r"^\$ cvtmesh (.*)", code.replace("\\\n", ""), re.MULTILINE):
                assert main(shlex.split(command)) == 0, command


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples_in_docstrings_run(module):
    outcome = doctest.testmod(import_module(module), verbose=False)
    assert outcome.attempted and not outcome.failed


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors_of(target), f"{file}#{anchor}"


def test_the_gallery_shows_every_example():
    gallery = prose_of(ROOT / "docs" / "gallery.md")
    for script in (ROOT / "examples").glob("*.py"):
        assert f"examples/{script.name})" in gallery
        assert f"(images/{script.stem}." in gallery


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("command", ["generate", "quality", "improve"])
def test_every_option_is_documented(command, capsys):
    with pytest.raises(SystemExit):
        build_parser().parse_args([command, "--help"])
    options = set(re.findall(r"--[a-z-]+\b", capsys.readouterr().out))
    manual = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
    assert options - set(re.findall(r"--[a-z-]+\b", manual)) == set()
