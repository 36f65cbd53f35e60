"""One cached value, to check an import against its file."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from .errors import MeiyuError, UsageError
from .grids import TOLERANCE, is_global, spacing
from .months import Month, Season
from .readers.piece import ROLES, Grid, Stations
from .seasonal import Period, combine
from .store import places
from .store.datafile import Layout, layout_of, opened, values_of
from .store.manifest import Entry
from .variables import lookup

if TYPE_CHECKING:
    from .workspace import Workspace


@dataclass(frozen=True)
class Peek:
    value: float | None
    """None in a gap."""
    units: str
    variable: str
    source: str
    period: str
    lat: float | None
    lon: float | None
    station: str | None
    members: int


def period_of(month: Month | None, season: Season | None, year: int | None) -> Period:
    if month and not season and year is None:
        return Period(month.serial)
    if season and year is not None and not month:
        return Period(season.months(year)[0].serial, season.length)
    raise UsageError("Give either --month YYYY-MM, or --season with --year.")


def peek(
    workspace: Workspace,
    name: str,
    role: str,
    period: Period,
    at: tuple[float, float] | None,
    station: str | None,
    start: Month | None,
    source: str | None,
) -> Peek:
    if role not in ROLES:
        raise UsageError(f"'{role}' is not a role. Choose one of {', '.join(ROLES)}.")
    variable = lookup(name)
    if role != "index" and (at is None) == (station is None):
        raise UsageError("Give the place, either with --at LAT,LON or with --station ID.")
    if at and not (abs(at[0]) <= 90 and abs(at[1]) <= 360):
        raise UsageError(f"{at[0]:g},{at[1]:g} is not on the globe. Give the latitude first.")
    source, entries = _files(
        workspace, variable.name, role, start, source.lower() if source else None, station
    )
    _refuse_outside_record(entries, variable.name, period)

    layouts = {}
    for entry in entries:
        with opened(workspace.root, entry) as dataset:
            layouts[entry.path] = layout_of(dataset)
    lat, lon, station = _nearest(
        places.union([layout.place for layout in layouts.values()]), at, station, source
    )
    months = [Period(month.serial) for month in period.months]
    found: dict[str, dict[Period, float]] = {}
    for entry in entries:
        layout = layouts[entry.path]
        rows = [row for row, held in enumerate(layout.periods) if held == period or held in months]
        cells = _cell(layout, lat, lon, station)
        if rows and cells is not None:
            with opened(workspace.root, entry) as dataset:
                values = values_of(dataset, variable.name, rows, cells).reshape(len(rows), -1)
            for member, column in zip(layout.members, values.T.tolist(), strict=True):
                held = [layout.periods[row] for row in rows]
                found.setdefault(entry.member or member, {}).update(zip(held, column, strict=True))
    totals = []
    for series in found.values():
        total = combine(np.array([series.get(month, np.nan) for month in months]), months, variable.name)
        totals.append(series.get(period, np.nan) if np.isnan(total) else total)
    present = [total for total in totals if not np.isnan(total)]
    value = float(np.mean(present)) if present else None
    return Peek(value, variable.units, variable.name, source, str(period), lat, lon, station, len(present))


def _files(
    workspace: Workspace, name: str, role: str, start: Month | None, source: str | None, station: str | None
) -> tuple[str, list[Entry]]:
    holders = {
        held: entries
        for held in workspace.sources(role)
        if (entries := [entry for entry in workspace.manifest.files(role, held) if name in entry.variables])
    }
    if not holders or (source and source not in holders):
        others = f" It is in {', '.join(holders)}." if holders else " Add it with `meiyu add`."
        raise MeiyuError(f"No {role} source{f' {source}' if source else ''} holds {name}.{others}")
    holders = {source: holders[source]} if source else holders
    if role == "forecast":
        starts = sorted({str(entry.start) for entries in holders.values() for entry in entries})
        if start is None and len(starts) > 1:
            raise UsageError(
                f"Say which start with --start: there are {len(starts)}, from {starts[0]} to {starts[-1]}."
            )
        wanted = str(start or starts[0])
        if wanted not in starts:
            raise MeiyuError(
                f"No {name} is cached from the start {wanted}. Starts run from {starts[0]} to {starts[-1]}."
            )
        holders = {
            held: own for held, all_ in holders.items() if (own := [e for e in all_ if e.start == wanted])
        }
    elif role == "observed":
        kind = "stations" if station else "grid"
        holders = {held: entries for held, entries in holders.items() if entries[0].place == kind} or holders
    choices = workspace.settings.sources.bridge
    chosen = choices.get(f"{role}.{name}") or choices.get(role)
    if len(holders) > 1 and chosen not in holders:
        raise MeiyuError(f"The sources {' and '.join(holders)} each hold {name}. Pick one with --source.")
    return (chosen, holders[chosen]) if chosen in holders else next(iter(holders.items()))


def _refuse_outside_record(entries: list[Entry], name: str, period: Period) -> None:
    held = sorted({one for entry in entries for one in entry.periods(name)})
    first, last, wanted = held[0].months[0], held[-1].months[-1], period.months
    if entries[0].role in ("observed", "index"):
        # Tables run to the end of a year, with their last months missing.
        outside = wanted[-1].year < first.year or wanted[0].year > last.year
    else:
        outside = wanted[0] < first or wanted[-1] > last
    if outside:
        raise MeiyuError(f"{entries[0].source} holds {name} from {first} to {last}, not for {period}.")
    if all(one.length not in (1, period.length) for one in held):
        season = Season(held[0].months[0].month, held[0].length)
        raise MeiyuError(
            f"{entries[0].source} holds {name} for whole seasons. Ask with --season {season} --year YEAR."
        )


def _nearest(
    place: places.Place, at: tuple[float, float] | None, station: str | None, source: str
) -> tuple[float | None, float | None, str | None]:
    if place is None:
        return None, None, None
    if isinstance(place, Grid):
        if at is None:
            raise MeiyuError(f"{source} is a grid, and has no stations. Give the place with --at LAT,LON.")
        north, east = np.abs(place.lats - at[0]), _apart(place.lons, at[1])
        reach = max(spacing(place.lats), spacing(place.lons)) or 1
        if north.min() > reach or (east.min() > reach and not is_global(place.lons)):
            covers = ",".join(f"{edge:g}" for edge in places.extent(place) or ())
            raise MeiyuError(
                f"{at[0]:g},{at[1]:g} is outside what is cached of {source}: {covers} (S,N,W,E)."
            )
        return float(place.lats[north.argmin()]), float((place.lons[east.argmin()] + 180) % 360 - 180), None
    if at is not None:
        lats, lat = np.radians(place.lats), np.radians(at[0])
        closeness = np.sin(lats) * np.sin(lat) + np.cos(lats) * np.cos(lat) * np.cos(
            np.radians(place.lons - at[1])
        )
        row = int(closeness.argmax())
    elif station in place.positions:
        row = place.positions[station]
    elif list(place.labels).count(str(station)) == 1:
        row = list(place.labels).index(str(station))
    else:
        raise MeiyuError(
            f"{source} has no station '{station}'. Its IDs are such as {', '.join(place.ids[:3])}."
        )
    return float(place.lats[row]), float(place.lons[row]), place.ids[row]


def _apart(lons: np.ndarray, lon: float) -> np.ndarray:
    return np.abs((lons - lon + 180) % 360 - 180)


def _cell(
    layout: Layout, lat: float | None, lon: float | None, station: str | None
) -> list[np.ndarray] | None:
    """None where this file does not have the place."""
    place = layout.place
    if place is None or lat is None or lon is None:
        return []
    if isinstance(place, Stations):
        return [np.array([place.positions[station]])] if station in place.positions else None
    cells = [
        np.flatnonzero(gaps <= TOLERANCE) for gaps in (np.abs(place.lats - lat), _apart(place.lons, lon))
    ]
    return cells if all(lines.size for lines in cells) else None
