"""What tests need from outside the project, and how they skip without it."""

import os
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"


def shared(name):
    """A public data file or folder, which is kept beside the checkout and not in it."""
    if not (SHARED / name).exists():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


def missing(reason):
    """Skip for want of a program, except in CI, which installs them all."""
    (pytest.fail if os.environ.get("CVTMESH_REQUIRE_PROGRAMS") else pytest.skip)(reason)


def package(name):
    try:
        return import_module(name)
    except (ImportError, OSError) as error:
        missing(f"{name} cannot be imported: {error}")
