"""The verdict and the forecast."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ....engine.results.forecast import Comparison, Forecast
from ....engine.results.verdict import Verdict
from ...drawing import scales
from ...drawing.sheet import facts
from ...views import verdict as verdict_view
from ...views import words
from ...views.forecast.maps import fields, forecast_map
from ...views.forecast.page import summary
from ...views.forecast.starts import start_maps, starts_sheet
from ...views.forecast.tables import points_sheet, regions_sheet, systems_sheet
from ..figures.evidence import region_figure
from ..figures.maps import map_figure
from ..page import Block, Callout, Folded, Picture

_MOST_ROWS, _MOST_COLUMNS = 500, 6
_BESIDE = {"raw_pct": "the systems' own rain", "observed_pct": "what was observed"}


def verdict(verdict: Verdict) -> Iterator[Block]:
    heading = f"Verdict: {verdict.overall}" if verdict.overall else "No verdict"
    yield Callout(heading, verdict_view.summary(verdict), verdict_view.finding_cell(verdict.overall).tone)


def lines(verdict: Verdict) -> Iterator[Block]:
    yield verdict_view.verdict_sheet(verdict)
    yield Folded(facts("Each line as a sentence", [(line.title, line.sentence) for line in verdict.lines]))


def _marks(forecast: Forecast) -> str:
    unskilled = "Hatched cells have" if forecast.cell else "Crossed stations have"
    skill = "" if forecast.points["skilful"].all() else f" {unskilled} no skill in hindcasts like this case."
    gaps = f" Grey {'cells' if forecast.cell else 'dots'} have no value." * bool(
        forecast.points["anomaly_pct"].isnull().any()
    )
    return f"The red outline is {forecast.case.region}.{skill}{gaps}"


def lead_map(forecast: Forecast) -> Picture:
    case, (first, last) = forecast.case, forecast.origin.normal_years
    maps = [forecast_map(forecast, f) for f in ("anomaly_pct", "tercile") if f in fields(forecast)]
    maps = maps or [forecast_map(forecast, "mm")]
    white = " In (b), white is where near normal is likeliest, or no tercile reaches 40%." * (len(maps) > 1)
    caption = f"Against the normal of {first}–{last}.{white} {_marks(forecast)}"
    return Picture(
        f"Rain forecast for {case.season} {case.year}", caption, partial(map_figure, maps, len(maps))
    )


def _region_picture(forecasts: list[Forecast]) -> Picture:
    caption = "With no skill, each tercile has a chance of 33%."
    return Picture(
        f"The forecast for {forecasts[-1].case.region}", caption, partial(region_figure, forecasts)
    )


def forecast(forecast: Forecast, region_chart: bool) -> Iterator[Block]:
    yield summary(forecast)
    yield regions_sheet(forecast)
    if region_chart:
        yield _region_picture([forecast])
    if len(forecast.origin.systems) > 1:
        yield from _systems(forecast)
    if "p_exceed" in fields(forecast):
        chance = forecast_map(forecast, "p_exceed")
        yield Picture(chance.title, _marks(forecast), partial(map_figure, [chance]))
    if beside := [name for name in ("raw_pct", "observed_pct") if name in fields(forecast)]:
        yield _side_by_side(forecast, ["anomaly_pct", *beside])
    if forecast.region.count <= _MOST_ROWS:
        yield Folded(points_sheet(forecast))
    else:
        yield "The region has too many points to list. A report that ends in .csv or .nc holds them all."


def _side_by_side(forecast: Forecast, shown: list[str]) -> Picture:
    scale = scales.rain(forecast.points[shown].to_dataarray().values)
    maps = [replace(forecast_map(forecast, field), scale=scale) for field in shown]
    title = "The forecast beside " + " and ".join(_BESIDE[field] for field in shown[1:])
    caption = "On one scale. A calibrated forecast is weaker than a real season."
    return Picture(title, caption, partial(map_figure, maps, len(maps)))


def _systems(forecast: Forecast) -> Iterator[Block]:
    """Regions are this table's columns, and a page has room for only so many."""
    names = list(forecast.regions)
    for first in range(0, len(names), _MOST_COLUMNS):
        some = names[first : first + _MOST_COLUMNS]
        sheet = systems_sheet(forecast, some)
        yield Folded(replace(sheet, title=f"{sheet.title}, in {', '.join(some)}")) if first else sheet


def starts(comparison: Comparison) -> Iterator[Block]:
    forecasts = comparison.forecasts
    maps = start_maps(comparison)
    caption = f"The range is the largest anomaly less the smallest. {_marks(forecasts[-1])}"
    yield starts_sheet(comparison)
    yield Picture(
        "The anomaly from each start", caption, partial(map_figure, maps, 2 if len(maps) == 4 else 3)
    )
    yield _region_picture(forecasts)
    cautions = [
        f"{words.start_name(each.case)}: {line}"
        for each in forecasts[:-1]
        for line in words.cautions(each.origin)
        if line not in words.cautions(forecasts[-1].origin)
    ]
    yield facts(
        "What drove each",
        [(words.start_name(f.case), words.origin_line(f.origin)) for f in forecasts],
        cautions,
    )
