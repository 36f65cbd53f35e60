"""Analogues: the past years most like the forecast."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ...cache.errors import MeiyuError
from ...cache.progress import Progress, Step
from ..drawing import scales
from ..drawing.layers import Points
from ..drawing.maps import Gallery
from ..views import analogues as views
from ..views.forecast.maps import forecast_map
from ..widgets.figure import Picture
from ..widgets.figures import Spread
from ..widgets.table import Table
from .base import Pane

if TYPE_CHECKING:
    import xarray as xr

    from ...engine.results.analogues import Analogues
    from ...engine.results.case import Case, Origin
    from ...engine.results.forecast import Forecast
    from ...engine.workbench import Workbench


class Ranked(NamedTuple):
    analogues: "Analogues"
    forecast: "Forecast"
    observed: "xr.Dataset | None" = None
    starts: "Sequence[Analogues]" = ()


class AnaloguesPane(Pane[Ranked]):
    WORKING = "Ranking past years"

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> Ranked:
        ranked = Ranked(bench.analogues(case, progress=progress), bench.forecast(case, progress=progress))
        progress(Step("Ranking them for the other starts", 0, 0, ranked))
        starts = [bench.attempt(bench.analogues, each, None, progress) for each in bench.sibling_starts(case)]
        found = [each for each in starts if not isinstance(each, MeiyuError)]
        return ranked._replace(observed=bench.observed(case.season), starts=found)

    def shows(self, so_far: object) -> bool:
        return isinstance(so_far, Ranked)

    @property
    def origin(self) -> "Origin":
        return self.result.analogues.origin

    def lead(self) -> str:
        return views.summary(self.result.analogues)

    def _maps(self) -> Gallery:
        """The year under the table's cursor, beside the forecast."""
        analogues, forecast, observed, _ = self.result
        assert observed is not None
        years = [row.year for row in analogues.years]
        year = next((year for year in years if str(year) == self._years.key), years[0])
        ours, rain = forecast_map(forecast), observed["anomaly_pct"].sel(year=year).values
        layer = Points.of(forecast.points, rain, forecast.cell)
        return Gallery(
            [ours, replace(ours, layer=layer, scale=scales.rain(rain), title=f"Observed in {year}")]
        )

    def spreads(self) -> Sequence[Spread]:
        self._years = Table("Years", lambda: views.analogues_sheet(self.result.analogues)).opening()
        self._pair = Picture("Maps", self._maps, when=lambda: self.result.observed is not None)
        starts = Table(
            "By start",
            lambda: views.shared_sheet(list(self.result.starts)),
            when=lambda: len(self.result.starts) > 1,
        )
        self._pair.weight = 1.4
        return [[[self._years], [self._pair, starts]]]

    def on_table_moved(self) -> None:
        self._pair.redraw()

    def on_table_opened(self) -> None:
        self.view("Maps")
