"""Analogues: the past years most like the forecast."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ...cache.progress import Progress
from ..views import analogues as views
from ..widgets.figures import Spread
from ..widgets.table import Table
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.analogues import Analogues
    from ...engine.results.case import Case
    from ...engine.workbench import Workbench


class AnaloguesPane(Pane["Analogues"]):
    WORKING = "Ranking past years"

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> "Analogues":
        return bench.analogues(case, progress=progress)

    def lead(self) -> str:
        return views.summary(self.result)

    def spreads(self) -> Sequence[Spread]:
        return [[[Table("Years", lambda: views.analogues_sheet(self.result))]]]
