"""Downloading what a workspace lacks."""

from typing import Annotated

import typer

from ...cache.errors import MeiyuError
from ...cache.months import Month
from . import options, session


def fetch(
    ctx: typer.Context,
    start: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM", help="The start, or several with commas. By default, this month."),
    ] = None,
    systems: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Centres (ukmo) or systems (ecmwf-51). By default, eight."),
    ] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Get the start again, as re-issued.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only list the requests and their sizes.")
    ] = False,
    monsoon: Annotated[bool, typer.Option("--monsoon", help="Also get the monsoon's global fields.")] = False,
    no_account: Annotated[
        bool, typer.Option("--no-account", help="Use only NOAA's open files: NCEP reanalysis, no forecasts.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Download what the workspace lacks, this month's forecast first.

    Gets C3S forecasts and hindcasts and ERA5 with the key in ~/.cdsapirc, and rain and Nino-4 from NOAA.
    If it is interrupted, run it again: it picks up its queued jobs.

    \b
    Examples:
      meiyu fetch --dry-run
      meiyu fetch --start 2026-03,2026-04,2026-05 --systems ecmwf,ukmo
    """
    from ...cache.fetch import run
    from ..views.fetch import fetched_document, fetched_page

    starts = [Month.parse(text) for text in options.names(start) or ()]
    workspace = session.workspace(ctx)
    with session.watching() as progress:
        fetched = run.fetch(
            workspace,
            starts=starts,
            systems=options.names(systems),
            refresh=refresh,
            dry_run=dry_run,
            monsoon=monsoon,
            account=not no_account,
            progress=progress,
        )
    session.show(as_json, fetched_document(fetched), lambda: fetched_page(fetched))
    if fetched.failures:
        raise MeiyuError(" ".join(fetched.failures))
