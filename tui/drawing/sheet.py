"""A table as plain data. It prints itself, and the app and the report lay it out in their own ways."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.measure import Measurement
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from . import look
from .look import Tone

MISSING = "–"
GAP = 2
_LEAST_WORD = 8


class Cell(NamedTuple):
    value: float | str | None
    """What sorts, and what a spreadsheet gets."""
    text: str
    tone: Tone = ""

    def style(self, *, bold: bool) -> Style:
        return Style.parse(f"{look.style(self.tone)} {'bold' * bold}".strip() or "none")


_NOTHING = Cell(None, MISSING, "dim")


class Column(NamedTuple):
    name: str
    numeric: bool = True
    help: str = ""
    priority: int = 0
    """In a narrow window the highest numbers go first, equal ones together; 0 always stays."""


class Row(NamedTuple):
    key: str
    cells: list[Cell]
    marked: bool = False


def word(value: object, tone: Tone = "") -> Cell:
    return _NOTHING if value is None else Cell(str(value), str(value), tone)


def number(value: float | None, spec: str = ".2f", tone: Tone = "") -> Cell:
    if value is None or math.isnan(value):
        return _NOTHING
    return Cell(float(value), format(float(value), spec), tone)


def anomaly(value: float | None, spec: str = "+z.1f") -> Cell:
    """Signed as well as coloured, so that wet and dry differ without colour too."""
    return number(value, spec, "dry" if value is not None and value < 0 else "wet")


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: list[Column]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)

    @cached_property
    def widths(self) -> list[int]:
        return [
            max(
                cell_len(look.plain(text))
                for text in {column.name, *(row.cells[i].text for row in self.rows)}
            )
            for i, column in enumerate(self.columns)
        ]

    def narrowed(self, kept: Sequence[int], width: int, gap: int) -> list[int]:
        """The widths of some columns. Words give way to fit them in, down to a point; numbers never do."""
        widths = {i: self.widths[i] for i in kept}
        words = [i for i in kept if not self.columns[i].numeric]
        while words and sum(widths.values()) + gap * (len(kept) - 1) > width:
            widest = max(words, key=widths.__getitem__)
            if widths[widest] <= _LEAST_WORD:
                break
            widths[widest] -= 1
        return list(widths.values())

    def _only(self, kept: Sequence[int]) -> "Sheet":
        if len(kept) == len(self.columns):
            return self
        rows = [Row(row.key, [row.cells[i] for i in kept], row.marked) for row in self.rows]
        return replace(self, columns=[self.columns[i] for i in kept], rows=rows)

    def filled(self) -> "Sheet":
        """Without the optional columns that hold nothing."""
        held = [any(row.cells[i].value is not None for row in self.rows) for i in range(len(self.columns))]
        return self._only([i for i, column in enumerate(self.columns) if held[i] or not column.priority])

    def _needed(self, width: int) -> list[int]:
        kept = list(range(len(self.columns)))
        for priority in sorted({column.priority for column in self.columns} - {0}, reverse=True):
            if sum(self.widths[i] + GAP for i in kept) - GAP > width:
                kept = [i for i in kept if self.columns[i].priority != priority]
        return kept

    def fitting(self, width: int) -> "Sheet":
        """Without as many of the least needed columns as it takes."""
        return self._only(self._needed(width))

    def pages(self, width: int) -> list[list[int]]:
        """All the columns in groups that fit, the most needed first. One column names the rows in each."""
        first = self._needed(width)
        while len(first) > 2 and sum(self.narrowed(first, width, 1)) + len(first) - 1 > width:
            first.pop()
        pages = [first]
        for i in (i for i in range(len(self.columns)) if i not in first):
            if pages[-1] is first or sum(self.widths[j] + GAP for j in pages[-1]) + self.widths[i] > width:
                pages.append(first[:1])
            pages[-1].append(i)
        return pages

    def __rich_measure__(self, console: Console, options: ConsoleOptions) -> Measurement:
        width = max(sum(self.widths) + GAP * (len(self.columns) - 1), cell_len(self.title))
        return Measurement(width, width)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # Laid out here because Rich's Table may cut a number short, and takes seconds over a grid's cells.
        kept = self._needed(options.max_width)
        sheet, widths = self._only(kept), self.narrowed(kept, options.max_width, GAP)
        if sheet.title:
            yield look.text(sheet.title, "strong")
        if any(column.name for column in sheet.columns):
            yield from sheet._lines(
                console, options, [Cell(None, column.name, "dim") for column in sheet.columns], widths
            )
            rule = min(sum(widths) + GAP * (len(widths) - 1), options.max_width)
            yield look.text(("-" if look.current().ascii else "─") * rule, "dim")
        for row in sheet.rows:
            yield from sheet._lines(console, options, row.cells, widths, row.marked)
        for note in sheet.notes:
            yield look.text(note, "dim")

    def _lines(
        self,
        console: Console,
        options: ConsoleOptions,
        cells: list[Cell],
        widths: list[int],
        bold: bool = False,
    ) -> Iterator[Segment]:
        """One row. Words wrap within their column."""
        wrapped = []
        for cell, width in zip(cells, widths, strict=True):
            text = look.plain(cell.text.replace("\n", " "))
            pieces = Text(text).wrap(console, width, overflow="fold") if cell_len(text) > width else [text]
            wrapped.append([str(piece).rstrip() for piece in pieces])
        for depth in range(max(map(len, wrapped))):
            line = []
            for column, cell, pieces, width in zip(self.columns, cells, wrapped, widths, strict=True):
                piece = pieces[depth] if depth < len(pieces) else ""
                pad = " " * (width - cell_len(piece))
                style = cell.style(bold=bold)
                line.append(
                    Segment(" " * GAP * bool(line) + (pad + piece if column.numeric else piece + pad), style)
                )
            # In a window too narrow even for the numbers, the row runs on below.
            cuts = range(
                options.max_width,
                sum(widths) + GAP * (len(widths) - 1) + options.max_width,
                options.max_width,
            )
            for part in Segment.divide(line, cuts) if len(cuts) > 1 else [line]:
                yield from (*part, Segment.line())


class Whole(NamedTuple):
    """A sheet whose columns all show: those that do not fit follow in further tables."""

    sheet: Sheet

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for number, page in enumerate(self.sheet.pages(options.max_width)):
            part = self.sheet._only(page)
            yield from (Segment.line(), replace(part, title="", notes=[])) if number else (part,)


def facts(title: str, pairs: Sequence[tuple[str, str | None]], notes: Sequence[str] = ()) -> Sheet:
    """Names beside their values; those with no value are left out."""
    rows = [Row(name, [word(name, "dim"), word(value)]) for name, value in pairs if value]
    return Sheet(title, [Column("", numeric=False), Column("", numeric=False)], rows, list(notes))
