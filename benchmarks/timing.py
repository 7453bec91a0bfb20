"""The least time of several runs, since noise only ever adds to a time."""

from collections.abc import Callable
from timeit import repeat


def best_time(call: Callable[[], object], runs: int = 5, setup: str = "pass") -> float:
    return min(repeat(call, setup, number=1, repeat=runs))
