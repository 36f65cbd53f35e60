"""What a GRIB message holds, and for which month."""

from datetime import datetime, timedelta
from typing import Any, NamedTuple

import eccodes
import numpy as np

from ...errors import MeiyuError
from ...months import Month
from ...variables import identify
from ..centres import system_name
from ..piece import MAX_FIELD_VALUES, Grid, Request

_MEANS_OF_DAILY_MEANS = ("moda", "edmo", "mdfa")
# MARS types that are spreads, extremes or normals.
_STATISTICS = ("fcmax", "fcmin", "fcstdev", "hcmean", "es", "estdtm", "taes", "wes", "ses", "cs", "cl")
# GRIB 1's code table 5, with JRA-55's additions. The codes between them are sums and variances.
_MEANS_OF_MANY = (113, 115, 123, 128, 130)
_REANALYSES = {"ea": "era5", "ei": "era-interim", "l5": "era5-land"}


class Label(NamedTuple):
    """What the members of one field have in common."""

    variable: str
    units: str
    source: str | None
    start: Month | None
    month: Month
    grid: Grid


class Message:
    def __init__(self, handle: Any) -> None:
        self.handle = handle

    def number(self, key: str) -> int:
        return eccodes.codes_get_long(self.handle, key)

    def has(self, key: str) -> bool:
        return bool(eccodes.codes_is_defined(self.handle, key))

    def text(self, key: str) -> str:
        return eccodes.codes_get_string(self.handle, key) if self.has(key) else ""

    def month(self, key: str) -> Month:
        digits = f"{self.number(key)}"
        return Month.parse(f"{digits[:4]}-{digits[4:6]}")

    def moment(self, prefix: str) -> datetime:
        return datetime.strptime(
            f"{self.number(prefix + 'Date')}{self.number(prefix + 'Time'):04d}", "%Y%m%d%H%M"
        )

    def values(self, grid: Grid) -> np.ndarray:
        eccodes.codes_set_double(self.handle, "missingValue", np.nan)
        values = eccodes.codes_get_double_array(self.handle, "values").astype(np.float32)
        if self.number("jPointsAreConsecutive"):
            return values.reshape(grid.lons.size, grid.lats.size).T
        return values.reshape(grid.lats.size, grid.lons.size)


class Labeller:
    """Says what a message holds. Names and grids are slow to work out, so each is worked out once."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._names: dict[tuple, tuple[str, str] | None] = {}
        self._grids: dict[str, Grid] = {}

    def __call__(self, message: Message) -> Label | None:
        # GRIB 2's code table 4.7 says what was made of an ensemble: 0 and 1 are its mean.
        derived = message.number("derivedForecast") if message.has("derivedForecast") else None
        kind = message.text("type") if derived is None else "em" if derived < 2 else "es"
        key = kind, message.number("paramId"), message.text("levelType"), message.number("level")
        if key not in self._names:
            self._names[key] = self._name(message, kind)
        if (name := self._names[key]) is None:
            return None
        section = message.text("md5GridSection")
        if section not in self._grids:
            self._grids[section] = _grid(message)
        variable, units = name
        if message.has("verifyingMonth"):
            # The validity date is the month's end, and a lagged member's own date is before the start.
            start = message.month("indexingDate" if message.has("indexingDate") else "dataDate")
            centre = message.text("origin") or message.text("centre")
            source = system_name(centre, message.number("system")) if message.has("system") else None
            return Label(
                variable, units, source, start, message.month("verifyingMonth"), self._grids[section]
            )
        start, month = _months(message, self._request.role == "forecast")
        if variable == "tp" and units in ("m", "kg m**-2"):
            if message.text("stream") in _MEANS_OF_DAILY_MEANS:
                units += "/day"
            elif not self._request.units and (
                message.text("stepType") != "accum" or _is_mean_of_many(message)
            ):
                raise MeiyuError(
                    f"its rain is a mean of amounts in '{units}', and it does not say over how many hours"
                    " each fell. Give the rate with --units, such as mm/day."
                )
        return Label(
            variable, units, _REANALYSES.get(message.text("class")), start, month, self._grids[section]
        )

    def _name(self, message: Message, kind: str) -> tuple[str, str] | None:
        name, request = message.text("shortName"), self._request
        level = message.number("level") if message.text("typeOfLevel") == "isobaricInhPa" else None
        variable = identify(name, level)
        if kind in _STATISTICS:
            request.skipped.add(f"{name} ({kind})")
            return None
        if variable is None or request.variable not in (None, variable):
            request.skipped.add(variable or name + (f" at {level} hPa" if level else ""))
            return None
        if kind == "em":
            request.notes.append("It holds ensemble means, which count as one member.")
        return variable, message.text("units")


def _months(message: Message, is_forecast: bool) -> tuple[Month | None, Month]:
    """The start and month of a message that has no seasonal forecast's own keys."""
    if message.text("stream") in _MEANS_OF_DAILY_MEANS:
        # For rain the data date lies in the month before.
        return None, message.month("validityDate")
    issued = message.moment("data")
    if message.text("stream") != "mnth":
        # The first of them may be a day early, and there are from 1 to 24 a day.
        if _is_mean_of_many(message):
            first, count = _month_at(issued), message.number("numberIncludedInAverage")
            if first and count / first.days in (1, 2, 4, 8, 24):
                return None, first
        elif message.text("stepType") in ("avg", "accum"):
            eccodes.codes_set_string(message.handle, "stepUnits", "h")
            begin, end = (issued + timedelta(hours=message.number(key)) for key in ("startStep", "endStep"))
            first, start = _month_at(begin), _month_at(issued)
            if first and _month_at(end) == first.plus(1):
                return (start if is_forecast or start != first else None), first
    raise MeiyuError(
        f"it is not monthly means: its {message.text('shortName')} is for {issued:%Y-%m-%d %H:%M}. Download"
        " monthly means (for ERA5, 'monthly averaged reanalysis'), or make NetCDF with `cdo -f nc monmean`."
    )


def _is_mean_of_many(message: Message) -> bool:
    """GRIB 1's mean of many analyses or short forecasts, as in JRA-55."""
    return message.number("edition") == 1 and message.number("timeRangeIndicator") in _MEANS_OF_MANY


def _month_at(moment: datetime) -> Month | None:
    """The month that begins within a day of the moment."""
    later = moment + timedelta(days=1)
    return Month(later.year, later.month) if later.day <= 2 else None


def _grid(message: Message) -> Grid:
    kind = message.text("gridType")
    if kind not in ("regular_ll", "regular_gg") or message.text("alternativeRowScanning") == "1":
        raise MeiyuError(
            f"its grid ({kind}) is not rows of latitude by columns of longitude."
            " Download it on a regular grid, or convert it with `cdo remapbil`."
        )
    rows, columns = message.number("Nj"), message.number("Ni")
    if rows * columns > MAX_FIELD_VALUES:
        raise MeiyuError(
            f"its grid of {rows:,} x {columns:,} is over the limit of {MAX_FIELD_VALUES:,} cells."
        )
    lats, lons = (eccodes.codes_get_double_array(message.handle, key) for key in ("latitudes", "longitudes"))
    if message.number("jPointsAreConsecutive"):
        return Grid(lats[:rows].copy(), lons[::rows].copy())
    return Grid(lats[::columns].copy(), lons[:columns].copy())
