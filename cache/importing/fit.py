"""Whether new values lie on the same grid, or at the same stations, as each other and the cached ones."""

from pathlib import Path

from ..errors import MeiyuError
from ..readers.piece import Stations
from ..store import places
from ..store.datafile import Shelf, layout_of, opened
from ..store.manifest import Entry
from .spool import Part


def supersedes(
    root: Path, shelf: Shelf, name: str, parts: list[Part], held: list[Entry], replace: bool
) -> bool:
    """Whether the new values take the place of all the old, as they must if their grids do not fit."""
    place = _joined(name, parts)
    for entry in {(*entry.shape, *(entry.extent or ())): entry for entry in held}.values():
        with opened(root, entry) as dataset:
            cached = layout_of(dataset).place
        if not replace and (moved := _moved(place, cached)):
            raise MeiyuError(
                f"{parts[0].origin}: {moved} in the cache. Move it with --replace, or name another --source."
            )
        try:
            places.union([cached, place])
        except places.Mismatch:
            periods = {period for part in parts for period in part.layout.periods}
            if replace and all(periods.issuperset(entry.periods(name)) for entry in held):
                return True
            raise MeiyuError(
                f"{parts[0].origin}: its {name} ({places.describe(place)}) does not fit what {shelf}"
                f" holds ({places.describe(cached)}). Add it under another --source, or --replace all"
                " the months at once."
            ) from None
    return False


def _joined(name: str, parts: list[Part]) -> places.Place:
    try:
        place = places.union([part.layout.place for part in parts])
    except places.Mismatch:
        origins = {places.describe(part.layout.place): part.origin for part in parts}
        grids = "; ".join(f"{origin}: {grid}" for grid, origin in origins.items())
        raise MeiyuError(
            f"The files hold {name} on grids that do not fit together ({grids}). Add each under its own"
            " --source."
        ) from None
    for part in parts:
        if moved := _moved(part.layout.place, place):
            raise MeiyuError(
                f"{part.origin}: {moved} in another of the files. Correct one, or give each station an ID of"
                " its own."
            )
    return place


def _moved(place: places.Place, other: places.Place) -> str | None:
    if isinstance(place, Stations) and isinstance(other, Stations) and (station := place.far_from(other)):
        return f"station {station} lies at {place.position(station)}, but at {other.position(station)}"
    return None
