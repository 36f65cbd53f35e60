"""Composite: the analogue years' circulation beside the forecast's."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.console import RenderableType
from textual.binding import Binding

from ...cache.progress import Progress
from ..drawing.maps import Gallery, Map
from ..views import composite as views
from ..views.banner import stack
from ..widgets.figure import Page, Picture
from ..widgets.figures import Spread
from ..widgets.map import MapView
from ..widgets.viewer import after
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.case import Case
    from ...engine.results.composite import Composite, Panel
    from ...engine.workbench import Workbench


class CompositePane(Pane["Composite"]):
    BINDINGS = [
        Binding("f", "field(1)", "Field", tooltip="The next field"),
        Binding("F", "field(-1)", "Field before", show=False, tooltip="The field before"),
        Binding("m", "kind", "Which map", tooltip="Enlarge the analogues, this case or the climatology"),
    ]
    WORKING = "Averaging the analogue years"

    _field = ""
    _kind = "analogues"

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> "Composite":
        return bench.composite(case, progress=progress)

    def lead(self) -> str:
        return views.summary(self.result)

    def cautions(self) -> list[str]:
        return self.result.missing

    def aside(self) -> str:
        return self.panel.title if self.result.panels else ""

    @property
    def panel(self) -> "Panel":
        return next(
            (panel for panel in self.result.panels if panel.name == self._field), self.result.panels[0]
        )

    @property
    def kind(self) -> str:
        kinds = views.kinds(self.panel)
        return self._kind if self._kind in kinds else kinds[-1]

    def _map(self) -> Map:
        return views.panel_map(self.result, self.panel, self.kind)

    def _pair(self) -> Gallery:
        return Gallery(views.panel_maps(self.result, self.panel, climatology=self.wide))

    def _plume(self) -> RenderableType:
        assert self.result.plume
        return views.plume_chart(self.result.plume)

    def _match(self) -> RenderableType:
        shown = (
            [views.correlations_sheet(self.result), views.masks_note(self.result)]
            if self.result.panels
            else []
        )
        return stack(*shown, *self.result.missing)

    def spreads(self) -> Sequence[Spread]:
        def mapped() -> bool:
            return bool(self.result.panels)

        pair = Picture("Side by side", self._pair, when=mapped)
        pair.weight = 1.8
        plume = Picture("Niño-4", self._plume, when=lambda: self.result.plume)
        return [[[pair, plume]], [[MapView("Map", self._map, when=mapped)], [Page("Match", self._match)]]]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        possible = super().check_action(action, parameters)
        return possible and (action not in ("field", "kind") or bool(self.result.panels))

    def action_field(self, step: int) -> None:
        self._field = after(self.panel.name, [panel.name for panel in self.result.panels], step)
        self.redraw()

    def action_kind(self) -> None:
        if self.showing("Map"):
            self._kind = after(self.kind, views.kinds(self.panel))
        self.view("Map")
        self.redraw()
