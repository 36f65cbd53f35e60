"""Where on a variable's time dimensions each period lies, and from which start."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import netCDF4
import numpy as np

from ...errors import MeiyuError
from ...months import Month
from ...seasonal import Period
from ..piece import ASK_PERIOD, Request
from . import times
from .axes import MAX_AXIS, Axes, attribute, numbers
from .times import Stamp

_HOURS = {"day": 24, "hour": 1, "minute": 1 / 60, "second": 1 / 3600, "nanosecond": 1e-9 / 3600}
_COUNTED_FROM_ONE = ("forecastmonth", "forecast_month", "leadtime_month")
_C3S_LEADS = 6


class Slot(NamedTuple):
    first: int
    length: int
    """0 marks a forecast step that ends no month. It must be empty."""
    at: dict[str, int]
    start: Month | None = None
    month_days: int = 0
    """In a daily file a slot is one day, of a month that has this many."""
    day: int = 0
    stamped: bool = False


def find_slots(
    dataset: netCDF4.Dataset, variable: netCDF4.Variable, axes: Axes, request: Request
) -> list[Slot]:
    time, lead, start = (axes.coordinates.get(kind) for kind in ("time", "lead", "start"))
    is_forecast = request.role == "forecast"
    is_c3s = attribute(variable, "GRIB_dataType") == "fcmean"
    from_one = lead is not None and lead.name.lower() in _COUNTED_FROM_ONE
    if lead is not None and (lead.ndim or is_forecast or is_c3s or from_one):
        if start is None and time is not None and not set(lead.dimensions) & set(time.dimensions):
            start, time = time, None
        # Arithmetic loses cfgrib's attributes, but its steps still end their months, so none is zero.
        from_grib = lead.name == "step" and (
            attribute(variable, "GRIB_paramId")
            or (time is not None and time.name == "valid_time" and _in_hours(lead) and numbers(lead).all())
        )
        if from_grib and start is None and time is not None and time.name == "valid_time":
            start = dataset.variables.get("time")
        if time is None or from_grib or from_one or attribute(lead, "pointwidth"):
            return _by_lead(variable, lead, start, request.start)
    if time is None and not is_forecast:
        # cfgrib calls an analysis's own time a reference time.
        time, start = start, None
    if time is None:
        raise MeiyuError(f"its {variable.name} has no axis of time or lead, so its months are unknown.")
    if (
        is_forecast
        and not request.source
        and start is None
        and "grib_to_netcdf" in attribute(dataset, "history")
    ):
        raise MeiyuError(
            "this older C3S layout names neither the system nor the start."
            " Give both, as in --source ecmwf-5 --start 1993-01."
        )
    found = times.periods(dataset, time)
    stamped = any(isinstance(when, times.Dated) for when in found)
    if stamped and len(set(found)) == 1 and not request.period and times.is_called_longer(dataset, variable):
        raise MeiyuError(f"its one date has no bounds, and may stand for a season or a year. {ASK_PERIOD}")
    # cfgrib's valid time is the end of a seasonal forecast's month.
    late = int(is_c3s and time.name == "valid_time")
    if is_c3s and time.name == "time" and attribute(time, "long_name") == "time":
        raise MeiyuError(
            "its time looks like cfgrib's valid_time renamed, which names the month after each forecast"
            " month. Name it valid_time if so, or verifying_time if you have corrected it."
        )
    begins = times.stamps(start) if start is not None and (is_forecast or is_c3s) else None
    slots = []
    for index in _positions(variable, [time] if start is None or begins is None else [start, time]):
        when = found[_at(time, index)]
        nominal = _nominal(begins[_at(start, index)]) if start is not None and begins else None
        if isinstance(when, Period):
            slots.append(Slot(when.first - late, when.length, index, nominal, stamped=stamped))
        else:
            slots.append(Slot(when.month, 1, index, nominal, when.days, int(when.day)))
    return _yearly_starts(slots, request) if request.start and not begins else slots


def _positions(variable: netCDF4.Variable, coordinates: Sequence[netCDF4.Variable]) -> list[dict[str, int]]:
    """Every combination of the coordinates' dimensions, the last coordinate's running fastest."""
    sizes = {dim: size for one in coordinates for dim, size in zip(one.dimensions, one.shape, strict=True)}
    sizes = {dim: size for dim, size in sizes.items() if dim in variable.dimensions}
    if np.prod(list(sizes.values()), dtype=float) > MAX_AXIS:
        raise MeiyuError(f"it has over {MAX_AXIS:,} times, which is the limit. Split it by years.")
    return [dict(zip(sizes, rows, strict=True)) for rows in product(*map(range, sizes.values()))]


def _at(coordinate: netCDF4.Variable, index: dict[str, int]) -> int:
    flat = 0
    for dim, size in zip(coordinate.dimensions, coordinate.shape, strict=True):
        flat = flat * size + index.get(dim, 0)
    return flat


def _yearly_starts(slots: list[Slot], request: Request) -> list[Slot]:
    """Hindcasts that lost their starts: the same few months of each year follow the same start month."""
    assert request.start
    leads: dict[int, set[int]] = {}
    for slot in slots:
        years, lead = divmod(slot.first - request.start.serial, 12)
        leads.setdefault(years, set()).add(lead)
    first = leads.get(0, {_C3S_LEADS})
    if (
        len(leads) < 2
        or min(leads) < 0
        or max(first) >= _C3S_LEADS
        or any(one != first for one in leads.values())
    ):
        return slots
    start = request.start
    request.notes.append(
        f"Took its years for {len(leads)} yearly starts, {start} to {start.plus(12 * max(leads))}."
    )
    return [slot._replace(start=start.plus((slot.first - start.serial) // 12 * 12)) for slot in slots]


def _by_lead(
    variable: netCDF4.Variable, lead: netCDF4.Variable, start: netCDF4.Variable | None, given: Month | None
) -> list[Slot]:
    if start is not None:
        starts = [_nominal(stamp) for stamp in times.stamps(start)]
    elif given:
        starts = [given]
    else:
        raise MeiyuError("it does not say when the forecast started. Give the month with --start YYYY-MM.")
    offsets = {month: _offsets(lead, month) for month in set(starts)}
    slots = []
    for index in _positions(variable, [lead] if start is None else [start, lead]):
        month = starts[0 if start is None else _at(start, index)]
        offset, length = offsets[month][_at(lead, index)]
        slots.append(Slot(month.serial + offset, length, index, month))
    return slots


def _nominal(begin: Stamp) -> Month:
    if begin.day >= 1:
        raise MeiyuError(
            "its forecasts begin in the course of a month, as a lagged system's members do, and it has lost"
            " their nominal start. Add the GRIB file, or NetCDF that has indexing_time."
        )
    return Month.from_serial(begin.month)


def _in_hours(lead: netCDF4.Variable) -> float | None:
    return _HOURS.get(attribute(lead, "units").lower().removesuffix("s"))


def _offsets(lead: netCDF4.Variable, start: Month) -> list[tuple[int, int]]:
    """For each lead, the months from the start to its period, and the period's length."""
    values = np.ravel(numbers(lead)).astype(float)
    units = attribute(lead, "units").lower().removesuffix("s")
    whole = bool((values % 1 == 0).all())
    if lead.name.lower() in _COUNTED_FROM_ONE and whole:
        return [(int(value) - 1, 1) for value in values]
    if lead.name == "step" and (hours := _in_hours(lead)):
        # cfgrib's steps end each month's mean, so they point at the first of the next.
        ends = np.datetime64(start.serial, "M") + np.round(values * hours).astype("timedelta64[h]")
        months = ends.astype("datetime64[M]")
        passed = months.astype(int) - start.serial
        return list(
            zip((passed - 1).tolist(), ((ends == months) & (passed > 0)).astype(int).tolist(), strict=True)
        )
    # The IRI gives the centre of a window of `pointwidth` months.
    width = times.point_width(lead)
    if units in ("month", "") and ((values - width / 2) % 1 == 0).all():
        return [(int(value - width / 2), width) for value in values]
    if units in ("month", "") and width == 1 and whole and values.min() == 0:
        return [(int(value), 1) for value in values]
    raise MeiyuError(
        f"its {lead.name} does not say whether the start month is lead 0 or lead 1."
        " Name it forecastMonth and count the start month as 1."
    )
