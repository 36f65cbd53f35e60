"""Relevance: which inputs made the forecast."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType
from textual.binding import Binding

from ...cache.progress import Progress
from ..drawing.maps import Gallery, Map
from ..views import explanation as views
from ..views import words
from ..views.banner import stack
from ..widgets.figure import Page, Picture
from ..widgets.figures import Spread
from ..widgets.map import MapView
from ..widgets.viewer import after
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.case import Case
    from ...engine.results.explanation import Explanation, Method
    from ...engine.workbench import Workbench


class RelevancePane(Pane["Explanation"]):
    BINDINGS = [
        Binding("p", "predictor(1)", "Predictor", tooltip="The predictor with the next largest share"),
        Binding("P", "predictor(-1)", "Predictor before", show=False, tooltip="The predictor before"),
        Binding("m", "option", "Method", tooltip="LRP, IG, Guided IG, or all three side by side"),
        Binding("o", "overlay", "Overlay", tooltip="Show or hide the anomaly's contours or arrows"),
    ]
    WORKING = "Attributing"

    asked = "lrp"
    overlay = True
    _predictor = ""

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> "Explanation":
        return bench.explain(case, method=self.asked, progress=progress)

    def lead(self) -> str:
        return views.summary(self.result)

    @property
    def method(self) -> "Method":
        return next(iter(self.result.methods))

    @property
    def predictor(self) -> str:
        ranked = views.ranked(self.result, self.method)
        return self._predictor if self._predictor in ranked else ranked[0]

    def _map(self, method: "Method", predictor: str) -> Map:
        return views.relevance_map(self.result, method, predictor, overlay=self.overlay)

    def _predictors(self) -> Gallery:
        ranked = views.ranked(self.result, self.method)
        at = ranked.index(self.predictor)
        return Gallery([self._map(self.method, predictor) for predictor in ranked[at:] + ranked[:at]])

    def _agreement(self) -> RenderableType:
        pairs = views.agreement_sheet(self.result)
        return stack(
            pairs if pairs.rows else None, views.totals_sheet(self.result), views.shares_sheet(self.result)
        )

    def spreads(self) -> Sequence[Spread]:
        methods = Picture(
            "Methods",
            lambda: Gallery(views.method_maps(self.result, self.predictor, self.overlay)),
            when=lambda: len(self.result.methods) > 1,
        )
        heatmap = MapView("Map", lambda: self._map(self.method, self.predictor))
        shares = Picture("Shares", lambda: views.shares_chart(self.result, self.method), follows=True)
        heatmap.weight = 1.8
        table = Page("Agreement", self._agreement)
        return [[[methods]], [[heatmap], [shares, table]], [[Picture("Predictors", self._predictors)]]]

    def action_predictor(self, step: int) -> None:
        self._predictor = after(self.predictor, views.ranked(self.result, self.method), step)
        self.redraw()

    def action_overlay(self) -> None:
        self.overlay = not self.overlay
        self.redraw()

    def action_option(self) -> None:
        def chosen(method: str) -> None:
            self.asked = method
            if method == "all":
                self.view("Methods")
            self.recompute()

        self.pick("Method", {**words.METHODS, "all": "All three, side by side"}, self.asked, chosen)
