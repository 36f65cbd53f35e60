"""The first half of an import: every file is read and converted before anything is stored."""

import platform
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import MeiyuError
from ..progress import Progress, Step
from ..readers import files
from ..readers.piece import Grid, Piece, Request, UnknownFormat
from ..store.datafile import Layout, Shelf
from ..variables import VARIABLES
from ..workers import batches, overall, spread
from . import days, stamps
from .convert import Converter
from .spool import Part, Spool

Staged = dict[Shelf, dict[str, list[Part]]]
# Reading takes about this share of an import's time.
READING = 0.7
_TABLES = (".csv", ".tsv", ".xls", ".xlsx", ".ods")


class Found(NamedTuple):
    """What one batch of files held."""

    staged: Staged
    fragments: list[days.Fragment]
    unnamed: set[str]
    named: dict[str, str]
    skipped: set[str]
    notes: list[str]


class Stager:
    """Reads files into the spool, and sorts their values by shelf and variable."""

    def __init__(self, request: Request, converter: Callable[[Request], Converter], asked: set[str]) -> None:
        """`asked`: the paths that the user gave, as against those found in folders and archives."""
        self.request, self._converter, self._asked = request, converter, asked
        self.staged: Staged = {}
        self._fragments: list[days.Fragment] = []
        self.unnamed: set[str] = set()
        """Sources that took files only because neither the file nor the user named one."""
        self._named: dict[str, str] = {}

    def read(self, inputs: list[Path], scratch: Path, progress: Progress) -> None:
        parts, stems = batches(inputs), Counter(path.stem for path in inputs)
        work = partial(self._read_batch, stems, scratch)
        for found in spread(work, parts, overall(progress, len(parts), 0, READING)):
            self._absorb(found)
        convert, spool = self._converter(self.request), Spool(scratch)
        for piece, last in days.joined(self._fragments, self.request.notes):
            with files.naming(last.part.origin):
                self._stage(piece, last.part.origin, last.run, convert, spool)
        stamped: dict[tuple[str, str], list[Part]] = {}
        for shelf, variables in self.staged.items():
            for name, own in variables.items():
                stamped.setdefault((shelf.source, name), []).extend(part for part in own if part.stamped)
        for own in stamped.values():
            stamps.refuse_sparse(own)
        if not self.staged:
            raise MeiyuError(f"{', '.join(map(str, inputs[:3]))}: {self._why_nothing()}")

    def _absorb(self, other: Found) -> None:
        for system, origin in other.named.items():
            with files.naming(origin):
                self._claim(system, origin)
        for shelf, variables in other.staged.items():
            for name, parts in variables.items():
                self.staged.setdefault(shelf, {}).setdefault(name, []).extend(parts)
        self._fragments += other.fragments
        self.unnamed |= other.unnamed
        self.request.skipped |= other.skipped
        self.request.notes += other.notes

    def _read_batch(
        self, stems: Counter[str], scratch: Path, inputs: Sequence[Path], progress: Progress
    ) -> Found:
        own = Stager(replace(self.request, skipped=set(), notes=[]), self._converter, self._asked)
        own._read_files(inputs, stems, Spool(scratch), progress)
        return Found(
            own.staged, own._fragments, own.unnamed, own._named, own.request.skipped, own.request.notes
        )

    def _read_files(
        self, inputs: Sequence[Path], stems: Counter[str], spool: Spool, progress: Progress
    ) -> None:
        if unseen := [path for path in inputs if not path.exists()]:
            raise MeiyuError(
                f"{unseen[0]}: it cannot be seen from {platform.node()}. Copy it to a shared disk."
            )
        sizes, done = [path.stat().st_size for path in inputs], 0
        total, convert = max(sum(sizes), 1), self._converter(self.request)
        for path, size in zip(inputs, sizes, strict=True):

            def advance(fraction: float, path: Path = path, done: int = done, size: int = size) -> None:
                progress(Step(f"Reading {path.name}", done + size * fraction, total))

            self.request.advance = advance
            advance(0)
            for name, file in files.unpacked(path, self.request, spool.folder):
                run = f"{path.parent.name}-{path.stem}" if stems[path.stem] > 1 else Path(name).stem
                with files.naming(name):
                    for piece in self._pieces(file, name):
                        self._stage(piece, name, self.request.member or piece.run or run, convert, spool)
                    convert.finish_file()
            done += size
        progress(Step(f"Reading {inputs[-1].name}", 1, 1))

    def _pieces(self, file: Path, name: str) -> Iterator[Piece]:
        try:
            yield from files.read(file, self.request)
        except UnknownFormat:
            if name in self._asked or file.suffix.lower() in _TABLES:
                raise
            self.request.skipped.add(f"{file.name} (in no format that meiyu reads)")

    def _why_nothing(self) -> str:
        request = self.request
        found = f" It has only {', '.join(sorted(request.skipped))}." if request.skipped else ""
        advice = "If the file's name for it is unusual, say what it is with --variable."
        if request.role == "observed" and request.skipped & VARIABLES.keys():
            advice = "Observed data are rain: add other fields with --as reanalysis."
        wanted = request.variable or (
            "rain" if request.role == "observed" else "any variable that meiyu keeps"
        )
        return f"found no values of {wanted}.{found} {' '.join(request.notes[:2]) or advice}"

    def _stage(self, piece: Piece, origin: str, run: str, convert: Converter, spool: Spool) -> None:
        role = self.request.role
        if self.request.variable not in (None, piece.variable) or (
            role == "observed" and piece.variable != "tp" and piece.place is not None
        ):
            self.request.skipped.add(piece.variable)
            return
        if piece.days:
            self._fragments.append(days.set_aside(piece, origin, run if role == "simulation" else "", spool))
            return
        converted = convert(stamps.in_period(piece, self.request))
        if converted is None:
            return
        layout, values, start, native = converted
        source = self._source(piece, origin)
        if role == "forecast":
            runs = [(Shelf(role, source, start), layout, values)]
        else:
            single = Layout(layout.periods, [""], layout.place)
            names = [f"{run}-{name}" if name else run for name in layout.members]
            runs = [
                (
                    Shelf(role, source, member=name if role == "simulation" else None),
                    single,
                    values[:, [column]],
                )
                for column, name in enumerate(names)
            ]
        for shelf, axes, block in runs:
            part = spool.put(axes, block, origin, native, stamped=piece.stamped and not self.request.period)
            self.staged.setdefault(shelf, {}).setdefault(piece.variable, []).append(part)

    def _claim(self, system: str, origin: str) -> None:
        self._named[system] = origin
        if len(self._named) > 1 and self.request.role == "forecast":
            raise MeiyuError(
                f"the systems {' and '.join(self._named)} cannot be one source. Leave out --source."
            )

    def _source(self, piece: Piece, origin: str) -> str:
        given, role = self.request.source, self.request.role
        if given and piece.source:
            self._claim(piece.source, origin)
        if given or piece.source:
            return given or str(piece.source)
        default = role if role != "observed" else "gridded" if isinstance(piece.place, Grid) else "stations"
        self.unnamed.add(default)
        return default
