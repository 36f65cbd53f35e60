"""Which months a NetCDF time axis stands for."""

import calendar
import re
from collections import Counter
from itertools import pairwise
from typing import Any, NamedTuple

import netCDF4
import numpy as np

from ...errors import MeiyuError
from ...months import Month
from ...seasonal import Period
from .axes import attribute, numbers

_CALENDARS = {"360": "360_day", "365": "noleap", "no_leap": "noleap", "": "standard"}
_CDO_MEANS = re.compile(r"\b(seas|year|yearmon|timsel|tim|run)(mean|avg|sum)\b")
_AVERAGING_TOOLS = re.compile(r"\b(cdo|nc(ra|ea|es|wa|ap2?|climo|flint))\b")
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

    def __str__(self) -> str:
        return f"{Month.from_serial(self.month)}-{int(self.day) + 1:02d}"


class Dated(Period):
    """The month of a stamp that has no bounds, and so may stand for a longer period."""


Bounds = list[tuple[Stamp, Stamp]]


def stamps(variable: netCDF4.Variable, values: np.ndarray | None = None) -> list[Stamp]:
    """`values` are those of the variable's bounds, which share its units."""
    values = np.ravel(numbers(variable) if values is None else values)
    units, name = attribute(variable, "units"), attribute(variable, "calendar").lower()
    try:
        if match := re.match(r"months? since (\d{1,4})-(\d{1,2})", units, re.IGNORECASE):
            months = Month(int(match[1]), int(match[2])).serial + values.astype(float)
            found = [Stamp(int(month // 1), month % 1 * 30, 30) for month in (months + 1e-4).tolist()]
        elif " since " in units.lower():
            # Months are those of the file's own time zone.
            units = re.sub(r"(:\d+(\.\d*)?)\s*[+-][\d:]+$", r"\1", units)
            if units.startswith("nanoseconds"):
                values, units = values // 1000, units.replace("nano", "micro")
            dates: Any = netCDF4.num2date(values, units, _CALENDARS.get(name, name))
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
            f"its {variable.name} ({units or 'no units'}) does not give dates in the years 1 to 9998."
            " It needs units such as 'days since 1950-01-01'; a climatology cannot be added."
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


def point_width(variable: netCDF4.Variable) -> int:
    """The IRI's length of a period, on an axis that counts months."""
    counts_months = attribute(variable, "units").startswith("month")
    width = float(attribute(variable, "pointwidth") or 0) if counts_months else 0
    if width % 1 or width > 12:
        raise MeiyuError(f"its periods are {width:g} months long. {MONTHLY_MEANS}")
    return int(width) or 1


def _bounds(dataset: netCDF4.Dataset, time: netCDF4.Variable, found: list[Stamp]) -> Bounds | None:
    if attribute(time, "climatology"):
        raise MeiyuError("it is a climatology, not a record of months. Add the monthly data.")
    variables = dataset.variables
    if "Ti" in variables and "Tf" in variables and variables["Ti"].shape == time.shape:
        # PyCPT's first and last day of each season.
        return list(zip(stamps(variables["Ti"]), stamps(variables["Tf"]), strict=True))
    if (width := point_width(time)) > 1:
        lows, highs = (stamps(time, numbers(time) + side * width / 2) for side in (-1, 1))
        return list(zip(lows, highs, strict=True))
    names = (attribute(time, "bounds"), f"{time.name}_bnds", f"{time.name}_bounds")
    bounds = next((variables[name] for name in names if name in variables), None)
    if bounds is None or bounds.shape != (*time.shape, 2):
        return None
    values = numbers(bounds).reshape(-1, 2)
    # Some producers leave the bounds unwritten or zero, and a shifted axis leaves them behind.
    if not ((values[:, 1] > values[:, 0]) & (values[:, 1] < 1e30)).all():
        return None
    edges = stamps(bounds if " since " in attribute(bounds, "units") else time, values)
    pairs = list(zip(edges[::2], edges[1::2], strict=True))
    inside = all(
        low.month <= stamp.month <= high.month + 1 for stamp, (low, high) in zip(found, pairs, strict=True)
    )
    return pairs if inside else None


def periods(dataset: netCDF4.Dataset, time: netCDF4.Variable) -> list[Period] | list[Stamp]:
    """The period of each position on a time axis, or the days themselves if it is daily."""
    found = stamps(time)
    if bounds := _bounds(dataset, time, found):
        spans = _bounded(bounds)
        _check_cdo_means(dataset, [span for span in spans if isinstance(span, Period)])
        return spans
    distinct = sorted(set(found))
    if len(distinct) == 1 and (2 <= found[0].day < 13 or 17 <= found[0].day < found[0].days - 2):
        raise MeiyuError(f"it holds the single day {found[0]}, not a month. {MONTHLY_MEANS}")
    # ERA5 stamps a month's rain 06:00 and its other fields 00:00, and one file may hold both.
    once_a_month = all(count == 1 for count in Counter(stamp.month for stamp in distinct).values())
    if _has_next_days(distinct) or not (once_a_month or all(stamp.day in (0, 0.25) for stamp in distinct)):
        return _daily(found, bounded=False)
    evenings = [stamp for stamp in distinct if 0.01 < stamp.days - stamp.day < 0.5]
    # ERA5's monthly rain comes from forecasts, the first of which begins on the evening before.
    if evenings and (evenings != distinct or attribute(time, "standard_name") != "forecast_reference_time"):
        raise MeiyuError(
            f"it is stamped late on {evenings[0]}, which may end that month or begin the next in another time"
            " zone. Give it time bounds, or stamps on the first of each month."
        )
    kind = Period if _says_months(dataset, time) else Dated
    return [kind(stamp.month + bool(evenings)) for stamp in found]


def _says_months(dataset: netCDF4.Dataset, time: netCDF4.Variable) -> bool:
    """Whether an axis without bounds is monthly all the same: the IRI's, or ECMWF's as it was downloaded."""
    if attribute(time, "pointwidth"):
        return attribute(time, "units").startswith("month")
    # Averaging over time loses `expver`; and of the older layout, xarray respells the units and CDO and NCO
    # sign the history. Archives that only copy a file sign it too.
    current = "expver" in dataset.variables and dataset["expver"].dimensions == time.dimensions
    older = attribute(time, "units") == "hours since 1900-01-01 00:00:00.0"
    since, downloaded, _ = attribute(dataset, "history").partition("grib_to_netcdf")
    return current or (older and bool(downloaded) and not _AVERAGING_TOOLS.search(since))


def is_called_longer(dataset: netCDF4.Dataset, variable: netCDF4.Variable) -> bool:
    """Whether its name or history suggests that a value covers more than a month."""
    named = re.search(
        r"(?i:\b(annual|yearly)\b)|\b(DJF|MAM|JJAS?|SON|OND)\b", attribute(variable, "long_name")
    )
    return bool(named or _CDO_MEANS.search(attribute(dataset, "history")))


def _check_cdo_means(dataset: netCDF4.Dataset, spans: list[Period]) -> None:
    """From data that have no bounds, CDO bounds a mean by its first and last stamps: a month short."""
    history = attribute(dataset, "history")
    averaged = _CDO_MEANS.search(history)
    if not averaged or "settbounds" in history or all(span.length == 1 for span in spans[:-1] or spans):
        return
    seamless = len(spans) > 1 and all(one.first + one.length == after.first for one, after in pairwise(spans))
    if not seamless and not (averaged[1] == "seas" and max(span.length for span in spans) == 3):
        raise MeiyuError(
            f"it was made by `cdo {averaged[0]}`, whose time bounds can be a month short. Add the monthly"
            " data, or put `-settbounds,month` before the averaging."
        )


def _bounded(bounds: Bounds) -> list[Period] | list[Stamp]:
    days = [high.day - low.day + (high.month - low.month) * low.days for low, high in bounds]
    if all(0.7 < span < 1.01 for span in days):
        # A day that runs from 20:00 to 20:00 counts with the date on which most of it lies.
        return _daily([low if low.day % 1 <= 0.5 else high for low, high in bounds], bounded=True)
    found = []
    for low, high in bounds:
        first, end = low.nearest_edge, high.nearest_edge
        if first is None or end is None or not 1 <= end - first <= 12:
            raise MeiyuError(
                f"its time bounds give a period from {low} to {high}, which is not one to twelve whole"
                f" months. {MONTHLY_MEANS}"
            )
        found.append(Period(first, end - first))
    return found


def _has_next_days(found: list[Stamp]) -> bool:
    dates = {(stamp.month, int(stamp.day)) for stamp in found}
    after = ((month, int(day) + 1) if day + 1 < days else (month + 1, 0) for month, day, days in found)
    return not dates.isdisjoint(after)


def _daily(found: list[Stamp], bounded: bool) -> list[Stamp]:
    repeated = len({(stamp.month, int(stamp.day)) for stamp in found}) < len(found)
    if repeated or not (bounded or _has_next_days(found)):
        step = "several times a day" if repeated else "for scattered days"
        raise MeiyuError(f"it has values {step}, and meiyu takes monthly or daily data. {MONTHLY_MEANS}")
    return found
