"""Joins the days of a month that lies in several files."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..errors import MeiyuError
from ..readers.piece import Grid, Piece
from ..seasonal import Period
from ..store import places
from ..store.datafile import Layout
from ..units import canonical
from .spool import Part, Spool


class Fragment(NamedTuple):
    """A piece with loose days, whose values wait unconverted in the spool."""

    piece: Piece
    run: str
    part: Part


def set_aside(piece: Piece, origin: str, run: str, spool: Spool) -> Fragment:
    values = piece.values[:, None] if piece.members is None else piece.values.swapaxes(0, 1)
    layout = Layout([Period(month) for month in piece.months.tolist()], piece.members or [""], piece.place)
    return Fragment(replace(piece, values=np.empty(0)), run, spool.put(layout, values, origin, 0))


def joined(fragments: list[Fragment], notes: list[str]) -> Iterator[tuple[Piece, Fragment]]:
    """Each month that now has all its days, with the last of its fragments."""
    months: dict[tuple, list[Fragment]] = {}
    for fragment in fragments:
        piece, run, part = fragment
        grid = isinstance(piece.place, Grid) and (piece.place.lats.tobytes(), piece.place.lons.tobytes())
        whose = piece.source, run, piece.start, tuple(part.layout.members)
        key = whose, piece.variable, canonical(piece.units or ""), grid, part.layout.periods[0]
        months.setdefault(key, []).append(fragment)
    short = set[Period]()
    for group in months.values():
        last = group[-1].piece
        if len({day for fragment in group for day in fragment.piece.days}) < last.month_days:
            short.add(group[-1].part.layout.periods[0])
        elif len(group) > 1:
            place = places.union([fragment.piece.place for fragment in group])
            total = sum((_day(group, day, place) for day in range(last.month_days)), np.zeros(()))
            values = total if last.members is None else total[:, None]
            yield replace(last, values=values, months=last.months[:1], place=place, days=()), group[-1]
    if short:
        named = ", ".join(map(str, sorted(short)[:5])) + (f" and {len(short) - 5} more" * (len(short) > 5))
        notes.append(f"Where it lacks a day, a month is missing: {named}.")


def _day(group: list[Fragment], day: int, place: places.Place) -> np.ndarray:
    """On (member, *place). Files may overlap, if they agree."""
    found = np.full((len(group[0].part.layout.members), *places.shape(place)), np.nan)
    holders = [(piece.days.index(day), part) for piece, _, part in group if day in piece.days]
    for row, part in holders:
        cells = slice(None), *places.locate(part.layout.place, place)
        values = part.row(row)
        if (np.abs(found[cells] - values) > 2e-6 * np.abs(values)).any():
            files = " and ".join(part.origin for _, part in holders[:4])
            raise MeiyuError(
                f"{files}: they give different values for {part.layout.periods[0]}-{day + 1:02d}."
                " Keep that day in only one of them."
            )
        found[cells] = np.fmax(found[cells], values)
    return found
