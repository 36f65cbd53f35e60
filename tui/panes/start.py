"""Start: choose the case, and see what is cached and trained."""

from collections.abc import Callable, Sequence

from rich.console import Group, RenderableType
from rich.table import Table as Grid

from ...cache.months import MONTH_NAMES, Month, Season
from ...engine.results.status import Status
from ..drawing import look
from ..views import status, training
from ..widgets.chooser import Choices, Chooser
from ..widgets.figure import Page
from ..widgets.figures import Spread
from ..widgets.table import Table
from .base import Pane

MODELS = ("default", "vit", "ridge", "cca")
REANALYSIS = "reanalysis"


class StartPane(Pane[Status]):
    """Shows the workspace, not a case, so it has nothing to compute or to clear."""

    def spreads(self) -> Sequence[Spread]:
        case = Chooser("Case", self._lists, fits=True, when=lambda: self.result.starts or self.result.years)
        workspace = Page("Workspace", self._workspace, follows=True)
        data = Table(
            "Data", lambda: status.holdings_sheet(self.result), fits=True, when=lambda: self.result.cached
        )
        model = Page("Model", self._model, when=lambda: self.result.training)
        return [[[case, workspace], [data, model]]]

    def follow(self) -> None:
        self.present(self.session.status)

    enter = follow

    def needs(self) -> str:
        return self.session.problem

    def _model(self) -> RenderableType:
        assert self.result.training
        return training.training_sheet(self.result.training)

    def _workspace(self) -> RenderableType:
        held = self.result
        steps = Grid.grid(padding=(0, 2))
        for step in held.next_steps:
            steps.add_row(look.text(step.command), look.text(step.why, "dim"))
        advice = [look.text("What to do next, in a shell (here, a adds data and t trains)", "strong"), steps]
        advice = advice if held.next_steps else []
        missing = [look.text(sentence, "warn") for sentence in held.missing]
        if not held.training:
            return Group(*advice, "", *missing, "", status.overview(held))
        problem = [look.text(self.session.problem, "bad")] if self.session.problem else []
        return Group(*problem, status.overview(held), *missing, "", *advice)

    def _lists(self) -> list[Choices]:
        held, choice, choose = self.result, self.session.choice, self.session.choose
        starts = {Month.parse(cached.start): cached.systems for cached in held.starts}
        start = self.session.start and Month.parse(self.session.start)
        year = start.year if start else choice.get("year", max(held.years, default=0))

        def drive(month: str, near: int) -> None:
            years = self._years(month)
            year = min(years, key=lambda other: abs(other - near))
            if month == REANALYSIS:
                choose(start=None, year=year, systems=None)
            else:
                choose(start=str(Month(year, MONTH_NAMES.index(month) + 1)), year=None)

        months = [MONTH_NAMES[month - 1] for month in sorted({start.month for start in starts})]
        month = MONTH_NAMES[start.month - 1] if start else REANALYSIS
        usual = Season.parse(held.season)
        seasons = [str(Season(first, usual.length)) for first in range(1, 13)]
        region = choice.get("region", held.regions[0] if held.regions else "")
        return [
            _one("Start", months + [REANALYSIS] * bool(held.years), month, lambda name: drive(name, year)),
            _one(
                "Year", [str(y) for y in self._years(month)], str(year), lambda text: drive(month, int(text))
            ),
            _one("Season", seasons, choice.get("season", held.season), lambda name: choose(season=name)),
            _one("Region", held.regions, region, lambda name: choose(region=name)),
            _one("Model", MODELS, choice.get("model", MODELS[0]), lambda name: choose(model=name)),
            self._systems(starts.get(start, []) if start else []),
        ]

    def _years(self, month: str) -> list[int]:
        if month == REANALYSIS:
            return self.result.years
        starts = [Month.parse(cached.start) for cached in self.result.starts]
        return [start.year for start in starts if MONTH_NAMES[start.month - 1] == month]

    def _systems(self, present: list[str]) -> Choices:
        used = set(self.session.choice.get("systems", present))
        names = sorted(used | set(present)) if present else []

        def tick(row: int) -> None:
            if wanted := used ^ {names[row]}:
                self.session.choose(systems=None if wanted == set(present) else sorted(wanted))

        ticked = [row for row, name in enumerate(names) if name in used]
        return Choices("Systems", names, ticked, tick, several=True)


def _one(title: str, labels: Sequence[str], chosen: str, pick: Callable[[str], None]) -> Choices:
    rows = [row for row, label in enumerate(labels) if label == chosen]

    def picked(row: int) -> None:
        pick(labels[row])

    return Choices(title, labels, rows, picked)
