"""Decides which files an import makes and retires, and writes the new ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from math import prod
from pathlib import Path

import numpy as np

from ..readers.piece import Stations
from ..seasonal import Period
from ..store import places
from ..store.datafile import Layout, Shelf, layout_of, opened, values_of
from ..store.manifest import Entry, Manifest
from ..store.reading import common_layout
from ..store.writing import creating, describe
from .added import State
from .fit import supersedes
from .members import drops_members, refuse_mean_among_members, refuse_to_lose_members, without_other_members
from .overlay import Overlay
from .spool import Part, Spool

_BLOCK_VALUES = 2**23


@dataclass
class Merger:
    root: Path
    manifest: Manifest
    spool: Spool
    replace: bool
    other_members: str | None
    tick: Callable[[], None]
    made: dict[Path, Entry] = field(default_factory=dict)
    retired: list[Entry] = field(default_factory=list)
    _numbers: count = field(default_factory=count)

    def merge(self, shelf: Shelf, new: dict[str, list[Part]]) -> dict[str, State]:
        held = self.manifest.runs(shelf.role, shelf.source).get(shelf.run, [])
        if shelf.start:
            return self._merge_start(shelf, new, held)
        return {
            name: self._merge_series(shelf, name, parts, [entry for entry in held if name in entry.variables])
            for name, parts in new.items()
        }

    def _merge_series(self, shelf: Shelf, name: str, parts: list[Part], held: list[Entry]) -> State:
        """New periods make a new file. An old file is rewritten only if one of its own periods changes."""
        periods = {period for part in parts for period in part.layout.periods}
        superseded = supersedes(self.root, shelf, name, parts, held, self.replace)
        touched = [entry for entry in held if not superseded and periods.intersection(entry.periods(name))]
        old = [part for entry in touched for part in self._spooled(entry, name)]
        overlay = Overlay(shelf, name, old, parts, self.replace)
        states = self._states(overlay)
        for entry in touched:
            if any(states.get(period, "unchanged") != "unchanged" for period in entry.periods(name)):
                self.retired.append(entry)
                self._write(shelf, [(overlay, list(entry.periods(name)))])
        fresh = sorted(periods.difference(overlay.old))
        for length in {period.length for period in fresh}:
            self._write(shelf, [(overlay, [period for period in fresh if period.length == length])])
        if superseded:
            self.retired += held
        return "replaced" if superseded else strongest(list(states.values()))

    def _merge_start(self, shelf: Shelf, new: dict[str, list[Part]], held: list[Entry]) -> dict[str, State]:
        """All of a start's variables that share a grid share a file, however they arrived."""
        overlays, states = [], {}
        for name in sorted({*new, *(name for entry in held for name in entry.variables)}):
            own, parts = [entry for entry in held if name in entry.variables], new.get(name, [])
            old = [part for entry in own for part in self._spooled(entry, name)]
            if parts:
                old, states[name] = self._renew(shelf, name, old, parts, own)
            overlays.append(Overlay(shelf, name, old, parts, self.replace))
        if strongest(list(states.values())) != "unchanged":
            files: dict[tuple, list[tuple[Overlay, list[Period]]]] = {}
            for overlay in overlays:
                periods = sorted({*overlay.old, *overlay.new})
                place = _layout(overlay, periods).place
                for length in {period.length for period in periods}:
                    key = length, places.shape(place), tuple(np.round(places.extent(place) or [], 3))
                    files.setdefault(key, []).append(
                        (overlay, [one for one in periods if one.length == length])
                    )
            self.retired += held
            for contents in files.values():
                self._write(shelf, contents)
        return states

    def _renew(
        self, shelf: Shelf, name: str, old: list[Part], new: list[Part], held: list[Entry]
    ) -> tuple[list[Part], State]:
        """What stays of a start's cached variable under the new parts."""
        if supersedes(self.root, shelf, name, new, held, self.replace):
            refuse_to_lose_members(shelf, name, old, new, self.other_members)
            old, state = [], "replaced"
        else:
            state = strongest(list(self._states(Overlay(shelf, name, old, new, self.replace)).values()))
            if drops_members(shelf, name, old, new, state, self.other_members):
                old, state = list(without_other_members(old, new, self.spool)), "replaced"
        refuse_mean_among_members(shelf, name, old, new)
        return old, state

    def _states(self, overlay: Overlay) -> dict[Period, State]:
        layout = _layout(overlay, list(overlay.new))
        states: dict[Period, State] = {}
        for period in sorted(overlay.new):
            self.tick()
            states[period] = overlay.state(period, layout)
            if self.replace and isinstance(layout.place, Stations) and period in overlay.old:
                cached = overlay.old[period][0][0].layout.place
                if isinstance(cached, Stations) and cached.differs_from(layout.place):
                    states[period] = "replaced"
        return states

    def _spooled(self, entry: Entry, name: str) -> list[Part]:
        held, parts = set(entry.periods(name)), []
        with opened(self.root, entry) as dataset:
            layout = layout_of(dataset)
        rows = [row for row, period in enumerate(layout.periods) if period in held]
        for block in _blocks(rows, layout):
            self.tick()
            with opened(self.root, entry) as dataset:
                values = values_of(dataset, name, block)
            # A file has the members of all its variables.
            members, own = layout.members, np.isfinite(values).reshape(*values.shape[:2], -1).any(axis=(0, 2))
            if own.any():
                members, values = [members[at] for at in np.flatnonzero(own).tolist()], values[:, own]
            part = Layout([layout.periods[row] for row in block], members, layout.place)
            parts.append(self.spool.put(part, values, entry.path, entry.native))
        return parts

    def _write(self, shelf: Shelf, contents: list[tuple[Overlay, list[Period]]]) -> None:
        layout = common_layout([_layout(overlay, periods) for overlay, periods in contents])
        layout = Layout(
            sorted({one for _, periods in contents for one in periods}), layout.members, layout.place
        )
        native = max(part.native for overlay, periods in contents for part in overlay.parts(periods))
        file = self.spool.folder / f"{next(self._numbers)}.nc"
        with creating(file, shelf, layout, native) as writer:
            for overlay, _ in contents:
                for rows in _blocks(range(len(layout.periods)), layout):
                    block = np.empty((len(rows), *layout.shape[1:]), np.float32)
                    for position, row in enumerate(rows):
                        values = overlay.values(layout.periods[row], layout)
                        block[position] = np.nan if values is None else values
                    writer.put(overlay.name, rows[0], block)
                    self.tick()
        held = {overlay.name: periods for overlay, periods in contents}
        self.made[file] = describe(file, shelf, layout, held, native)


def strongest(states: Sequence[State]) -> State:
    return "replaced" if "replaced" in states else "added" if "added" in states else "unchanged"


def _layout(overlay: Overlay, periods: list[Period]) -> Layout:
    return common_layout([part.layout for part in overlay.parts(periods)])


def _blocks(rows: Sequence[int], layout: Layout) -> list[Sequence[int]]:
    size = max(1, _BLOCK_VALUES // prod(layout.shape[1:]))
    return [rows[first : first + size] for first in range(0, len(rows), size)]
