"""What numba and Triangle do not survive on their own: a fork, Ctrl-C, and a full disk."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock


def hold_across_forks(lock: Any) -> None:
    """Make a fork wait for a lock, since in the child no other thread is left to release it."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(
            before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release
        )


class OptionalCache(FunctionCache):
    """A kernel that cannot be saved still runs."""

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


@contextmanager
def interrupts_between_passes() -> Iterator[None]:
    """Hold Ctrl-C until the compiler's next pass.

    Raised in one of LLVM's callbacks or finalisers, it would be lost, or turn into a RuntimeError.
    """
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    held = _HeldSignal(handler)
    with global_compiler_lock:  # So that the passes heard are this thread's.
        try:
            signal.signal(signal.SIGINT, held.hold)
            with event.install_listener("numba:run_pass", held):
                yield
        finally:
            signal.signal(signal.SIGINT, handler)
            held.deliver()


class _HeldSignal(event.Listener):
    def __init__(self, handler: Callable[..., Any]) -> None:
        self._handler = handler
        self._waiting: list[tuple[Any, ...]] = []

    def hold(self, *arguments: Any) -> None:
        self._waiting = [arguments]

    def deliver(self) -> None:
        if self._waiting:
            self._handler(*self._waiting.pop())

    def on_start(self, started: event.Event) -> None:
        self.deliver()

    def on_end(self, ended: event.Event) -> None:
        pass


hold_across_forks(global_compiler_lock)
