"""Basins and provinces from GeoJSON, and which points lie in them."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...cache.errors import MeiyuError

# Degrees. Coordinates that passed through float32 must still count as on an edge.
EDGE = 1e-4

# Closed rings of (lon, lat): the outer one, then its holes.
Polygon = list[np.ndarray]


def read_features(path: Path) -> dict[str, list[Polygon]]:
    """A GeoJSON file's polygons by feature name. Features that share a name are joined."""
    try:
        return _parse(path, file_stamp(path))
    except OSError as error:
        raise MeiyuError(f"Cannot read the GeoJSON file {path}: {error.strerror}.") from error


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file does."""
    stat = path.stat() if path.is_file() else None
    return stat and (stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size)


@lru_cache(maxsize=4)
def _parse(path: Path, stamp: object) -> dict[str, list[Polygon]]:
    content, file = path.read_bytes(), path.name
    found: dict[str, list[Polygon]] = {}
    try:
        document = json.loads(content)
        features = document["features"] if document["type"] == "FeatureCollection" else [document]
        for name, feature in zip(_names(features), features, strict=True):
            for polygon in _polygons(feature.get("geometry", feature)):
                found.setdefault(name, []).append([_ring(ring, file) for ring in polygon])
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, RecursionError) as error:
        raise MeiyuError(f"{file} is not valid GeoJSON ({error}). Export it again as GeoJSON.") from error
    if not found:
        raise MeiyuError(f"{file} holds no polygon. A region needs a Polygon or a MultiPolygon.")
    return found


def _names(features: list[dict[str, Any]]) -> list[str]:
    """From the property that best tells features apart: `name` if there is one, else one like it."""
    tables = [{**(each.get("properties") or {}), "\0id": each.get("id")} for each in features]
    columns = {key: [table.get(key) for table in tables] for key in (tables[0] if tables else {})}

    def merit(key: str) -> tuple[bool, bool, int, bool]:
        values = columns[key]
        distinct = len(set(values) - {None, ""})
        varies = distinct >= min(2, len(values))
        return key.lower() == "name" and varies, "name" in key.lower() and varies, distinct, key != "\0id"

    usable = [key for key, values in columns.items() if all(isinstance(v, str | int | None) for v in values)]
    best = columns[max(usable, key=merit)] if usable else [""] * len(features)
    # Odd spaces and control codes would make a name that cannot be typed.
    texts = ("".join(c if c.isprintable() else " " for c in ("" if v is None else str(v))) for v in best)
    return [" ".join(text.split()) or str(number) for number, text in enumerate(texts, 1)]


def _polygons(geometry: dict[str, Any] | None) -> Iterator[Sequence]:
    match geometry:
        case {"type": "Polygon", "coordinates": [_, *_] as rings}:
            yield rings
        case {"type": "MultiPolygon", "coordinates": polygons}:
            yield from filter(None, polygons)
        case {"type": "GeometryCollection", "geometries": parts}:
            for part in parts:
                yield from _polygons(part)


def _ring(positions: list, file: str) -> np.ndarray:
    ring = np.array([(lon, lat) for lon, lat, *_ in [*positions, positions[0]]], dtype=float)
    if not (np.abs(ring) <= (360 + EDGE, 90 + EDGE)).all():
        raise MeiyuError(
            f"{file} is not in degrees of longitude, then latitude. Export it again as WGS 84 (EPSG:4326)."
        )
    # A step of nearly a full turn crosses a seam; a full turn is the side of a band round the globe.
    steps = np.diff(ring[:, 0])
    crossings = np.sign(steps) * ((np.abs(steps) > 270) & (np.abs(steps) < 360 - EDGE))
    if crossings.sum():
        crossings = np.sign(steps) * (np.abs(steps) > 270)
    ring[1:, 0] -= 360 * np.cumsum(crossings)
    return ring


def contains(polygons: list[Polygon], lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
    """Which points lie in any polygon. Edges count as inside, those of holes too."""
    result, northward = np.zeros(lats.shape, dtype=bool), np.argsort(lats)
    lats, lons = lats[northward], lons[northward]
    for outer, *holes in polygons:
        within, on_edge = _locate(outer, lats, lons)
        inside = np.union1d(within, on_edge)
        kept, places = np.ones(len(inside), dtype=bool), (lats[inside], lons[inside])
        for hole in holes:
            kept[np.setdiff1d(*_locate(hole, *places))] = False
        result[northward[inside[kept]]] = True
    return result


def _locate(ring: np.ndarray, lats: np.ndarray, lons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the points within the ring by the even-odd rule, and of those on its edge.

    `lats` ascend, so that an islet looks only at its own latitudes.
    """
    (west, south), (east, north) = ring.min(axis=0) - EDGE, ring.max(axis=0) + EDGE
    band = np.arange(*np.searchsorted(lats, [south, north]))
    near = band[(lons[band] - west) % 360 <= east - west]
    if not near.size:
        return near, near
    lats, lons = lats[near], west + (lons[near] - west) % 360
    low, high = np.minimum(ring[:-1, 1], ring[1:, 1]), np.maximum(ring[:-1, 1], ring[1:, 1])
    rows, firsts = np.unique(lats, return_index=True)
    within, on_edge = np.zeros((2, len(near)), dtype=bool)
    spans = map(slice, firsts, [*firsts[1:], None])
    for lat, row, edges in zip(rows, spans, _reaching(rows, low - EDGE, high + EDGE), strict=True):
        (x, y), (dx, dy) = ring[edges].T, (ring[edges + 1] - ring[edges]).T
        px, py = lons[row, None] - x, lat - y
        along = np.clip((px * dx + py * dy) / np.maximum(dx**2 + dy**2, 1e-30), 0, 1)
        on_edge[row] = (np.hypot(px - along * dx, py - along * dy) <= EDGE).any(axis=1)
        crosses = (low[edges] <= lat) & (lat < high[edges])
        within[row] = (crosses & (px < dx * py / np.where(dy == 0, 1, dy))).sum(axis=1) % 2 == 1
    return near[within], near[on_edge]


def _reaching(rows: np.ndarray, low: np.ndarray, high: np.ndarray) -> list[np.ndarray]:
    """For each of the ascending latitudes, the edges whose span from `low` to `high` holds it."""
    first = np.searchsorted(rows, low)
    counts = np.searchsorted(rows, high, "right") - first
    edges = np.repeat(np.arange(len(low)), counts)
    row = first[edges] + np.arange(len(edges)) - (counts.cumsum() - counts)[edges]
    return np.split(edges[np.argsort(row)], np.bincount(row, minlength=len(rows)).cumsum()[:-1])
