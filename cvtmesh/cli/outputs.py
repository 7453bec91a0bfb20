"""Which files a job will write, and how; all checked before the work starts."""

import os
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cvtmesh.errors import InputError
from cvtmesh.formats.meshes import check_writable
from cvtmesh.formats.meshes.catalogue import FORMATS

STEM = "{stem}"
FLAGS = {"binary": "--binary or --ascii", "version": "--msh-version", "plane": "--plane"}


def path_for(pattern: str, source: str) -> Path:
    return Path(pattern.replace(STEM, Path(source).stem))


def mesh_files(arguments: Namespace, source: str) -> dict[Path, dict[str, Any]]:
    """The files to write from one source, each with the options that its format takes."""
    given = {"binary": arguments.binary, "version": arguments.msh_version, "plane": arguments.plane}
    given = {option: value for option, value in given.items() if value is not None}
    paths = [path_for(pattern, source) for pattern in arguments.output]
    files = {path: {o: v for o, v in given.items() if _takes(path, o, v)} for path in paths}
    for option in given.keys() - {option for taken in files.values() for option in taken}:
        check_writable(paths[0])  # An unknown suffix is the likelier mistake.
        raise InputError(f"{FLAGS[option]} does not apply to {', '.join(arguments.output)}")
    return files


def _takes(path: Path, option: str, value: object) -> bool:
    kind = FORMATS.get(path.suffix.lower())
    return kind is not None and value in {"binary": kind.binary, **kind.options}.get(option, ())


def check_formats(
    arguments: Namespace, source: str, order: int = 1, names: Iterable[str] = ()
) -> None:
    for path, options in mesh_files(arguments, source).items():
        check_writable(path, order=order, names=list(names), **options)


def check_places(arguments: Namespace) -> None:
    """Refuse a file that cannot be written, or that would replace an input or another output."""
    patterns = getattr(arguments, "output", [])
    inputs = {os.path.realpath(source): source for source in arguments.files}
    writers: dict[str, str] = {}
    for source in arguments.files:
        for pattern in [*patterns, *filter(None, [arguments.report])]:
            path = path_for(pattern, source)
            real = os.path.realpath(path)
            in_place = arguments.command == "improve"
            if real in inputs and not (in_place and inputs[real] == source):
                raise InputError(f"writing {path} would replace the input {inputs[real]}")
            if real in writers:
                remedy = f"; put {STEM} in the name" * (STEM not in pattern and len(inputs) > 1)
                both = " and ".join(dict.fromkeys([writers[real], source]))
                raise InputError(f"{path} would be written twice, from {both}{remedy}")
            writers[real] = source
            _check_place(path)


def _check_place(path: Path) -> None:
    if not os.path.isdir(path.parent):  # noqa: PTH112 (`Path` raises on a name that is too long)
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"cannot write {path}: it is a folder")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: the folder is read-only")
