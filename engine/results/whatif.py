"""A forecast made again from edited inputs."""

from typing import Literal

import xarray as xr

from .base import Result
from .case import Case, Origin
from .edit import Edit
from .forecast import Forecast


class WhatIf(Result):
    case: Case
    origin: Origin
    edits: list[Edit]
    before: Forecast
    after: Forecast
    change_pct: xr.DataArray
    """After minus before, on `point`, with label, lat and lon."""
    region_change_pct: dict[str, float | None]
    inputs: xr.DataArray
    """The edited standardised anomalies on (predictor, lat, lon); the mean over systems."""
    swapped_from: dict[int, Literal["hindcast", "reanalysis"]]
    """What gave each swapped year's values."""
    notes: list[str]
