"""Regions: which points they hold, and how much each one weighs."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...cache.errors import MeiyuError
from ..results.case import Outline
from .polygons import EDGE, Polygon, contains, read_features
from .specs import region_spec

if TYPE_CHECKING:
    import xarray as xr

    from ...cache.workspace import Workspace

Box = tuple[float, float, float, float]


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
    polygons: list[Polygon] = []
    if spec.box is not None:
        box = _eastward(spec.box)
        inside = in_box(box, lats, lons)
    elif spec.geojson is not None:
        polygons = _feature(workspace, str(spec.geojson), spec.feature)
        inside = contains(polygons, lats, lons)
        corners = np.concatenate([polygon[0] for polygon in polygons])
        box = _bounds(corners[:, 1], [(p[0][:, 0].min(), p[0][:, 0].max()) for p in polygons])
    else:
        inside = _listed(name, spec.stations or (), points)
        box = _bounds(lats[inside], [(lon, lon) for lon in lons[inside]])
    if not inside.any():
        south, north, west, east = _bounds(lats, [(lon, lon) for lon in np.unique(lons)])
        raise MeiyuError(
            f"The region '{name}' holds no point with observed rain. The points lie within "
            f"{south:g},{north:g},{west:g},{east:g} (S,N,W,E): choose a region there with --region."
        )
    weights = inside.astype(float)
    if spec.weight == "area" and points.attrs.get("cell") is not None:
        weights *= np.cos(np.radians(lats))
    elif spec.weight == "area":
        weights[inside] = _thiessen(box, polygons, lats[inside], lons[inside])
    return Region(_outline(name, box, polygons, workspace.settings.domain[2:]), weights / weights.sum())


def all_regions(workspace: Workspace, points: xr.Dataset) -> dict[str, Region]:
    """Those of the workspace's regions that can be used; choosing one of the others says what is wrong."""
    regions = {}
    for name in workspace.settings.regions:
        try:
            regions[name] = resolve(workspace, name, points)
        except MeiyuError:
            continue
    return regions


def in_box(box: Box, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
    """Edges included, whichever way longitudes are counted. The arrays broadcast."""
    south, north, west, east = _eastward(box)
    across = (lons - west + EDGE) % 360 <= east - west + 2 * EDGE
    return (lats >= south - EDGE) & (lats <= north + EDGE) & across


def _eastward(box: Box) -> Box:
    south, north, west, east = box
    return south, north, west, east + 360 if east < west else east


def _feature(workspace: Workspace, file: str, feature: str | None) -> list[Polygon]:
    features = read_features(workspace.root / file)
    if feature is None:
        return [polygon for polygons in features.values() for polygon in polygons]
    if feature not in features:
        raise MeiyuError(f"{file} has no feature '{feature}'. It has: {', '.join(list(features)[:40])}.")
    return features[feature]


def _listed(name: str, stations: tuple[str, ...], points: xr.Dataset) -> np.ndarray:
    ids, labels = points["point"].values.astype(str), points["label"].values.astype(str)
    inside = np.zeros(len(ids), dtype=bool)
    for station in stations:
        matches = ids == station if station in ids else np.char.lower(labels) == station.lower()
        if matches.sum() != 1:
            problem = "which several stations are called" if matches.any() else "which has no forecast"
            raise MeiyuError(
                f"The region '{name}' lists the station '{station}', {problem}. In meiyu.toml, list IDs "
                "that `meiyu forecast` shows."
            )
        inside |= matches
    return inside


def _bounds(lats: np.ndarray, spans: list[tuple[float, float]]) -> Box:
    """The narrowest box round the latitudes and the spans of longitude: it leaves out the widest gap."""
    wests, easts = np.array(spans, dtype=float).T
    order = np.argsort(wests % 360)
    starts, widths = (wests % 360)[order], (easts - wests)[order]
    reach = np.maximum(np.maximum.accumulate(starts + widths), (starts + widths).max() - 360)
    gaps = np.append(starts[1:], starts[0] + 360) - reach
    west = float(wests[order][(gaps.argmax() + 1) % len(gaps)])
    return float(lats.min()), float(lats.max()), west, round(west + 360 - max(float(gaps.max()), 0), 6)


def _thiessen(box: Box, polygons: list[Polygon], lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
    """The area of the region that is nearest to each of its stations, counted on a fine mesh."""
    from scipy.spatial import KDTree

    def on_sphere(lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        lat, lon = np.radians(lat), np.radians(lon)
        return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])

    south, north, west, east = box
    centres = (np.arange(200) + 0.5) / 200
    mesh = np.meshgrid(south + (north - south) * centres, west + (east - west) * centres)
    mesh_lats, mesh_lons = (axis.ravel() for axis in mesh)
    areas = np.cos(np.radians(mesh_lats)) * (contains(polygons, mesh_lats, mesh_lons) if polygons else 1)
    _, nearest = KDTree(on_sphere(lats, lons)).query(on_sphere(mesh_lats, mesh_lons))
    # The floor keeps in the region a station that the mesh misses.
    return np.maximum(np.bincount(nearest, areas, minlength=len(lats)), 1e-6)


def _outline(name: str, box: Box, polygons: list[Polygon], domain: tuple[float, ...]) -> Outline:
    """With longitudes counted as the domain counts them, so that maps can draw it as it is."""

    def shift(west: float, east: float, centre: float) -> float:
        return 360 * round((centre - (west + east) / 2) / 360)

    south, north, west, east = box
    turn = shift(west, east, sum(domain) / 2)
    west, east = west + turn, east + turn
    rings = [[(west, south), (east, south), (east, north), (west, north), (west, south)]]
    if polygons:
        rings = []
        step = max(north - south, east - west, EDGE) / 120
        for ring in (ring for polygon in polygons for ring in polygon):
            # A surveyed border has far more corners than a map can show.
            moved = np.diff(np.floor(ring / step), axis=0).any(axis=1)
            kept = np.concatenate([ring[:1], ring[1:][moved][:-1], ring[:1]])
            turn = shift(ring[:, 0].min(), ring[:, 0].max(), (west + east) / 2)
            if len(kept) > 3:
                rings.append([(lon + turn, lat) for lon, lat in kept.tolist()])
    return Outline(name=name, box=(south, north, west, east), rings=rings)
