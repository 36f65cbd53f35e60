"""Scores of an index's hindcasts, the range round a forecast, and the noise floor."""

import numpy as np
from scipy.special import ndtri, stdtrit

from ...results.base import number
from ...results.monsoon import NoiseFloor, Score
from ...results.skill import Estimate
from ...skill.scores import correlation, ratio
from ..data.years import Years
from ..record import Record
from .picking import means, protocols, rmse

RANGE = 0.8


def score(fcst: np.ndarray, obs: np.ndarray, climatology: np.ndarray, normal: float) -> Score:
    """Over the years that have a forecast. All are in mm."""
    made = np.isfinite(fcst)
    fcst, obs, climatology = fcst[made], obs[made], climatology[made]
    error = rmse(fcst, obs)
    return Score(
        cc=_interval(float(correlation(fcst, obs)), len(obs)),
        rmse=number(100 * error / normal),
        rmse_mm=number(error),
        msss=number(1 - ratio(error, rmse(climatology, obs)) ** 2),
        years=len(obs),
    )


def _interval(cc: float, years: int) -> Estimate | None:
    """The 95% interval by Fisher's z. With a dozen years a bootstrap's is much too narrow."""
    if np.isnan(cc):
        return None
    half = np.tanh(ndtri(0.975) / np.sqrt(years - 3))
    return Estimate(value=cc, low=(cc - half) / (1 - cc * half), high=(cc + half) / (1 + cc * half))


def half_range(errors: np.ndarray, least: int) -> float:
    """Half of the 80% range of the next error, by Student's t; NaN when too few are known."""
    errors = errors[np.isfinite(errors)]
    if len(errors) < least:
        return np.nan
    return float(stdtrit(len(errors), (1 + RANGE) / 2) * np.sqrt(np.mean(errors**2)))


def shuffled_scores(record: Record, years: Years, shuffle: int, members: np.ndarray) -> tuple[float, ...]:
    """From hindcasts on (year, member): the nested correlation, the published one, and its error in mm."""
    hindcasts = years.all[years.scored]
    observed = record.rain[record.order(shuffle, int(hindcasts[-1]))][hindcasts - record.years[0]]
    made = means(members, protocols(record, hindcasts, np.ones(len(hindcasts), bool), members, observed))
    nested, published = made["nested"], made["as_published"]
    scores = correlation(nested, observed), correlation(published, observed), rmse(published, observed)
    return tuple(map(float, scores))


def noise_floor(shuffles: list[tuple[float, ...]], skill: dict[str, Score], normal: float) -> NoiseFloor:
    nested, published, errors = np.transpose(shuffles)

    def chance(values: np.ndarray, method: str) -> float | None:
        real = skill[method].cc
        # A shuffle with no correlation is not one that the real years beat.
        return None if real is None else float(((~(values < real.value)).sum() + 1) / (len(values) + 1))

    return NoiseFloor(
        cc=number(np.median(published)),
        rmse=number(100 * np.median(errors) / normal),
        nested_cc=number(np.median(nested)),
        p_as_published=chance(published, "as_published"),
        p_nested=chance(nested, "nested"),
        as_published=published.tolist(),
        nested=nested.tolist(),
    )
