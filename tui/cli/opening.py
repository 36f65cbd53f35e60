"""Opening the app, on a workspace or on the demo."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from ...cache.errors import MeiyuError
from ...cache.locate import SETTINGS_FILE
from . import on_terminal, options, session


class Size(StrEnum):
    small = "small"
    default = "default"
    paper = "paper"


def _open(root: Path) -> None:
    from ..app import run

    run(root.absolute())


def _built_demo(folder: Path | None, size: Size = Size.default, seed: int = 0) -> Path:
    from platformdirs import user_data_path

    from ...engine.demo import build_demo

    if folder is None:
        usual = size is Size.default and seed == 0
        folder = user_data_path("meiyu") / ("demo" if usual else f"demo-{size.value}-{seed}")
        if not os.access(next(filter(os.path.exists, (folder, *folder.parents))), os.W_OK):
            raise MeiyuError(f"Cannot keep the demo in {folder}. Name another folder: `meiyu demo DIR`.")
    with session.watching() as progress:
        return build_demo(folder, progress, size=size.value, seed=seed)


def open_found(ctx: typer.Context) -> None:
    folder = session.found_folder(ctx)
    if folder and not (folder / SETTINGS_FILE).is_file():
        session.workspace(ctx)  # Raises the error that says why.
    if not on_terminal():
        raise MeiyuError(
            "The app needs a terminal. In a script or a pipe, use a command: see `meiyu --help`."
        )
    if folder is None:
        session.say("There is no workspace here, so this is the demo. `meiyu init DIR` starts your own.")
    _open(folder or _built_demo(None))


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="A new or empty folder. By default, your data folder."),
    ] = None,
    no_open: Annotated[bool, typer.Option("--no-open", help="Build it, but do not open the app.")] = False,
    size: Annotated[Size, typer.Option(help="paper: the paper's full grid and network.")] = Size.default,
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    """Build, train and open a synthetic workspace.

    A finished demo is reused, and one that was interrupted is carried on.

    \b
    Examples:
      meiyu demo
      meiyu demo play --no-open
    """
    root = _built_demo(folder, size, seed)
    if on_terminal() and not (no_open or as_json):
        _open(root)
        return
    from ..views import words
    from ..views.banner import heading

    line = f"Open it with: {session.program(root)}"
    result = {"root": root.absolute(), "synthetic": True}
    session.show(as_json, result, lambda: heading("The demo is ready", line, [words.SYNTHETIC]))
