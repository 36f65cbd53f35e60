"""The search for predictors: correlation maps, their patches, and the test against the summer wind."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...skill.scores import needed_correlation
from ..record import Layer, Record
from . import patches


class Candidates(NamedTuple):
    """The patches that one window gives, for several orders of the summers at once."""

    order: np.ndarray
    layer: np.ndarray
    series: np.ndarray
    """Standardised, on (candidate, the window's years and then the target); NaN before a field's record."""
    correlation: np.ndarray
    passed: np.ndarray
    untested: np.ndarray
    """Passed only because too few summers have a wind."""
    areas: list[sparse.csr_array]
    """One for each layer of the record, on (candidate, cell), in the order of the candidates."""

    def cells(self, candidate: int) -> tuple[np.ndarray, np.ndarray]:
        """The cells of one patch, and their areas."""
        areas = self.areas[self.layer[candidate]]
        row = candidate - int(np.searchsorted(self.layer, self.layer[candidate]))
        span = slice(areas.indptr[row], areas.indptr[row + 1])
        return areas.indices[span], areas.data[span]


def unit(values: np.ndarray) -> np.ndarray:
    """Centred and of length one along the last axis, so that a product of two is their correlation."""
    centred = values - values.mean(-1, keepdims=True)
    length = np.linalg.norm(centred, axis=-1, keepdims=True)
    return centred / np.where(length > 0, length, np.inf)


def search(record: Record, year: int, window: int, orders: np.ndarray) -> Candidates:
    """`orders` is on (order, row): whose summer, rain and wind alike, each row of the record gets."""
    rows, target = record.known(year)[-window:], record.row(year)
    found, areas = [(np.zeros(0, int), np.zeros(0, int), np.zeros((0, len(rows) + 1)), np.zeros(0))], []
    for number, layer in enumerate(record.layers):
        areas.append(sparse.csr_array((0, 0)))
        if record.takes_part(layer, year, window):
            held = layer.held[rows]
            rain = unit(record.rain[orders[:, rows[held]]])
            order, areas[-1], means = _patch_means(record, layer, rain, np.append(rows[held], target))
            series = np.full((len(order), len(rows) + 1), np.nan)
            series[:, np.append(held, True)] = means / means[:, :-1].std(-1, ddof=1, keepdims=True)
            correlation = (unit(means[:, :-1]) * rain[order]).sum(-1)
            found.append((order, np.full(len(order), number), series, correlation))
    order, number, series, correlation = (np.concatenate(part) for part in zip(*found, strict=True))

    share = np.full(len(order), np.nan)
    if record.wind is not None:
        for each, summers in enumerate(orders[:, rows]):
            own = order == each
            share[own] = wind_share(
                series[own, :-1],
                record.wind[summers],
                record.least_years(window),
                record.settings.significance,
            )
    passed = ~(share < record.settings.wind_share)
    return Candidates(order, number, series, correlation, passed, np.isnan(share), areas)


def _patch_means(
    record: Record, layer: Layer, rain: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, sparse.csr_array, np.ndarray]:
    """Each patch's order, its cells' areas, and its anomalies in the rows. The last row is the target."""
    anomalies = layer.values[rows].reshape(len(rows), -1)
    # Taking off one year first makes a constant cell exactly zero, and keeps float32's digits for the rest.
    anomalies -= anomalies[0].copy()
    anomalies -= anomalies[:-1].mean(0)
    past = anomalies[:-1]
    length = np.sqrt(np.einsum("yc,yc->c", past, past))
    # A gap in any of the years makes the bar NaN, and the cell is then in no patch.
    critical = needed_correlation(len(past), record.settings.significance / 2)
    bar = np.where(np.isfinite(anomalies[-1]), length, np.nan) * critical
    products = rain.astype(np.float32) @ past
    masks = np.concatenate([products > bar, products < -bar]).reshape(-1, *layer.values.shape[1:])
    maps, areas = patches.find(masks, layer.lats, layer.lons, record.settings.least_patch_km2)
    return maps % len(rain), areas, (areas @ anomalies.T).astype(float) / areas.sum(axis=1)[:, None]


def wind_share(series: np.ndarray, wind: np.ndarray, least_years: int, significance: float) -> np.ndarray:
    """For each series, the share of cells where it correlates significantly with either component.

    NaN for a series that has too few summers in common with the wind.
    """
    share = np.full(len(series), np.nan)
    shared = np.isfinite(series) & np.isfinite(wind).any((1, 2))
    waiting = shared.sum(-1) >= least_years
    while waiting.any():
        years = shared[waiting.argmax()]
        alike = (shared == years).all(-1)
        waiting &= ~alike
        winds = wind[years]
        winds = winds[..., np.isfinite(winds).all((0, 1))]
        if winds.size:
            cells = unit(winds.reshape(len(winds), -1).T).T
            strength = np.abs(unit(series[np.ix_(alike, years)]).astype(np.float32) @ cells)
            critical = needed_correlation(len(winds), significance / 2)
            significant = (strength > critical).reshape(-1, *winds.shape[1:]).any(1)
            share[alike] = np.count_nonzero(significant, axis=-1) / winds.shape[-1]
    return share
