"""Which inputs made a regional forecast."""

from typing import Literal

import xarray as xr

from .base import Result
from .case import Case, Origin, Outline

Method = Literal["lrp", "ig", "gig"]


class Attribution(Result):
    relevance: xr.DataArray
    """Signed and unsmoothed, on (predictor, lat, lon); the mean over systems."""
    support: xr.DataArray
    """For display: the size of the relevance that has the forecast's sign, smoothed."""
    total: float
    remainder: float
    """The part of the target that no input received."""
    shares: dict[str, float]


class Explanation(Result):
    case: Case
    origin: Origin
    outline: Outline
    target: float
    """Φ, the regional mean of the standardised anomaly."""
    near_zero: bool
    inputs: xr.DataArray
    """Standardised anomalies on (predictor, lat, lon); the mean over systems."""
    methods: dict[Method, Attribution]
