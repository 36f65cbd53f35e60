"""Issuing a forecast, verifying it, and writing it up."""

from pathlib import Path
from typing import Annotated

import typer

from ...cache.errors import UsageError
from . import options, session
from .case import Chosen, takes_case


@takes_case
def issue(
    chosen: Chosen,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Why, kept with this version.")] = None,
    as_json: options.Json = False,
) -> None:
    """Freeze the forecast and its verdict as a dated record.

    Nothing changes a record afterwards. Issuing again adds a numbered version.

    \b
    Examples:
      meiyu issue --start 2026-05 --require 5
      meiyu issue --start 2026-05 --note "UKMO arrived late"
    """
    from ..views.issued import issued_page

    with session.watching() as progress:
        issued = chosen.bench.issue(chosen.case(), note, progress)
    session.show(as_json, issued, lambda: issued_page(issued))


@takes_case
def verify(
    chosen: Chosen,
    everything: Annotated[
        bool, typer.Option("--all", help="The track record of all issued forecasts.")
    ] = False,
    version: Annotated[int | None, typer.Option(metavar="N", min=1, help="By default, the newest.")] = None,
    as_json: options.Json = False,
) -> None:
    """Score an issued forecast against what happened.

    \b
    Examples:
      meiyu verify --start 2025-05
      meiyu verify --all
    """
    from ..views import issued as views

    if not everything:
        with session.watching() as progress:
            result = chosen.bench.verify(chosen.case(), version, progress)
        session.show(as_json, result, lambda: views.verification_page(result))
        return
    if any((chosen.start, chosen.year, chosen.season, chosen.region, chosen.systems, version)):
        raise UsageError("--all covers every issued forecast. Leave out the options that choose one.")
    with session.watching() as progress:
        record = chosen.bench.track_record(progress)
    session.show(as_json, record, lambda: views.track_page(record))


@takes_case
def report(
    chosen: Chosen,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="The ending picks html, md, json, csv or nc."),
    ],
    threshold: options.Threshold = None,
    cluster: options.Cluster = None,
    as_json: options.Json = False,
) -> None:
    """Write a report. It needs no terminal, display or network.

    \b
    Examples:
      meiyu report -o summer.html
      meiyu report --start 2026-03,2026-04,2026-05 -o starts.md
    """
    from ..report import check_path, write_report
    from ..views import words

    check_path(output)
    with chosen.bench.pinned(), session.working(chosen.bench.root, cluster) as progress:
        cases = chosen.cases()
        path = write_report(chosen.bench, cases, output, progress, threshold=threshold)
        origin = chosen.bench.origin(cases[-1])
    session.say("\n".join([f"Wrote {path}", words.origin_line(origin), *words.labels(origin)]))
    if as_json:
        session.show(True, origin, str, path=path, cases=cases)
