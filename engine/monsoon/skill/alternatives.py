"""Other forecasts of the index, to set beside the paper's. Each uses only what was known at the start."""

import numpy as np

from ...regions.region import weighted_mean
from ...regions.shapes import in_box
from ..names import CLIMATE_YEARS
from ..record import Record
from .picking import earlier, rmse

# The shrinkage starts at a quarter, and that belief weighs as much as twelve hindcasts.
_PRIOR_SLOPE, _PRIOR_YEARS = 0.25, 12
SEAS = {
    "Niño-3.4": (-5, 5, 190, 240),
    "Indian Ocean": (-20, 20, 40, 110),
    "tropical North Atlantic": (5, 25, 305, 345),
    "equatorial Atlantic": (-5, 5, 340, 360),
}
_PENALTIES = np.array([3.0, 10, 30, 100, 300, 1000])
_RIVALS = ("shrunk", "nested", "all_members", "precursors", "climatology", "trend")


def baselines(record: Record, years: np.ndarray) -> dict[str, np.ndarray]:
    """The mean and the straight line of the last 30 summers that had ended, and the last of them."""
    forecasts = []
    for year in years:
        rows = record.known(year)[-CLIMATE_YEARS:]
        rain = record.rain[rows]
        forecasts.append((rain.mean(), max(np.polyfit(record.years[rows] - year, rain, 1)[1], 0), rain[-1]))
    return dict(zip(("climatology", "trend", "persistence"), np.transpose(forecasts), strict=True))


def shrunk(
    ensemble: np.ndarray, climate: np.ndarray, observed: np.ndarray, verified: np.ndarray
) -> np.ndarray:
    """The ensemble's anomaly, times the slope of what was observed on it in the verified hindcasts."""
    signal, slopes = ensemble - climate, []
    for past in verified:
        power, count = signal[past] @ signal[past], past.sum()
        seen = signal[past] @ (observed - climate)[past] / power if power > 0 else _PRIOR_SLOPE
        slopes.append((count * seen + _PRIOR_YEARS * _PRIOR_SLOPE) / (count + _PRIOR_YEARS))
    return climate + np.clip(slopes, 0, 1) * signal


def _seas(record: Record) -> np.ndarray | None:
    """On (year, precursor): each sea in the last three months, and Niño-3.4's rise from the three before."""
    months = [layer for layer in record.layers if layer.field == "sst"]
    if len(months) < 6:
        return None
    months.sort(key=lambda layer: layer.offset)
    lats, lons, columns = months[0].lats[:, None], months[0].lons, []
    for name, box in SEAS.items():
        inside = in_box(box, lats, lons)
        weights = (inside * np.cos(np.radians(lats)))[inside]
        means = np.array([weighted_mean(layer.values[:, inside].astype(float), weights) for layer in months])
        columns.append(means[-3:].mean(0))
        if name == "Niño-3.4":
            columns.append(columns[-1] - means[-6:-3].mean(0))
    return np.transpose(columns)


def precursors(record: Record, years: np.ndarray) -> np.ndarray:
    """A ridge regression on a few well-known sea temperatures and the year; NaN where they are not cached."""
    forecasts, seas = np.full(len(years), np.nan), _seas(record)
    if seas is None:
        return forecasts
    for place, year in enumerate(years):
        x = np.column_stack([seas[:, np.isfinite(seas[record.row(year)])], record.years])
        rows = record.known(year)[-CLIMATE_YEARS:]
        rows = rows[np.isfinite(x[rows]).all(-1)]
        if x.shape[1] > 1 and len(rows) >= record.settings.least_years:
            forecasts[place] = max(_ridge(x[rows], record.rain[rows], x[record.row(year)]), 0)
    return forecasts


def _ridge(x: np.ndarray, y: np.ndarray, new: np.ndarray) -> float:
    """With the penalty that does best when each training year is left out in turn."""
    centre, spread = x.mean(0), np.where(x.std(0) > 1e-9, x.std(0), np.inf)
    left, sizes, right = np.linalg.svd((x - centre) / spread, full_matrices=False)
    gains, parts = sizes / (sizes**2 + _PENALTIES[:, None]), left.T @ (y - y.mean())
    residuals = y - y.mean() - (gains * sizes * parts) @ left.T
    leverage = 1 / len(y) + (gains * sizes) @ left.T**2
    best = np.square(residuals / (1 - leverage)).sum(-1).argmin()
    return float(y.mean() + (gains[best] * parts) @ right @ ((new - centre) / spread))


def alternatives(
    record: Record, years: np.ndarray, scored: np.ndarray, members: np.ndarray, nested: np.ndarray
) -> tuple[dict[str, np.ndarray], list[str]]:
    """Every alternative and baseline by year, and the method that `best_so_far` took in each year."""
    observed, verified = record.rain[years - record.years[0]], earlier(record, years, scored)
    plain = baselines(record, years)
    made = {
        "all_members": members.mean(-1),
        "shrunk": shrunk(members.mean(-1), plain["climatology"], observed, verified),
        "precursors": precursors(record, years),
    }
    rivals, taken = made | plain | {"nested": nested}, []
    for place, past in enumerate(verified):
        whole = [name for name in _RIVALS if np.isfinite([*rivals[name][past], rivals[name][place]]).all()]
        errors = {name: float(rmse(rivals[name][past], observed[past])) for name in whole}
        taken.append(
            min(whole, key=errors.__getitem__) if past.sum() >= record.settings.picking_years else whole[0]
        )
    made["best_so_far"] = np.array([rivals[name][place] for place, name in enumerate(taken)])
    return made | plain, taken
