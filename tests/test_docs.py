"""The manual's code runs, and its links lead somewhere."""

import re
import shlex
import shutil

import matplotlib
import pytest
from support import ROOT

from cvtmesh.cli import main
from cvtmesh.cli.arguments import build_parser

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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
            padding = "\n" * text.count(
                "\n", 0, block.start(2)
            )  # Tracebacks give the page's lines.
            exec(compile(padding + code, page, "exec"), namespace)
        elif language == "console":
            for command in re.findall(r"^\$ cvtmesh (.*)", code.replace("\\\n", ""), re.MULTILINE):
                assert main(shlex.split(command)) == 0, command


@each_page
def test_links_lead_to_files(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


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
