"""Probabilities from a forecast's record of hindcasts.

Rain is taken to normal scores, u, and modelled as u ~ N(r f, 1 - r²), where f is the forecast over its
usual size and r its correlation with u. A forecast of zero, or one with no skill, gives each tercile a
third, so the terciles themselves, which hold test years, never enter a tercile's probability.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from .scores import mean, ratio

TERCILE = float(ndtri(2 / 3))
LARGEST_CORRELATION = 0.98
# A correlation within this many standard errors of zero is taken for luck.
LUCK = 1.5


def normal_scores(obs: np.ndarray) -> np.ndarray:
    """Each column's values as standard normal quantiles; equal values share one."""
    below = sum(((obs > row) + (obs == row) / 2 for row in obs), np.zeros(obs.shape))
    return np.where(np.isfinite(obs), ndtri(ratio(below, np.isfinite(obs).sum(0))), np.nan)


@dataclass(frozen=True)
class Calibration:
    size: np.ndarray
    """The hindcasts' root mean square."""
    correlation: np.ndarray
    doubt: np.ndarray
    """The variance of that correlation's estimate."""
    years: int

    @classmethod
    def of_points(cls, fcst: np.ndarray, obs: np.ndarray) -> Self:
        """From hindcasts on (year, point). A few decades say little about one point, so each point's
        correlation is drawn towards that of all points, as far as their scatter is mere sampling."""
        size, r, noise, products = _record(fcst, obs)
        pooled = np.nan_to_num(mean(r))
        by_year = mean(products, 1)
        pooled_doubt = np.nan_to_num(ratio(mean((by_year - pooled) ** 2), np.isfinite(by_year).sum()))
        spread = max(float(np.nan_to_num(mean((r - pooled) ** 2) - 1.25 * mean(noise))), 0.0) + 0.05**2
        pooled = pooled * np.maximum(1 - np.nan_to_num(ratio(LUCK**2 * pooled_doubt, pooled**2)), 0)
        return cls(size, *_shrunk(r, noise, pooled, spread, pooled_doubt), len(fcst))

    @classmethod
    def of_regions(cls, fcst: np.ndarray, obs: np.ndarray, expected: np.ndarray) -> Self:
        """From regional means on (year, region), drawn towards their points' mean correlation."""
        size, r, noise, _ = _record(fcst, obs)
        expected = np.nan_to_num(expected)
        # Averaging can raise a correlation well above the points' own, but not raise one out of nothing.
        spread = np.minimum(0.07 + 0.6 * expected, 0.3) ** 2
        return cls(size, *_shrunk(r, noise, expected, spread, 0.0), len(fcst))

    def _student(self, fcst: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
        """The centre, width and freedom of Student's t: the errors' size is known from a few decades only."""
        f = np.nan_to_num(ratio(fcst, self.size))
        # A point that is always given its normal does not share its neighbours' skill.
        r = np.where(self.size > 1e-9, self.correlation, 0)
        # The doubt widens only a forecast that says something, so no skill still means climatology.
        doubt = np.minimum(self.doubt, r**2)
        return r * f, np.sqrt(1 - r**2 + doubt * f**2), max(self.years - 2, 2)

    def below(self, fcst: np.ndarray, score: np.ndarray | float) -> np.ndarray:
        """The chance of rain under that normal score."""
        centre, width, freedom = self._student(fcst)
        return stdtr(freedom, (stdtrit(freedom, np.clip(ndtr(score), 1e-12, 1 - 1e-12)) - centre) / width)

    def score_at(self, fcst: np.ndarray, chance: float) -> np.ndarray:
        """The inverse of `below`."""
        centre, width, freedom = self._student(fcst)
        return ndtri(stdtr(freedom, centre + width * stdtrit(freedom, chance)))

    def terciles(self, fcst: np.ndarray) -> np.ndarray:
        """The chances of below, near and above normal, on a new last axis."""
        low, high = self.below(fcst, -TERCILE), self.below(fcst, TERCILE)
        return np.stack([low, high - low, 1 - high], axis=-1)


def _shrunk(
    r: np.ndarray,
    noise: np.ndarray,
    prior: np.ndarray,
    spread: np.ndarray | float,
    prior_doubt: np.ndarray | float,
) -> tuple[np.ndarray, np.ndarray]:
    """The posterior mean and variance of a correlation."""
    trust = np.nan_to_num(spread / (spread + noise))
    shrunk = np.clip(prior + trust * np.nan_to_num(r - prior), 0, LARGEST_CORRELATION)
    return shrunk, (1 - trust) * spread + (1 - trust) ** 2 * prior_doubt


def _record(fcst: np.ndarray, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The hindcasts' size, their correlation, its sampling variance, and its terms year by year."""
    scores = normal_scores(np.where(np.isfinite(fcst), obs, np.nan))
    seen = np.where(np.isfinite(scores), fcst, np.nan)
    # The forecast is not centred: its mean over these years is part of what it would tell a user.
    products = ratio(seen * scores, np.sqrt(mean(seen**2, 0)) * np.sqrt(mean(scores**2, 0)))
    r, count = mean(products, 0), np.isfinite(products).sum(0)
    # A gauge that saw only a few of the years often has r near 1 by luck, which must not pass for certainty.
    unexplained = np.fmax(np.maximum(1 - r**2, 0.05), 1 - ratio(count, np.isfinite(fcst).sum(0)))
    return np.sqrt(mean(fcst**2, 0)), r, ratio(unexplained**2, count - 1), products


def tercile_bounds(climate: np.ndarray) -> np.ndarray:
    """The lower and upper tercile of each column; NaN where ties, as in a desert, leave no three classes."""
    count, ordered = np.isfinite(climate).sum(0), np.sort(climate, axis=0)
    # Hazen's positions, as in `normal_scores`; NumPy's own nanquantile loops over columns in Python.
    position = np.clip(np.outer([1 / 3, 2 / 3], count) - 0.5, 0, np.maximum(count - 1, 0))
    left, right = (np.take_along_axis(ordered, side(position).astype(int), 0) for side in (np.floor, np.ceil))
    bounds = left + (right - left) * (position % 1)
    return np.where((bounds[0] > ordered[0]) & (bounds[1] > bounds[0]), bounds, np.nan)


def observed_tercile(obs: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """0 below normal, 1 near, 2 above; NaN where the value or the terciles are missing."""
    return np.where(np.isfinite(obs + bounds[0]), 1.0 - (obs < bounds[0]) + (obs > bounds[1]), np.nan)


def score_of(amounts: np.ndarray, climate: np.ndarray) -> np.ndarray:
    """Each column's amount as a normal score of its climate. Equal years, as dry ones are, count as below."""
    return _along(amounts, *_curves(climate))


def amount_of(scores: np.ndarray, climate: np.ndarray) -> np.ndarray:
    """The inverse of `score_of`."""
    return _along(scores, *_curves(climate)[::-1])


def _curves(climate: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's amounts in order and their normal scores, carried on straight beyond the record.

    Both end in NaN where years are missing, and are all NaN where the amount never varies.
    """
    far, count = 50, np.isfinite(climate).sum(0)
    amounts = np.pad(np.sort(climate, axis=0), ((1, 1), (0, 0)), constant_values=np.nan)
    scores = ndtri(ratio(np.arange(len(amounts))[:, None] - 0.5, count))
    columns, spread = np.arange(len(count)), np.sqrt(mean((climate - mean(climate, 0)) ** 2, 0))
    varies = amounts[count, columns] > amounts[1]
    for curve, reach in ((amounts, far * spread), (scores, far)):
        curve[0], curve[count + 1, columns] = curve[1] - reach, curve[count, columns] + reach
        curve[:, ~varies] = np.nan
    return amounts, scores


def _along(x: np.ndarray, xs: np.ndarray, ys: np.ndarray) -> np.ndarray:
    """`np.interp` for every column at once."""
    columns, last = np.arange(len(x)), np.maximum(np.isfinite(xs).sum(0) - 1, 1)
    right = np.clip((xs <= x).sum(0), 1, last)
    (x0, x1), (y0, y1) = ((curve[right - 1, columns], curve[right, columns]) for curve in (xs, ys))
    return y0 + (y1 - y0) * np.clip(ratio(x - x0, x1 - x0), 0, 1)
