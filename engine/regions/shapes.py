"""Where a region lies, whatever points it holds: its box, its polygons and its outline."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...cache.errors import MeiyuError
from ..results.case import Outline
from .polygons import EDGE, Polygon, contains, read_features
from .specs import Box

if TYPE_CHECKING:
    from ...cache.settings import RegionSpec
    from ...cache.workspace import Workspace


class Shape(NamedTuple):
    box: Box
    polygons: list[Polygon]
    """Empty where the box is the shape."""

    def holds(self, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
        return contains(self.polygons, lats, lons) if self.polygons else in_box(self.box, lats, lons)

    def outline(self, name: str, domain: Box) -> Outline:
        """With longitudes counted as the domain counts them, so that maps can draw it as it is."""

        def shift(west: float, east: float, centre: float) -> float:
            return 360 * round((centre - (west + east) / 2) / 360)

        south, north, west, east = self.box
        turn = shift(west, east, sum(domain[2:]) / 2)
        west, east = west + turn, east + turn
        corners = [(west, south), (east, south), (east, north), (west, north), (west, south)]
        rings, step = [], max(north - south, east - west, EDGE) / 120
        for ring in (ring for polygon in self.polygons for ring in polygon):
            # A surveyed border has far more corners than a map can show.
            moved = np.diff(np.floor(ring / step), axis=0).any(axis=1)
            kept = np.concatenate([ring[:1], ring[1:][moved][:-1], ring[:1]])
            if len(kept) > 3:
                turn = shift(ring[:, 0].min(), ring[:, 0].max(), (west + east) / 2)
                rings.append([(lon + turn, lat) for lon, lat in kept.tolist()])
        return Outline(name=name, box=(south, north, west, east), rings=rings or [corners])


def shape_of(workspace: Workspace, spec: RegionSpec) -> Shape | None:
    """None for a list of stations."""
    if spec.geojson is None:
        return spec.box and Shape(spec.box, [])
    features = read_features(workspace.root / spec.geojson)
    if spec.feature is not None and spec.feature not in features:
        names = ", ".join(list(features)[:40])
        raise MeiyuError(f"{spec.geojson} has no feature '{spec.feature}'. It has: {names}.")
    chosen = features.values() if spec.feature is None else [features[spec.feature]]
    polygons = [polygon for polygons in chosen for polygon in polygons]
    wests, souths = np.transpose([outer.min(axis=0) for outer, *_ in polygons])
    easts, norths = np.transpose([outer.max(axis=0) for outer, *_ in polygons])
    return Shape(bounds(np.append(souths, norths), wests, easts), polygons)


def lost_shapes(workspace: Workspace) -> list[str]:
    """Notes on the GeoJSON regions that cannot be read, which would else vanish from tables unnoticed."""
    notes = []
    for spec in workspace.settings.regions.values():
        try:
            shape_of(workspace, spec)
        except MeiyuError as error:
            notes.append(f"Regions are left out: {error}")
    return list(dict.fromkeys(notes))


def in_box(box: Box, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
    """Edges included, whichever way longitudes are counted. The arrays broadcast."""
    south, north, west, east = box
    across = (lons - west + EDGE) % 360 <= east - west + 360 * (east < west) + 2 * EDGE
    return (lats >= south - EDGE) & (lats <= north + EDGE) & across


def bounds(lats: np.ndarray, wests: np.ndarray, easts: np.ndarray) -> Box:
    """The narrowest box round the latitudes and the spans of longitude: it leaves out the widest gap."""
    order = np.argsort(wests % 360)
    starts, widths = (wests % 360)[order], (easts - wests)[order]
    reach = np.maximum(np.maximum.accumulate(starts + widths), (starts + widths).max() - 360)
    gaps = np.append(starts[1:], starts[0] + 360) - reach
    west = float(wests[order][(gaps.argmax() + 1) % len(gaps)])
    return float(lats.min()), float(lats.max()), west, round(west + 360 - max(float(gaps.max()), 0), 6)
