"""What a map can show: values on a grid or at points, with contours and arrows over them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...cache.coasts import is_land

if TYPE_CHECKING:
    import xarray as xr

Box = tuple[float, float, float, float]


def near(lons: np.ndarray | float, centre: float) -> np.ndarray:
    """The same longitudes, within half a turn of a centre."""
    return centre + (np.asarray(lons, float) - centre + 180) % 360 - 180


def unbroken(lons: np.ndarray) -> np.ndarray:
    """Longitudes made to run on across a seam, by cutting the circle at its widest empty stretch."""
    circle = np.unique(lons % 360)
    gaps = np.diff(circle, append=circle[0] + 360)
    if np.ptp(lons) <= 360 - gaps.max() + 1e-3:
        return lons
    west = float(near(circle[(gaps.argmax() + 1) % len(circle)], 0))
    return west + (lons - west + 1e-6) % 360 - 1e-6


def _spacing(axis: np.ndarray) -> float:
    return float(np.median(np.diff(axis))) if len(axis) > 1 else 1.0


@dataclass(frozen=True, eq=False)
class Field:
    """Values on (lat, lon), both ascending."""

    lats: np.ndarray
    lons: np.ndarray
    values: np.ndarray
    faint: np.ndarray | None = None
    """True where a value is not to be trusted; the map crosses it."""

    @classmethod
    def of(cls, array: xr.DataArray, faint: xr.DataArray | None = None) -> Field:
        lats, lons = array["lat"].values.astype(float), array["lon"].values.astype(float)
        marks = None if faint is None else faint.transpose("lat", "lon").values.astype(bool)
        return cls(lats, lons, array.transpose("lat", "lon").values.astype(float), marks)

    @cached_property
    def extent(self) -> Box:
        dlat, dlon = _spacing(self.lats) / 2, _spacing(self.lons) / 2
        south, north = max(self.lats[0] - dlat, -90), min(self.lats[-1] + dlat, 90)
        return float(south), float(north), float(self.lons[0] - dlon), float(self.lons[-1] + dlon)

    def _positions(self, lats: np.ndarray, lons: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Fractional rows and columns, and where on (lat, lon) they are within the grid."""
        south, north, west, east = self.extent
        lons = near(lons, (west + east) / 2)
        inside = np.outer((lats >= south) & (lats <= north), (lons >= west) & (lons <= east))
        rows = np.interp(lats, self.lats, np.arange(len(self.lats)))
        return rows, np.interp(lons, self.lons, np.arange(len(self.lons))), inside

    def nearest(self, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
        """On (lat, lon), the flat index of the cell that holds each place; -1 outside."""
        rows, columns, inside = self._positions(lats, lons)
        index = np.add.outer(np.rint(rows).astype(int) * len(self.lons), np.rint(columns).astype(int))
        return np.where(inside, index, -1)

    def sample(self, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
        """Bilinear, so that a coarse grid is drawn in smooth classes; next to a gap, the nearest value."""
        rows, columns, inside = self._positions(lats, lons)
        smooth = self.values
        for position in (rows, columns):
            low, part = np.floor(position).astype(int), (position % 1)[:, None]
            smooth = (smooth[low] * (1 - part) + smooth[np.ceil(position).astype(int)] * part).T
        smooth = np.where(np.isnan(smooth), self.values.ravel()[self.nearest(lats, lons)], smooth)
        return np.where(inside, smooth, np.nan)


@dataclass(frozen=True, eq=False)
class Points:
    """Values at stations, or at the cells of a grid that need not be whole."""

    lats: np.ndarray
    lons: np.ndarray
    values: np.ndarray
    ids: np.ndarray
    labels: np.ndarray
    cell: tuple[float, float] | None = None
    faint: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        points: xr.Dataset,
        values: np.ndarray,
        cell: tuple[float, float] | None,
        faint: np.ndarray | None = None,
    ) -> Points:
        lats, lons = points["lat"].values.astype(float), unbroken(points["lon"].values.astype(float))
        return cls(
            lats, lons, np.asarray(values, float), points["point"].values, points["label"].values, cell, faint
        )

    @cached_property
    def _squeeze(self) -> float:
        return max(float(np.cos(np.radians(self.lats.mean()))), 0.2)

    @cached_property
    def reach(self) -> tuple[float, float]:
        """How far in latitude and longitude a point colours the map: its cell, or about to its neighbours."""
        if self.cell:
            return self.cell[0] * 0.501, self.cell[1] * 0.501
        some = slice(None, None, len(self.lats) // 200 + 1)
        gaps = np.hypot(
            self.lats[some, None] - self.lats, (self.lons[some, None] - self.lons) * self._squeeze
        )
        gap = np.where(gaps > 0, gaps, 2.0).min(axis=1)
        radius = float(np.clip(1.5 * np.median(gap), min(0.8, 4 * np.median(gap)), 2.5))
        return radius, radius / self._squeeze

    @cached_property
    def extent(self) -> Box:
        dlat, dlon = self.reach
        south, north = max(self.lats.min() - dlat, -90), min(self.lats.max() + dlat, 90)
        return float(south), float(north), float(self.lons.min() - dlon), float(self.lons.max() + dlon)

    def closest(self, lat: float, lon: float) -> int:
        return int(np.hypot(self.lats - lat, near(self.lons - lon, 0) * self._squeeze).argmin())

    def nearest(self, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
        """On an even grid (lat, lon), the index of the closest point within reach; -1 where there is none."""
        dlat, dlon = _spacing(lats), _spacing(lons)
        rows, columns = (self.lats - lats[0]) / dlat, (near(self.lons, lons.mean()) - lons[0]) / dlon
        tall, wide = self.reach[0] / abs(dlat), self.reach[1] / dlon
        seen = np.flatnonzero(
            (np.abs(rows - len(lats) / 2) <= len(lats) / 2 + tall + 1)
            & (np.abs(columns - len(lons) / 2) <= len(lons) / 2 + wide + 1)
        )
        rows, columns = rows[seen], columns[seen]
        high, broad = int(tall + 0.5), int(wide + 0.5)
        down, across = np.mgrid[-high : high + 1, -broad : broad + 1].reshape(2, -1)
        row, column = (
            np.rint(rows).astype(int)[:, None] + down,
            np.rint(columns).astype(int)[:, None] + across,
        )
        dy, dx = np.abs(row - rows[:, None]) / tall, np.abs(column - columns[:, None]) / wide
        distance = np.maximum(dy, dx) if self.cell else np.hypot(dy, dx)
        home = (down == 0) & (across == 0)
        ok = ((distance <= 1) | home) & (row >= 0) & (row < len(lats)) & (column >= 0) & (column < len(lons))
        if not self.cell:
            ok &= (
                home
                | is_land(lats, lons, lakes=True)[row.clip(0, len(lats) - 1), column.clip(0, len(lons) - 1)]
            )
        order = np.argsort(distance[ok], kind="stable")
        pixels, first = np.unique((row * len(lons) + column)[ok][order], return_index=True)
        index = np.full(len(lats) * len(lons), -1)
        index[pixels] = seen[np.nonzero(ok)[0][order][first]]
        return index.reshape(len(lats), len(lons))

    def sample(self, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
        return np.append(self.values, np.nan)[self.nearest(lats, lons)]


Layer = Field | Points


class Contours(NamedTuple):
    """Lines at the levels. With levels of both signs, the highest and lowest place are marked H and L."""

    field: Field
    levels: tuple[float, ...]
    label: str = ""


class Arrows(NamedTuple):
    u: Field
    v: Field
    least: float = 0.0
    """Weaker vectors are hidden."""
    label: str = ""
