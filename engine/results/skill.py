"""Cross-validated skill."""

import xarray as xr

from .base import Result
from .case import LeftOut, Outline


class Estimate(Result):
    """A score with its bootstrap 95% interval over years."""

    value: float
    low: float
    high: float


class ModelSkill(Result):
    acc: Estimate | None
    ps: Estimate | None
    rpss: Estimate | None
    roc_below: float | None
    roc_above: float | None
    ps_shuffled: float | None
    """Ps of the same forecasts given to the wrong years."""
    region_correlation: Estimate | None
    """Of the regional mean, across years."""
    acc_gap: Estimate | None
    """`default` minus this model, paired by year; None for `default` itself."""
    rpss_gap: Estimate | None


class Skill(Result):
    synthetic: bool
    model_id: str
    season: str
    start_month: int | None
    """None when reanalysis drives the hindcasts."""
    systems: list[str]
    left_out: list[LeftOut]
    outline: Outline | None
    models: dict[str, ModelSkill]
    """default, vit, ridge, cca, and raw where the systems' own rain is cached."""
    ps_constant: float | None
    """Ps of the best forecast that is the same everywhere, every year."""
    constant_pct: float | None
    years: xr.Dataset
    """On (model, year): acc, ps, rpss, region_pct. On year: observed_region_pct."""
    points: xr.Dataset
    """On (model, point), with label, lat and lon: correlation, rpss, skilful."""
    cell: tuple[float, float] | None
    reliability: xr.Dataset
    """On (model, tercile, bin), tercile being below or above: probability, frequency, count."""
    notes: list[str]
