"""How the model did in years like this one."""

from typing import Literal

from .base import Result
from .case import Case, Origin


class SkillSplit(Result):
    """One cross-validated score in the analogue years and in the others: a pair of box plots."""

    driver: Literal["reanalysis", "forecast"]
    score: Literal["acc", "ps"]
    analogue: dict[int, float]
    """By year."""
    other: dict[int, float]
    analogue_median: float
    other_median: float
    gain: float
    """The analogue years' median minus the others'."""
    null: list[float]
    """The same gain when analogues are picked for other years' forecasts: what picking alone gives."""
    null_median: float | None
    p: float | None
    """One-sided: how often picking alone gains as much."""


class Precedent(Result):
    year: int
    forecast_pct: float
    observed_pct: float


class DirectRecord(Result):
    """When the model forecast this dry (or wet) before, it was so `hits` times in `len(years)`."""

    dry: bool
    level_pct: float
    """Hindcasts at or beyond this anomaly count: the forecast's own, or a weaker one if too few reach it."""
    years: list[Precedent]
    """Strongest forecast first."""
    hits: int
    base_rate: float
    """The share of all scored years that were on that side of normal."""
    p: float | None
    """The chance of as many hits from years drawn blindly."""
    sentence: str


class ConditionalSkill(Result):
    case: Case
    origin: Origin
    analogue_years: list[int]
    splits: list[SkillSplit]
    record: DirectRecord
    notes: list[str]
