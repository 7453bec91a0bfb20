"""Paths, their text, and writing a file so that a failure leaves the old one as it was."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cvtmesh.errors import CvtmeshError, InputError


def as_path(path: object) -> Path:
    """A caller's path, or an error that says what was given in its place."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"this takes the path of a file, not {type(path).__name__}")
    if "\0" in str(path):
        raise InputError(f"a path cannot hold a null character, as {path!r} does")
    return Path(path)


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path of the same name, which takes the place of `path` on success.

    It lies in a folder of its own, and files written beside it move along with it, so formats
    whose parts refer to one another by name work too.
    """
    path = as_path(path)
    try:
        # Write through a link, as `open` would, and on the same disk, so that moving is atomic.
        target = Path(os.path.realpath(path))
        with TemporaryDirectory(prefix=".cvtmesh-", dir=target.parent) as folder:
            draft = Path(folder, path.name)
            yield draft
            moves = {part: path.with_name(part.name) for part in Path(folder).iterdir()}
            _move_all({part: Path(os.path.realpath(home)) for part, home in moves.items()})
    except OSError as error:
        raise CvtmeshError(f"cannot write {path}: {error.strerror or error}") from error


def _move_all(moves: dict[Path, Path]) -> None:
    for part, home in moves.items():
        if not home.exists():
            continue
        if not home.is_file():
            raise OSError(f"{home.name} exists and is not an ordinary file")
        if not os.access(home, os.W_OK):
            raise OSError(f"{home.name} is read-only")
        shutil.copymode(home, part)
    for part, home in moves.items():
        part.replace(home)
