"""What-if: edit the inputs and forecast again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from textual.binding import Binding

from ...cache.errors import MeiyuError
from ...cache.progress import Progress, Step
from ...engine.results.edit import Edit
from ..drawing.layers import Box
from ..drawing.maps import Gallery, Map
from ..views import whatif as views
from ..views.explanation import ranked
from ..widgets.box_map import BoxMap, Cells
from ..widgets.figure import Picture
from ..widgets.figures import Spread
from ..widgets.map import MapView
from ..widgets.table import Table
from ..widgets.viewer import after
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.case import Case
    from ...engine.results.whatif import WhatIf
    from ...engine.workbench import Workbench

How = tuple[Literal["zero", "scale", "swap"], float | None, int | None]
"""An edit's action, factor and year."""

FACTORS = {0.5: "Halve", 1.5: "Add half to", 2.0: "Double", -1.0: "Reverse"}


class WhatifPane(Pane["WhatIf"]):
    """One edit is live and follows the keys; Enter keeps it, and the next goes on top."""

    BINDINGS = [
        Binding("p", "predictor(1)", "Predictor", tooltip="Edit the next predictor, or all of them"),
        Binding("P", "predictor(-1)", "Predictor before", show=False, tooltip="The predictor before"),
        Binding("d", "option", "Do", tooltip="Set to normal, scale, or swap in an analogue year"),
        Binding("w", "whole", "Whole", show=False, tooltip="Edit the whole domain, or the box again"),
        Binding("enter", "keep", "Keep", show=False, tooltip="Keep this edit, and make another on top"),
        Binding("u", "undo", "Undo", show=False, tooltip="Drop the newest edit"),
    ]
    WORKING = "Forecasting again"

    _cells: Cells | None = None
    _predictor: str | None = None
    _whole = False
    _how: How = ("zero", None, None)
    _kept: tuple[Edit, ...] = ()
    _live = True
    _analogues: Sequence[int] = ()

    def begin(self, case: "Case") -> None:
        # An analogue of the old case means nothing for the new one.
        self._kept, self._live = (), True
        self._how = ("zero", None, None) if self._how[0] == "swap" else self._how

    def follow(self) -> None:
        self._analogues = ()
        status, cells = self.session.status, self._cells
        named = {edit.predictor for edit in self.edits if edit.predictor}
        if (
            status
            and cells
            and (cells[:2] != (status.domain, status.resolution) or named - {*status.predictors})
        ):
            self._cells, self._kept, self._live = None, (), True
        super().follow()

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> "WhatIf":
        if self._cells is None:
            # The first edit is of the region, in the predictor that matters most.
            status = bench.status()
            region = bench.forecast(case, progress=progress).regions[case.region].outline.box
            self._predictor = ranked(bench.explain(case, progress=progress), "lrp")[0]
            self._cells = Cells.around(region, status.domain, status.resolution)
        if not self._analogues:
            analogues = bench.attempt(bench.analogues, case)
            progress(Step(self.WORKING, 0, 0))  # Stops here if the case has changed meanwhile.
            self._analogues = () if isinstance(analogues, MeiyuError) else analogues.kept
        return bench.whatif(case, self.edits, progress=progress)

    @property
    def box(self) -> Box | None:
        return self._cells.box if self._cells and not self._whole else None

    @property
    def edits(self) -> list[Edit]:
        action, factor, year = self._how
        live = Edit(action=action, predictor=self._predictor, box=self.box, factor=factor, year=year)
        return [*self._kept, *[live] * self._live]

    def lead(self) -> str:
        return views.summary(self.result)

    def aside(self) -> str:
        return "w whole domain, Enter keeps, u undoes" + f" ({len(self._kept)} kept)" * bool(self._kept)

    def cautions(self) -> list[str]:
        return self.result.notes

    @property
    def _predictors(self) -> list[str]:
        return self.result.inputs["predictor"].values.tolist()

    def _inputs(self) -> Map:
        outline = self.result.before.regions[self.result.case.region].outline
        edited = views.inputs_map(self.result.inputs, self._predictor or self._predictors[0], outline)
        return replace(edited, box=self.box, title=f"{edited.title}, as edited")

    def spreads(self) -> Sequence[Spread]:
        inputs = BoxMap("Inputs", self._inputs, self._move_box)
        regions = Table("Regions", lambda: views.changes_sheet(self.result))
        regions.weight = 0.4
        change = MapView("Change", lambda: views.change_map(self.result), follows=True)
        maps = Picture(
            "Before and after", lambda: Gallery(views.whatif_maps(self.result)[: 3 if self.wide else 2])
        )
        return [[[inputs], [change, regions]], [[maps]]]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # An edit that the engine refuses leaves no result, and has to be taken back.
        return bool(self._cells) if action == "undo" else super().check_action(action, parameters)

    def _edited(self) -> None:
        self._live = True
        self.recompute(keep=True)

    def _move_box(self, change: Callable[[Cells], Cells]) -> None:
        if self._cells:
            self._cells, self._whole = change(self._cells), False
            self._edited()

    def action_predictor(self, step: int) -> None:
        self._predictor = after(self._predictor, [*self._predictors, None], step)
        self._edited()

    def action_whole(self) -> None:
        self._whole = not self._whole
        self._edited()

    def action_option(self) -> None:
        ways: dict[How, str] = {("zero", None, None): "Set to normal"}
        ways |= {("scale", factor, None): f"{name} the anomaly" for factor, name in FACTORS.items()}
        ways |= {("swap", None, year): f"As in {year}, an analogue" for year in self._analogues}

        def chosen(how: How) -> None:
            self._how = how
            self._edited()

        self.pick("What to do", ways, self._how, chosen)

    def action_keep(self) -> None:
        self._kept, self._live = tuple(self.edits), False
        self.set_out()

    def action_undo(self) -> None:
        self._kept, self._live = tuple(self.edits[:-1]), False
        self.recompute(keep=True)
