"""The monsoon domain and each sub-region's first EOF. They are shown, and no forecast uses them."""

import numpy as np
import xarray as xr

from ....cache.months import Season
from ....cache.seasonal import by_season
from ...results.base import number
from ...results.monsoon import Mode
from ...skill.scores import correlation, mean, ratio
from ..names import INDICES
from .indices import index_series

LEAST_RANGE_MM, LEAST_SUMMER_SHARE = 300, 0.55


def monsoon_domain(rain: xr.DataArray, years: np.ndarray) -> np.ndarray:
    """1 where summer less winter is over 300 mm and summer over 55% of the year; NaN with no whole year."""
    normals = []
    for season in ("MJJAS", "NDJFM", "JFMAMJJASOND"):
        totals = by_season(rain, Season.parse(season))
        normals.append(mean(totals.values[np.isin(totals["year"], years)], 0))
    north, south, annual = normals
    summer, winter = np.where(rain["lat"].values[:, None] >= 0, [north, south], [south, north])
    inside = (summer - winter > LEAST_RANGE_MM) & (ratio(summer, annual) > LEAST_SUMMER_SHARE)
    return np.where(np.isfinite(summer + winter + annual), inside, np.nan)


def first_mode(rain: np.ndarray, areas: np.ndarray) -> tuple[np.ndarray, float]:
    """The time series of the first EOF of (year, cell), and its share of the variance."""
    anomalies = (rain - rain.mean(0)) * np.sqrt(areas)
    powers, series = np.linalg.eigh(anomalies @ anomalies.T)
    return series[:, -1], float(ratio(powers[-1], powers.sum()))


def describe(
    rain: xr.DataArray, summers: xr.DataArray, lands: dict[str, np.ndarray], normal_years: np.ndarray
) -> tuple[xr.Dataset, list[Mode]]:
    """`lands` holds each index's land area by cell, and `summers` only the years that may be seen."""
    sub_regions: dict[str, list[str]] = {}
    for index in lands:
        sub_regions.setdefault(INDICES[index].sub_region if index in INDICES else index, []).append(index)
    eof, modes = np.full(summers.shape[1:], np.nan), []
    for name, indices in sub_regions.items():
        areas = np.sum([lands[index] for index in indices], axis=0)
        series = {index: index_series(summers, lands[index] / lands[index].sum())[0] for index in indices}
        years = np.isfinite(list(series.values())).all(0)
        cells = (areas > 0) & np.isfinite(summers.values[years]).all(0)
        if years.sum() < 3 or not cells.any():
            continue
        values = summers.values[years][:, cells].astype(float)
        mode, variance = first_mode(values, areas[cells])
        mode *= -1 if correlation(mode, series[indices[-1]][years]) < 0 else 1
        eof[cells] = correlation(values.T, mode)
        correlations = {index: number(correlation(mode, own[years])) for index, own in series.items()}
        modes.append(Mode(name=name, variance=variance, correlations=correlations))
    maps = {
        "summer_mm": mean(summers.values[np.isin(summers["year"], normal_years)], 0),
        "domain": monsoon_domain(rain, normal_years),
        "eof": eof,
    }
    coords = {name: summers[name].values for name in ("lat", "lon")}
    return xr.Dataset(
        {name: (("lat", "lon"), m.astype(np.float32)) for name, m in maps.items()}, coords
    ), modes
