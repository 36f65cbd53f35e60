"""Forecast systems' ensembles, as seasons on the model's grid."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256

import numpy as np
import xarray as xr

from ...cache.grids import to_grid, to_points
from ...cache.months import Month, Season
from ...cache.progress import Progress, Step
from ...cache.seasonal import Period, by_season, season_rows
from ...cache.workspace import Workspace
from ..snapshot import code_version
from .fitted import Fitted
from .layout import Layout
from .scaling import floored, pooled, standardise


def seasons_of(
    run: xr.Dataset, layout: Layout, variables: Sequence[str], seasons: Sequence[Season]
) -> Iterator[tuple[Season, np.ndarray, np.ndarray, np.ndarray]]:
    """Each season that a model's run holds: its years, the variables on (year, member, variable, lat, lon)
    and rain on (year, member, point). What the run lacks is NaN."""
    run = run.transpose("time", "member", "lat", "lon")
    # xarray's cost is by the call, so the variables go through as one array; rain apart, as it is summed.
    held = [name for name in variables if name in run and name != "tp"]
    parts = {"others": held} if held else {}
    parts |= {"tp": ["tp"]} if "tp" in variables and "tp" in run else {}
    arrays = [
        (
            to_grid(_stacked(run, names).rename(kind), layout.lats, layout.lons),
            list(map(variables.index, names)),
        )
        for kind, names in parts.items()
    ]
    rain = _at_points(run["tp"], layout) if "tp" in run else None
    firsts = run["time"].values.astype("datetime64[M]").astype(int).tolist()
    periods = [Period(*pair) for pair in zip(firsts, run["months"].values.tolist(), strict=True)]
    for season in seasons:
        if years := list(season_rows(periods, season)):
            size = len(years), run.sizes["member"]
            fields = np.full((*size, len(variables), len(layout.lats), len(layout.lons)), np.nan, np.float32)
            for array, columns in arrays:
                fields[:, :, columns] = by_season(array, season).values
            mm = np.full((*size, len(layout.point_lats)), np.nan, np.float32)
            yield season, np.array(years), fields, mm if rain is None else by_season(rain, season).values


def _stacked(run: xr.Dataset, names: list[str]) -> xr.DataArray:
    values = np.stack([run.variables[name].values for name in names], axis=2)
    return xr.DataArray(values, run.coords, ("time", "member", "variable", "lat", "lon"))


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
        run = read_start(workspace, system, start, variables)
        for season, years, fields, mm in seasons_of(run, layout, variables, list(rows)):
            for row in np.flatnonzero(years == season.year_after(start)):
                rows[season].append((years[row], *_moments(fields[row], 2), *_moments(mm[row], 1)))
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
