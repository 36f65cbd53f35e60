"""A forecast's maps."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ...drawing import scales
from ...drawing.layers import Points
from ...drawing.maps import Map

if TYPE_CHECKING:
    from ....engine.results.forecast import Forecast

FIELDS = {
    "anomaly_pct": "Forecast anomaly",
    "tercile": "Chance of the likeliest tercile",
    "p_exceed": "Chance of passing the threshold",
    "mm": "Forecast rain",
    "raw_pct": "The systems' own rain",
    "observed_pct": "Observed anomaly",
    "correlation": "Hindcast skill",
}


def fields(forecast: Forecast) -> list[str]:
    """Those of FIELDS that this forecast can map."""
    held = {"p_below" if name == "tercile" else name: name for name in FIELDS}
    points = forecast.points
    return [name for key, name in held.items() if key in points and np.isfinite(points[key].values).any()]


def forecast_map(forecast: Forecast, field: str = "anomaly_pct") -> Map:
    points = forecast.points
    title = FIELDS[field]
    if field == "tercile":
        below, normal, above = (points[name].values for name in ("p_below", "p_normal", "p_above"))
        # A third each favours neither side.
        level = normal > np.maximum(below, above) - 1e-6
        values = 100 * np.where(level, 0, np.where(below > above, -below, above))
        scale = scales.TERCILE
    elif field == "p_exceed":
        values, scale, title = (
            100 * points[field].values,
            scales.CHANCE,
            f"Chance of more than {forecast.threshold}",
        )
    elif field == "correlation":
        values, scale = points[field].values, scales.CORRELATION
    else:
        values = points[field].values
        scale = scales.rising(values, "mm") if field == "mm" else scales.rain(values)
    faint = None if field in ("raw_pct", "observed_pct") else ~points["skilful"].values.astype(bool)
    layer = Points.of(points, values, forecast.cell, faint)
    return Map(layer, scale, title, forecast.region.outline)
