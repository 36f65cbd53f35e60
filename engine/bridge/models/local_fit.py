"""Fits the local model: the groups of points, the predictors' variances, and one solve for each group."""

from collections.abc import Callable

import numpy as np

from ..inputs.folds import Periods
from ..inputs.layout import Layout
from ..inputs.scaling import Scaling
from ..inputs.table import Table
from . import kernels
from .coarse import Coarse, degrees_apart
from .local import TERM_WEIGHTS, Local, middle_of, strengths, terms_of
from .variances import learn_variances

WINDOW_DEGREES = 6.0
GROUP_DEGREES = 5.0
MOST_GROUPS = 150
LEARNING_GROUPS = 8
LEARNING_ROWS = 480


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
    reduced, middle = stored.astype(np.float32), middle_of(periods.season, periods.length)
    sizes = _sizes(coarse, reduced, middle, layout.covered)
    terms = terms_of(coarse, reduced, sizes, middle)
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
    near, remote = strengths(variances)
    shared = _gram(_remote(terms * np.sqrt(remote), coarse.area))
    terms *= np.sqrt(near)
    compact = len(windows) * (~variants).sum() < (len(variants) - 1) * len(group)
    solved, corrections = variants[:1] if compact else variants, []
    coefficients = np.empty((len(solved), *rain.shape), np.float16)
    for index, window in enumerate(windows):
        inverse = kernels.invert((_gram(_near(terms, window)) + shared) * seasons, variances[-1])
        points = group == index
        coefficients[:, :, points] = kernels.solve(inverse, rain[:, points], solved)
        if compact:
            corrections.append(kernels.corrections(inverse, ~variants).astype(np.float16))
        advance((index + 1) / len(windows))
    scales = target.field_scaling.spread / unit, _gain(table, target)
    fitted = variances, coefficients, np.array(corrections, np.float16), ~variants
    return Local(stored, middle, sizes, *scales, windows, group, *fitted)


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
