"""Where cached values lie, and how values from several files fit into one array."""

from collections.abc import Sequence

import numpy as np

from ..grids import TOLERANCE, east_of, is_global, spacing
from ..readers.piece import Grid, Stations

Place = Grid | Stations | None


class Mismatch(Exception):
    """Places that cannot be joined. The caller knows what to call them."""


def kind(place: Place) -> str:
    return "grid" if isinstance(place, Grid) else "stations" if place else "index"


def shape(place: Place) -> tuple[int, ...]:
    if isinstance(place, Grid):
        return place.lats.size, place.lons.size
    return (len(place.ids),) if place else ()


def extent(place: Place) -> list[float] | None:
    if place is None:
        return None
    return [float(edge) for axis in (place.lats, place.lons) for edge in (axis.min(), axis.max())]


def describe(place: Place) -> str:
    if isinstance(place, Grid):
        return f"{place.lats.size} x {place.lons.size} grid"
    return f"{len(place.ids)} station{'s' * (len(place.ids) != 1)}" if place else "index"


def same(one: Place, other: Place) -> bool:
    if one is other:
        return True
    if one is None or other is None or shape(one) != shape(other):
        return False
    if isinstance(one, Stations) and isinstance(other, Stations) and list(one.ids) != list(other.ids):
        return False
    return max(np.abs(one.lats - other.lats).max(), np.abs(one.lons - other.lons).max()) <= TOLERANCE


def ascending_lons(lons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices and values of the distinct meridians, eastward from the western edge.

    The globe begins at Greenwich. Anything less begins within 180 of it, and may run on past 180.
    """
    circle = east_of(lons, 0).round(6)
    order = np.argsort(circle, kind="stable")
    order = order[np.diff(circle[order], prepend=-1) > TOLERANCE]
    gaps = np.diff(circle[order], append=circle[order[0]] + 360)
    if order.size > 2 and gaps.max() < 1.5 * np.median(gaps):
        return order, circle[order]
    order = np.roll(order, -1 - int(gaps.argmax()))
    west = float(east_of(circle[order[0]], -180))
    return order, east_of(circle[order], west).round(6)


def union(places: Sequence[Place]) -> Place:
    """The place that holds them all. Of a station's coordinates the last win."""
    distinct = list({id(place): place for place in places}.values())
    last = distinct[-1]
    if len({kind(place) for place in distinct}) > 1:
        raise Mismatch
    if isinstance(last, Stations):
        rows: dict[str, tuple[str, float, float]] = {}
        for place in distinct:
            assert isinstance(place, Stations)
            for station, label, lat, lon in zip(place.ids, place.labels, place.lats, place.lons, strict=True):
                # A table without names does not erase those of an earlier one.
                known = rows[station][0] if station in rows and label in ("", station) else label
                rows[station] = known, lat, lon
        ids = sorted(rows)
        labels, lats, lons = zip(*(rows[station] for station in ids), strict=True)
        return Stations(ids, labels, np.array(lats), np.array(lons))
    if all(same(place, last) for place in distinct):
        return distinct[0]
    grids = [place for place in distinct if isinstance(place, Grid)]
    lats = np.sort(np.concatenate([grid.lats for grid in grids]))
    lons = ascending_lons(np.concatenate([grid.lons for grid in grids]))[1]
    whole = Grid(lats[np.diff(lats, prepend=-100) > TOLERANCE], lons)
    if not all(_is_tile(grid, whole) for grid in grids):
        raise Mismatch
    return whole


def _is_tile(part: Grid, whole: Grid) -> bool:
    """Whether the part is a block of the whole, with no lines between its own and no gulf beside it."""
    rows, columns = _lines(part, whole)
    turn = whole.lons.size if is_global(whole.lons) else whole.lons.size + 1
    even = all(
        axis.size < 2 or np.diff(axis).max() < 1.5 * spacing(axis) for axis in (whole.lats, whole.lons)
    )
    return even and bool((np.diff(rows) == 1).all() and (np.diff(columns) % turn == 1).all())


def _lines(part: Grid, whole: Grid) -> tuple[np.ndarray, np.ndarray]:
    rows = np.searchsorted(whole.lats, part.lats - TOLERANCE)
    return rows, np.searchsorted(whole.lons, east_of(part.lons, whole.lons[0]) - TOLERANCE)


def locate(part: Place, whole: Place) -> tuple:
    """The index that picks the part's values from an array on the whole."""
    if same(part, whole):
        return (slice(None),) * len(shape(whole))
    if isinstance(part, Grid) and isinstance(whole, Grid):
        return np.ix_(*_lines(part, whole))
    assert isinstance(part, Stations) and isinstance(whole, Stations)
    return (np.array([whole.positions[station] for station in part.ids]),)


def name_cell(place: Place, index: Sequence[int]) -> str:
    if isinstance(place, Grid):
        return f" at {place.lats[index[0]]:g},{place.lons[index[1]]:g}"
    return f" at station {place.ids[index[0]]}" if place else ""
