"""The coarser grid that the linear models work on, and their differences across it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..fitted import Fitted

# Monthly circulation has little to say below this scale, and the cost grows with the number of cells.
SPACING = 2.6
FEWEST_CELLS = 8


def _averaging(axis: np.ndarray) -> np.ndarray:
    step = axis[1] - axis[0] if len(axis) > 1 else SPACING
    factor = max(1, min(round(SPACING / step), len(axis) // FEWEST_CELLS))
    member = np.arange(len(axis)) // factor == np.arange(-(-len(axis) // factor))[:, None]
    return (member / member.sum(1, keepdims=True)).astype(np.float32)


def _differences(size: int) -> tuple[np.ndarray, np.ndarray]:
    """First and second differences along an axis, as matrices."""
    same = np.eye(size, dtype=np.float32)
    padded = np.pad(same, ((1, 1), (0, 0)), mode="edge")
    return (padded[2:] - padded[:-2]) / 2, padded[2:] + padded[:-2] - 2 * same


def degrees_apart(lats: np.ndarray, lons: np.ndarray, to_lats: np.ndarray, to_lons: np.ndarray) -> np.ndarray:
    """Chord distances in degrees, on (from, to)."""
    return np.sqrt(np.maximum(2 - 2 * on_sphere(lats, lons) @ on_sphere(to_lats, to_lons).T, 0)) * 180 / np.pi


def on_sphere(lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
    lat, lon = np.radians(np.ravel(lats).astype(float)), np.radians(np.ravel(lons).astype(float))
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


@dataclass(frozen=True)
class Coarse(Fitted):
    """Block means. Every method is linear and has its adjoint, which carries weights back to the inputs."""

    down: np.ndarray
    across: np.ndarray
    lats: np.ndarray
    lons: np.ndarray
    """Of each coarse cell, on (lat, lon)."""

    @classmethod
    def of(cls, lats: np.ndarray, lons: np.ndarray) -> Self:
        down, across = _averaging(lats), _averaging(lons)
        cell_lats, cell_lons = np.meshgrid(down @ lats, across @ lons, indexing="ij")
        return cls(down, across, cell_lats, cell_lons)

    @property
    def area(self) -> np.ndarray:
        """Each cell's share of the domain, flat."""
        area = np.cos(np.radians(self.lats)).ravel()
        return (area / area.sum()).astype(np.float32)

    def reduce(self, fields: np.ndarray) -> np.ndarray:
        return self.down @ _across(fields, self.across.T)

    def spread(self, weights: np.ndarray) -> np.ndarray:
        """The adjoint of `reduce`."""
        return self.down.T @ _across(weights, self.across)

    def derivatives(self, fields: np.ndarray) -> np.ndarray:
        """The field, its two gradients and its Laplacian, on a new axis before (lat, lon).

        For heights and pressure these are the geostrophic wind and the vorticity, which rain follows more
        closely than the field itself.
        """
        (dy, dyy), (dx, dxx) = map(_differences, self.lats.shape)
        return np.stack(
            [fields, dy @ fields, _across(fields, dx.T), dyy @ fields + _across(fields, dxx.T)], -3
        )

    def gather(self, weights: np.ndarray) -> np.ndarray:
        """The adjoint of `derivatives`."""
        (dy, dyy), (dx, dxx) = map(_differences, self.lats.shape)
        field, north, east, curved = np.moveaxis(weights, -3, 0)
        return field + dy.T @ north + east @ dx + dyy.T @ curved + curved @ dxx


def _across(fields: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    # One large product; NumPy would otherwise make one small product for each field.
    return (fields.reshape(-1, fields.shape[-1]) @ matrix).reshape(*fields.shape[:-1], matrix.shape[1])
