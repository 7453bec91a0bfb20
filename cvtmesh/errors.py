"""Every way in which cvtmesh refuses a job, or warns about one."""

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class CvtmeshError(Exception):
    """The base of every refusal."""


class InputError(CvtmeshError, ValueError):
    """An argument or a file that cannot be used as given."""


class GeometryError(InputError):
    """Geometry that cannot be meshed. `location` is the place, in the user's coordinates."""

    def __init__(self, message: str, location: Iterable[float] | None = None) -> None:
        super().__init__(message)
        self.location = None if location is None else tuple(map(float, location))


class CvtmeshWarning(UserWarning):
    """The input was changed in order to mesh it."""


def place(location: Iterable[float]) -> str:
    """A point as messages print it, with enough digits for map coordinates."""
    return "({:.10g}, {:.10g})".format(*location)


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        remedy = f"pip install 'cvtmesh[{extra}]'"
        raise CvtmeshError(f"this needs {package} ({error}); install it with: {remedy}") from error
