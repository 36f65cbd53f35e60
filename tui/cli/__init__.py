"""The `meiyu` command."""

import gc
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


def main() -> None:
    limit_threads()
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
