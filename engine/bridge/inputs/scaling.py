"""Standardised anomalies and EOFs, fitted by each fold on its own years."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ....cache.months import Season
from ...skill.scores import mean, ratio
from ..fitted import Fitted

FEWEST_YEARS = 5
# A desert's rain hardly varies; without a floor one shower there would outweigh every other input.
SPREAD_FLOOR = 0.02


class Climate(NamedTuple):
    """One season's mean and spread."""

    centre: np.ndarray
    spread: np.ndarray


def standardise(values: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Zero, which is climatology, where a value is missing or never varies."""
    anomaly = ratio(values - centre, spread).astype(np.float32, copy=False)
    anomaly[~np.isfinite(anomaly)] = 0
    return anomaly


def floored(spread: np.ndarray) -> np.ndarray:
    """Spreads on (..., lat, lon), none under a small part of its own field's mean."""
    usual = mean(spread.reshape(*spread.shape[:-2], -1))[..., None, None]
    return np.maximum(spread, SPREAD_FLOOR * usual).astype(np.float32)


def varying(centre: np.ndarray, variance: np.ndarray) -> np.ndarray:
    spread = np.sqrt(np.maximum(variance, 0))
    return np.where(spread > 1e-6 * abs(centre), spread, 0).astype(np.float32)


def pooled(means: np.ndarray, variances: np.ndarray) -> Climate:
    """The mean and the spread over years and members, from each year's ensemble mean and variance."""
    centre = mean(means, 0).astype(np.float32)
    return Climate(centre, varying(centre, mean((means - centre) ** 2 + variances, 0)))


@dataclass(frozen=True)
class Scaling(Fitted):
    """A mean and a spread for each of the twelve seasons. The spread is zero where years are too few."""

    centre: np.ndarray
    spread: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, season: np.ndarray) -> Self:
        centre, spread = np.zeros((2, 12, *values.shape[1:]), np.float32)
        for index in np.unique(season):
            rows = values[season == index]
            centre[index], found = pooled(rows, np.zeros((), np.float32))
            spread[index] = np.where(np.isfinite(rows).sum(0) >= FEWEST_YEARS, found, 0)
        return cls(centre, floored(spread) if values.ndim == 4 else spread)

    def of(self, season: Season) -> Climate:
        # Copies, so that the other seasons can be freed.
        return Climate(self.centre[season.first - 1].copy(), self.spread[season.first - 1].copy())

    def apply(self, values: np.ndarray, season: np.ndarray | int) -> np.ndarray:
        return standardise(values, self.centre[season], self.spread[season])


def principal(rows: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leading singular triplets of a table (time series, sizes, patterns), no more than its rank."""
    wide = rows.shape[0] <= rows.shape[1]
    short = rows if wide else rows.T
    # In double precision, but never all of a large grid at once.
    parts = np.array_split(short, short.shape[1] // 4096 + 1, axis=1)
    power, vectors = np.linalg.eigh(sum(part @ part.T for part in (part.astype(float) for part in parts)))
    kept = np.flatnonzero(power > 1e-9 * power[-1])[::-1][:most]
    sizes, left = np.sqrt(power[kept]), vectors[:, kept]
    right = np.concatenate([part.T @ left / sizes for part in parts])
    return (left, sizes, right.T) if wide else (right, sizes, left.T)


@dataclass(frozen=True)
class Eofs(Fitted):
    patterns: np.ndarray
    """On (mode, point), each with a mean square of 1, so squared coefficients sum to a point's variance."""

    @classmethod
    def fit(cls, rain: np.ndarray, most: int) -> Self:
        return cls((principal(rain, most)[2] * np.sqrt(rain.shape[1])).astype(np.float32))

    def coefficients(self, rain: np.ndarray) -> np.ndarray:
        return rain @ self.patterns.T / self.patterns.shape[1]

    def rain(self, coefficients: np.ndarray) -> np.ndarray:
        return coefficients @ self.patterns
