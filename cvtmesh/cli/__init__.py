"""The `cvtmesh` command."""

import atexit
import gc
from collections.abc import Sequence

from cvtmesh.cli.arguments import build_parser
from cvtmesh.cli.console import Status, attempt, say


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    try:
        return attempt(lambda: _run(argv))
    except KeyboardInterrupt:
        say("interrupted")
        return Status.INTERRUPTED


def _run(argv: Sequence[str] | None) -> Status:
    arguments = build_parser().parse_args(argv)
    gc.set_threshold(100_000)  # Importing numba makes many objects and no garbage.
    atexit.register(gc.freeze)  # Or Python would search them all for garbage as it ends.
    from cvtmesh.cli import commands  # Only now, so that --help does not wait for numpy.

    return getattr(commands, arguments.command)(arguments)
