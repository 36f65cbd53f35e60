"""Past years ranked by their likeness to a forecast."""

from .base import Result
from .case import Case, Origin


class AnalogueYear(Result):
    year: int
    acc_all: float | None
    acc_region: float | None
    dry_coverage: float
    """Percentage of the region's points below normal."""
    wet_coverage: float
    distance: float
    ranks: tuple[int, int, int, int]
    """By acc_all, acc_region, coverage and distance."""
    rank_sum: int
    observed_pct: float
    kept: bool


class Analogues(Result):
    case: Case
    origin: Origin
    forecast_pct: float
    dry: bool
    """Whether years were ranked by dry coverage, not wet."""
    years: list[AnalogueYear]
    """Every candidate, best first."""

    @property
    def kept(self) -> list[int]:
        """The analogue years, best first."""
        return [row.year for row in self.years if row.kept]
