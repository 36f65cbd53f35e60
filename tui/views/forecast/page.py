"""A forecast in a sentence, and as `meiyu forecast` prints it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import RenderableType

from ...drawing.maps import Gallery
from .. import words
from ..banner import Beside, banner, stack
from .maps import fields, forecast_map
from .tables import points_sheet, regions_sheet, systems_sheet

if TYPE_CHECKING:
    from ....engine.results.forecast import Forecast, RegionForecast


def size(region: RegionForecast) -> str:
    """A desert has no percentage."""
    if region.anomaly_pct is None:
        return f"{region.anomaly_std:+z.2f} standard deviations"
    return words.pct(region.anomaly_pct)


def summary(forecast: Forecast) -> str:
    case, region = forecast.case, forecast.region
    points = words.count(region.count, "cell" if forecast.cell else "station")
    text = f"{case.region}: {size(region)} on average over {points}; "
    text += f"{region.mm:.0f} mm against a normal of {region.normal_mm:.0f} mm."
    if region.p_below is not None:
        below, normal, above = map(words.chance, (region.p_below, region.p_normal, region.p_above))
        text += f" Chances: {below} below normal, {normal} near, {above} above."
    if region.mm_median is not None:
        text += f" Allowing for past errors: {region.mm_median:.0f} mm"
        text += f" (80% range {region.mm_low:.0f} to {region.mm_high:.0f})."
    if region.p_exceed is not None:
        text += f" More than {forecast.threshold}: {words.chance(region.p_exceed)}."
    if not region.skilful:
        text += " Hindcasts show no skill here."
    return text


def page(forecast: Forecast, maps: list[str] | None = None, points: bool = False) -> RenderableType:
    """Unless maps are named, the anomaly is joined by as many others as fit beside it."""
    shown = maps or [name for name in fields(forecast) if name != "mm"] or ["mm"]
    systems = systems_sheet(forecast) if len(forecast.origin.systems) > 1 else None
    return stack(
        banner(forecast.case, forecast.origin),
        summary(forecast),
        Gallery([forecast_map(forecast, name) for name in shown], least_width=60, one_row=not maps),
        Beside(regions_sheet(forecast), systems),
        points_sheet(forecast) if points else None,
    )
