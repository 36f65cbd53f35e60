"""Whether the model really leans on what the relevance marks."""

from typing import Literal

import xarray as xr

from .base import Result
from .case import Case, Origin
from .explanation import Method

# A mask beats its random controls at this p or less.
PERTURBATION_LEVEL = 0.05
# The relevance depends on what was learnt when shuffling the weights leaves a cosine smaller than this.
RANDOMISED_COSINE = 0.5


class MaskTest(Result):
    guided: float
    """Φ under the relevance's mask."""
    random: list[float]
    """Φ under masks of as many scattered cells."""
    p: float
    moved: list[float] = []  # noqa: RUF012
    """Φ under the same mask moved to random places and predictors: the harder control."""
    p_moved: float = float("nan")


class PerturbedCase(Result):
    year: int
    driver: Literal["forecast", "hindcast", "reanalysis"]
    baseline: float
    masked_fraction: float
    """The part of the input that the grown mask covers."""
    removal: MaskTest
    retention: MaskTest


class CurvePoint(Result):
    fraction: float
    """The part of the supporting relevance's values that is taken; the first point, at 0, is the baseline."""
    masked_fraction: float
    guided: float
    """Φ after Removal."""
    random: float
    """The mean Φ after removing as many scattered cells."""


class Perturbation(Result):
    case: Case
    origin: Origin
    method: Method
    fraction: float
    masks: int
    dry: bool
    near_zero: bool
    years: list[int]
    """The case's year and then its analogues; `cases` is shorter while the test runs."""
    skipped: list[int] = []  # noqa: RUF012
    """Analogue years that neither hindcasts nor reanalysis can drive."""
    cases: list[PerturbedCase]
    mask: xr.DataArray | None = None
    """The case's own mask on (predictor, lat, lon). It, `curve` and `randomised` come with the first case."""
    curve: list[CurvePoint] = []  # noqa: RUF012
    randomised: float | None = None
    """The cosine between the case's relevance and that of the model with its weights shuffled."""
