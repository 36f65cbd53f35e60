"""Which forecast a result is about, and what made it."""

from typing import Literal

from .base import Result

ModelName = Literal["default", "vit", "ridge", "cca"]


class Case(Result):
    start: str | None
    """YYYY-MM for a case driven by forecast systems; None for one driven by reanalysis."""
    year: int
    """The year of the season's last month."""
    season: str
    region: str
    """A region of the workspace, or a box written S,N,W,E."""
    systems: tuple[str, ...] | None = None
    """The systems asked for; None for all that have this start."""
    model: ModelName = "default"


class LeftOut(Result):
    system: str
    reason: str


class Origin(Result):
    synthetic: bool
    systems: list[str]
    """The systems used; empty when reanalysis drives the case."""
    left_out: list[LeftOut]
    """With `systems`, all that could have been used: the 8 of "5 of 8"."""
    sample: Literal["held-out", "new", "in-sample"]
    """held-out: a scored year, from the fold that never saw it. new: a year that no fit saw."""
    fold: int | None
    """Counted from 0; None for the final model."""
    model_id: str
    normal_years: tuple[int, int]
    notes: list[str]
    """Sentences that the reader must see beside the numbers, such as which cells are masked."""


class Outline(Result):
    """A region as a map draws it."""

    name: str
    box: tuple[float, float, float, float]
    """South, north, west, east; east is greater than west, and may pass 180."""
    rings: list[list[tuple[float, float]]]
    """Closed lines of (lon, lat): the box, or a polygon's rings."""
