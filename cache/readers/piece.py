"""The normal form that every reader yields.

A reader says what a file holds and where and when it applies. It converts nothing: units, coordinate order,
limits and regridding are the business of `importing.convert`. It raises MeiyuError without the file's name,
which its caller puts in front.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

import numpy as np

from ..errors import MeiyuError
from ..months import Month, Season

Role = Literal["reanalysis", "forecast", "simulation", "observed", "index"]
ROLES: tuple[Role, ...] = get_args(Role)
# A global grid of 0.05 degrees, the finest of the rain products, has 26 million cells.
MAX_FIELD_VALUES = 60_000_000
# No month has had this much rain in millimetres, and none has had less than none.
MISSING_CODES = frozenset(
    {-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -32768}
    | {32766, 32744, 32767, 9999.9, 99999, 999998, 999999}
)
# Stations do get moved across town. Further than this many degrees, two stations share an ID.
FURTHEST_MOVE = 1.0
ASK_PERIOD = "Say which with --period month, --period year or a season such as --period JJA."


def degrees_apart(lat: float, lon: float, other_lat: float, other_lon: float) -> float:
    """The larger of the two differences."""
    return max(abs(lat - other_lat), abs((lon - other_lon + 180) % 360 - 180))


@dataclass(frozen=True, eq=False)
class Grid:
    """Axes in the file's own order and longitude convention."""

    lats: np.ndarray
    lons: np.ndarray


@dataclass(frozen=True, eq=False)
class Stations:
    ids: Sequence[str]
    labels: Sequence[str]
    lats: np.ndarray
    """NaN where the file does not say. They are then taken from the cache, or the file is refused."""
    lons: np.ndarray

    @cached_property
    def positions(self) -> dict[str, int]:
        return {station: position for position, station in enumerate(self.ids)}

    def far_from(self, other: "Stations") -> str | None:
        """The first station that the other set puts too far away to be the same one."""
        for station, lat, lon in zip(self.ids, self.lats.tolist(), self.lons.tolist(), strict=True):
            row = other.positions.get(station)
            if row is not None and degrees_apart(lat, lon, other.lats[row], other.lons[row]) > FURTHEST_MOVE:
                return station
        return None

    def position(self, station: str) -> str:
        row = self.positions[station]
        return f"{self.lats[row]:g},{self.lons[row]:g}"

    def differs_from(self, more: "Stations") -> bool:
        """Whether a set that holds all these stations places or names any of them otherwise."""
        rows = [more.positions[station] for station in self.ids]
        moved = (self.lats != more.lats[rows]) | (self.lons != more.lons[rows])
        return bool(moved.any()) or list(self.labels) != [more.labels[row] for row in rows]


@dataclass(frozen=True, eq=False)
class Piece:
    """Some months of one variable. A big file is yielded as many pieces, in any order."""

    variable: str
    """A key of `VARIABLES`."""
    units: str | None
    """As the file spells them. Rain in "mm" is the total over each period."""
    values: np.ndarray
    """(time, *place), or (member, time, *place) when `members` is given. NaN where missing."""
    months: np.ndarray
    """`Month.serial` of each period's first month."""
    place: Grid | Stations | None
    """A grid adds the axes (lat, lon), stations add one axis, an index adds none."""
    length: int = 1
    """Months in each period: more than one for seasonal values."""
    start: Month | None = None
    """A forecast's nominal start."""
    members: Sequence[str] | None = None
    source: str | None = None
    """Only where the file names it beyond doubt."""
    run: str | None = None
    """A simulation's own name for its run, which joins the files of that run."""
    listed: np.ndarray | None = None
    """For tables, true where the file has a cell. A listed NaN erases a cached value under `--replace`."""
    days: Sequence[int] = ()
    """Where a file has only part of a month, the time axis is these days of it, counted from 0. Each value is
    the day's share of the month's, and other files may bring the rest of its `month_days`."""
    month_days: int = 0
    stamped: bool = False
    """The file gives only a date in each period, so `months` are those of the dates and `length` a guess."""


class UnknownFormat(MeiyuError):
    """No reader knows the file. In a folder or an archive it may be just a note."""


def _unwatched(fraction: float) -> None:
    """Not a lambda, which could not be sent to a worker."""


@dataclass
class Request:
    """What the user said about the files, and the way back for what a reader has to say."""

    role: Role
    variable: str | None = None
    """A key of `VARIABLES`: names an unnamed field, or picks one of several."""
    units: str | None = None
    """Overrides `Piece.units` during conversion, as `start` fills `Piece.start`."""
    start: Month | None = None
    source: str | None = None
    member: str | None = None
    """Names a simulation's run, or a forecast's member that has no number."""
    period: str | None = None
    """What each value covers where a file gives only dates: "month", "year" or a season."""
    other_members: str | None = None
    """Whether replacing a forecast is to "keep" or "drop" the cached members that the files lack."""
    stations: Path | None = None
    """A second table that holds the stations' coordinates."""
    encoding: str | None = None
    column: str | None = None
    sheet: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()
    skipped: set[str] = field(default_factory=set)
    """Variables in the files that meiyu does not keep."""
    notes: list[str] = field(default_factory=list)
    advance: Callable[[float], None] = _unwatched
    """Takes the fraction of the current file that has been read. May raise `Cancelled`."""

    @property
    def season(self) -> Season | None:
        """`period`, unless it is any single month."""
        if self.period in (None, "month"):
            return None
        return Season(1, 12) if self.period == "year" else Season.parse(self.period)

    @property
    def codes(self) -> list[float]:
        """Those of `missing` that are numbers."""
        numbers = []
        for code in self.missing:
            with suppress(ValueError):
                numbers.append(float(code))
        return numbers
