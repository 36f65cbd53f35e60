"""One station's or cell's history and forecast."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Static

from ..faults import describe
from ..shell.session import Session
from ..views.forecast.history import history_chart, point_sheet
from ..widgets.figure import Picture
from .dialog import Dialog, paragraphs

if TYPE_CHECKING:
    from ...engine.results.forecast import Forecast, History


class Station(Dialog[None]):
    BINDINGS = [Binding("enter", "close", "Close")]

    history: "History"

    def __init__(self, session: Session, forecast: "Forecast", point: str) -> None:
        super().__init__(str(forecast.points["label"].sel(point=point).item()), "large")
        self._session, self._forecast, self._point = session, forecast, point
        self._case = session.case

    def body(self) -> Iterable[Widget]:
        yield Static("Reading its history...")
        yield Picture("History", lambda: history_chart(self.history, self._forecast))

    def on_mount(self) -> None:
        self._session.changed.subscribe(self, lambda _: self.on_screen_resume())
        self.run_worker(self._load)

    def on_screen_resume(self) -> None:
        """Closes once its case has gone, which may happen under another dialog."""
        if self._session.case is not self._case:
            self.action_close()

    async def _load(self) -> None:
        try:
            self.history = await self._session.jobs.run(
                lambda bench, _: bench.history(self._forecast.case, self._point)
            )
        except Exception as error:
            self.query_one(Static).update(paragraphs(describe(error)))
            return
        self.query_one(Static).update(replace(point_sheet(self._forecast, self._point), notes=[]))
        chart = self.query_one(Picture)
        chart.live = True
        chart.redraw()
