"""The engine's front door, and the Python API.

Each method imports what it computes with, so that a saved result loads none of it.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...cache.errors import MeiyuError, Obstacle, UsageError
from ...cache.months import Month, Season
from ...cache.progress import Progress, Step, quiet
from ...cache.workers import mapped
from ..regions.specs import region_name
from ..results.case import Case, Origin
from . import cases
from .cases import Names
from .memory import Memory, pinned, remembered

if TYPE_CHECKING:
    import xarray as xr

    from ..monsoon.names import Question
    from ..regions.add import Given, Weight
    from ..results.analogues import Analogues
    from ..results.composite import Composite
    from ..results.conditional import ConditionalSkill
    from ..results.edit import Edit
    from ..results.explanation import Explanation
    from ..results.forecast import Comparison, Forecast, History
    from ..results.issued import Issued, TrackRecord, Verification
    from ..results.monsoon import Monsoon
    from ..results.perturbation import Perturbation
    from ..results.skill import Skill
    from ..results.status import Status
    from ..results.training import Training
    from ..results.verdict import Verdict
    from ..results.whatif import WhatIf


class Workbench(Memory):
    """Ties a workspace to the engine's functions. Threads may share one."""

    @pinned
    def status(self) -> Status:
        from .status import status

        return status(self.workspace)

    def add_region(self, name: str, shape: Given, weight: Weight = "equal") -> list[str]:
        """From a box, a list of stations, or a GeoJSON file: with no name, each of its features."""
        from ..regions.add import add_regions

        return add_regions(self.workspace, name, shape, weight)

    @pinned
    def case(
        self,
        start: str | Month | None = None,
        year: int | None = None,
        season: str | None = None,
        region: str | None = None,
        systems: Names = None,
        model: str = "default",
        require: int | None = None,
    ) -> Case:
        """Left out: the newest start, the workspace's season and first region, and all systems."""
        case = cases.resolve_case(self.workspace, start, year, season, region, systems, model, require)
        if require:
            cases.check_required(self.origin(case), case, require)
        return case

    @pinned
    def cases(self, starts: Names = None, **options: Any) -> list[Case]:
        """One case for each start, oldest first; the options are those of `case`."""
        months = sorted(set(map(Month.parse, cases.split_names(starts))))
        return [self.case(month, **options) for month in months or [None]]

    @pinned
    def sibling_starts(self, case: Case) -> list[Case]:
        """The case from each start that can give its season, oldest first; it is one of them."""
        return [each for each in cases.siblings(self.workspace, case) if each == case or self._can_run(each)]

    def train(self, seed: int = 0, progress: Progress = quiet) -> Training:
        from ..bridge.training.train import train

        return train(self.workspace, seed, progress)

    @remembered
    def origin(self, case: Case) -> Origin:
        return self._bridge().origin(case)

    @remembered
    def forecast(self, case: Case, threshold: str | None = None, progress: Progress = quiet) -> Forecast:
        progress(Step("Forecasting", 0, 1))
        return self._bridge(progress).forecast(case, threshold=threshold)

    @pinned
    def compare(
        self, cases: Sequence[Case], threshold: str | None = None, progress: Progress = quiet
    ) -> Comparison:
        from ..bridge.compare import compare

        forecasts = self.each([("forecast", case, threshold) for case in cases], progress)
        for refused in (one for one in forecasts if isinstance(one, MeiyuError)):
            raise refused
        return compare(forecasts)

    @pinned
    def observed(self, season: str) -> xr.Dataset:
        """Every observed year's `mm` and `anomaly_pct` on (year, point), at the forecast's points."""
        return (
            self._bridge().observed(season)[["mm", "anomaly_pct", "normal_mm"]].drop_attrs().copy(deep=True)
        )

    @remembered
    def history(self, case: Case, point: str, progress: Progress = quiet) -> History:
        progress(Step("Reading the record", 0, 1))
        return self._bridge(progress).history(case, point)

    @pinned
    def skill(
        self,
        season: str | None = None,
        start_month: int | None = None,
        systems: Names = None,
        region: str | None = None,
        progress: Progress = quiet,
    ) -> Skill:
        """Cross-validated; driven by reanalysis unless a start month is given."""
        settings = self.workspace.settings
        if start_month not in (None, *range(1, 13)):
            raise UsageError(f"{start_month} is not a month. Give a start month from 1 to 12.")
        season = str(Season.parse(season or settings.season))
        region = region and region_name(settings, region)
        return self._skill(season, start_month, cases.system_names(self.workspace, systems), region, progress)

    @pinned
    def skills(
        self,
        season: str | None = None,
        region: str | None = None,
        systems: Names = None,
        progress: Progress = quiet,
    ) -> list[Skill]:
        """Reanalysis-driven and then from each start month, longest lead first: those that can be scored."""
        months = cases.start_months(self.workspace, season, systems)
        attempts = [
            self.attempt(self.skill, season, m, m and systems, region, progress) for m in [None, *months]
        ]
        for obstacle in (each for each in attempts if isinstance(each, Obstacle)):
            raise obstacle
        # With no reanalysis, the first attempt falls back to one of the start months.
        found = {each.start_month: each for each in attempts if not isinstance(each, MeiyuError)}
        if not found:
            raise next(each for each in reversed(attempts) if isinstance(each, MeiyuError))
        return [found[month] for month in [None, *months] if month in found]

    @remembered
    def analogues(
        self, case: Case, years: tuple[int, int] | None = None, progress: Progress = quiet
    ) -> Analogues:
        """`years` is the first and last candidate; by default the scored years."""
        from ..evidence.analogues import analogues

        return analogues(self._bridge(progress), self.forecast(case, progress=progress), years)

    @remembered
    def conditional_skill(self, case: Case, progress: Progress = quiet) -> ConditionalSkill:
        from ..evidence.conditional import conditional_skill

        return conditional_skill(self._bridge(progress), self.analogues(case, progress=progress))

    @remembered
    def composite(self, case: Case, progress: Progress = quiet) -> Composite:
        from ..evidence.composite import composite

        return composite(self._bridge(progress), self.analogues(case, progress=progress), progress)

    @remembered
    def explain(self, case: Case, method: str = "lrp", progress: Progress = quiet) -> Explanation:
        """`method` is lrp, ig or gig, several with commas, or all."""
        from ..evidence.attribution.explain import explain

        methods: Any = cases.split_names("lrp,ig,gig" if method == "all" else method) or [method]
        return explain(self._bridge(progress), case, methods, progress)

    @remembered
    def perturb(
        self,
        case: Case,
        method: Any = "lrp",
        fraction: float = 0.05,
        masks: int = 100,
        analogues: bool = True,
        progress: Progress = quiet,
    ) -> Perturbation:
        """The case, and then its analogue years. Each step's `partial` is the result so far."""
        from ..evidence.attribution.perturb import perturb

        ranked = analogues and self.forecast(case, progress=progress).region.anomaly_pct is not None
        years = self.analogues(case, progress=progress).kept if ranked else []
        return perturb(self._bridge(progress), case, years, method, fraction, masks, progress)

    @pinned
    def inputs(self, case: Case) -> xr.DataArray:
        """Standardised anomalies on (predictor, lat, lon); the mean over systems."""
        return self._bridge().inputs(case).mean("system")

    @pinned
    def whatif(self, case: Case, edits: Sequence[Edit], progress: Progress = quiet) -> WhatIf:
        from ..evidence.whatif import whatif

        forecast = self.forecast(case, progress=progress)
        return whatif(self._bridge(progress), forecast, edits).model_copy(deep=True)

    @remembered
    def verdict(self, case: Case, progress: Progress = quiet) -> Verdict:
        from .verdict import verdict

        return verdict(self, self._bridge(progress), case, progress)

    @pinned
    def issue(self, case: Case, note: str | None = None, progress: Progress = quiet) -> Issued:
        """Freezes the forecast and its verdict; issuing it again adds a version."""
        from ..records.issue import issue

        return issue(
            self._bridge(progress), self.forecast(case, progress=progress), self.verdict(case, progress), note
        )

    @pinned
    def issued(self, case: Case, version: int | None = None) -> Issued | None:
        """The newest version unless one is asked for; None if the case was never issued."""
        from ..records.stored import find

        return find(self.workspace, case, version)

    @pinned
    def verify(self, case: Case, version: int | None = None, progress: Progress = quiet) -> Verification:
        from ..records.verify import verify_case

        progress(Step("Verifying", 0, 1))
        return verify_case(self.workspace, case, version)

    @pinned
    def track_record(self, progress: Progress = quiet) -> TrackRecord:
        from ..records.track import track_record

        return track_record(self.workspace, progress)

    @pinned
    def monsoon(
        self,
        index: str = "SA",
        lead: int = 4,
        hindcast: tuple[int, int] | None = None,
        year: int | None = None,
        season: str = "MJJAS",
        progress: Progress = quiet,
    ) -> Monsoon:
        """`index` is AF, SA, SCS, EA, a region or a box. It needs no trained model."""
        from ..monsoon.names import question

        return self._monsoon(question(self.workspace.settings, index, lead, season, hindcast, year), progress)

    @remembered
    def _monsoon(self, question: Question, progress: Progress) -> Monsoon:
        from ..monsoon.run import monsoon

        return monsoon(self.workspace, question, progress, mapped)

    @remembered
    def _skill(
        self,
        season: str,
        start_month: int | None,
        systems: tuple[str, ...] | None,
        region: str | None,
        progress: Progress,
    ) -> Skill:
        from ..bridge.assess import assess

        return assess(self._bridge(progress), season, start_month, systems, region)

    def _can_run(self, case: Case) -> bool:
        return not isinstance(self.attempt(self.origin, case), MeiyuError)
