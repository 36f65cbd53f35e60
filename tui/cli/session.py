"""What every command does: find the workspace, watch the work and print the result."""

from __future__ import annotations

import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import typer

from ...cache.errors import MeiyuError
from ...cache.locate import locate
from ...cache.progress import Progress

if TYPE_CHECKING:
    from rich.console import RenderableType

    from ...cache.workspace import Workspace
    from ...engine import Workbench


def named_folder(ctx: typer.Context) -> Path | None:
    """The folder given by -w or MEIYU_WORKSPACE."""
    # Typer 0.26 ignores an option's `envvar`.
    folder = ctx.find_root().params.get("workspace") or os.environ.get("MEIYU_WORKSPACE")
    return Path(folder).expanduser() if folder else None


def program(folder: Path | None) -> str:
    return f"meiyu -w {shlex.quote(str(folder))}" if folder else "meiyu"


def found_folder(ctx: typer.Context) -> Path | None:
    return named_folder(ctx) or locate(Path.cwd())


def root(ctx: typer.Context) -> Path:
    if folder := found_folder(ctx):
        return folder
    raise MeiyuError(
        "There is no workspace in this folder or above it. Name one with `meiyu -w DIR ...`, "
        "make one with `meiyu init DIR`, or try `meiyu demo`."
    )


def workspace(ctx: typer.Context) -> Workspace:
    from ...cache.workspace import Workspace

    return Workspace.open(root(ctx))


def bench(ctx: typer.Context) -> Workbench:
    from ...engine import Workbench

    return Workbench(root(ctx))


def watching() -> AbstractContextManager[Progress]:
    from . import progress

    return progress.watching()


@contextmanager
def working(folder: Path, cluster: str | None) -> Iterator[Progress]:
    """`watching`, with the work on that cluster if one is named."""
    with watching() as progress, ExitStack() as stack:
        if cluster is not None:
            from ...engine import Workbench

            # Left to its default, a kill would leave the jobs in the queue.
            for ending in (signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(ending) == signal.SIG_DFL:
                    signal.signal(ending, signal.default_int_handler)
                    stack.callback(signal.signal, ending, signal.SIG_DFL)
            stack.enter_context(Workbench(folder).cluster(cluster, progress))
        yield progress


def say(message: str) -> None:
    """A message for the user, kept out of the result. A log that is closed or full stops no work."""
    from ..drawing import look

    try:
        print(look.plain(message), file=sys.stderr, flush=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """Python would try a failed stream again on its way out, and change the exit status."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(
    as_json: bool, result: object, page: Callable[[], RenderableType], grids: bool = False, **more: object
) -> None:
    """Prints a result, or a dict of results, as its page or as JSON with `more` keys."""
    if as_json:
        from ..views.documents import document, dumps

        print(dumps(document(result, grids) | document(more)), flush=True)
        return

    from rich.console import Console

    console = Console(markup=False, highlight=False, emoji=False)
    with console.capture() as captured:
        console.print(page(), crop=False)
    print("\n".join(line.rstrip(" ") for line in captured.get().splitlines()), flush=True)
