"""Gathers a table's daily or monthly values, in any order, and gives one for each month."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import MeiyuError
from ...months import Month
from ...seasonal import days_in
from .table import quoted

# Some 20,000 stations with a century of days.
_MOST_VALUES = 750_000_000
_UNSEEN = np.float32(-np.inf)


class Monthly(NamedTuple):
    months: np.ndarray
    values: np.ndarray
    """On (month, station). A month that lacks any day is NaN."""
    listed: np.ndarray
    """Where the table has a cell for the whole month, even an empty one."""
    partial: bool
    """Whether any month has some of its days but not all."""


class Totals:
    """A cube of (station, month, day) that grows as new ones turn up. Day 0 holds whole months."""

    def __init__(self) -> None:
        self.stations: dict[str, int] = {}
        self._months: dict[int, int] = {}
        self._days: dict[int, int] = {}
        self._cube = np.full((0, 0, 0), _UNSEEN)

    def number(self, ids: Sequence[str], codes: np.ndarray) -> np.ndarray:
        """Our numbers for the stations `ids[codes]`."""
        numbers = np.zeros(len(ids), np.intp)
        for code in pd.unique(codes).tolist():
            numbers[code] = self.stations.setdefault(ids[int(code)], len(self.stations))
        return numbers[codes]

    def put(
        self,
        stations: np.ndarray,
        months: np.ndarray,
        days: np.ndarray,
        values: np.ndarray,
        lines: np.ndarray,
    ) -> None:
        def where(row: int) -> str:
            day = f"-{days[row]:02d}" if days[row] else ""
            return f"{quoted(list(self.stations)[stations[row]])} in {Month.from_serial(months[row])}{day}"

        late = np.flatnonzero(days > 28)
        unreal = late[days[late] > days_in(months[late])]
        # Tables with 31 columns fill the days that a month lacks with blanks, codes or zeros.
        if len(wet := unreal[values[unreal] > 0]):
            raise MeiyuError(f"line {lines[wet[0]]} gives rain for {where(wet[0])}, a day that never was.")
        values = values.astype(np.float32)
        values[unreal] = np.nan
        cells = self._cells(stations, _slots(self._months, months), _slots(self._days, days))
        self._write(cells, values, lambda row: f"line {lines[row]}: {where(row)}")

    def _cells(self, *indices: np.ndarray) -> np.ndarray:
        needed = (len(self.stations), len(self._months), len(self._days))
        if np.prod(needed, dtype=float) > _MOST_VALUES:
            raise MeiyuError(
                f"{needed[0]:,} stations over {needed[1]:,} months are too many for one table. Split it."
            )
        room = [
            (0, max(need - has, has // 3 if axis < 2 else 0) if need > has else 0)
            for axis, (need, has) in enumerate(zip(needed, self._cube.shape, strict=True))
        ]
        if any(more for _, more in room):
            self._cube = np.pad(self._cube, room, constant_values=_UNSEEN)
        return np.ravel_multi_index(indices, self._cube.shape)

    def _write(self, cells: np.ndarray, values: np.ndarray, where: Callable[[int], str]) -> None:
        flat = self._cube.reshape(-1)
        before = flat[cells]
        given = ~np.isnan(values)
        flat[cells[~given & (before == _UNSEEN)]] = np.nan
        flat[cells[given]] = values[given]
        other = np.where(np.isfinite(before), before, flat[cells])
        if len(clashes := np.flatnonzero(given & (other != values))):
            row = clashes[0]
            raise MeiyuError(
                f"{where(row)} has two values, {values[row]:g} and {other[row]:g}. Keep one value for each"
                " station and day or month."
            )

    @property
    def is_daily(self) -> bool:
        """False also where each month's one value carries a date, such as the first of the month."""
        if set(self._days) == {0}:
            return False
        if 0 in self._days:
            raise MeiyuError("it mixes days with whole months. Put them in separate files.")
        seen = (self.values != _UNSEEN).any(axis=0)
        if seen.sum(axis=1).max() > 1:
            return True
        days, months = np.array(list(self._days))[seen.argmax(axis=1)], np.array(list(self._months))
        # A month's last day and the next one's first.
        if np.isin(months[days == days_in(months)] + 1, months[days == 1]).any():
            return True
        stamps = np.isin(days, (1, 14, 15, 16)) | (days == days_in(months))
        if len(days) == 1 or not stamps.all():
            raise MeiyuError(
                "it has one date a month, which may be one day's rain or the month's. For monthly totals,"
                " give 'year' and 'month' columns, or dates such as 2026-06."
            )
        return False

    @property
    def is_dated(self) -> bool:
        return 0 not in self._days

    @property
    def values(self) -> np.ndarray:
        """A view of all that was put. Cells that nothing named are minus infinity."""
        return self._cube[: len(self.stations), : len(self._months), : len(self._days)]

    def monthly(self, daily: bool) -> Monthly:
        months = np.array(list(self._months))
        needed = days_in(months) if daily else 1
        totals = np.empty((len(self.stations), len(months)))
        given, listed = np.empty((2, *totals.shape), np.int8)
        # A few stations at a time, since masks of the whole cube would double its memory.
        for first in range(0, len(self.stations), 64):
            some = slice(first, first + 64)
            values = self.values[some]
            finite = np.isfinite(values)
            totals[some] = values.sum(axis=2, dtype=float, where=finite)
            given[some], listed[some] = finite.sum(axis=2), (values != _UNSEEN).sum(axis=2)
        totals[given != needed] = np.nan
        order = np.argsort(months)
        partial = bool(((given > 0) & (given < needed)).any())
        return Monthly(months[order], totals.T[order], (listed >= needed).T[order], partial)

    def loose_days(self) -> Iterator[tuple[int, list[int], list[int], np.ndarray]]:
        """Each month that some stations have only part of: its days from 0, those stations, their values."""
        days = np.array(list(self._days)) - 1
        for month, slot in self._months.items():
            length = days_in(np.array(month))
            values = self.values[:, slot, days < length]
            counts = (values != _UNSEEN).sum(axis=1)
            if len(stations := np.flatnonzero((counts > 0) & (counts < length)).tolist()):
                seen = (values[stations] != _UNSEEN).any(axis=0)
                values = values[stations][:, seen].T
                yield (
                    month,
                    days[days < length][seen].tolist(),
                    stations,
                    np.where(values < 0, np.nan, values),
                )


def _slots(known: dict[int, int], labels: np.ndarray) -> np.ndarray:
    lowest = int(labels.min())
    present = np.flatnonzero(np.bincount(labels - lowest))
    slots = np.zeros(present[-1] + 1, np.intp)
    slots[present] = [known.setdefault(int(label) + lowest, len(known)) for label in present]
    return slots[labels - lowest]
