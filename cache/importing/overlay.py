"""New values laid over cached ones, a period at a time."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..errors import MeiyuError
from ..seasonal import Period
from ..store import places
from ..store.datafile import Layout, Shelf
from ..store.reading import index_in
from ..variables import VARIABLES
from .added import State
from .convert import ERASED
from .spool import Part

Rows = dict[Period, list[tuple[Part, int]]]


def _rows(parts: Iterable[Part]) -> Rows:
    rows: Rows = {}
    for part in parts:
        for row, period in enumerate(part.layout.periods):
            rows.setdefault(period, []).append((part, row))
    return rows


def _differ(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Where both have a value, and more than float32 rounding lies between them."""
    with np.errstate(invalid="ignore"):
        return np.abs(one - other) > 2e-6 * np.abs(one + other)


class Overlay:
    """One variable on one shelf."""

    def __init__(
        self, shelf: Shelf, name: str, old: Sequence[Part], new: Sequence[Part], replace: bool
    ) -> None:
        self.shelf, self.name, self._replace = shelf, name, replace
        self.old, self.new = _rows(old), _rows(new)
        self._indices: dict[Part, tuple[Layout, tuple]] = {}
        unnumbered = shelf.start and not any(any(part.layout.members) for part in new)
        self._apart = "--member or --source" if shelf.member or unnumbered else "--source"

    def parts(self, periods: Iterable[Period]) -> Iterator[Part]:
        """The cached ones come last unless they are being replaced, so their stations stay where they are."""
        periods = sorted(periods)
        for rows in (self.old, self.new) if self._replace else (self.new, self.old):
            yield from dict.fromkeys(part for period in periods for part, _ in rows.get(period, ()))

    def values(self, period: Period, layout: Layout) -> np.ndarray | None:
        """What the period is to hold, on (member, *place)."""
        old, new = self._gather(self.old, period, layout), self._gather(self.new, period, layout)
        if new is None:
            return old
        if old is not None:
            new = np.where(np.isnan(new), old, new) if self._replace else np.where(np.isnan(old), new, old)
        if self._replace:
            new[new == ERASED] = np.nan
        return new

    def state(self, period: Period, layout: Layout) -> State:
        if period not in self.old:
            return "added"
        old, new = self._gather(self.old, period, layout), self._gather(self.new, period, layout)
        assert old is not None and new is not None
        clashes = _differ(old, new) | (np.isfinite(old) & (new == ERASED))
        if clashes.any() and not self._replace:
            cell = tuple(np.argwhere(clashes)[0])
            raise MeiyuError(
                f"{self.new[period][-1][0].origin}: {self._name_value(period, layout, cell)} is"
                f" {new[cell]:.7g} {VARIABLES[self.name].units}, but {self.shelf} already holds"
                f" {old[cell]:.7g}. Overwrite it with --replace, or keep both with another {self._apart}."
            )
        if clashes.any():
            return "replaced"
        return "added" if (np.isnan(old) & np.isfinite(new)).any() else "unchanged"

    def _gather(self, rows: Rows, period: Period, layout: Layout) -> np.ndarray | None:
        gathered = None
        for part, row in rows.get(period, ()):
            values, cells = part.row(row), self._cells(part, layout)
            if gathered is None:
                if all(isinstance(index, slice) for index in cells):
                    gathered = values
                    continue
                gathered = np.full(layout.shape[1:], np.nan, np.float32)
            before = gathered[cells]
            if not np.isnan(before).all():
                self._refuse_clash(rows[period], part, period, before, values)
                values = np.fmax(before, values)
            gathered[cells] = values
        return gathered

    def _cells(self, part: Part, layout: Layout) -> tuple:
        """Worked out once for all of a part's periods."""
        if part not in self._indices or self._indices[part][0] is not layout:
            self._indices[part] = layout, index_in(part.layout, layout)
        return self._indices[part][1]

    def _refuse_clash(
        self, rows: list[tuple[Part, int]], part: Part, period: Period, before: np.ndarray, values: np.ndarray
    ) -> None:
        clashes = _differ(before, values)
        if clashes.any():
            cell = tuple(np.argwhere(clashes)[0])
            files = " and ".join(list(dict.fromkeys(other.origin for other, _ in rows))[:4])
            raise MeiyuError(
                f"{files}: {self._name_value(period, part.layout, cell)} is given twice, as"
                f" {before[cell]:.7g} and {values[cell]:.7g} {VARIABLES[self.name].units}. Add only one of"
                f" them, or each under its own {self._apart}."
            )

    def _name_value(self, period: Period, layout: Layout, cell: tuple) -> str:
        member = f" in member {layout.members[cell[0]]}" if layout.members[cell[0]] else ""
        return f"{self.name} for {period}{places.name_cell(layout.place, cell[1:])}{member}"
