"""A table as the readers see it, whether it came from text or from a workbook.

Columns hold each distinct text once, so a cell is parsed once however many million rows repeat it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import MeiyuError

# A header is looked for in this many rows from the top.
HEAD_ROWS = 200


@dataclass(frozen=True)
class Column:
    texts: list[str]
    codes: np.ndarray
    """For each row, its place in `texts`."""

    def each(self, parse: Callable[[str], object]) -> np.ndarray:
        return np.array([parse(text) for text in self.texts])[self.codes]

    def at(self, row: int) -> str:
        return self.texts[self.codes[row]]


@dataclass(frozen=True)
class Block:
    """Some rows of a table."""

    columns: list[Column]
    lines: np.ndarray
    """Each row's number in the file."""

    def row(self, row: int) -> list[str]:
        return [column.at(row) for column in self.columns]

    def only(self, rows: np.ndarray) -> "Block":
        if rows.all():
            return self
        return Block([Column(c.texts, c.codes[rows]) for c in self.columns], self.lines[rows])

    def parse(self, index: int, parse: Callable[[str], float]) -> np.ndarray:
        """A column's values. `parse` raises ValueError with the rest of a sentence about the cell."""
        column = self.columns[index]
        values = np.full(len(column.texts), np.nan)
        for code in np.flatnonzero(np.bincount(column.codes)):
            try:
                values[code] = parse(column.texts[code])
            except ValueError as error:
                raise self.refusal(int(np.argmax(column.codes == code)), index, str(error)) from None
        return values[column.codes]

    def refusal(self, row: int, index: int, reason: str) -> MeiyuError:
        cell = quoted(self.columns[index].at(row))
        return MeiyuError(f"line {self.lines[row]}, column {index + 1}: {cell} {reason}")


@dataclass(frozen=True)
class Table:
    name: str
    """The sheet's name, or the file's without its ending."""
    title: str
    """Whatever stands above the header."""
    header: list[str]
    sample: list[list[str]]
    """The first rows below the header that are not empty."""
    blocks: Callable[[], Iterator[Block]]


def quoted(text: str) -> str:
    """A cell as a message may show it: short, and with control characters spelled out."""
    return repr(text if len(text) <= 40 else text[:40] + "…")


def listed(texts: Sequence[str], most: int = 8) -> str:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(quoted(text) for text in texts[:most]) + more


def sample_of(rows: Sequence[Sequence[str]], width: int) -> list[list[str]]:
    return [[*row, *[""] * width][:width] for row in rows if any(row)]
