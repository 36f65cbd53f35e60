"""Skill: how the models did in hindcasts, and in years like this one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.console import RenderableType
from textual.binding import Binding

from ...cache.errors import MeiyuError
from ...cache.months import Month
from ...cache.progress import Progress, Step
from ..drawing import look
from ..views import conditional, words
from ..views import skill as views
from ..views.banner import stack
from ..widgets.figure import Page, Picture
from ..widgets.figures import Spread
from ..widgets.map import MapView
from ..widgets.table import Table
from ..widgets.viewer import after
from .base import Pane

if TYPE_CHECKING:
    from ...engine.results.case import Case
    from ...engine.results.conditional import ConditionalSkill
    from ...engine.results.skill import Skill
    from ...engine.workbench import Workbench


class Skills(NamedTuple):
    """Filled in from the first field to the last."""

    own: "Skill"
    """Of hindcasts driven as the case is."""
    conditional: "ConditionalSkill | MeiyuError | None" = None
    drivers: "Sequence[Skill]" = ()


class SkillPane(Pane[Skills]):
    BINDINGS = [
        Binding("m", "model", "Model", tooltip="Map and chart the next model"),
        Binding("f", "score", "Score", tooltip="Chart the next score, year by year"),
        Binding("d", "driver", "Driver", tooltip="Reanalysis-driven skill, or another start month's"),
    ]
    WORKING = "Scoring the hindcasts"

    _model = "default"
    _score = "acc"
    _driver = ""

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> Skills:
        month = Month.parse(case.start).month if case.start else None
        skills = Skills(bench.skill(case.season, month, case.systems, case.region, progress))
        progress(Step("Scoring the analogue years", 0, 0, skills))
        skills = skills._replace(
            conditional=bench.attempt(lambda: bench.conditional_skill(case, progress=progress))
        )
        progress(Step("Scoring the other start months", 0, 0, skills))
        return skills._replace(drivers=bench.skills(case.season, case.region, case.systems, progress))

    def shows(self, so_far: object) -> bool:
        return isinstance(so_far, Skills)

    def begin(self, case: "Case") -> None:
        self._driver, self._model = "", case.model

    @property
    def skill(self) -> "Skill":
        chosen = (skill for skill in self.result.drivers if words.driver(skill.start_month) == self._driver)
        return next(chosen, self.result.own)

    def lead(self) -> str:
        years = words.spans(self.skill.years["year"].values.tolist())
        return f"{views.title(self.skill)}, {years}."

    def aside(self) -> str:
        return f"Driven by {words.driver(self.skill.start_month)}"

    def cautions(self) -> list[str]:
        return words.left_out_lines(self.skill.left_out) + self.skill.notes

    def _conditional(self) -> RenderableType:
        result = self.result.conditional
        assert result is not None
        if isinstance(result, MeiyuError):
            return look.text(result)
        record = conditional.record_sheet(result) if result.record.years else None
        return stack(conditional.summary(result), conditional.splits_sheet(result), record)

    def spreads(self) -> Sequence[Spread]:
        models = Table("Models", lambda: views.skill_sheet(self.skill), fits=True)
        gains = Table("Gains", lambda: views.gaps_sheet(self.skill), fits=True, follows=True)
        starts = Table(
            "Starts",
            lambda: views.starts_sheet(list(self.result.drivers), self._model),
            when=lambda: len(self.result.drivers) > 1,
            fits=True,
        ).opening()
        years = Table("Years", lambda: views.years_sheet(self.skill))
        chart = Picture("Chart", self._chart)
        skill_map = MapView("Map", lambda: views.skill_map(self.skill, self._model))
        reliability = Picture("Reliability", lambda: views.reliability_chart(self.skill, self._model))
        like_this = Page("Conditional", self._conditional, when=lambda: self.result.conditional)
        return [
            [[models, gains, starts, years], [chart, skill_map]],
            [[reliability], [like_this]],
        ]

    def _chart(self) -> RenderableType:
        if self._score == "region":
            return views.region_chart(self.skill, self._model)
        return views.years_chart(self.skill, self._score)

    def action_model(self) -> None:
        self._model = after(self._model, list(self.skill.models))
        self.redraw()

    def action_score(self) -> None:
        if self.showing("Chart"):
            self._score = after(self._score, [*views.SCORES, "region"])
        self.view("Chart")
        self.redraw()

    def action_driver(self) -> None:
        names = [words.driver(skill.start_month) for skill in self.result.drivers or [self.result.own]]
        self._drive(after(words.driver(self.skill.start_month), names))

    def on_table_opened(self, message: Table.Opened) -> None:
        self.view("Models")
        self._drive(message.key)

    def _drive(self, name: str) -> None:
        self._driver = name
        self._model = self._model if self._model in self.skill.models else "default"
        self.redraw()
