"""Forecast systems' ensembles, as seasons on the model's grid."""

from collections.abc import Iterable, Sequence
from functools import cache, partial

import numpy as np
import xarray as xr

from ....cache.grids import at_points, interpolate, stencil
from ....cache.months import Month, Season
from ....cache.seasonal import Period, season_rows, season_value
from ....cache.workspace import Workspace
from .layout import Layout


class Seasons:
    """A model's run on the layout's grid and points, handed out a season and a year at a time."""

    def __init__(self, run: xr.Dataset, layout: Layout, variables: Sequence[str]) -> None:
        self.members, self._variables = run.sizes["member"], variables
        # Bare variables: on a coarse grid, making labelled arrays takes as long as reading the file.
        held, order = run.variables, ("time", "member", "lat", "lon")
        firsts = held["time"].values.astype("datetime64[M]").astype(int).tolist()
        self._periods = [Period(*pair) for pair in zip(firsts, held["months"].values.tolist(), strict=True)]
        lats, lons = held["lat"].values, held["lon"].values
        rows, columns = stencil(lats, layout.lats), stencil(lons, layout.lons, circular=True)
        values = {name: held[name].transpose(*order).values for name in {*variables, "tp"} & set(held)}
        self._fields = {
            name: interpolate(values[name], rows, columns) for name in variables if name in values
        }
        self._rain = _rain_at_points(values["tp"], lats, lons, layout) if "tp" in values else None
        self._rows = cache(partial(season_rows, self._periods))

    def years(self, season: Season) -> list[int]:
        return list(self._rows(season))

    def fill(self, season: Season, year: int, fields: np.ndarray, rain: np.ndarray) -> None:
        """Sets `fields` on (member, variable, lat, lon) and `rain` on (member, point); NaN if absent."""
        rows = self._rows(season)[year]
        for column, name in enumerate(self._variables):
            values = self._fields.get(name)
            fields[:, column] = np.nan if values is None else season_value(values, self._periods, rows, name)
        rain[:] = np.nan if self._rain is None else season_value(self._rain, self._periods, rows, "tp")


def _rain_at_points(rain: np.ndarray, lats: np.ndarray, lons: np.ndarray, layout: Layout) -> np.ndarray:
    """A point in the outer half of an edge cell takes the value on the edge."""

    def onto(places: np.ndarray, axis: np.ndarray) -> np.ndarray:
        nearest = np.clip(places, axis[0], axis[-1])
        half = (axis[1] - axis[0]) / 2 if len(axis) > 1 else 0
        return np.where(abs(nearest - places) <= half + 1e-6, nearest, places)

    turned = layout.point_lons + 360 * np.round((lons.mean() - layout.point_lons) / 360)
    rows, columns = (
        stencil(lats, onto(layout.point_lats, lats)),
        stencil(lons, onto(turned, lons), circular=True),
    )
    return at_points(rain, rows, columns)


def periods_of(workspace: Workspace, system: str, start: Month, variables: Iterable[str]) -> set[Period]:
    """Those in which the start holds any of the variables."""
    return set().union(*(workspace.periods("forecast", system, name, start) for name in variables))


def read_start(
    workspace: Workspace,
    layout: Layout,
    system: str,
    start: Month,
    variables: Sequence[str],
    seasons: Sequence[Season],
) -> Seasons:
    """Only the leads that those seasons need."""
    names = list(dict.fromkeys([*variables, "tp"]))
    periods = within(periods_of(workspace, system, start, names), seasons)
    return Seasons(workspace.read_forecast(system, start, names, periods=periods), layout, variables)


def within(periods: Iterable[Period], seasons: Sequence[Season]) -> set[Period]:
    """Those that lie inside one of the seasons."""
    return {
        period
        for period in periods
        if any((period.first + 1 - season.first) % 12 + period.length <= season.length for season in seasons)
    }
