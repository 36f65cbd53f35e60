"""Getting files in, and looking at what came in."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ...cache.months import Month, Season
from . import options, session

Role = Annotated[options.Role, typer.Option("--as", help="What the data are for.", case_sensitive=False)]


class DateOrder(StrEnum):
    dmy = "dmy"
    mdy = "mdy"


class OtherMembers(StrEnum):
    keep = "keep"
    drop = "drop"


def add(
    ctx: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Files, zips or folders.")],
    role: Role,
    source: options.Source = None,
    variable: Annotated[
        str | None, typer.Option(metavar="NAME", help="What the file holds, such as z500.")
    ] = None,
    units: Annotated[str | None, typer.Option(metavar="U", help="The file's units, such as mm/day.")] = None,
    start: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="A forecast's start month.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite cached values that differ.")] = False,
    member: Annotated[
        str | None, typer.Option(metavar="NAME", help="The member of a simulation or forecast.")
    ] = None,
    whole: Annotated[bool, typer.Option("--whole", help="Keep forecasts beyond the domain.")] = False,
    stations: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of the stations' coordinates.")
    ] = None,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="A table's column of rain.")] = None,
    sheet: Annotated[str | None, typer.Option(metavar="NAME", help="A workbook's sheet.")] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of text that is not UTF-8, such as gbk.")
    ] = None,
    date_order: Annotated[
        DateOrder | None, typer.Option(help="How to read a date such as 01/02/2020.")
    ] = None,
    missing: Annotated[
        list[str] | None, typer.Option(metavar="CODE", help="One more code for missing; may be repeated.")
    ] = None,
    period: Annotated[
        str | None,
        typer.Option(metavar="month|year|JJA", help="What each value covers, where a file gives only dates."),
    ] = None,
    other_members: Annotated[
        OtherMembers | None, typer.Option(help="With --replace: cached members that the files lack.")
    ] = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Import files into the workspace.

    The options supply what a file does not say. Either all the files go in or none does.

    \b
    Examples:
      meiyu add era5/*.nc --as reanalysis
      meiyu add z500.nc --as reanalysis --variable z500 --units m
      meiyu add hindcasts/ --as forecast
      meiyu add stations.csv --as observed
    """
    from ..views.workspace import added_page

    month = None if start is None else Month.parse(start)
    given: dict[str, Any] = {
        "source": source,
        "variable": variable,
        "units": units,
        "member": member,
        "stations": stations,
        "column": column,
        "sheet": sheet,
        "encoding": encoding,
        "date_order": date_order and date_order.value,
        "missing": tuple(missing or ()),
        "period": period,
        "other_members": other_members and other_members.value,
    }
    workspace = session.workspace(ctx)
    with session.working(workspace.root, cluster) as progress:
        added = workspace.add(
            files, role.value, start=month, replace=replace, whole=whole, progress=progress, **given
        )
    synthetic = workspace.settings.synthetic
    session.show(
        as_json, added, lambda: added_page(added, synthetic), changed=added.changed, synthetic=synthetic
    )


def peek(
    ctx: typer.Context,
    variable: Annotated[str, typer.Argument(metavar="VARIABLE", help="Such as z500, tp or nino4.")],
    role: Role,
    month: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="The month to read.")] = None,
    season: Annotated[
        str | None, typer.Option(metavar="JJA", help="With --year, in place of --month.")
    ] = None,
    year: Annotated[
        int | None, typer.Option(metavar="YYYY", help="The year of the season's last month.")
    ] = None,
    at: Annotated[str | None, typer.Option(metavar="LAT,LON", help="The nearest point is read.")] = None,
    station: Annotated[str | None, typer.Option(metavar="ID", help="In place of --at.")] = None,
    start: Annotated[str | None, typer.Option(metavar="YYYY-MM", help="A forecast's start month.")] = None,
    source: options.Source = None,
    as_json: options.Json = False,
) -> None:
    """Print one cached value, to check an import.

    \b
    Examples:
      meiyu peek z500 --as reanalysis --month 1998-07 --at 30,110
      meiyu peek tp --as observed --season JJA --year 1998 --station 57494
      meiyu peek t2m --as forecast --start 2026-05 --month 2026-07 --at -5,105
    """
    from ..views.workspace import peek_page

    asked: dict[str, Any] = {
        "month": None if month is None else Month.parse(month),
        "season": None if season is None else Season.parse(season),
        "at": None if at is None else options.numbers(at, "--at", "LAT,LON"),
        "start": None if start is None else Month.parse(start),
    }
    workspace = session.workspace(ctx)
    found = workspace.peek(variable, role.value, year=year, station=station, source=source, **asked)
    synthetic = workspace.settings.synthetic
    session.show(as_json, found, lambda: peek_page(found, synthetic), synthetic=synthetic)
