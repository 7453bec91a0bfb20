"""What each writable format can hold."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from cvtmesh.errors import InputError, require
from cvtmesh.files import as_path

POINT, EDGE, TRIANGLE = 0, 1, 2  # What a name can be given to, by dimension.


def _word(name: str) -> str:
    # NGSolve cuts a name at its first space, and other readers at a quote or a backslash.
    return re.sub(r"""[\s"\\$]""", "_", name)


def _identifier(name: str) -> str:
    plain = re.sub(r"[^\w-]", "_", name)
    return re.sub(r"[^\x00-\x7f]", lambda letter: f"u{ord(letter[0]):04x}", plain)


def _abaqus_label(name: str) -> str:
    label = _identifier(name)
    return label if label[0].isalpha() else f"N{label}"


@dataclass(frozen=True)
class Format:
    """A format's limits. Its module has a `write(path, tagged, binary, **options)`."""

    title: str
    module: str
    binary: tuple[bool, ...] = (False,)  # The default comes first.
    orders: tuple[int, ...] = (1, 2)
    options: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # Defaults first.
    holds: frozenset[str] = frozenset({"regions", "points"})  # Beside boundaries.
    overlaps: tuple[int, ...] = ()  # What may have two names.
    one_numbering: bool = False  # Whether a region and a boundary must differ in number.
    spell: Callable[[str], str] = str
    fold: Callable[[str], str] = str  # Spellings that fold alike are one name to a solver.
    longest_name: int | None = None  # In bytes.
    needs: tuple[str, str] | None = None  # A module, and the extra that brings it.


_WITH_DATA = frozenset({"regions", "points", "data"})
_VTK: dict[str, Any] = {
    "binary": (True, False),
    "holds": _WITH_DATA,
    "overlaps": (POINT, EDGE),
    "one_numbering": True,
}
_BY_SUFFIXES = {
    ".msh": Format(
        "Gmsh",
        "msh",
        binary=(False, True),
        options={"version": ("2.2", "4.1")},
        holds=_WITH_DATA | {"periodic"},
        overlaps=(POINT,),
        one_numbering=True,
        spell=_word,
        longest_name=127,
    ),
    ".vtu": Format("VTU", "vtu", **_VTK),
    ".vtk": Format("VTK", "vtk", longest_name=80, **_VTK),  # Quoted, that is under 256.
    ".xdmf .xmf": Format("XDMF", "xdmf", (True, False), holds=_WITH_DATA, needs=("h5py", "xdmf")),
    ".inp": Format(
        "Abaqus",
        "abaqus",
        options={"plane": ("stress", "strain")},
        overlaps=(POINT, EDGE, TRIANGLE),
        spell=_abaqus_label,
        fold=str.upper,
        longest_name=79,  # CalculiX appends a letter, and has room for 80.
    ),
    ".mesh": Format("Medit", "medit", orders=(1,)),
    ".su2": Format("SU2", "su2", orders=(1,), holds=frozenset(), spell=_identifier),
    ".exo .e .ex2": Format(
        "Exodus", "exodus", (True,), holds=_WITH_DATA, overlaps=(POINT, EDGE), longest_name=32
    ),
    ".bdf .nas .fem": Format("Nastran", "nastran", overlaps=(POINT, EDGE), one_numbering=True),
}
FORMATS = {suffix: kind for suffixes, kind in _BY_SUFFIXES.items() for suffix in suffixes.split()}
PICTURES = ".png", ".svg", ".pdf"
WRITABLE = frozenset([*FORMATS, *PICTURES])


def check_writable(
    path: str | os.PathLike[str],
    *,
    order: int = 1,
    names: Iterable[str] = (),
    binary: bool | None = None,
    **options: str | float | None,
) -> None:
    """Raise what `Mesh.write` would for this path, as far as can be told without the mesh."""
    path = as_path(path)
    suffix = path.suffix.lower()
    if suffix not in WRITABLE:
        raise InputError(f"cannot write {path}: use one of {', '.join(sorted(WRITABLE))}")
    if not os.path.isdir(path.parent):  # noqa: PTH112 (Path.is_dir raises for a long name)
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if suffix in PICTURES:
        require("matplotlib", "plot")
        return
    kind = FORMATS[suffix]
    if order not in kind.orders:
        raise InputError(f"{kind.title} files cannot hold order {order}; use .msh, .vtu or .inp")
    if binary not in (None, True, False):
        raise InputError(f"binary must be True or False, not {binary!r}")
    if binary is not None and binary not in kind.binary:
        raise InputError(f"{suffix} files are always {'text' if binary else 'binary'}")
    settle_options(kind, options)
    spell_all(kind, names)
    if kind.needs:
        require(*kind.needs)


def settle_options(kind: Format, given: Mapping[str, str | float | None]) -> dict[str, str]:
    """The format's own options, checked and with their defaults."""
    chosen = {option: str(value) for option, value in given.items() if value is not None}
    for option, value in chosen.items():
        if option not in kind.options:
            raise InputError(f"{option}= does not apply to {kind.title} files")
        if value not in kind.options[option]:
            choices = " or ".join(map(repr, kind.options[option]))
            raise InputError(f"{option} must be {choices}, not {value!r}")
    return {option: choices[0] for option, choices in kind.options.items()} | chosen


def spell_all(kind: Format, names: Iterable[str]) -> dict[str, str]:
    """Names to their spellings in a file, no two of which a solver would confuse."""
    spellings: dict[str, str] = {}
    owners: dict[str, str] = {}
    for name in names:
        if not (isinstance(name, str) and name.strip() and name.replace("\xa0", " ").isprintable()):
            raise InputError(f"a name must be printable text on one line, not {name!r}")
        spelling = spellings[name] = kind.spell(name)
        if kind.longest_name and len(spelling.encode()) > kind.longest_name:
            limit = f"{kind.title} files hold names of {kind.longest_name} bytes at most"
            raise InputError(f"{spelling!r} is too long: {limit}")
        if (folded := kind.fold(spelling)) in owners:
            clash = f"{owners[folded]!r} and {name!r} would both be {folded!r}"
            raise InputError(f"{clash} in {kind.title} files; rename one")
        owners[folded] = name
    return spellings
