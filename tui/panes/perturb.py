"""Perturb: whether the model really leans on what the relevance marks."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from rich.console import RenderableType
from textual.binding import Binding

from ...cache.progress import Progress
from ..views import perturbation as views
from ..views import words
from ..widgets.figure import Picture
from ..widgets.figures import Spread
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
    ]
    WORKING = "Masking the inputs"

    options: dict[str, Any] = {"method": "lrp", "fraction": 0.05, "masks": 100}

    _moved = False

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> "Perturbation":
        return bench.perturb(case, **self.options, progress=progress)

    def shows(self, so_far: object) -> bool:
        return hasattr(so_far, "cases")

    def lead(self) -> str:
        return views.summary(self.result)

    def _chart(self, test: Literal["removal", "retention"]) -> RenderableType:
        years = [case.year for case in self.result.cases]
        year = next((year for year in years if str(year) == self._table.key), years[0])
        return views.masks_chart(self.result, year, test, self._moved)

    def spreads(self) -> Sequence[Spread]:
        def begun() -> bool:
            return bool(self.result.cases)

        self._table = Table("Tests", lambda: views.perturbation_sheet(self.result), fits=True)
        removal = Picture("Removal", lambda: self._chart("removal"), when=begun)
        retention = Picture("Retention", lambda: self._chart("retention"), when=begun)
        curve = Picture("Curve", lambda: views.curve_chart(self.result), when=lambda: self.result.curve)
        return [[[self._table, curve], [removal, retention]]]

    def on_table_moved(self) -> None:
        for figure in self.figures[1:]:
            figure.redraw()

    def action_control(self) -> None:
        self._moved = not self._moved
        self.redraw()

    def action_option(self, name: str) -> None:
        def chosen(value: object) -> None:
            self.options = self.options | {name: value}
            self.recompute()

        self.pick(*OPTIONS[name], self.options[name], chosen)
