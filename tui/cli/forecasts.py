"""Training, skill and the forecast itself."""

from enum import StrEnum
from typing import Annotated

import typer

from ...cache.errors import MeiyuError, UsageError
from . import options, session
from .case import Chosen, takes_case


class Mapped(StrEnum):
    anomaly_pct = "anomaly"
    tercile = "tercile"
    p_exceed = "threshold"
    mm = "mm"
    raw_pct = "raw"
    observed_pct = "observed"
    correlation = "skill"


def train(
    ctx: typer.Context, seed: options.Seed = 0, cluster: options.Cluster = None, as_json: options.Json = False
) -> None:
    """Fit the cross-validation folds and the final model.

    Training that was stopped carries on from where it was.

    \b
    Example:
      meiyu -w china train --seed 0
    """
    from ..views.training import page

    bench = session.bench(ctx)
    with session.working(bench.root, cluster) as progress:
        training = bench.train(seed, progress)
    session.show(as_json, training, lambda: page(training, session.program(session.named_folder(ctx))))


def skill(
    ctx: typer.Context,
    season: options.SeasonName = None,
    start_month: Annotated[
        int | None, typer.Option(metavar="1-12", min=1, max=12, help="Score hindcasts from this month.")
    ] = None,
    systems: options.Systems = None,
    region: options.Region = None,
    all_starts: Annotated[
        bool, typer.Option("--all-starts", help="Reanalysis beside every start month.")
    ] = False,
    details: Annotated[
        bool, typer.Option("--details", help="Add reliability and each year's scores.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Cross-validated scores of every model.

    Without --start-month the model is driven by reanalysis, which is a ceiling on a forecast's skill.

    \b
    Examples:
      meiyu skill --start-month 5
      meiyu skill --season DJF --all-starts
    """
    from ..views import skill as views

    if all_starts and (start_month or details):
        raise UsageError(
            "--all-starts is one table of every start month. Leave out --start-month and --details."
        )
    bench, chosen = session.bench(ctx), options.names(systems)
    if all_starts:
        with session.watching() as progress:
            skills = bench.skills(season, region, chosen, progress)
        session.show(as_json, {"starts": skills}, lambda: views.starts_page(skills))
        return
    with session.watching() as progress:
        scored = bench.skill(season, start_month, chosen, region, progress)
    session.show(as_json, scored, lambda: views.page(scored, details))


@takes_case
def forecast(
    chosen: Chosen,
    threshold: options.Threshold = None,
    maps: Annotated[list[Mapped] | None, typer.Option("--map", help="What to map; may be repeated.")] = None,
    points: Annotated[bool, typer.Option("--points", help="List the region's stations or cells.")] = False,
    as_json: options.Json = False,
) -> None:
    """The season's anomalies and probabilities.

    Several starts, separated by commas, are compared.

    \b
    Examples:
      meiyu forecast
      meiyu forecast --start 2026-03,2026-04,2026-05
      meiyu forecast --year 1997 --region 28,33,105,122 --map anomaly --map observed
      meiyu forecast --threshold 500mm --require 5 --json
    """
    from ..views.forecast.maps import fields as mappable
    from ..views.forecast.page import page
    from ..views.forecast.starts import starts_page

    if Mapped.p_exceed in (maps or ()) and threshold is None:
        raise UsageError("--map threshold needs a --threshold, such as 300mm.")
    with chosen.bench.pinned(), session.watching() as progress:
        cases = chosen.cases()
        comparison = chosen.bench.compare(cases, threshold, progress) if len(cases) > 1 else None
        newest = chosen.bench.forecast(cases[-1], threshold, progress)
    fields = [each.name for each in maps or ()]
    for each in maps or ():
        if each.name not in mappable(newest):
            held = ", ".join(Mapped[name].value for name in mappable(newest))
            raise MeiyuError(f"This case has no {each.value} values to map. Choose from {held}.")
    if comparison:
        session.show(as_json, comparison, lambda: starts_page(comparison, fields, points))
    else:
        session.show(as_json, newest, lambda: page(newest, fields, points))


@takes_case
def history(
    chosen: Chosen,
    point: Annotated[str, typer.Argument(metavar="POINT", help="A station's or a cell's ID.")],
    as_json: options.Json = False,
) -> None:
    """One station's past seasons, hindcasts and forecast.

    \b
    Example:
      meiyu history 57494 --start 2026-05
    """
    from ..views.forecast.history import history_page

    with chosen.bench.pinned(), session.watching() as progress:
        case = chosen.case()
        past, now = (
            chosen.bench.history(case, point, progress),
            chosen.bench.forecast(case, progress=progress),
        )
    session.show(as_json, past, lambda: history_page(past, now))
