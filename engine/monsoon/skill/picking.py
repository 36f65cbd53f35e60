"""Which members are skilful: picked on the scored years as the paper does, or only on earlier ones."""

from typing import NamedTuple

import numpy as np

from ...skill.scores import correlation, mean, needed_correlation
from ..record import Record

_BEST_SHARE, _STAND_INS = 0.05, 2


class Picked(NamedTuple):
    cc: np.ndarray
    rmse: np.ndarray
    skilful: np.ndarray
    used: np.ndarray
    """The skilful members; with none, the best two by correlation and the best two by error."""


class Protocols(NamedTuple):
    nested: np.ndarray
    """On (year, member): whether the member is in that year's mean."""
    published: Picked


def rmse(fcst: np.ndarray, obs: np.ndarray) -> np.ndarray:
    return np.sqrt(mean((fcst - obs) ** 2))


def pick(members: np.ndarray, observed: np.ndarray, significance: float) -> Picked:
    """`members` is on (year, member)."""
    cc, error = correlation(members.T, observed), rmse(members.T, observed)
    critical = needed_correlation(len(observed), significance / 2)
    skilful = (cc >= critical) & (error <= np.quantile(error, _BEST_SHARE))
    used = skilful.copy()
    if not used.any():
        for score in (-cc, error):
            used[np.argsort(score, kind="stable")[:_STAND_INS]] = True
    return Picked(cc, error, skilful, used)


def earlier(record: Record, years: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """On (year, other year): the hindcasts that had been verified by each year's start."""
    return scored & (years <= np.array([record.timing.last_ended(year) for year in years])[:, None])


def protocols(
    record: Record, years: np.ndarray, scored: np.ndarray, members: np.ndarray, observed: np.ndarray
) -> Protocols:
    settings = record.settings
    nested = np.ones(members.shape, bool)
    for used, verified in zip(nested, earlier(record, years, scored), strict=True):
        if verified.sum() >= settings.picking_years:
            used[:] = pick(members[verified], observed[verified], settings.significance).used
    return Protocols(nested, pick(members[scored], observed[scored], settings.significance))


def means(members: np.ndarray, picked: Protocols) -> dict[str, np.ndarray]:
    return {
        "nested": members.mean(-1, where=picked.nested),
        "as_published": members.mean(-1, where=picked.published.used),
    }
