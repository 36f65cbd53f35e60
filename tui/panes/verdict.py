"""Verdict: the evidence summed up, issuing, and the track record."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from rich.console import RenderableType
from rich.text import Text
from textual.binding import Binding

from ...cache.progress import Progress
from ..drawing import look
from ..drawing.sheet import Sheet
from ..screens.dialog import Notice
from ..views import issued as records
from ..views import verdict as views
from ..views.banner import stack
from ..widgets.figure import Page
from ..widgets.figures import Spread
from ..widgets.table import Table
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.case import Case, Origin
    from ...engine.results.issued import Issued, TrackRecord, Verification
    from ...engine.results.verdict import Verdict
    from ...engine.workbench import Workbench


class Standing(NamedTuple):
    verdict: "Verdict"
    issued: "Issued | None"
    track: "TrackRecord"


class VerdictPane(Pane[Standing]):
    BINDINGS = [Binding("I", "issue", "Issue", tooltip="Freeze this forecast and its verdict")]
    WORKING = "Weighing the evidence"

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> Standing:
        verdict = bench.verdict(case, progress=progress)
        return Standing(verdict, bench.issued(case), bench.track_record(progress=progress))

    @property
    def origin(self) -> "Origin":
        return self.result.verdict.origin

    def lead(self) -> Text:
        return views.headline(self.result.verdict)

    def aside(self) -> str:
        issued = self.result.issued
        return f"Issued {issued.issued_at[:10]}, version {issued.version}" if issued else "Not issued"

    def _lines(self) -> Sheet:
        """In a narrow window the threshold, which is the last column, shows only in the words below."""
        sheet = views.verdict_sheet(self.result.verdict)
        threshold = sheet.columns[-1]._replace(priority=0 if self.wide else 2)
        return replace(sheet, columns=[*sheet.columns[:-1], threshold])

    def _detail(self) -> RenderableType:
        lines = self.result.verdict.lines
        line = next((line for line in lines if line.key == self._evidence.key), lines[0])
        return Text.assemble(look.text(f"Threshold: {line.threshold}. ", "dim"), look.text(line.sentence))

    def _bulletin(self) -> RenderableType:
        issued = self.result.issued
        frozen = (
            [records.stamp(issued), views.headline(issued.verdict), records.issued_sheet(issued)]
            if issued
            else []
        )
        return stack(views.summary(self.result.verdict), *frozen)

    def _tallies(self) -> RenderableType:
        track = self.result.track
        sheets = [
            sheet for sheet in (records.tallies_sheet(track), records.pending_sheet(track)) if sheet.rows
        ]
        return stack(*sheets or ["Nothing is issued yet. Press I to issue this forecast."], *track.notes)

    def spreads(self) -> Sequence[Spread]:
        def weighed() -> bool:
            return bool(self.result.verdict.lines)

        self._evidence = Table("Evidence", self._lines, when=weighed, fits=True)
        self._evidence.share, self._evidence.weight = 80, 2
        self._why = Page("In words", self._detail, when=weighed, follows=True)
        verified = Table(
            "Verified",
            lambda: records.track_sheet(self.result.track),
            when=lambda: self.result.track.verified,
            fits=True,
        ).opening()
        return [
            [
                [self._evidence, self._why],
                [
                    Page("Bulletin", self._bulletin),
                    verified,
                    Page("Track record", self._tallies, follows=True),
                ],
            ]
        ]

    async def action_issue(self) -> None:
        """The pane's own action, so that it waits until the verdict is on screen."""
        await self.run_action("app.errand('issue')")

    def on_table_moved(self) -> None:
        self._why.redraw()

    def on_table_opened(self, message: Table.Opened) -> None:
        track = self.result.track
        keys = [row.key for row in records.track_sheet(track).rows]
        chosen = track.verified[keys.index(message.key)]
        self.run_worker(partial(self._open, chosen), group="verification", exclusive=True)

    async def _open(self, listed: "Verification") -> None:
        """The track record leaves out the points, which the maps need."""
        try:
            whole = await self.session.jobs.run(lambda bench, _: bench.verify(listed.case, listed.version))
            self.app.push_screen(Notice("Verification", records.verification_page(whole), "large"))
        except Exception as error:
            self.post_message(self.Failed(error))
