"""Forecast systems' ensembles, as seasons on the model's grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256

import numpy as np
import xarray as xr

from ....cache.grids import interpolate, stencil, to_points
from ....cache.months import Month, Season
from ....cache.progress import Progress, Step
from ....cache.seasonal import Period, season_rows, season_value
from ....cache.workspace import Workspace
from ...version import code_version
from ..fitted import Fitted
from .layout import Layout
from .scaling import floored, pooled, standardise


class Seasons:
    """A model's run on the layout's grid and points, handed out a season and a year at a time."""

    def __init__(self, run: xr.Dataset, layout: Layout, variables: Sequence[str]) -> None:
        self.members, self._variables = run.sizes["member"], variables
        firsts = run["time"].values.astype("datetime64[M]").astype(int).tolist()
        self._periods = [Period(*pair) for pair in zip(firsts, run["months"].values.tolist(), strict=True)]
        rows = stencil(run["lat"].values, layout.lats)
        columns = stencil(run["lon"].values, layout.lons, circular=True)
        order = "time", "member", "lat", "lon"
        self._fields = {
            name: interpolate(run.variables[name].transpose(*order).values, rows, columns)
            for name in variables
            if name in run
        }
        self._rain = _at_points(run["tp"].transpose(*order), layout).values if "tp" in run else None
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


def _at_points(rain: xr.DataArray, layout: Layout) -> xr.DataArray:
    """A point in the outer half of an edge cell takes the value on the edge."""

    def onto(places: np.ndarray, axis: np.ndarray) -> np.ndarray:
        nearest = np.clip(places, axis[0], axis[-1])
        half = (axis[1] - axis[0]) / 2 if len(axis) > 1 else 0
        return np.where(abs(nearest - places) <= half + 1e-6, nearest, places)

    lats, lons = rain["lat"].values, rain["lon"].values
    turned = layout.point_lons + 360 * np.round((lons.mean() - layout.point_lons) / 360)
    return to_points(rain, onto(layout.point_lats, lats), onto(turned, lons))


@dataclass(frozen=True)
class Summary(Fitted):
    """One system's starts in one calendar month, for one season: each year's ensemble mean and variance."""

    years: np.ndarray
    fields: np.ndarray
    fields_variance: np.ndarray
    rain: np.ndarray
    rain_variance: np.ndarray

    def lacks(self, covered: np.ndarray) -> np.ndarray:
        """How many of the covered cells are missing, on (year, predictor)."""
        return (np.isnan(self.fields) & covered).sum(axis=(2, 3))

    def climate(self, hindcasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The fields' mean over those years, and their spread over years and members."""
        rows = np.isin(self.years, hindcasts)
        centre, spread = pooled(self.fields[rows], self.fields_variance[rows])
        return centre, floored(spread)

    def rain_anomalies(self, hindcasts: np.ndarray) -> np.ndarray:
        """The system's own rain in every year, standardised likewise; NaN where it has none."""
        rows = np.isin(self.years, hindcasts)
        centre, spread = pooled(self.rain[rows], self.rain_variance[rows])
        return np.where(np.isfinite(self.rain + centre), standardise(self.rain, centre, spread), np.nan)


def summarise(
    workspace: Workspace,
    layout: Layout,
    system: str,
    month: int,
    variables: Sequence[str],
    seasons: Sequence[Season],
    progress: Progress,
) -> dict[Season, Summary]:
    """Reads the system's starts in that month once, and remembers the summaries for the next case."""
    starts = [start for start in workspace.starts(system) if start.month == month]
    held = [workspace.fingerprint("forecast", system, start) for start in starts]
    keys = {
        season: sha256(
            repr((code_version(), held, layout.key, tuple(variables), season)).encode()
        ).hexdigest()
        for season in seasons
    }
    saved = {season: workspace.results.get(key) for season, key in keys.items()}
    found = {season: entry[1] for season, entry in saved.items() if entry is not None}
    rows: dict[Season, list[tuple[np.ndarray, ...]]] = {s: [] for s in seasons if s not in found}
    for done, start in enumerate(starts if rows else []):
        progress(Step(f"Reading {system}", done, len(starts)))
        run = Seasons(read_start(workspace, system, start, variables), layout, variables)
        fields = np.empty((run.members, len(variables), len(layout.lats), len(layout.lons)), np.float32)
        mm = np.empty((run.members, len(layout.point_lats)), np.float32)
        for season, entries in rows.items():
            if (year := season.year_after(start)) in run.years(season):
                run.fill(season, year, fields, mm)
                entries.append((np.array(year), *_moments(fields, 2), *_moments(mm, 1)))
    for season, entries in rows.items():
        found[season] = Summary(*map(np.stack, zip(*entries, strict=True))).arrays() if entries else {}
        workspace.results.put(keys[season], "", found[season])
    return {season: Summary.load(found[season]) for season in seasons if found[season]}


def read_start(workspace: Workspace, system: str, start: Month, variables: Sequence[str]) -> xr.Dataset:
    held = workspace.variables("forecast", system)
    return workspace.read_forecast(system, start, [v for v in dict.fromkeys([*variables, "tp"]) if v in held])


def _moments(members: np.ndarray, axes: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance over the members that have each field, which fills the last `axes` axes."""
    present = ~np.isnan(members).all(axis=tuple(range(-axes, 0)), keepdims=True)
    count = np.where(present.any(0), present.sum(0), np.nan).astype(np.float32)
    centre = (members.sum(0, where=present, dtype=float) / count).astype(np.float32)
    return centre, ((members - centre) ** 2).sum(0, where=present) / count
