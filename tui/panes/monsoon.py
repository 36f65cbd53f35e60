"""Monsoon: the ensemble's forecast of one index at one lead, and how far to trust it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.binding import Binding

from ...cache.errors import UsageError
from ...cache.months import Season
from ...cache.progress import Progress
from ...engine.monsoon.names import INDICES, LEADS, SUMMER
from ..screens.prompt import Field, Prompt
from ..views.monsoon import pictures, sentences, tables
from ..widgets.figure import Picture
from ..widgets.figures import Spread
from ..widgets.map import MapView
from ..widgets.table import Table
from ..widgets.viewer import after
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.monsoon import Monsoon
    from ...engine.workbench import Workbench


class MonsoonPane(Pane["Monsoon"]):
    BINDINGS = [
        Binding("o", "option('index')", "Index", tooltip="One of the four monsoons, or a region of yours"),
        Binding("d", "option('lead')", "Lead", tooltip="Months from the start to the season"),
        Binding(
            "y", "option('years')", "Years", tooltip="The year to forecast, the years to score, the season"
        ),
        Binding("m", "method", "Method", tooltip="Chart the next method's hindcasts"),
        Binding("f", "field", "Field", tooltip="Map the next field's predictors"),
    ]
    WORKING = "Reading the rain"
    NEEDS_CASE = False

    options: dict[str, Any] = {"index": "SA", "lead": 4, "season": SUMMER}

    _method = "nested"
    _field = "all"

    def work(self, bench: "Workbench", progress: Progress) -> "Monsoon":
        return bench.monsoon(**self.options, progress=progress)

    def shows(self, so_far: object) -> bool:
        return hasattr(so_far, "noise_floor")

    def subject(self) -> str:
        if self.has_result:
            return sentences.title(self.result)
        return "{index} monsoon, {season}, lead {lead}".format(**self.options)

    def export(self, result: "Monsoon", bench: "Workbench", path: Path, progress: Progress) -> None:
        from ..report.monsoon import write_monsoon

        write_monsoon(bench, result, path, progress)

    def lead(self) -> str:
        return sentences.summary(self.result)

    def aside(self) -> str:
        return f"Start {self.result.start}"

    def cautions(self) -> list[str]:
        return [f"{sentences.subtitle(self.result)}.", *self.result.notes]

    def spreads(self) -> Sequence[Spread]:
        def hindcasts() -> pictures.Lines:
            method = self._method if self._method in self.result.skill else "nested"
            return pictures.hindcast_chart(
                self.result, method, sentences.method_name(self.result, method).lower()
            )

        def usage() -> pictures.Map:
            return pictures.usage_map(
                self.result, self._field if self._field in self.result.fields else "all"
            )

        skill = Table("Skill", lambda: tables.skill_sheet(self.result), fits=True)
        forecast = Table("Forecast", lambda: tables.forecast_sheet(self.result))
        chart = Picture("Chart", hindcasts)
        floor = Picture("Noise", lambda: pictures.floor_chart(self.result))
        members = Table("Members", lambda: tables.members_sheet(self.result))
        spread = Picture("Spread", lambda: pictures.spread_chart(self.result), when=lambda: self.wide)
        years = Table("Years", lambda: tables.years_sheet(self.result), fits=True)
        extremes = Picture("Extremes", lambda: pictures.extremes_chart(self.result))
        listed = Table(
            "List", lambda: tables.predictors_sheet(self.result), when=lambda: self.result.predictors
        )
        fields = Picture("Fields", lambda: pictures.fields_chart(self.result))
        domain = MapView("Rain", lambda: pictures.domain_map(self.result))
        modes = Table(
            "Modes", lambda: tables.modes_sheet(self.result), when=lambda: self.wide and self.result.modes
        )
        patterns = MapView("EOF", lambda: pictures.mode_map(self.result), when=lambda: self.result.modes)
        return [
            [[skill, forecast], [chart, floor]],
            [[members, spread], [years, extremes]],
            [[MapView("Map", usage)], [listed, fields]],
            [[domain], [patterns, modes]],
        ]

    def action_method(self) -> None:
        if self.showing("Chart"):
            self._method = after(self._method, list(self.result.skill))
        self.view("Chart")
        self.redraw()

    def action_field(self) -> None:
        if self.showing("Map"):
            self._field = after(
                self._field, ["all", *(name for name, used in self.result.fields.items() if used)]
            )
        self.view("Map")
        self.redraw()

    def action_option(self, name: str) -> None:
        if name == "years":
            self._ask_years()
            return
        labels: dict[Any, str]
        if name == "lead":
            season = Season.parse(self.options["season"])
            starts = {lead: Season((season.first - lead - 1) % 12 + 1, 1) for lead in LEADS}
            labels = {lead: f"{lead} months: data up to {start}" for lead, start in starts.items()}
        else:
            regions = self.session.status.regions if self.session.status else []
            labels = {key: f"{key}: {index.name}" for key, index in INDICES.items()}
            labels |= {region: region for region in regions if region not in labels}
        self.pick(name.title(), labels, self.options[name], lambda value: self._change(**{name: value}))

    def _ask_years(self, typed: Sequence[str] = (), problem: str = "") -> None:
        from ..cli.options import year_range

        def answered(answers: list[str] | None) -> None:
            if answers is None:
                return
            year, hindcast, season = answers
            try:
                if year and not (year.isdecimal() and len(year) == 4):
                    raise UsageError(f"'{year}' is not a year.")
                span, months = year_range(hindcast or None, "The hindcast"), Season.parse(season or SUMMER)
            except UsageError as error:
                self._ask_years(answers, str(error))
            else:
                self._change(year=int(year) if year else None, hindcast=span, season=str(months))

        now = self.options
        typed = typed or [
            str(now.get("year") or ""),
            "-".join(map(str, now.get("hindcast") or ())),
            now["season"],
        ]
        labels = (
            "Year to forecast; empty for the newest",
            "Years to score, such as 2005-2016; empty for the last",
            "Season",
        )
        self.app.push_screen(Prompt("Years", list(map(Field, labels, typed)), problem), answered)

    def _change(self, **options: Any) -> None:
        self.options = self.options | options
        self.recompute()
