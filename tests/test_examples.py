"""Each example checks its own result, so running it is its test."""

import os
import subprocess
import sys

import pytest
from support import ROOT, missing

PROGRAM_MISSING = 77


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda p: p.stem)
def test_example_runs(script, tmp_path):
    result = subprocess.run(
        [sys.executable, script],
        cwd=tmp_path,
        env={**os.environ, "MPLBACKEND": "agg", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        timeout=300,
    )
    if result.returncode == PROGRAM_MISSING:
        missing(f"{script.name}: {(result.stderr or result.stdout).strip()}")
    assert result.returncode == 0, result.stdout + result.stderr
    assert {path.suffix for path in tmp_path.glob(f"{script.stem}.*")} & {".png", ".gif", ".svg"}
