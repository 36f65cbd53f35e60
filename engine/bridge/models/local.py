"""The local model: a Gaussian process, linear in its inputs, that is the backbone of `default`.

Rain at a point follows the winds and vorticity nearby, in much the same way from month to month. So each
group of points is fitted on derivatives within a window around it, with every month as a sample and
neighbouring months counting most. A second, domain-wide term allows remote anomalies. How much each
predictor counts in each term is learnt by maximising the marginal likelihood.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..fitted import Fitted
from ..inputs.folds import Periods
from ..inputs.layout import Layout
from ..inputs.scaling import Scaling
from ..inputs.table import Table
from . import kernels
from .coarse import Coarse, degrees_apart
from .variances import learn_variances

WINDOW_DEGREES = 6.0
GROUP_DEGREES = 5.0
MOST_GROUPS = 150
# Of the field, its two gradients and its Laplacian.
TERM_WEIGHTS = np.array([0.5, 1, 1, 1], np.float32)
LEARNING_GROUPS = 8
LEARNING_ROWS = 480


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
    """On (variant, row, point)."""


class LocalModel:
    def __init__(self, fit: Local, coarse: Coarse, season_length: int) -> None:
        self.fit, self.coarse, self.season_length = fit, coarse, season_length

    @cached_property
    def _training(self) -> np.ndarray:
        return _terms(self.coarse, self.fit.fields, self.fit.sizes, self.fit.middle)

    def predict(self, fields: np.ndarray, season: np.ndarray, variant: np.ndarray) -> np.ndarray:
        fit, training = self.fit, self._training
        middle = _middle(season, self.season_length)
        terms = _terms(self.coarse, self.coarse.reduce(fields * fit.spread[season]), fit.sizes, middle)
        near, remote = _strengths(fit.variances)
        rows = training.shape[-1]
        weighted = terms[:, :, 0] * remote[:, 0] * (self.coarse.area / TERM_WEIGHTS[0] ** 2)[:, None, None]
        shared = weighted.reshape(-1, len(fields)).T @ training[:, :, 0].reshape(-1, rows)
        likeness = np.empty((len(fit.windows), len(fields), rows), np.float32)
        for part in np.array_split(np.arange(len(fields)), -(-len(fields) // 16)):
            by_cell = _flat(terms[..., part] * near).transpose(0, 2, 1) @ _flat(training)
            likeness[:, part] = (fit.windows @ by_cell.reshape(len(by_cell), -1)).reshape(-1, len(part), rows)
        likeness = (likeness + shared) * kernels.season_likeness(middle, fit.middle)
        rain = np.empty((len(fields), len(fit.group)), np.float32)
        used, which = np.unique(variant, return_inverse=True)
        for index, window in enumerate(likeness):
            points = np.flatnonzero(fit.group == index)
            own = np.stack([fit.coefficients[one].take(points, axis=1) for one in used])
            rain[:, points] = kernels.apply(window, own, which)
        return rain * fit.gain[season]

    def weights(self, point_weights: np.ndarray, season: int) -> np.ndarray:
        """The field whose dot product with the inputs is the weighted sum of the points' forecasts."""
        fit, training = self.fit, self._training
        middle = _middle(np.array([season]), self.season_length)
        own = point_weights * fit.gain[season]
        by_group = (fit.group == np.arange(len(fit.windows))[:, None]) * own.astype(np.float32)
        rows = (
            by_group @ fit.coefficients[0].T.astype(np.float32) * kernels.season_likeness(middle, fit.middle)
        )
        near, remote = _strengths(fit.variances)
        terms = (training @ (fit.windows.T @ rows)[:, None, :, None] * near)[..., 0]
        wide = training[:, :, 0] @ rows.sum(0) * remote[:, 0, 0] * self.coarse.area[:, None]
        terms[:, :, 0] += wide / TERM_WEIGHTS[0] ** 2
        on_grid = terms.transpose(1, 2, 0).reshape(fit.sizes.shape[1:]) * fit.sizes[int(middle[0])]
        return self.coarse.spread(self.coarse.gather(on_grid)) * fit.spread[season]


def fit_local(
    coarse: Coarse,
    table: Table,
    target: Table,
    variants: np.ndarray,
    layout: Layout,
    variances: np.ndarray | None,
    advance: Callable[[float], None],
) -> Local:
    """Fits on `table`'s rows, to forecast `target`'s seasons. The variances are learnt unless given."""
    periods, spread = table.periods, table.field_scaling.spread
    unit = np.maximum(spread.max(axis=(0, 2, 3)), np.finfo(np.float32).tiny)[:, None, None]
    stored = coarse.reduce(table.fields * (spread / unit)[periods.season]).astype(np.float16)
    reduced, middle = stored.astype(np.float32), _middle(periods.season, periods.length)
    sizes = _sizes(coarse, reduced, middle, layout.covered)
    terms = _terms(coarse, reduced, sizes, middle)
    # Square roots keep a few floods from deciding the fit.
    roots = np.sqrt(np.maximum(table.mm, 0))
    rain = Scaling.fit(roots, periods.season).apply(roots, periods.season)
    seasons = kernels.season_likeness(middle, middle)
    group, windows = _groups(coarse, layout.point_lats, layout.point_lons)
    if variances is None:
        rows = _apart(periods)[-LEARNING_ROWS:]
        variances = _learn(
            terms[..., rows], seasons[np.ix_(rows, rows)], rain[rows], group, windows, coarse.area
        )
    near, remote = _strengths(variances)
    shared = _gram(_remote(terms * np.sqrt(remote), coarse.area))
    terms *= np.sqrt(near)
    coefficients = np.empty((len(variants), *rain.shape), np.float16)
    for index, window in enumerate(windows):
        kernel = (_gram(_near(terms, window)) + shared) * seasons
        points = group == index
        coefficients[:, :, points] = kernels.solve(kernel, variances[-1], rain[:, points], variants)
        advance((index + 1) / len(windows))
    scales = target.field_scaling.spread / unit, _gain(table, target)
    return Local(stored, middle, sizes, *scales, windows, group, variances, coefficients)


