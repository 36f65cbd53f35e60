"""Bilinear interpolation that knows the seam and never fills a gap."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    import xarray as xr

# Degrees within which two lines are one: more than a float32 longitude's error, less than any grid's step.
TOLERANCE = 1e-4


class Stencil(NamedTuple):
    """For each target on one axis: its two neighbours, and the second one's weight (NaN outside)."""

    low: np.ndarray
    high: np.ndarray
    weight: np.ndarray


def spacing(axis: np.ndarray) -> float:
    return float(np.median(np.diff(axis))) if axis.size > 1 else 0.0


def is_global(lons: np.ndarray) -> bool:
    return lons.size > 2 and lons[0] + 360 - lons[-1] < 1.5 * spacing(lons)


def east_of(lons: np.ndarray, west: float) -> np.ndarray:
    """The same meridians, numbered within the 360 degrees that begin at `west`."""
    return lons - 360 * np.floor((lons - west + TOLERANCE) / 360)


def stencil(axis: np.ndarray, targets: ArrayLike, *, circular: bool = False) -> Stencil:
    """`axis` ascends. Longitudes are `circular`."""
    lines, wanted = np.asarray(axis, float), np.asarray(targets, float)
    if circular:
        wanted = east_of(wanted, lines[0])
        if is_global(lines):
            lines = np.append(lines, lines[0] + 360)
    low = np.clip(np.searchsorted(lines, wanted + TOLERANCE) - 1, 0, lines.size - 1)
    on_line = np.abs(wanted - lines[low]) <= TOLERANCE
    # On a line both neighbours are that line, so a missing cell beside it does no harm.
    high = np.where(on_line, low, np.minimum(low + 1, lines.size - 1))
    weight = np.where(on_line, 0, (wanted - lines[low]) / np.maximum(lines[high] - lines[low], TOLERANCE))
    inside = on_line | ((wanted > lines[0]) & (wanted < lines[-1]))
    return Stencil(low % len(axis), high % len(axis), np.where(inside, weight, np.nan).astype(np.float32))


def pick(values: np.ndarray, indices: np.ndarray, axis: int) -> np.ndarray:
    """`take`, but a view where the indices are evenly spaced."""
    step = 1 if indices.size < 2 else int(indices[1] - indices[0])
    if indices.size and step and (np.diff(indices) == step).all():
        stop = int(indices[-1]) + step
        run = slice(int(indices[0]), stop if stop >= 0 else None, step)
        return values[(slice(None),) * (axis % values.ndim) + (run,)]
    return values.take(indices, axis)


def interpolate(values: np.ndarray, rows: Stencil, columns: Stencil) -> np.ndarray:
    """From (..., lat, lon) to the grid that the stencils were made for."""
    for axis, (low, high, weight) in ((-2, rows), (-1, columns)):
        first = pick(values, low, axis)
        if weight.any():
            first = first + (pick(values, high, axis) - first) * (weight[:, None] if axis == -2 else weight)
        values = first
    return values


def at_points(values: np.ndarray, rows: Stencil, columns: Stencil) -> np.ndarray:
    """From (..., lat, lon) to the scattered places that the stencils were made for."""
    south, north = (
        values[..., row, columns.low] * (1 - columns.weight) + values[..., row, columns.high] * columns.weight
        for row in (rows.low, rows.high)
    )
    return south + (north - south) * rows.weight


def window(
    axis: np.ndarray, first: float, last: float, *, circular: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Indices and coordinates of the lines needed to interpolate anywhere from `first` to `last`.

    Longitudes come back numbered like the window's own, whichever seam lies inside it.
    """
    indices, lines = np.arange(axis.size), axis
    if circular and is_global(axis):
        indices, lines = np.tile(indices, 5), np.concatenate([axis + 360 * turn for turn in range(-2, 3)])
    elif circular:
        turns = [axis + 360 * turn for turn in (0, -1, 1, -2, 2)]
        overlaps = [min(turn[-1], last) - max(turn[0], first) for turn in turns]
        if sum(overlap >= -TOLERANCE for overlap in overlaps) > 1:
            # The window meets both ends of the axis, and no shorter run of lines serves both.
            return indices, turns[int(np.argmax(overlaps))]
        lines = turns[int(np.argmax(overlaps))]
    if lines[0] > last + TOLERANCE or lines[-1] < first - TOLERANCE:
        return indices[:0], lines[:0]
    begin = max(int(np.searchsorted(lines, first + TOLERANCE)) - 1, 0)
    end = min(int(np.searchsorted(lines, last - TOLERANCE)) + 1, begin + axis.size)
    return indices[begin:end], lines[begin:end]


def _prepared(
    array: xr.DataArray, lats: ArrayLike, lons: ArrayLike
) -> tuple[xr.DataArray, Stencil, Stencil, dict]:
    array = array.transpose(..., "lat", "lon")
    if any((np.diff(array[name].values) < 0).any() for name in ("lat", "lon")):
        array = array.sortby(["lat", "lon"])
    kept = {
        name: coord.variable for name, coord in array.coords.items() if not {"lat", "lon"} & set(coord.dims)
    }
    return array, stencil(array["lat"].values, lats), stencil(array["lon"].values, lons, circular=True), kept


def to_grid(array: xr.DataArray, lats: ArrayLike, lons: ArrayLike) -> xr.DataArray:
    """The array on another grid: NaN outside its extent and beside a missing cell."""
    import xarray as xr

    array, rows, columns, coords = _prepared(array, lats, lons)
    coords |= {"lat": np.asarray(lats), "lon": np.asarray(lons)}
    return xr.DataArray(interpolate(array.values, rows, columns), coords, array.dims, array.name, array.attrs)


def to_points(array: xr.DataArray, lats: ArrayLike, lons: ArrayLike) -> xr.DataArray:
    """The array at scattered places, on the dimension `point`."""
    import xarray as xr

    array, rows, columns, coords = _prepared(array, lats, lons)
    coords |= {"lat": ("point", np.asarray(lats)), "lon": ("point", np.asarray(lons))}
    dims = (*array.dims[:-2], "point")
    return xr.DataArray(at_points(array.values, rows, columns), coords, dims, array.name, array.attrs)
