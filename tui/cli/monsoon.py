"""The monsoon ensemble."""

from pathlib import Path
from typing import Annotated

import typer

from . import options, session


def monsoon(
    ctx: typer.Context,
    index: Annotated[
        str, typer.Option(metavar="AF|SA|SCS|EA", help="Or one of your own: a region, or a box S,N,W,E.")
    ] = "SA",
    lead: Annotated[
        int,
        typer.Option(
            metavar="1-12", min=1, max=12, help="Months from the start to the season: 4 is January."
        ),
    ] = 4,
    hindcast: Annotated[
        str | None, typer.Option(metavar="A-B", help="The years to score. By default, the last 12.")
    ] = None,
    year: Annotated[
        int | None,
        typer.Option(metavar="YEAR", help="The season to forecast. By default, the newest that can be."),
    ] = None,
    season: Annotated[str, typer.Option(metavar="MJJAS", help="The index's months.")] = "MJJAS",
    details: Annotated[
        bool, typer.Option("--details", help="Add each year, every predictor and the maps.")
    ] = False,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Write a report: html, md, json, csv or nc."),
    ] = None,
    cluster: options.Cluster = None,
    grids: options.Grids = False,
    as_json: options.Json = False,
) -> None:
    """Forecast a monsoon's rain up to a year ahead.

    Skill comes as three figures: nested, which is the one to trust; as published; and the noise floor of the
    published protocol. It needs no trained model.

    \b
    Examples:
      meiyu monsoon --index SA --lead 4
      meiyu monsoon --index EA --lead 12 --hindcast 2005-2016 -o east-asia.html
      meiyu monsoon --index=-20,-11,125,145 --season DJFM --lead 3
    """
    from ..report.monsoon import checked_path, write_monsoon
    from ..views.monsoon.page import page

    years, bench = options.year_range(hindcast, "--hindcast"), session.bench(ctx)
    with bench.pinned(), session.working(bench.root, cluster) as progress:
        output = output and checked_path(bench, output)
        result = bench.monsoon(index, lead, years, year, season, progress)
        if output:
            write_monsoon(bench, result, output, progress)
    session.show(as_json, result, lambda: page(result, details), grids)
    if output:
        session.say(f"Wrote {output}")
