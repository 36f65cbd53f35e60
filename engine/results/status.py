"""What a workspace holds, what it lacks and what to run next."""

from .base import Result
from .training import Training


class Cached(Result):
    """One source's data in one role."""

    role: str
    source: str
    variables: list[str]
    first: str
    """YYYY-MM: the first month, or the first start of a forecast system."""
    last: str
    count: int
    """Starts of a forecast system, members of a simulation, else months."""
    megabytes: float


class CachedStart(Result):
    start: str
    systems: list[str]


class IssuedEntry(Result):
    name: str
    """What is issued under this name, such as JJA-2026_from-2026-05."""
    versions: int


class NextStep(Result):
    command: str
    why: str


class Status(Result):
    root: str
    synthetic: bool
    writable: bool
    domain: tuple[float, float, float, float]
    resolution: float
    predictors: list[str]
    season: str
    climatology: tuple[int, int]
    regions: list[str]
    """The default one first."""
    cached: list[Cached]
    systems: list[str]
    starts: list[CachedStart]
    """Newest first."""
    years: list[int]
    """Those whose season the reanalysis can drive, newest first."""
    training: Training | None
    issued: list[IssuedEntry]
    missing: list[str]
    """Sentences."""
    next_steps: list[NextStep]
    """The most useful first."""
