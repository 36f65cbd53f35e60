"""The list of commands, and how any of them ends: 0 when done, 2 for wrong usage and 1 for anything else."""

import codecs
import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from ...cache.errors import MeiyuError, UsageError
from ..faults import describe
from . import data, evidence, fetch, forecasts, monsoon, opening, records, session, setup, whatif

_COMMANDS = (
    opening.demo,
    setup.init,
    setup.region,
    data.add,
    fetch.fetch,
    setup.status,
    data.peek,
    forecasts.train,
    forecasts.skill,
    forecasts.forecast,
    forecasts.history,
    evidence.analogues,
    evidence.conditional,
    evidence.composite,
    evidence.explain,
    evidence.perturb,
    whatif.whatif,
    evidence.verdict,
    records.issue,
    records.verify,
    monsoon.monsoon,
    records.report,
    setup.doctor,
)

# Plain help: it is instant, and reads the same in every terminal and in a pipe.
app = typer.Typer(
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in _COMMANDS:
    app.command()(_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"meiyu {version('meiyu')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def meiyu(
    ctx: typer.Context,
    workspace: Annotated[
        Path | None,
        typer.Option(
            "--workspace",
            "-w",
            metavar="DIR",
            help="The workspace. By default MEIYU_WORKSPACE, else this folder or one above it.",
        ),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Seasonal rainfall forecasts that can be explained and checked. With no command, opens the app.

    \b
    Examples:
      meiyu demo
      meiyu -w china forecast --start 2026-05
      meiyu -w china report -o summer.html
    """
    if ctx.invoked_subcommand is None:
        opening.open_found(ctx)


def _workspace_first(arguments: list[str]) -> list[str]:
    """Lets -w DIR follow the command too, where people tend to add it."""
    for index, word in enumerate(arguments):
        if word == "--":
            break
        end = index + (1 if "=" in word else 2)
        if re.fullmatch("-w|--workspace(=.+)?", word) and end <= len(arguments):
            return [*arguments[index:end], *arguments[:index], *arguments[end:]]
    return arguments


def _question_marks(error: UnicodeError) -> tuple[str, int]:
    """A name that the terminal cannot spell keeps its width, and does not cost the user the result."""
    from rich.cells import cell_len

    assert isinstance(error, UnicodeEncodeError)
    return "?" * cell_len(error.object[error.start : error.end]), error.end


def run(arguments: Sequence[str]) -> int:
    # With no stderr at all, `print` would put messages into the result.
    sys.stderr = sys.stderr or Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    codecs.register_error("meiyu", _question_marks)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="meiyu")
    try:
        app(_workspace_first(list(arguments)), prog_name="meiyu")
    except SystemExit as ending:
        # Typer turns Ctrl-C into 130.
        if ending.code != 130:
            return int(ending.code or 0)
        session.say("Interrupted. Run the same command to carry on.")
    except KeyboardInterrupt:
        session.say("Interrupted.")
    except Exception as error:
        if os.environ.get("MEIYU_TRACEBACK") and not isinstance(error, MeiyuError):
            raise
        session.say(f"Error: {describe(error)}")
        try:
            sys.stdout.flush()
        except OSError:
            session.discard(sys.stdout)
        return 2 if isinstance(error, UsageError) else 1
    return 1
