"""Analogues: the past years most like the forecast."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ...cache.errors import MeiyuError
from ...cache.progress import Progress, Step
from ..views import analogues as views
from ..views import scales
from ..views.forecast import forecast_map
from ..views.layers import Points
from ..views.maps import Gallery
from ..widgets.figure import Picture
from ..widgets.figures import Spread
from ..widgets.table import Table
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.analogues import Analogues
    from ...engine.results.case import Case, Origin
    from ...engine.results.forecast import Forecast
    from ...engine.workbench import Workbench


class Ranked(NamedTuple):
    analogues: "Analogues"
    forecast: "Forecast"
    starts: "Sequence[Analogues]" = ()


class AnaloguesPane(Pane[Ranked]):
    WORKING = "Ranking past years"

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> Ranked:
        ranked = Ranked(bench.analogues(case, progress=progress), bench.forecast(case, progress=progress))
        progress(Step("Ranking them for the other starts", 0, 0, ranked))
        starts = [bench.attempt(bench.analogues, each, None, progress) for each in bench.sibling_starts(case)]
        return ranked._replace(starts=[each for each in starts if not isinstance(each, MeiyuError)])

    def shows(self, so_far: object) -> bool:
        return isinstance(so_far, Ranked)

    @property
    def origin(self) -> "Origin":
        return self.result.analogues.origin

    def lead(self) -> str:
        return views.summary(self.result.analogues)

    def _maps(self) -> Gallery:
        """The year under the table's cursor, beside the forecast."""
        analogues, forecast = self.result.analogues, self.result.forecast
        assert analogues.observed is not None
        year = next(
            (row.year for row in analogues.years if str(row.year) == self._years.key), analogues.kept[0]
        )
        ours, observed = forecast_map(forecast), analogues.observed.sel(year=year).values
        layer = Points.of(forecast.points, observed, forecast.cell)
        return Gallery(
            [ours, replace(ours, layer=layer, scale=scales.rain(observed), title=f"Observed in {year}")]
        )

    def spreads(self) -> Sequence[Spread]:
        self._years = Table("Years", lambda: views.analogues_sheet(self.result.analogues)).opening()
        self._pair = Picture(
            "Maps", self._maps, when=lambda: getattr(self.result.analogues, "observed", None) is not None
        )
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
