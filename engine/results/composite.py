"""The circulation of the analogue years beside the forecast's."""

import xarray as xr

from .base import Result
from .case import Case, Origin, Outline


class Panel(Result):
    """One field in three maps. A map is None where its data are not cached.

    Each map is a dataset on (lat, lon) with `value` to shade, and `robust`: true where the analogues pass
    the t-test or the systems agree on the sign, and everywhere in the climatology. With `vector_units` it
    also has `u`, `v` and `arrows` (true where one is to be drawn). With `contour` it has `total`, the full
    field of which that line is drawn, wherever the climatology is known.
    """

    name: str
    """u200, z500, q700, ivt, or another predictor where some of those are not cached."""
    title: str
    units: str
    vector_units: str | None
    contour: float | None
    climatology: xr.Dataset | None
    """Full values."""
    analogues: xr.Dataset | None
    """The analogue years' mean anomaly."""
    forecast: xr.Dataset | None
    """The case's anomaly: the systems' mean, or that year's reanalysis."""
    correlation: float | None
    """Centred, area-weighted pattern correlation of `value` between analogues and forecast."""
    vector_correlation: float | None
    """The same for the vectors."""


class Plume(Result):
    """The Niño-4 anomaly in K, month by month up to the season's end."""

    months: list[str]
    """Dec, Jan, ... Aug for JJA."""
    season_from: int
    """The position of the season's first month."""
    case: list[float | None]
    analogues: dict[int, list[float | None]]
    mean: list[float | None]


class Composite(Result):
    case: Case
    origin: Origin
    outline: Outline
    analogue_years: list[int]
    """Those that the reanalysis covers."""
    climatology_years: tuple[int, int] | None
    significance: float
    """The level of the two-sided t-test that masks the analogues."""
    agreement: tuple[int, int] | None
    """How many of how many systems must share the sign; None when reanalysis drives the case."""
    panels: list[Panel]
    plume: Plume | None
    missing: list[str]
    """Sentences that name what could not be shown, and why."""
