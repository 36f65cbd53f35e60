"""From months to seasons."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .months import Month, Season

if TYPE_CHECKING:
    import xarray as xr


class Period(NamedTuple):
    first: int
    """`Month.serial` of its first month."""
    length: int = 1

    @property
    def months(self) -> list[Month]:
        return [Month.from_serial(self.first + offset) for offset in range(self.length)]

    def __str__(self) -> str:
        months = self.months
        return str(months[0]) if self.length == 1 else f"{months[0]} to {months[-1]}"


def days_in(firsts: np.ndarray, length: int = 1) -> np.ndarray:
    """Days in the periods that begin in these serial months."""
    begin = np.asarray(firsts, np.int64).astype("datetime64[M]")
    return ((begin + length).astype("datetime64[D]") - begin.astype("datetime64[D]")).astype(np.int64)


def season_rows(periods: Iterable[Period], season: Season) -> dict[int, list[int]]:
    """For each year whose season is whole, the positions of the periods that make it up."""
    position = {period: row for row, period in enumerate(periods)}
    years = {}
    for first in sorted({period.first for period in position if period.first % 12 == season.first - 1}):
        rows = [position.get(Period(first + offset)) for offset in range(season.length)]
        if None in rows:
            rows = [position.get(Period(first, season.length))]
        if None not in rows:
            years[Month.from_serial(first + season.length - 1).year] = rows
    return years


def combine(
    values: Sequence[np.ndarray] | np.ndarray, periods: Sequence[Period], variable: object
) -> np.ndarray:
    """Along the first axis: the total of rain, and of all else the mean weighted by days."""
    weights = np.ones(len(periods))
    if variable != "tp":
        weights = days_in(np.array([period.first for period in periods]))
        weights = weights / weights.sum()
    total = values[0] * weights[0]
    for layer, weight in zip(values[1:], weights[1:], strict=True):
        total += layer * weight
    return total


def season_value(
    values: np.ndarray, periods: Sequence[Period], rows: list[int], variable: object
) -> np.ndarray:
    """One season of values on (time, ...), from its `season_rows`."""
    value = combine([values[row] for row in rows], [periods[row] for row in rows], variable)
    # Months and whole seasons can be cached side by side, each for other places or members.
    whole = Period(periods[rows[0]].first, len(rows))
    if len(rows) > 1 and whole in periods:
        return np.where(np.isnan(value), values[periods.index(whole)], value)
    return value


def by_season(array: xr.DataArray, season: Season) -> xr.DataArray:
    """One value a year in place of `time`; NaN where any month is missing."""
    import xarray as xr

    firsts = array["time"].values.astype("datetime64[M]").astype(np.int64).tolist()
    lengths = array["months"].values.tolist() if "months" in array.coords else [1] * len(firsts)
    periods = [Period(*pair) for pair in zip(firsts, lengths, strict=True)]
    years = season_rows(periods, season)
    axis = array.dims.index("time")
    values = np.moveaxis(array.values, axis, 0)
    result = np.empty((len(years), *values.shape[1:]), np.result_type(values.dtype, np.float32))
    for position, rows in enumerate(years.values()):
        result[position] = season_value(values, periods, rows, array.name)
    coords = {name: coord.variable for name, coord in array.coords.items() if "time" not in coord.dims}
    dims = ["year" if dim == "time" else dim for dim in array.dims]
    year = np.array(list(years), np.int64)
    return xr.DataArray(np.moveaxis(result, 0, axis), coords | {"year": year}, dims, array.name, array.attrs)
