"""What a workspace holds, told from the manifest alone."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ..months import Month
from ..seasonal import Period
from .manifest import Entry, parse_runs


class Holding(NamedTuple):
    """One variable of one source: for a forecast from one start, for a simulation in one member."""

    role: str
    source: str
    variable: str
    start: Month | None
    member: str | None
    months: tuple[Month, ...]
    """Every month that a period covers, in order."""
    periods: tuple[Period, ...]
    members: int
    place: str
    """One of grid, stations and index."""
    shape: tuple[int, ...]
    extent: tuple[float, ...] | None
    """South, north, west, east."""


@cache
def _covered(runs: str) -> tuple[tuple[Month, ...], tuple[Period, ...]]:
    periods = tuple(sorted(parse_runs(runs)))
    return tuple(sorted({month for period in periods for month in period.months})), periods


def holdings(entries: Iterable[Entry]) -> list[Holding]:
    shelves: dict[tuple[str, str, str], list[Entry]] = {}
    for entry in entries:
        shelves.setdefault(entry.shelf, []).append(entry)
    found = []
    for _, files in sorted(shelves.items()):
        start = Month.parse(files[0].start) if files[0].start else None
        variables: dict[str, tuple[str, Entry]] = {}
        for entry in sorted(files, key=lambda entry: entry.shape):
            for runs, names in entry.holds.items():
                for name in names.split():
                    variables[name] = (f"{variables[name][0]} {runs}" if name in variables else runs), entry
        for name, (runs, entry) in sorted(variables.items()):
            where = entry.place, tuple(entry.shape), tuple(entry.extent) if entry.extent else None
            found.append(
                Holding(
                    entry.role,
                    entry.source,
                    name,
                    start,
                    entry.member,
                    *_covered(runs),
                    entry.members,
                    *where,
                )
            )
    return found
