"""Which months a NetCDF variable's fields stand for."""

import calendar
import re
from collections import Counter
from typing import NamedTuple

import cftime
import netCDF4
import numpy as np

from ...errors import MeiyuError
from ...months import Month
from .axes import Axes, attribute, numbers

_CALENDARS = {"360": "360_day", "365": "noleap", "no_leap": "noleap", "": "standard"}
_DAYS = {"day": 1.0, "hour": 1 / 24, "minute": 1 / 1440, "second": 1 / 86400, "nanosecond": 1e-9 / 86400}
MONTHLY_MEANS = "Get monthly means, or make them with `cdo monmean`."


class Stamp(NamedTuple):
    month: int
    """`Month.serial`."""
    day: float
    """Days since the month began."""
    days: int
    """The month's length in the file's own calendar."""

    @property
    def nearest_edge(self) -> int | None:
        """The month that begins within a day of it. Some files end a period on its last day."""
        return self.month if self.day < 1 else self.month + 1 if self.days - self.day <= 1 else None


class Slot(NamedTuple):
    """One period, and the positions on the time dimensions that hold it."""

    first: int
    length: int
    index: dict[str, int]
    start: Month | None = None


def stamps(variable: netCDF4.Variable, values: np.ndarray | None = None) -> list[Stamp]:
    """`values` are those of the variable's bounds, which share its units."""
    values = np.ravel(numbers(variable) if values is None else values)
    units, name = attribute(variable, "units"), attribute(variable, "calendar").lower()
    try:
        if match := re.match(r"months? since (\d{1,4})-(\d{1,2})", units, re.IGNORECASE):
            months = Month(int(match[1]), int(match[2])).serial + values.astype(float)
            found = [Stamp(int(month // 1), month % 1 * 30, 30) for month in (months + 1e-4).tolist()]
        elif " since " in units.lower():
            dates = np.ravel(cftime.num2date(values, units, _CALENDARS.get(name, name)))
            found = [
                Stamp(Month(d.year, d.month).serial, d.day - 1 + d.hour / 24 + d.minute / 1440, d.daysinmonth)
                for d in dates
            ]
        else:
            found = [_spelled(value) for value in values.tolist()]
        if not all(1 <= Month.from_serial(stamp.month).year <= 9998 for stamp in found):
            raise ValueError("years out of range")
    except (ValueError, OverflowError, TypeError, AttributeError) as error:
        raise MeiyuError(
            f"its {variable.name} ({units or 'no units'}) does not give dates in the years 1 to 9998. It needs units"
            " such as 'days since 1950-01-01'; a climatology cannot be added."
        ) from error
    return found


def _spelled(value: float | str) -> Stamp:
    """YYYYMMDD, as in ERA5's `date` and CDO's absolute time, or YYYYMM, or ISO text."""
    match = re.fullmatch(r"(\d{4})-?(\d\d)(?:-?(\d\d))?(\.\d*)?([T ]00:00.*)?", str(value))
    if not match:
        raise ValueError(value)
    year, month = int(match[1]), int(match[2])
    day = max(int(match[3] or 1), 1) - 1 + float("0" + (match[4] or ""))
    return Stamp(Month(year, month).serial, day, calendar.monthrange(year, month)[1])


def _bounds(dataset: netCDF4.Dataset, time: netCDF4.Variable) -> list[tuple[Stamp, Stamp]] | None:
    if attribute(time, "climatology"):
        raise MeiyuError("it is a climatology, not a record of months. Add the monthly data.")
    names = (attribute(time, "bounds"), f"{time.name}_bnds", f"{time.name}_bounds")
    bounds = next((dataset.variables[name] for name in names if name in dataset.variables), None)
    if bounds is None or bounds.shape != (*time.shape, 2):
        return None
    values = numbers(bounds).reshape(-1, 2)
    # Some producers leave the bounds unwritten, or zero.
    if np.ma.is_masked(bounds[...]) or not (values[:, 1] > values[:, 0]).all():
        return None
    edges = stamps(bounds if " since " in attribute(bounds, "units") else time, values)
    return list(zip(edges[::2], edges[1::2], strict=True))


def periods(dataset: netCDF4.Dataset, time: netCDF4.Variable) -> list[tuple[int, int]] | list[Stamp]:
    """(first month, length) for each position on a time axis, or the days themselves if it is daily."""
    found = stamps(time)
    if bounds := _bounds(dataset, time):
        edges = [(low.nearest_edge, high.nearest_edge) for low, high in bounds]
        spans = [
            (low, high - low) for low, high in edges if low is not None and high is not None and high > low
        ]
        if len(spans) == len(bounds) and all(length <= 12 for _, length in spans):
            return spans
        days = [high.day - low.day + (high.month - low.month) * low.days for low, high in bounds]
        if all(0.7 < span < 1.01 for span in days):
            # A day that runs from 08:00 to 08:00 counts with the date on which most of it lies.
            return _daily([low if low.day % 1 <= 0.5 else high for low, high in bounds])
        if not all(low.month == high.month or high.day < 1 for low, high in bounds) or min(days) < 26:
            low, high = next(
                pair
                for pair, span in zip(bounds, days, strict=True)
                if not 26 <= span <= 31 or pair[0].day >= 1
            )
            raise MeiyuError(
                f"its time bounds give a period from day {low.day + 1:.0f} of {Month.from_serial(low.month)} to day"
                f" {high.day + 1:.0f} of {Month.from_serial(high.month)}, which is not whole months. {MONTHLY_MEANS}"
            )
        return [(low.month, 1) for low, _ in bounds]
    distinct = set(found)
    most = max(Counter(stamp.month for stamp in distinct).values(), default=1)
    # ERA5 stamps a month's rain 06:00 and its other fields 00:00, and one file may hold both.
    if most == 1 or all(stamp.day in (0, 0.25) for stamp in distinct):
        if (
            any(2 <= stamp.day < 13 or 17 <= stamp.day < stamp.days - 2 for stamp in distinct)
            and len(distinct) == 1
        ):
            raise MeiyuError(f"it holds a single day, not a month. {MONTHLY_MEANS}")
        return [(stamp.month, 1) for stamp in found]
    return _daily(found)


def _daily(found: list[Stamp]) -> list[Stamp]:
    dates = sorted((stamp.month, int(stamp.day)) for stamp in found)
    consecutive = any(
        (month, day + 1) == after for (month, day), after in zip(dates, dates[1:], strict=False)
    )
    if len(set(dates)) < len(dates) or not (consecutive or len(dates) == 1):
        step = "several times a day" if len(set(dates)) < len(dates) else "every few days"
        raise MeiyuError(f"it has values {step}, and meiyu takes monthly or daily data. {MONTHLY_MEANS}")
    return found


def forecast_slots(axes: Axes, given: Month | None) -> list[Slot]:
    """For a file with an axis of leads."""
    lead = axes.coordinates["lead"]
    origin = "start" if "start" in axes.coordinates else "time"
    reference = axes.coordinates.get(origin)
    if reference is None or (origin == "time" and set(lead.dimensions) & set(reference.dimensions)):
        if given is None:
            raise MeiyuError(
                "it does not say when the forecast started. Give the month with --start YYYY-MM."
            )
        reference, begins = None, [Stamp(given.serial, 0, given.days)]
    else:
        begins = stamps(reference)
    slots = []
    for row, begin in enumerate(begins):
        for column, (offset, length) in enumerate(_offsets(lead, begin)):
            index = dict(zip(lead.dimensions, [column], strict=False))
            if reference is not None:
                index |= dict(zip(reference.dimensions, [row], strict=False))
            slots.append(Slot(begin.month + offset, length, index, nominal(begin)))
    return slots


def nominal(begin: Stamp) -> Month:
    if begin.day >= 1:
        raise MeiyuError(
            "its forecasts begin on several days of the month, as a lagged system's members do, and it has lost"
            " their nominal start. Add the GRIB file, or NetCDF that has indexing_time."
        )
    return Month.from_serial(begin.month)


def _offsets(lead: netCDF4.Variable, begin: Stamp) -> list[tuple[int, int]]:
    """(months after the start, length). A length of 0 marks a step that ends no month."""
    values = np.ravel(numbers(lead)).astype(float)
    units = attribute(lead, "units").lower().removesuffix("s")
    if lead.name.lower() in ("forecastmonth", "leadtime_month"):
        return [(int(value) - 1, 1) for value in values]
    if units in _DAYS:
        # cfgrib's steps end each month's mean, so they point at the first of the next.
        start = np.datetime64(begin.month, "M")
        ends = start.astype("datetime64[h]") + np.round(values * _DAYS[units] * 24).astype("timedelta64[h]")
        months = ends.astype("datetime64[M]")
        return [
            (int((month - start).astype(int)) - 1, int(end == month and month > start))
            for end, month in zip(ends, months, strict=True)
        ]
    # The IRI gives the centre of a window of `pointwidth` months.
    width = float(attribute(lead, "pointwidth") or 0) or 1.0
    if units == "month" and ((values - width / 2) % 1 == 0).all() and width % 1 == 0:
        return [(int(value - width / 2), int(width)) for value in values]
    if units in ("month", "") and width == 1 and values.min() == 0 and (values % 1 == 0).all():
        return [(int(value), 1) for value in values]
    raise MeiyuError(
        f"its {lead.name} does not say whether the start month is lead 0 or lead 1."
        " Name it forecastMonth and count the start month as 1."
    )
