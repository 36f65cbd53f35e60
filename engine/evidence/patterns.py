"""Where a mean map can be trusted, and how alike two maps are."""

import math

import numpy as np
from scipy.special import stdtrit

from ..results.base import number

SIGNIFICANCE = 0.20


def significant(samples: np.ndarray) -> np.ndarray:
    """Where the mean over the first axis differs from zero in a two-sided one-sample t-test."""
    count = len(samples)
    if count < 2:
        return np.zeros(samples.shape[1:], dtype=bool)
    error = samples.std(axis=0, ddof=1) / math.sqrt(count)
    return np.abs(samples.mean(axis=0)) > stdtrit(count - 1, 1 - SIGNIFICANCE / 2) * error


def needed_to_agree(systems: int) -> int:
    """The paper's six of seven, as a share."""
    return math.ceil(systems * 6 / 7)


def agreeing(samples: np.ndarray) -> np.ndarray:
    """Where enough of the samples along the first axis have the sign of their mean."""
    return (samples * samples.mean(axis=0) > 0).sum(axis=0) >= needed_to_agree(len(samples))


def pattern_correlation(a: np.ndarray, b: np.ndarray, lats: np.ndarray) -> float | None:
    """Centred and weighted by area, of arrays on (component, lat, lon): one component, or a vector's two."""
    present = (np.isfinite(a) & np.isfinite(b)).all(axis=0)
    if present.sum() < 3:
        return None
    weights = np.broadcast_to(np.cos(np.radians(lats))[:, None], present.shape)[present]
    a, b = (x[:, present] - np.average(x[:, present], axis=1, weights=weights)[:, None] for x in (a, b))
    spread = math.sqrt((a**2 * weights).sum() * (b**2 * weights).sum())
    return number((a * b * weights).sum() / spread) if spread else None
