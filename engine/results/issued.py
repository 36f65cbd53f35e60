"""Issued forecasts and how they turned out.

`Issued` is a stored format, and so is every type inside it: a field may be added only with a default,
and none may be renamed or removed.
"""

from typing import Any, Literal

from .base import Result
from .case import Case, Origin
from .verdict import Overall, Verdict

Tercile = Literal["below", "normal", "above"]


class IssuedValues(Result):
    anomaly_pct: float | None
    anomaly_std: float | None
    mm: float | None
    normal_mm: float | None
    lower_mm: float | None
    """The bound between the dry and the middle tercile."""
    upper_mm: float | None
    p_below: float | None
    p_normal: float | None
    p_above: float | None


class IssuedPoint(IssuedValues):
    id: str
    label: str
    lat: float
    lon: float


class IssuedRegion(IssuedValues):
    weights: dict[str, float]
    """By point, so that redrawing the region later does not change what was issued."""
    lower_pct: float | None
    """A region's terciles are of its percentage anomaly; of its amount only where it has no percentage."""
    upper_pct: float | None


class Issued(Result):
    format: Literal[1] = 1
    name: str
    """Such as JJA-2026_from-2026-05. All versions of one season's forecast from one start share it."""
    version: int
    issued_at: str
    """ISO 8601, UTC."""
    note: str | None
    case: Case
    origin: Origin
    verdict: Verdict
    regions: dict[str, IssuedRegion]
    """The case's first."""
    points: list[IssuedPoint]
    cell: tuple[float, float] | None
    observed_source: str
    provenance: dict[str, Any]
    """The program's version, the training run, the settings and the data's hashes."""


class Outcome(Result):
    issued_pct: float | None
    observed_pct: float | None
    issued_mm: float | None
    observed_mm: float | None
    tercile: Tercile | None
    """Where the observed rain fell."""
    probability: float | None
    """What was issued for that tercile."""
    right_sign: bool | None


class PointOutcome(Outcome):
    id: str
    label: str
    lat: float
    lon: float


class Verification(Result):
    name: str
    version: int
    issued_at: str
    real_time: bool
    """Whether it was issued by the end of the season's first month, for a year that no fit had seen."""
    note: str | None
    case: Case
    """As issued."""
    origin: Origin
    overall: Overall | None
    acc: float | None
    ps: float | None
    rpss: float | None
    regions: dict[str, Outcome]
    points: list[PointOutcome]
    cell: tuple[float, float] | None
    notes: list[str]


class Pending(Result):
    name: str
    version: int
    issued_at: str
    case: Case
    overall: Overall | None
    issued_pct: float | None
    reason: str


class Tally(Result):
    group: str
    """real time, after the event, or the verdict that the forecasts had."""
    count: int
    acc: float | None
    """The mean, as are `ps` and `rpss`."""
    ps: float | None
    rpss: float | None
    right_sign: int
    """How many had the sign of their own region right."""


class TrackRecord(Result):
    synthetic: bool
    verified: list[Verification]
    """Oldest first: each observed forecast's newest version, after its last real-time one if that differs.

    Their `points` are empty: `verify` gives them.
    """
    pending: list[Pending]
    tallies: list[Tally]
    """In-sample forecasts are in none of them."""
    notes: list[str]
