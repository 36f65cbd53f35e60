"""Regions: the forecast by region, start, system and station."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from textual.binding import Binding

from ...cache.progress import Progress, Step
from ..drawing.maps import Gallery, Map
from ..drawing.sheet import Sheet
from ..screens.prompt import Field, Prompt
from ..screens.station import Station
from ..views.forecast.maps import fields, forecast_map
from ..views.forecast.page import summary
from ..views.forecast.starts import start_maps, starts_sheet
from ..views.forecast.tables import points_sheet, regions_sheet, systems_sheet
from ..widgets.figure import Picture
from ..widgets.figures import Spread
from ..widgets.map import MapView
from ..widgets.table import Table
from ..widgets.viewer import after
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.case import Case, Origin
    from ...engine.results.forecast import Comparison, Forecast
    from ...engine.workbench import Workbench

# With more systems than this, their table needs a page of a small window.
FEW_SYSTEMS = 8


class Forecasts(NamedTuple):
    forecast: "Forecast"
    points: Sheet
    starts: "Comparison | None" = None
    """The same season from each start, when there are several."""


class RegionsPane(Pane[Forecasts]):
    BINDINGS = [
        Binding("m", "map", "Map", tooltip="The map; then its next field: terciles, rain, skill and so on"),
        Binding("o", "everywhere", "All points", tooltip="List all points, or only the region's"),
        Binding("greater_than_sign", "option", "Threshold", tooltip="Show the chance of passing some rain"),
    ]
    WORKING = "Forecasting"

    field = "anomaly_pct"
    everywhere = False
    threshold: str | None = None

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> Forecasts:
        forecast = bench.forecast(case, self.threshold, progress=progress)
        # A table of 20,000 cells takes too long to build and measure between two keys.
        found = Forecasts(forecast, points_sheet(forecast, self.everywhere))
        _ = found.points.widths
        siblings = bench.sibling_starts(case)
        if len(siblings) < 2:
            return found
        progress(Step("Forecasting from the other starts", 0, 0, found))
        return found._replace(starts=bench.compare(siblings, progress=progress))

    def shows(self, so_far: object) -> bool:
        # The other starts stay on screen while the points are listed again.
        return isinstance(so_far, Forecasts) and not (self.has_result and self.result.starts)

    @property
    def forecast(self) -> "Forecast":
        return self.result.forecast

    @property
    def starts(self) -> "Comparison":
        assert self.result.starts
        return self.result.starts

    @property
    def origin(self) -> "Origin | None":
        return self.forecast.origin if self.has_result else None

    def lead(self) -> str:
        return summary(self.forecast)

    def spreads(self) -> Sequence[Spread]:
        def compared() -> bool:
            return self.result.starts is not None

        self._regions = Table("Regions", lambda: regions_sheet(self.forecast), fits=True).opening()
        self._chart = MapView("Map", self._map).opening()
        starts = Table("Starts", lambda: starts_sheet(self.starts), when=compared, fits=True, follows=True)
        self._systems = systems = Table(
            "Systems",
            lambda: systems_sheet(self.forecast),
            when=lambda: self.forecast.origin.systems,
            fits=True,
        )
        self._points = points = Table("Points", lambda: self.result.points).opening()
        maps = Picture("Maps by start", lambda: Gallery(start_maps(self.starts)), when=compared)
        return [[[self._regions, starts, systems, points], [self._chart]], [[maps]]]

    def set_out(self) -> None:
        """A small window's first page takes as many of the tables as it has room for."""
        if self.has_result:
            roomy = len(self.forecast.regions) == 1
            few = len(self.forecast.origin.systems) <= FEW_SYSTEMS
            self._systems.follows = few and (roomy or not self.result.starts)
            self._points.follows = not (few and roomy and self.result.starts)
        super().set_out()

    def _map(self) -> Map:
        return forecast_map(self.forecast, self._field())

    def _field(self) -> str:
        return self.field if self.field in fields(self.forecast) else "anomaly_pct"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.showing("Points") if action == "everywhere" else super().check_action(action, parameters)

    def action_option(self) -> None:
        def answered(answers: list[str] | None) -> None:
            if answers:
                self.threshold = answers[0] or None
                self.recompute()

        field = Field(
            "More rain than: 300mm, or an anomaly such as -20%; empty for none", self.threshold or ""
        )
        self.app.push_screen(Prompt("Threshold", [field]), answered)

    def action_map(self) -> None:
        if self.showing("Map"):
            self.field = after(self._field(), fields(self.forecast))
        self.view("Map")
        self._chart.redraw()

    def action_everywhere(self) -> None:
        self.everywhere = not self.everywhere
        self.view("Points")
        self.recompute(keep=True)

    def on_table_opened(self, message: Table.Opened) -> None:
        if message.table is self._regions:
            self.session.choose(region=message.key)
        else:
            self.app.push_screen(Station(self.session, self.forecast, message.key))

    def on_map_view_opened(self, message: MapView.Opened) -> None:
        self.app.push_screen(Station(self.session, self.forecast, message.point))
