"""Monsoon indices: a season's rain over the land of a region, from a grid of observed rain."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from ....cache.coasts import is_land
from ....cache.errors import MeiyuError, UsageError
from ....cache.grids import east_of, spacing
from ....cache.workspace import Workspace
from ...regions.region import weighted_mean
from ...regions.shapes import Shape, shape_of
from ...regions.specs import region_spec
from ...results.case import Outline
from ..names import INDICES

LEAST_COVERAGE = 0.8
_MESH = 0.25


class Land(NamedTuple):
    """A region's land as a fine mesh, so that a cell on a coast or an edge counts only in part."""

    outline: Outline
    lats: np.ndarray
    lons: np.ndarray

    def shares(self, grid: xr.DataArray) -> np.ndarray:
        """On (lat, lon), the share of the land's area that each cell holds. Land off the grid is in none."""
        weights, cells = np.cos(np.radians(self.lats)), []
        on_grid = np.ones(len(weights), bool)
        for name, places in (("lat", self.lats), ("lon", self.lons)):
            axis = grid[name].values
            half = spacing(axis) / 2
            edges = np.concatenate([[axis[0] - half], (axis[1:] + axis[:-1]) / 2, [axis[-1] + half]])
            cells.append(np.searchsorted(edges, east_of(places, edges[0]) if name == "lon" else places) - 1)
            on_grid &= (cells[-1] >= 0) & (cells[-1] < len(axis))
        shares = np.zeros((grid.sizes["lat"], grid.sizes["lon"]))
        np.add.at(shares, (cells[0][on_grid], cells[1][on_grid]), weights[on_grid] / weights.sum())
        return shares


def index_shape(workspace: Workspace, index: str) -> Shape:
    if index in INDICES:
        return Shape(INDICES[index].box, [])
    if shape := shape_of(workspace, region_spec(workspace.settings, index)):
        return shape
    raise UsageError(f"The region '{index}' is a list of stations. An index needs a box or a polygon.")


def land_of(workspace: Workspace, index: str, grid: xr.DataArray) -> Land:
    shape, step = index_shape(workspace, index), min(_MESH, spacing(grid["lat"].values) or _MESH)
    axes = []
    for low, high in (shape.box[:2], shape.box[2:]):
        count = max(round((high - low) / step), 1)
        axes.append(low + (np.arange(count) + 0.5) * (high - low) / count)
    lats, lons = (each.ravel() for each in np.meshgrid(*axes, indexing="ij"))
    kept = shape.holds(lats, lons) & is_land(*axes).ravel()
    if not kept.any():
        raise MeiyuError(f"The region '{index}' holds no land, and an index is of rain over land.")
    return Land(shape.outline(index, workspace.settings.domain), lats[kept], lons[kept])


def index_series(summers: xr.DataArray, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The index by year in mm, and the share of the land that was observed in each year.

    A cell with a gap takes its mean over earlier years, lest a wet cell's absence pass for a drought.
    """
    rain, weights = summers.values[:, shares > 0].astype(float), shares[shares > 0]
    present = np.isfinite(rain)
    with np.errstate(invalid="ignore"):
        so_far = np.nancumsum(rain, axis=0) / np.cumsum(present, axis=0)
    coverage = present @ weights
    series = weighted_mean(np.where(present, rain, so_far), weights)
    return np.where(coverage >= LEAST_COVERAGE, series, np.nan), coverage
