"""The local model: a Gaussian process, linear in its inputs, that is the backbone of `default`.

Rain at a point follows the winds and vorticity nearby, in much the same way from month to month. So each
group of points is fitted on derivatives within a window around it, with every month as a sample and
neighbouring months counting most. A second, domain-wide term allows remote anomalies. How much each
predictor counts in each term is learnt by maximising the marginal likelihood.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..fitted import Fitted
from . import kernels
from .coarse import Coarse

# Of the field, its two gradients and its Laplacian.
TERM_WEIGHTS = np.array([0.5, 1, 1, 1], np.float32)


@dataclass(frozen=True)
class Local(Fitted):
    fields: np.ndarray
    """The training rows' anomalies on the coarse grid."""
    middle: np.ndarray
    """Each row's middle, in months from January."""
    sizes: np.ndarray
    """What brings each derivative to its weight, on (month, predictor, term, lat, lon)."""
    spread: np.ndarray
    """What turns each season's standardised inputs back into anomalies, whose gradients mean winds."""
    gain: np.ndarray
    """From the training rows' standardised rain to the season's, on (season, point)."""
    windows: np.ndarray
    """On (group, cell), each summing to 1."""
    group: np.ndarray
    """Of each point."""
    variances: np.ndarray
    """Of each predictor's near term, then of each one's remote term, and last of the noise."""
    coefficients: np.ndarray
    """On (variant, row, point); only the first variant's where there are `corrections`."""
    corrections: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float16))
    """Each group's `kernels.corrections`, which on a large grid take less room than the other variants."""
    left_out: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    """On (variant, row)."""


class LocalModel:
    def __init__(self, fit: Local, coarse: Coarse, season_length: int) -> None:
        self.fit, self.coarse, self.season_length = fit, coarse, season_length

    @cached_property
    def _training(self) -> np.ndarray:
        return terms_of(self.coarse, self.fit.fields, self.fit.sizes, self.fit.middle)

    def predict(self, fields: np.ndarray, season: np.ndarray, variant: np.ndarray) -> np.ndarray:
        fit, training = self.fit, self._training
        middle = middle_of(season, self.season_length)
        terms = terms_of(self.coarse, self.coarse.reduce(fields * fit.spread[season]), fit.sizes, middle)
        near, remote = strengths(fit.variances)
        rows = training.shape[-1]
        weighted = terms[:, :, 0] * remote[:, 0] * (self.coarse.area / TERM_WEIGHTS[0] ** 2)[:, None, None]
        shared = weighted.reshape(-1, len(fields)).T @ training[:, :, 0].reshape(-1, rows)
        likeness = np.empty((len(fit.windows), len(fields), rows), np.float32)
        for part in np.array_split(np.arange(len(fields)), -(-len(fields) // 16)):
            by_cell = _flat(terms[..., part] * near).transpose(0, 2, 1) @ _flat(training)
            likeness[:, part] = (fit.windows @ by_cell.reshape(len(by_cell), -1)).reshape(-1, len(part), rows)
        likeness = (likeness + shared) * kernels.season_likeness(middle, fit.middle)
        rain = np.empty((len(fields), len(fit.group)), np.float32)
        used, which = np.unique(variant * (not fit.corrections.size), return_inverse=True)
        for index, window in enumerate(likeness):
            if fit.corrections.size:
                window = kernels.corrected(window, fit.corrections[index], fit.left_out, variant)
            points = np.flatnonzero(fit.group == index)
            own = np.stack([fit.coefficients[one].take(points, axis=1) for one in used])
            rain[:, points] = kernels.apply(window, own, which)
        return rain * fit.gain[season]

    def weights(self, point_weights: np.ndarray, season: int) -> np.ndarray:
        """The field whose dot product with the inputs is the weighted sum of the points' forecasts."""
        fit, training = self.fit, self._training
        middle = middle_of(np.array([season]), self.season_length)
        own = point_weights * fit.gain[season]
        by_group = (fit.group == np.arange(len(fit.windows))[:, None]) * own.astype(np.float32)
        rows = (
            by_group @ fit.coefficients[0].T.astype(np.float32) * kernels.season_likeness(middle, fit.middle)
        )
        near, remote = strengths(fit.variances)
        terms = (training @ (fit.windows.T @ rows)[:, None, :, None] * near)[..., 0]
        wide = training[:, :, 0] @ rows.sum(0) * remote[:, 0, 0] * self.coarse.area[:, None]
        terms[:, :, 0] += wide / TERM_WEIGHTS[0] ** 2
        on_grid = terms.transpose(1, 2, 0).reshape(fit.sizes.shape[1:]) * fit.sizes[int(middle[0])]
        return self.coarse.spread(self.coarse.gather(on_grid)) * fit.spread[season]


def middle_of(season: np.ndarray, length: int) -> np.ndarray:
    return (season + (length - 1) / 2) % 12


def terms_of(coarse: Coarse, reduced: np.ndarray, sizes: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """On (cell, predictor, term, row)."""
    terms = np.empty((coarse.area.size, *sizes.shape[1:3], len(reduced)), np.float32)
    # A few rows at a time stay in the processor's cache, and need no copies of the whole.
    for first in range(0, len(reduced), 32):
        rows = slice(first, first + 32)
        part = coarse.derivatives(reduced[rows].astype(np.float32))
        part *= sizes[middle[rows].astype(int)]
        terms[..., rows] = part.reshape(*part.shape[:3], -1).transpose(3, 1, 2, 0)
    return terms


def strengths(variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    near, remote = variances[:-1].astype(np.float32).reshape(2, -1, 1, 1)
    return near / (TERM_WEIGHTS**2).sum(), remote


def _flat(terms: np.ndarray) -> np.ndarray:
    return terms.reshape(len(terms), -1, terms.shape[-1])
