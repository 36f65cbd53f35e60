"""Which inputs made a regional forecast."""

from typing import Literal

import xarray as xr

from .base import Result
from .case import Case, Origin, Outline

Method = Literal["lrp", "ig", "gig"]

METHOD_NAMES: dict[Method, str] = {"lrp": "LRP", "ig": "Integrated Gradients", "gig": "Guided IG"}
# A target smaller than this has no sign worth explaining.
NEAR_ZERO = 0.02
# Two relevance fields tell the same story when their cosine is at least this.
AGREEING_COSINE = 0.5


class Agreement(Result):
    """How alike the relevance of two methods, or of two systems, is."""

    first: str
    second: str
    spearman: float
    """Rank correlation of the predictors' shares; NaN with fewer than three predictors."""
    cosine: float
    """Area-weighted cosine similarity of the signed, unsmoothed fields."""


class PatchEdges(Result):
    """The mean step between neighbouring cells across patch borders, over that inside patches.

    1 means that the patch grid does not show.
    """

    relevance: float
    support: float


class Attribution(Result):
    relevance: xr.DataArray
    """Signed and unsmoothed, on (predictor, lat, lon); the mean over systems."""
    support: xr.DataArray
    """For display: the size of the relevance that has the forecast's sign, smoothed."""
    total: float
    remainder: float
    """The part of the target that no input received."""
    shares: dict[str, float]
    """Each predictor's part of the support. They sum to 1, or are all 0 when nothing supports the sign."""
    system_shares: dict[str, dict[str, float]] = {}  # noqa: RUF012
    """The shares of each system alone; empty for a single one."""
    system_agreement: list[Agreement] = []  # noqa: RUF012
    """Each system (`first`) against the mean of the other systems; empty for a single one."""
    patch_edges: PatchEdges | None = None
    """None for a model with no network, or a grid with no patch border."""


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
    climatology: float = 0.0
    """Φ of an input of zeros. IG and Guided IG share out the target less this."""
    agreement: list[Agreement] = []  # noqa: RUF012
    """Each pair of methods."""
