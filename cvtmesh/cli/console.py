"""What the command tells its user: messages, progress and the exit status."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum

from cvtmesh.errors import CvtmeshError

BAR_DELAY = 1.0  # Seconds. A quicker job shows no bar.


class Status(IntEnum):
    """Exit statuses. With several files, the greatest is the command's."""

    DONE = 0
    FAILED_CHECK = 1
    BAD_INPUT = 2
    INTERNAL_ERROR = 3
    INTERRUPTED = 130  # As shells report SIGINT.


def show(results: str) -> None:
    """Print to standard output. A reader that has left, as `head` does, stops no work."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        print(results.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or exit fails likewise.
        if not isinstance(error, BrokenPipeError):
            raise CvtmeshError(f"cannot print the results: {error.strerror}") from error


def say(message: str) -> None:
    """One line on standard error, whatever a file's names may hold."""
    line = "".join(letter if letter.isprintable() else " " for letter in message)
    print(f"cvtmesh: {line}", file=sys.stderr)


def attempt(job: Callable[[], Status], source: str = "") -> Status:
    """Run a job, and turn its warnings and its failure into one line each."""

    def report(kind: str, message: object) -> None:
        named = not source or source in str(message)
        say(f"{kind}: {message}" if named else f"{kind}: {source}: {message}")

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: report("warning", message)
            return job()
    except CvtmeshError as error:
        report("error", error)
    except MemoryError:
        report("error", "out of memory; use a larger --size, or fewer --triangles")
    except Exception as error:
        if os.environ.get("CVTMESH_DEBUG"):
            raise
        advice = "this is a fault in cvtmesh, and CVTMESH_DEBUG=1 shows where"
        report("internal error", f"{type(error).__name__}: {error} ({advice})")
        return Status.INTERNAL_ERROR
    return Status.BAD_INPUT


@contextmanager
def progress_bar(*, hidden: bool) -> Iterator[Callable[[str, float], None] | None]:
    """A `progress` callback for `generate`, if someone is watching."""
    if hidden or not (sys.stderr and sys.stderr.isatty()):
        yield None
        return
    from tqdm import tqdm

    layout = "{desc:<10}{percentage:3.0f}%|{bar}| {elapsed}"
    with tqdm(total=1.0, delay=BAR_DELAY, leave=False, miniters=0, bar_format=layout) as bar:

        def advance(stage: str, fraction: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(fraction - bar.n)

        yield advance
