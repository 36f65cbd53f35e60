"""A season's forecast, and several starts side by side."""

import xarray as xr

from .base import Result
from .case import Case, Origin, Outline


class RegionForecast(Result):
    outline: Outline
    count: int
    """Points in the region."""
    anomaly_pct: float | None
    anomaly_std: float
    mm: float
    normal_mm: float
    p_below: float | None
    p_normal: float | None
    p_above: float | None
    mm_low: float | None = None
    mm_median: float | None = None
    mm_high: float | None = None
    """The 10th, 50th and 90th percentiles behind the probabilities; `mm` is the model's own amount."""
    p_exceed: float | None = None
    """The chance of more rain than `Forecast.threshold`."""
    system_pct: dict[str, float | None]
    raw_pct: float | None
    """The systems' own rain."""
    observed_pct: float | None
    correlation: float | None
    """Between hindcasts like this case and what was observed."""
    skilful: bool
    """Whether that correlation is above zero at the one-sided 95% level."""


class Forecast(Result):
    case: Case
    origin: Origin
    points: xr.Dataset
    """On `point` (the IDs), with coordinates `label` (a station's name, else its ID), `lat` and `lon`.

    Holds anomaly_pct, anomaly_std, mm, normal_mm, p_below, p_normal, p_above, raw_pct, observed_pct,
    correlation and skilful as in `RegionForecast`; in_region; system_pct on (system, point); and
    p_exceed when there is a threshold.
    """
    cell: tuple[float, float] | None
    """The height and width in degrees of a grid's cells; None for stations."""
    regions: dict[str, RegionForecast]
    """Every region that holds a point, the case's first."""
    calibration_years: int
    """How many hindcast years stand behind the probabilities."""
    threshold: str | None = None
    """An amount such as 300mm, or an anomaly such as -20%."""

    @property
    def region(self) -> RegionForecast:
        """The case's own."""
        return self.regions[self.case.region]


class Comparison(Result):
    forecasts: list[Forecast]
    """One for each start, oldest first."""
    range_pct: xr.DataArray
    """Largest minus smallest anomaly at each point."""
    region_range_pct: dict[str, float | None]


class History(Result):
    """One point's past."""

    case: Case
    origin: Origin
    point: str
    label: str
    normal_mm: float
    years: xr.Dataset
    """On `year`: observed_mm, observed_pct, and hindcast_pct in the scored years."""
