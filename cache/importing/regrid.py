"""From a file's grid to the one that is stored."""

from dataclasses import dataclass

import numpy as np

from ..errors import MeiyuError
from ..grids import TOLERANCE, Stencil, is_global, spacing, stencil, window
from ..readers.piece import Grid
from ..settings import Settings
from ..store.places import ascending_lons


@dataclass(frozen=True)
class Regridding:
    grid: Grid
    rows: Stencil
    """They index the file's own axes, so flipping, rolling, cutting and interpolating are one step."""
    columns: Stencil
    native: float


def plan(grid: Grid, settings: Settings, *, coarsen: bool, cut: bool) -> Regridding:
    lats, lons = _decimal(grid.lats), _decimal(grid.lons)
    if not (
        lats.size and lons.size and (np.abs(lats) <= 90 + TOLERANCE).all() and (np.abs(lons) <= 720).all()
    ):
        raise MeiyuError("its latitudes and longitudes are not degrees on the globe.")
    row_order = np.argsort(lats, kind="stable")
    lats = lats[row_order]
    if (np.diff(lats) <= TOLERANCE).any():
        raise MeiyuError("it gives the same latitude twice.")
    column_order, lons = ascending_lons(lons)
    south, north, west, east = settings.domain
    kept_lats, kept_lons = lats, lons
    if coarsen:
        kept_lats = _lines(lats, south, settings.resolution, lats[0], lats[-1])
        kept_lons = _meridians(lons, settings)
    if cut:
        kept_lats = window(kept_lats, south, north)[1]
        kept_lons = window(kept_lons, west, east, circular=True)[1]
        if not (kept_lats.size and kept_lons.size):
            raise MeiyuError(
                f"it covers {lats[0]:g},{lats[-1]:g},{lons[0]:g},{lons[-1]:g}, which is outside the"
                f" workspace's domain {south:g},{north:g},{west:g},{east:g}. Add it to another workspace, or"
                " keep it with --whole."
            )
    kept_lons = ascending_lons(kept_lons)[1]
    rows, columns = stencil(lats, kept_lats), stencil(lons, kept_lons, circular=True)
    return Regridding(
        Grid(kept_lats, kept_lons),
        Stencil(row_order[rows.low], row_order[rows.high], rows.weight),
        Stencil(column_order[columns.low], column_order[columns.high], columns.weight),
        round(spacing(lons), 3),
    )


def _decimal(axis: np.ndarray) -> np.ndarray:
    """The degrees that were meant: float32 holds 100.1 as 100.099998."""
    axis = np.asarray(axis)
    return axis.astype(str).astype(float) if axis.dtype == np.float32 else axis.astype(float).round(6)


def _lines(axis: np.ndarray, anchor: float, step: float, first: float, last: float) -> np.ndarray:
    """The workspace's lines from first to last, if the axis is finer and spans any; else the axis."""
    counts = np.arange(
        np.ceil((first - TOLERANCE - anchor) / step), np.floor((last + TOLERANCE - anchor) / step) + 1
    )
    return (anchor + counts * step).round(6) if counts.size and spacing(axis) < 0.99 * step else axis


def _meridians(lons: np.ndarray, settings: Settings) -> np.ndarray:
    west, east = settings.domain[2:]
    # Where the step does not divide 360, the odd gap goes opposite the domain.
    opposite = (west + east) / 2 - 180
    lines = _lines(lons, west, settings.resolution, opposite, opposite + 360)
    inside = lines if is_global(lons) else lines[~np.isnan(stencil(lons, lines, circular=True).weight)]
    return ascending_lons(inside)[1] if inside.size else lons
