"""One station's or cell's past seasons, hindcasts and forecast."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from rich.console import RenderableType

from ...drawing.charts import Lines, Series
from ...drawing.sheet import Sheet
from ..banner import banner, stack
from .tables import points_sheet

if TYPE_CHECKING:
    from ....engine.results.forecast import Forecast, History


def history_chart(history: History, forecast: Forecast | None = None) -> Lines:
    years = history.years["year"].values
    series = [
        Series("observed", years, history.years["observed_pct"].values, "dim"),
        Series("hindcast", years, history.years["hindcast_pct"].values, "wet", "o", joined=False),
    ]
    if forecast is not None:
        value = float(forecast.points["anomaly_pct"].sel(point=history.point))
        series.append(Series("this forecast", [forecast.case.year], [value], "warn", "X", joined=False))
    return Lines(f"{history.label}: {history.case.season} anomaly, % of {history.normal_mm:.0f} mm", series)


def point_sheet(forecast: Forecast, point: str) -> Sheet:
    alone = forecast.model_copy(update={"points": forecast.points.sel(point=[point])})
    return replace(points_sheet(alone, everywhere=True), title="")


def history_page(history: History, forecast: Forecast) -> RenderableType:
    own = point_sheet(forecast, history.point)
    return stack(banner(history.case, history.origin), own, history_chart(history, forecast))
