"""Observed rain at the forecast's points, and its normal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from ....cache.errors import MeiyuError
from ....cache.months import Season
from ....cache.seasonal import by_season
from ....cache.workspace import Workspace
from ...regions.region import Region, weighted_mean
from ...regions.specs import Box
from ...skill.scores import mean, ratio

# A percentage of less than this, in mm a season, says more about the normal than about the season.
DRY_NORMAL = 10.0
FEWEST_NORMAL_YEARS = 10
RECENT_YEARS = 20


def read_rain(workspace: Workspace, source: str, box: Box | None = None) -> xr.DataArray:
    """On (time, point), with label, lat and lon; a grid's cell size is in the attribute `cell`."""
    rain = workspace.read("observed", "tp", source, box=box)
    if "station" in rain.dims:
        lats, lons, cell = rain["lat"].values, rain["lon"].values, None
        ids, labels = rain["station"].values.astype(str), rain["label"].values.astype(str)
    else:
        axes = rain["lat"].values, rain["lon"].values
        lats, lons = (axis.ravel() for axis in np.meshgrid(*axes, indexing="ij"))
        steps = [float(np.median(np.diff(a))) if len(a) > 1 else workspace.settings.resolution for a in axes]
        ids = labels = np.array([_cell_id(lat, lon) for lat, lon in zip(lats, lons, strict=True)])
        cell = (steps[0], steps[1])
    middle = sum(workspace.settings.domain[2:]) / 2
    lons = lons.astype(float) + 360 * np.round((middle - lons) / 360)
    coords = {
        "time": rain["time"].variable,
        "months": rain["months"].variable,
        "point": ids,
        "label": ("point", labels),
        "lat": ("point", lats.astype(float)),
        "lon": ("point", lons),
    }
    values = rain.values.reshape(rain.sizes["time"], -1)
    return xr.DataArray(values, coords, ("time", "point"), name="tp", attrs={"cell": cell})


def _cell_id(lat: float, lon: float) -> str:
    lat, lon = round(float(lat), 3), round((float(lon) + 180) % 360 - 180, 3)
    return f"{abs(lat):g}{'NS'[lat < 0]}-{abs(lon):g}{'EW'[lon < 0]}"


def seasonal_rain(rain: xr.DataArray, season: Season) -> xr.DataArray:
    """On (year, point), for the years in which any point has the whole season."""
    totals = by_season(rain, season).transpose("year", "point")
    return totals.isel(year=np.isfinite(totals.values).any(1))


def well_reported(totals: xr.DataArray) -> xr.DataArray:
    """The years that can train and be scored: those with at least half the usual points."""
    count = np.isfinite(totals.values).sum(1)
    # Many networks have shrunk, and their recent years are the ones that have hindcasts.
    usual = min(np.median(count), np.median(count[-RECENT_YEARS:])) if len(count) else 1
    return totals.isel(year=count >= usual / 2)


@dataclass(frozen=True)
class Normal:
    years: tuple[int, int]
    climate: np.ndarray
    """On (year, point): the rain that makes the normal and the terciles, and NaN for all else."""
    within: np.ndarray
    """The rows of the normal's years."""
    short: np.ndarray
    """The points that have too few of those years, and so use their whole record."""
    notes: list[str]

    @cached_property
    def mm(self) -> np.ndarray:
        return mean(self.climate, 0)

    def percent(self, anomaly_mm: np.ndarray) -> np.ndarray:
        return _percent(anomaly_mm, self.mm)

    def of_region(self, region: Region) -> tuple[np.ndarray, np.ndarray]:
        """The region's climate by year: its rain in mm, and its mean percentage anomaly."""
        inside = region.inside
        rain, normal, weights = self.climate[:, inside], self.mm[inside], region.weights[inside]
        # Outside the normal's years, the few points that use their whole record would stand for the region.
        if not self.short[inside].all():
            rain = np.where(self.within[:, None], rain, np.nan)
        # A year in which the wettest gauge is missing was no drier for that.
        reporting = weighted_mean(np.where(np.isfinite(rain), normal, np.nan), weights)
        mm = weighted_mean(rain, weights) * ratio(weighted_mean(normal, weights), reporting)
        return mm, weighted_mean(_percent(rain - normal, normal), weights)


def _percent(anomaly_mm: np.ndarray, normal: np.ndarray) -> np.ndarray:
    return np.maximum(100 * ratio(anomaly_mm, np.where(normal >= DRY_NORMAL, normal, 0)), -100)


def normal_of(totals: xr.DataArray, climatology: tuple[int, int]) -> Normal:
    years, (first, last) = totals["year"].values, climatology
    if not len(years):
        raise MeiyuError("No rain has been observed in this season. Add it with `meiyu add --as observed`.")
    within = (years >= first) & (years <= last)
    fewest = min(FEWEST_NORMAL_YEARS, last - first + 1)
    if within.sum() < fewest:
        within[:] = True
    used, notes = (int(years[within][0]), int(years[within][-1])), []
    if used != (first, last):
        notes.append(f"The normal is that of {used[0]}-{used[1]}: the record does not cover {first}-{last}.")
    values = totals.values.astype(float)
    short = np.isfinite(values[within]).sum(0) < fewest
    if short.any():
        notes.append(
            f"{short.sum()} points have under {fewest} of the normal's years, and use their whole record."
        )
    return Normal(used, np.where(within[:, None] | short, values, np.nan), within, short, notes)
