"""The `meiyu` command."""

import gc
import logging
import os
import sys
from pathlib import Path

from ...cache.locate import SETTINGS_FILE, locate
from ...cache.threads import limit_threads


def on_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)


def _workspace_to_open(arguments: list[str]) -> Path | None:
    """The workspace of a plain `meiyu` or `meiyu -w DIR`. Anything else, errors included, is Typer's."""
    match arguments:
        case []:
            folder = os.environ.get("MEIYU_WORKSPACE") or locate(os.curdir)
        case ["-w" | "--workspace", folder]:
            pass
        case _:
            return None
    return Path(folder).absolute() if folder and os.access(Path(folder, SETTINGS_FILE), os.R_OK) else None


def _settle(arguments: list[str]) -> None:
    """What has to be decided before the libraries load."""
    limit_threads()
    # At Python's own threshold, collecting their objects is a fifth of a report's time.
    gc.set_threshold(50_000)
    # With no writable home matplotlib works from a temporary folder, and would say so in every job's log.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    # Where it finds Dask, xarray imports dask.array only to rule it out: a quarter of a quick command's time.
    if not any(word.startswith("--cluster") for word in arguments):
        sys.modules["dask"] = None  # pyright: ignore[reportArgumentType]


def main() -> None:
    _settle(sys.argv[1:])
    # Building the commands would add a third to the wait for the app's first paint.
    if on_terminal() and (root := _workspace_to_open(sys.argv[1:])):
        from ..app import run as open_app

        open_app(root)
        return
    from .commands import run

    status = run(sys.argv[1:])
    # Collecting xarray's objects on the way out would be a quarter of the time that a saved result takes.
    gc.freeze()
    sys.exit(status)
