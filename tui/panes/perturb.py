"""Perturb: whether the model really leans on what the relevance marks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from rich.console import RenderableType
from textual.binding import Binding

from ...cache.progress import Progress
from ..drawing.maps import Map
from ..views import perturbation as views
from ..views import words
from ..widgets.figure import Picture
from ..widgets.figures import Spread
from ..widgets.map import MapView
from ..widgets.table import Table
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.case import Case
    from ...engine.results.perturbation import Perturbation
    from ...engine.workbench import Workbench

OPTIONS: dict[str, tuple[str, dict[Any, str]]] = {
    "method": ("Method that guides the mask", dict(words.METHODS)),
    "fraction": (
        "Share of the relevance to mask",
        {f: f"{f:.0%}" for f in (0.01, 0.02, 0.05, 0.1, 0.2, 0.3)},
    ),
    "masks": ("Random masks", {n: f"{n}: the least p is {1 / (n + 1):.2g}" for n in (20, 50, 100, 200, 500)}),
}


class PerturbPane(Pane["Perturbation"]):
    BINDINGS = [
        Binding("m", "option('method')", "Method", tooltip="The attribution that guides the mask"),
        Binding("f", "option('fraction')", "Fraction", tooltip="How much of the relevance is masked"),
        Binding("number_sign", "option('masks')", "Masks", tooltip="How many random masks to compare with"),
        Binding("o", "control", "Control", tooltip="Chart scattered cells, or the same mask moved elsewhere"),
        Binding("p", "predictor", "Predictor", tooltip="The mask on the next predictor"),
    ]
    WORKING = "Masking the inputs"

    options: dict[str, Any] = {"method": "lrp", "fraction": 0.05, "masks": 100}

    _moved = False
    _turns = 0

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> "Perturbation":
        return bench.perturb(case, **self.options, progress=progress)

    def shows(self, so_far: object) -> bool:
        return hasattr(so_far, "cases")

    def lead(self) -> str:
        return views.summary(self.result)

    def aside(self) -> str:
        return f"{words.METHODS[self.result.method]}, {self.result.fraction:.0%}, {self.result.masks} masks"

    def _chart(self, test: Literal["removal", "retention"]) -> RenderableType:
        years = [case.year for case in self.result.cases]
        year = next((year for year in years if str(year) == self._table.key), years[0])
        return views.masks_chart(self.result, year, test, self._moved)

    @property
    def _predictors(self) -> list[str]:
        """The most masked first."""
        mask = self.result.mask
        assert mask is not None
        return mask["predictor"].sortby(-mask.sum(("lat", "lon"))).values.tolist()

    def _mask(self) -> Map:
        return views.mask_map(self.result, self._predictors[self._turns % len(self._predictors)])

    def spreads(self) -> Sequence[Spread]:
        def begun() -> bool:
            return bool(self.result.cases)

        self._table = Table("Tests", lambda: views.perturbation_sheet(self.result), fits=True)
        removal = Picture("Removal", lambda: self._chart("removal"), when=begun)
        retention = Picture("Retention", lambda: self._chart("retention"), when=begun)
        self._charts = removal, retention
        curve = Picture("Curve", lambda: views.curve_chart(self.result), when=lambda: self.result.curve)
        mask = MapView("Mask", self._mask, when=lambda: self.result.mask is not None)
        return [[[self._table, removal, retention], [mask, curve]]]

    def on_table_moved(self) -> None:
        for figure in self._charts:
            figure.redraw()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "control":
            return self.showing("Removal") or self.showing("Retention")
        return self.showing("Mask") if action == "predictor" else super().check_action(action, parameters)

    def action_predictor(self) -> None:
        self._turns += 1
        self.redraw()

    def action_control(self) -> None:
        self._moved = not self._moved
        self.redraw()

    def action_option(self, name: str) -> None:
        def chosen(value: object) -> None:
            self.options = self.options | {name: value}
            self.recompute()

        self.pick(*OPTIONS[name], self.options[name], chosen)
