"""Fixed averages over neighbours: of the points' forecasts, and of a rain predictor around each point."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..fitted import Fitted
from ..inputs.layout import Layout
from .coarse import on_sphere

POOLED_POINTS = 32
RAIN_CELLS = 25


@dataclass(frozen=True)
class Nearby(Fitted):
    neighbours: np.ndarray
    shares: np.ndarray
    """Both on (point, neighbour)."""

    def apply(self, rows: np.ndarray) -> np.ndarray:
        return np.stack([(row[self.neighbours] * self.shares).sum(1) for row in rows.reshape(len(rows), -1)])

    def adjoint(self, point_weights: np.ndarray, size: int) -> np.ndarray:
        return np.bincount(self.neighbours.ravel(), (self.shares * point_weights[:, None]).ravel(), size)

    @classmethod
    def pooling(cls, layout: Layout, rain: np.ndarray) -> Self:
        """Points whose rain varies together pool their forecasts, which averages each gauge's noise away."""
        places = on_sphere(layout.point_lats, layout.point_lons)
        _, neighbours = _nearest(places, places, POOLED_POINTS)
        series = np.ascontiguousarray((rain / np.maximum(np.linalg.norm(rain, axis=0), 1e-6)).T)
        together = np.stack(
            [np.einsum("pr,pr->p", series, series[column]) for column in neighbours.T], axis=1
        )
        return cls(neighbours.astype(np.int32), _normalised(np.maximum(together, 0) ** 3))

    @classmethod
    def around(cls, layout: Layout, predictor: int) -> Self:
        """One predictor's cells around each point, by a Gaussian one cell wide."""
        cells = np.flatnonzero(layout.covered[predictor])
        places = on_sphere(*np.meshgrid(layout.lats, layout.lons, indexing="ij"))[cells]
        distance, nearest = _nearest(places, on_sphere(layout.point_lats, layout.point_lons), RAIN_CELLS)
        step = np.radians(np.diff(layout.lats).max(initial=1e-3))
        shares = _normalised(np.exp(-((distance / step) ** 2) / 2))
        return cls(cells[nearest] + predictor * layout.covered[0].size, shares)


def _nearest(places: np.ndarray, to: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    from scipy.spatial import KDTree

    distance, index = KDTree(places).query(to, min(count, len(places)))
    return np.reshape(distance, (len(to), -1)), np.reshape(index, (len(to), -1))


def _normalised(shares: np.ndarray) -> np.ndarray:
    """Each row sums to 1, or fades to nothing where no neighbour is worth anything."""
    return (shares / np.maximum(shares.sum(1, keepdims=True), 1e-3)).astype(np.float32)
