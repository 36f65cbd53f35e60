"""The first half of an import: every file is read and converted before anything is stored."""

from collections import Counter
from pathlib import Path

from ..errors import MeiyuError
from ..progress import Progress, Step
from ..readers import files
from ..readers.piece import Grid, Piece, Request
from ..store.datafile import Layout, Shelf
from ..variables import VARIABLES
from .convert import Converter
from .spool import Part, Spool

Staged = dict[Shelf, dict[str, list[Part]]]
# Reading takes about this share of an import's time.
READING = 0.7


class Stager:
    """Reads files into the spool, and sorts their values by shelf and variable."""

    def __init__(self, request: Request, convert: Converter, spool: Spool) -> None:
        self.request, self._convert, self._spool = request, convert, spool
        self.staged: Staged = {}
        self.unnamed: set[str] = set()
        """Sources that took files only because neither the file nor the user named one."""
        self._named: dict[str, str] = {}

    def read(self, inputs: list[Path], member: str | None, folder: Path, progress: Progress) -> None:
        sizes = [path.stat().st_size for path in inputs]
        stems, done = Counter(path.stem for path in inputs), 0
        for path, size in zip(inputs, sizes, strict=True):

            def advance(fraction: float, path: Path = path, done: int = done, size: int = size) -> None:
                progress(
                    Step(f"Reading {path.name}", READING * (done + size * fraction) / max(sum(sizes), 1), 1)
                )

            self.request.advance = advance
            advance(0)
            for name, file in files.unpacked(path, self.request, folder):
                run = f"{path.parent.name}-{path.stem}" if stems[path.stem] > 1 else Path(name).stem
                with files.naming(name):
                    for piece in files.read(file, self.request):
                        self._stage(piece, name, member or piece.run or run)
                    self._convert.finish_file()
            done += size
        if not self.staged:
            raise MeiyuError(f"{', '.join(map(str, inputs[:3]))}: {self._why_nothing()}")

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

    def _stage(self, piece: Piece, origin: str, run: str) -> None:
        role = self.request.role
        if self.request.variable not in (None, piece.variable) or (
            role == "observed" and piece.variable != "tp" and piece.place is not None
        ):
            self.request.skipped.add(piece.variable)
            return
        converted = self._convert(piece)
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
            part = self._spool.put(axes, block, origin, native)
            self.staged.setdefault(shelf, {}).setdefault(piece.variable, []).append(part)

    def _source(self, piece: Piece, origin: str) -> str:
        given, role = self.request.source, self.request.role
        if given and piece.source:
            self._named[piece.source] = origin
            if len(self._named) > 1 and role == "forecast":
                raise MeiyuError(
                    f"the systems {' and '.join(self._named)} cannot be one source. Leave out --source."
                )
        if given or piece.source:
            return given or str(piece.source)
        default = role if role != "observed" else "gridded" if isinstance(piece.place, Grid) else "stations"
        self.unnamed.add(default)
        return default
