"""Scores of a forecast against what was observed. Pairs with a missing value are skipped."""

import numpy as np

from ..results.skill import Estimate

RESAMPLES = 2000


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """top / bottom, and NaN where the bottom is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)


def mean(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The mean of the values that are present; NaN where none is."""
    present = np.isfinite(values)
    if present.size and present.all():
        return np.mean(values, axis, dtype=float)
    return ratio(np.where(present, values, 0).sum(axis, dtype=float), present.sum(axis))


def correlation(fcst: np.ndarray, obs: np.ndarray, axis: int = -1) -> np.ndarray:
    """Pearson's correlation; NaN for fewer than two pairs or a constant side."""
    both = np.isfinite(fcst) & np.isfinite(obs)

    def centred(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        values = np.where(both, values, np.nan).astype(float)
        anomaly = np.nan_to_num(values - np.expand_dims(mean(values, axis), axis))
        power = (anomaly**2).sum(axis)
        # Centring a constant leaves rounding error, which must not pass for a pattern.
        return anomaly, np.where(power > 1e-24 * np.nansum(values**2, axis), power, 0)

    (a, a_power), (b, b_power) = centred(fcst), centred(obs)
    return ratio((a * b).sum(axis), np.sqrt(a_power * b_power))


def acc(fcst: np.ndarray, obs: np.ndarray) -> np.ndarray:
    """The centred correlation of percentage anomalies across points, which lie on the last axis."""
    return correlation(np.asarray(fcst, float), np.asarray(obs, float))


def ps(fcst: np.ndarray, obs: np.ndarray) -> np.ndarray:
    """The National Climate Center's score of percentage anomalies, across the last axis.

    Ps = 100 (2 N0 + 2 N1 + 4 N2) / (N + N0 + 2 N1 + 4 N2 + M). N0 counts right signs (zero is wet); N1 those
    with both anomalies from 20% up to 50%, N2 with both at 50% or more; M points observed at +100% or
    more and forecast under +50%.
    """
    fcst, obs = np.broadcast_arrays(np.asarray(fcst, float), np.asarray(obs, float))
    both = np.isfinite(fcst) & np.isfinite(obs)
    right = both & ((fcst >= 0) == (obs >= 0))
    smaller, larger = np.minimum(abs(fcst), abs(obs)), np.maximum(abs(fcst), abs(obs))
    n0 = right.sum(-1)
    n1 = (right & (smaller >= 20) & (larger < 50)).sum(-1)
    n2 = (right & (smaller >= 50)).sum(-1)
    missed = (both & (obs >= 100) & (fcst < 50)).sum(-1)
    return 100 * ratio(2 * n0 + 2 * n1 + 4 * n2, both.sum(-1) + n0 + 2 * n1 + 4 * n2 + missed)


def rps(fcst: np.ndarray, obs: np.ndarray) -> np.ndarray:
    """The ranked probability score (Epstein 1969): squared errors of the cumulative probabilities, summed.

    `fcst` has the three terciles on its last axis; `obs` is 0, 1 or 2 for the one observed.
    """
    below, not_above = fcst[..., 0], 1 - fcst[..., 2]
    return np.where(np.isfinite(obs), (below - (obs < 1)) ** 2 + (not_above - (obs < 2)) ** 2, np.nan)


def roc_area(fcst: np.ndarray, obs: np.ndarray) -> float:
    """The chance that an event was given a higher probability than a non-event; ties count half."""
    events, others = fcst[obs], np.sort(fcst[~obs])
    beaten = np.searchsorted(others, events, "left") + np.searchsorted(others, events, "right")
    return float(ratio(beaten.sum(), np.asarray(2.0 * len(events) * len(others))))


def reliability(fcst: np.ndarray, obs: np.ndarray, bins: int = 10) -> np.ndarray:
    """Mean probability, frequency of the event and count, in equal bins of probability."""
    which = np.minimum((fcst * bins).astype(int), bins - 1)
    count = np.bincount(which, minlength=bins)
    return np.stack([*(ratio(np.bincount(which, side, bins), count) for side in (fcst, obs)), count])


def resamples(years: int) -> np.ndarray:
    """Years drawn with replacement. Every score gets the same draws, so differences are paired."""
    return np.random.default_rng(0).integers(years, size=(RESAMPLES, years))


def estimate(value: np.ndarray | float, resampled: np.ndarray) -> Estimate | None:
    """A score with the central 95% of its resampled values; None where it is undefined."""
    resampled = resampled[np.isfinite(resampled)]
    if not np.isfinite(value) or not len(resampled):
        return None
    low, high = np.quantile(resampled, [0.025, 0.975])
    return Estimate(value=float(value), low=float(low), high=float(high))


def bootstrap(values: np.ndarray) -> Estimate | None:
    """The mean of one score a year, with its interval."""
    values = np.asarray(values, float)
    return estimate(mean(values), mean(values[resamples(len(values))])) if len(values) else None


def correlation_p(r: np.ndarray, years: np.ndarray) -> np.ndarray:
    """The one-sided chance of so high a correlation between unrelated series, by Student's t."""
    from scipy.special import stdtr

    freedom = np.where(years > 2, years - 2, np.nan)
    return stdtr(freedom, -r * np.sqrt(freedom / np.maximum(1 - r**2, 1e-12)))


def needed_correlation(years: int, level: float) -> float:
    """The correlation that unrelated series pass with that one-sided chance."""
    from scipy.special import stdtrit

    t = stdtrit(years - 2, 1 - level)
    return float(t / np.sqrt(years - 2 + t**2))


def skilful(fcst: np.ndarray, obs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The correlation across years (the first axis), and whether it is above zero at the 95% level."""
    r = correlation(fcst, obs, axis=0)
    return r, correlation_p(r, (np.isfinite(fcst) & np.isfinite(obs)).sum(0)) < 0.05