def _middle(season: np.ndarray, length: int) -> np.ndarray:
    return (season + (length - 1) / 2) % 12


def _sizes(coarse: Coarse, reduced: np.ndarray, middle: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """Each derivative's weight over its usual size in each month, from that month and its neighbours."""
    months = np.unique(middle.astype(int))
    power = np.stack([(coarse.derivatives(reduced[middle.astype(int) == m]) ** 2).mean(0) for m in months])
    near = np.exp((np.cos((np.arange(12)[:, None] - months) * np.pi / 6) - 1) / (np.pi / 6) ** 2)
    size = np.sqrt(np.tensordot(near / near.sum(1, keepdims=True), power, 1))
    # The floor keeps a derivative that is all rounding error, as of a uniform field, from being blown up.
    sizes = TERM_WEIGHTS[:, None, None] / np.maximum(size, 0.01 * size[:, :, :1] + 1e-4)
    # A difference across the edge of a masked area is no gradient.
    on_edge = abs(coarse.derivatives(coarse.reduce((~covered).astype(np.float32)))) > 1e-4
    on_edge[:, 0] = False
    return np.where(on_edge, 0, sizes).astype(np.float32)


def _gain(table: Table, target: Table) -> np.ndarray:
    months = (np.arange(12)[:, None] + np.arange(target.periods.length // table.periods.length)) % 12
    summed, own = table.rain_scaling.spread[months].sum(1), target.rain_scaling.spread
    return np.divide(summed, own, out=np.zeros_like(own), where=own > 0)


def _terms(coarse: Coarse, reduced: np.ndarray, sizes: np.ndarray, middle: np.ndarray) -> np.ndarray:
    """On (cell, predictor, term, row)."""
    terms = np.empty((coarse.area.size, *sizes.shape[1:3], len(reduced)), np.float32)
    # A few rows at a time stay in the processor's cache, and need no copies of the whole.
    for first in range(0, len(reduced), 32):
        rows = slice(first, first + 32)
        part = coarse.derivatives(reduced[rows].astype(np.float32))
        part *= sizes[middle[rows].astype(int)]
        terms[..., rows] = part.reshape(*part.shape[:3], -1).transpose(3, 1, 2, 0)
    return terms


def _strengths(variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    near, remote = variances[:-1].astype(np.float32).reshape(2, -1, 1, 1)
    return near / (TERM_WEIGHTS**2).sum(), remote


def _flat(terms: np.ndarray) -> np.ndarray:
    return terms.reshape(len(terms), -1, terms.shape[-1])


def _near(terms: np.ndarray, window: np.ndarray) -> np.ndarray:
    cells = np.flatnonzero(window)
    return (terms[cells] * np.sqrt(window[cells])[:, None, None, None]).reshape(-1, terms.shape[-1])


def _remote(terms: np.ndarray, area: np.ndarray) -> np.ndarray:
    return _near(terms[:, :, :1], area / TERM_WEIGHTS[0] ** 2)


def _gram(inputs: np.ndarray) -> np.ndarray:
    return inputs.T @ inputs


def _groups(coarse: Coarse, lats: np.ndarray, lons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points in one tile share a window, and so one solve."""
    side = GROUP_DEGREES
    while True:
        tiles, group = np.unique(np.round(np.c_[lats, lons % 360] / side), axis=0, return_inverse=True)
        if len(tiles) <= MOST_GROUPS:
            break
        side *= 1.2
    lats, lons = (np.bincount(group, axis) / np.bincount(group) for axis in (lats, lons % 360))
    squared = (degrees_apart(lats, lons, coarse.lats, coarse.lons) / max(WINDOW_DEGREES, side / 2)) ** 2
    windows = np.exp((squared.min(1, keepdims=True) - squared) / 2)
    windows = np.where(windows > 0.02, windows, 0)
    return group, (windows / windows.sum(1, keepdims=True)).astype(np.float32)


def _apart(periods: Periods) -> np.ndarray:
    """Rows that share no month, oldest first: the likelihood takes the rows' noise as independent."""
    rows: list[int] = []
    for row in np.argsort(periods.first):
        if not rows or periods.first[row] >= periods.first[rows[-1]] + periods.length:
            rows.append(row)
    return np.array(rows)


def _learn(
    terms: np.ndarray,
    seasons: np.ndarray,
    rain: np.ndarray,
    group: np.ndarray,
    windows: np.ndarray,
    area: np.ndarray,
) -> np.ndarray:
    """The variances, from a sample of the groups."""
    each = [terms[:, [predictor]] for predictor in range(terms.shape[1])]
    remote = np.stack([(_gram(_remote(one, area)) * seasons).ravel() for one in each])
    live = rain.any(axis=0) | ~rain.any()
    # Evenly through the points, so that groups count as much as they hold.
    chosen = np.sort(group[live])[
        ((np.arange(LEARNING_GROUPS) + 0.5) * live.sum() / LEARNING_GROUPS).astype(int)
    ]
    samples = []
    for index, times in zip(*np.unique(chosen, return_counts=True), strict=True):
        near = np.stack([(_gram(_near(one, windows[index])) * seasons).ravel() for one in each])
        samples.append((near / (TERM_WEIGHTS**2).sum(), rain[:, live & (group == index)], times))
    return learn_variances(samples, remote)
