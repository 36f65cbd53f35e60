"""The monsoon ensemble's forecast, and how far it can be trusted."""

from typing import Literal

import xarray as xr

from .base import Result
from .case import Outline
from .skill import Estimate

# Skill is claimed only where shuffled summers do as well this seldom.
LUCK_LEVEL = 0.05


class Outlook(Result):
    """One method's forecast of the season."""

    anomaly_pct: float
    mm: float
    low_pct: float | None
    """With `high_pct`, the 80% range that the method's errors in earlier hindcasts imply."""
    high_pct: float | None
    members: int | None
    """How many were averaged."""
    spread_pct: float | None
    """The standard deviation of those members."""


class Score(Result):
    cc: Estimate | None
    rmse: float | None
    """In percent of the normal."""
    rmse_mm: float | None
    msss: float | None
    """1 less the mean squared error over climatology's, in the same years."""
    years: int


class NoiseFloor(Result):
    """The whole pipeline, run on shuffled summers."""

    cc: float | None
    """The median of the published protocol."""
    rmse: float | None
    nested_cc: float | None
    p_as_published: float | None
    """The chance that a shuffle correlates as well as the real years do."""
    p_nested: float | None
    as_published: list[float]
    """Each shuffle's correlation."""
    nested: list[float]


class Predictor(Result):
    """A patch that members of the forecast use."""

    field: str
    month: str
    lat: float
    lon: float
    area_km2: float
    window: int
    correlation: float
    """With the index, in the years that it was picked on: no measure of skill."""
    anomaly_std: float
    members: int


class Mode(Result):
    """The first EOF of a sub-region's summer rain."""

    name: str
    variance: float
    correlations: dict[str, float | None]
    """Of its time series with each index that lies in it."""


class Monsoon(Result):
    synthetic: bool
    index: str
    name: str
    outline: Outline
    season: str
    lead: int
    year: int
    start: str
    hindcast: tuple[int, int]
    normal_mm: float
    normal_years: tuple[int, int]
    """Those of the climatology that had ended by the start."""
    observed_pct: float | None
    members: int
    skilful: int
    """Members that pass the paper's test on all the hindcast years."""
    forecast: dict[str, Outlook]
    """nested and as_published, then the alternatives and the baselines that can be made."""
    skill: dict[str, Score]
    noise_floor: NoiseFloor
    best: str
    """The method behind the forecast `best_so_far`."""
    systems: dict[str, int]
    """The dynamical systems that have a score, and the lead of each."""
    years: xr.Dataset
    """The hindcasts and the forecast. On year: observed_mm, observed_pct, candidates, picked, trend_only.
    On (model, year), the models being the methods: mm, anomaly_pct. On (year, threshold): extremes."""
    ensemble: xr.Dataset
    """On member: window, cap, floor, threshold, added, cc, rmse, skilful, picked, anomaly_pct."""
    predictors: list[Predictor]
    fields: dict[str, float]
    """The share of all members of all years that use each field."""
    usage: xr.DataArray
    """On (field, lat, lon), the first field being "all": the share that use a patch there."""
    modes: list[Mode]
    climate: xr.Dataset
    """On (lat, lon): summer_mm, domain, and eof: each cell's correlation with its sub-region's mode."""
    sources: dict[str, str]
    notes: list[str]

    @property
    def standing(self) -> Literal["untested", "luck", "worse", "skilful"]:
        """Of the nested hindcasts: too few shuffles to tell, no better than they, or beyond them and then
        worse or better than climatology."""
        floor = self.noise_floor
        if 1 / (len(floor.nested) + 1) > LUCK_LEVEL:
            return "untested"
        if floor.p_nested is None or floor.p_nested > LUCK_LEVEL:
            return "luck"
        return "skilful" if (self.skill["nested"].msss or 0) > 0 else "worse"
