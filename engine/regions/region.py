"""Regions: which points they hold, and how much each one weighs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...cache.errors import MeiyuError
from ..results.case import Outline
from .shapes import Shape, bounds, shape_of
from .specs import region_spec, station_places

if TYPE_CHECKING:
    import xarray as xr

    from ...cache.workspace import Workspace


@dataclass(frozen=True)
class Region:
    outline: Outline
    weights: np.ndarray
    """One for each point: zero outside the region, and summing to 1."""

    @property
    def inside(self) -> np.ndarray:
        return self.weights > 0

    def mean(self, values: np.typing.ArrayLike) -> np.ndarray:
        """The weighted mean along the last axis, skipping NaN; NaN where the region has no value."""
        return weighted_mean(np.asarray(values)[..., self.inside], self.weights[self.inside])


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    present = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(present, values, 0) @ weights / (present @ weights)


def resolve(workspace: Workspace, name: str, points: xr.Dataset) -> Region:
    """The region of that name, or the box written S,N,W,E. Points of a grid carry the attribute `cell`."""
    spec = region_spec(workspace.settings, name)
    lats, lons = points["lat"].values.astype(float), points["lon"].values.astype(float)
    if shape := shape_of(workspace, spec):
        inside = shape.holds(lats, lons)
    else:
        inside = _listed(name, spec.stations or (), points)
        shape = Shape(bounds(lats[inside], lons[inside], lons[inside]), [])
    if not inside.any():
        south, north, west, east = bounds(lats, lons, lons)
        raise MeiyuError(
            f"The region '{name}' holds no point with observed rain. The points lie within "
            f"{south:g},{north:g},{west:g},{east:g} (S,N,W,E): choose a region there with --region."
        )
    weights = inside.astype(float)
    if spec.weight == "area" and points.attrs.get("cell") is not None:
        weights *= np.cos(np.radians(lats))
    elif spec.weight == "area":
        weights[inside] = _thiessen(shape, lats[inside], lons[inside])
    return Region(shape.outline(name, workspace.settings.domain), weights / weights.sum())


def all_regions(workspace: Workspace, points: xr.Dataset) -> dict[str, Region]:
    """Those of the workspace's regions that can be used; choosing one of the others says what is wrong."""
    regions = {}
    for name in workspace.settings.regions:
        try:
            regions[name] = resolve(workspace, name, points)
        except MeiyuError:
            continue
    return regions


def _listed(name: str, stations: tuple[str, ...], points: xr.Dataset) -> np.ndarray:
    places = station_places(points["point"].values.tolist(), points["label"].values.tolist())
    inside = np.zeros(points.sizes["point"], dtype=bool)
    if not stations:
        raise MeiyuError(f"The region '{name}' lists no station. Give it some in meiyu.toml.")
    for station in stations:
        matches = places(station)
        if len(matches) != 1:
            problem = "which several stations are called" if matches else "which has no forecast"
            raise MeiyuError(
                f"The region '{name}' lists the station '{station}', {problem}. In meiyu.toml, list IDs "
                "that `meiyu forecast` shows."
            )
        inside[matches] = True
    return inside


def _thiessen(shape: Shape, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
    """The area of the region that is nearest to each of its stations, counted on a fine mesh."""
    from scipy.spatial import KDTree

    def on_sphere(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        lat, lon = np.radians(lat), np.radians(lon)
        return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])

    south, north, west, east = shape.box
    centres = (np.arange(200) + 0.5) / 200
    mesh = np.meshgrid(south + (north - south) * centres, west + (east - west) * centres)
    mesh_lats, mesh_lons = (axis.ravel() for axis in mesh)
    areas = np.cos(np.radians(mesh_lats)) * shape.holds(mesh_lats, mesh_lons)
    _, nearest = KDTree(on_sphere(lats, lons)).query(on_sphere(mesh_lats, mesh_lons))
    # The floor keeps in the region a station that the mesh misses.
    return np.maximum(np.bincount(nearest, areas, minlength=len(lats)), 1e-6)
