"""The decorators that compile inner loops."""

import hashlib
import logging
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from cvtmesh.hardening import OptionalCache, interrupts_between_passes

Function = TypeVar("Function", bound=Callable[..., Any])

# Widens an index read from an array: a function is compiled anew for each integer type it is given.
index = cast(Callable[[Any], int], np.intp)
# Marks an index as not negative, which spares the test for counting from the end.
unsigned = cast(Callable[[Any], int], np.uint32)
_CONFIG: Any = numba.config


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may not allocate: pass it its scratch arrays."""
    return _compile(function, cached=True)


def subroutine(function: Function) -> Function:
    """Compile a function that only other compiled functions call."""
    return _compile(function, no_cpython_wrapper=True)


def inline(function: Function) -> Function:
    """A subroutine that is hot enough to be copied into its callers."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def _compile(function: Function, cached: bool = False, **options: bool) -> Function:
    # numba's cache misses changes to a callee in another file, so the name carries them all.
    function.__qualname__ += f"_{_digest(function.__module__)}"
    # Without numba's runtime, passing a tuple of arrays costs no reference counting.
    compiled = cast(Any, numba.njit)(
        nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options
    )(function)
    if cached and not _CONFIG.DISABLE_JIT:
        compiled.compile = interrupts_between_passes()(compiled.compile)
        with suppress(RuntimeError):  # No folder is writable, so each process compiles anew.
            compiled._cache = OptionalCache(function)
    return cast(Function, compiled)


@cache
def _digest(module: str) -> str:
    """Of a module's source, and of the package's modules that it imports, however indirectly."""
    source = Path(sys.modules[module].__file__ or "").read_bytes()
    imported = re.findall(rb"^from (cvtmesh\S*) import", source, re.MULTILINE)
    loaded = [name for name in map(bytes.decode, imported) if name in sys.modules]
    context = f"{[_digest(name) for name in loaded]} {_CONFIG.BOUNDSCHECK}"
    return hashlib.sha256(source + context.encode()).hexdigest()[:10]


class _CompileNotice(event.Listener):
    """Explains the pause, once, when a kernel is not in the cache."""

    given = False

    def on_start(self, started: event.Event) -> None:
        dispatcher = started.data["dispatcher"]
        if self.given or not dispatcher.py_func.__module__.startswith("cvtmesh"):
            return
        self.given = True
        outlook = (
            "later runs start at once"
            if isinstance(dispatcher._cache, OptionalCache)
            else "so will every run, unless NUMBA_CACHE_DIR names a writable folder"
        )
        logging.getLogger("cvtmesh").warning("cvtmesh is compiling; %s.", outlook)

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
