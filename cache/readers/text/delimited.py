"""Text files: decoding, and tables whose cells a separator divides."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from ...errors import MeiyuError, UsageError
from ..piece import Request
from .layout import rate_header
from .table import HEAD_ROWS, Block, Column, Table, sample_of

SPACES = " "
_SEPARATORS = ("\t", ";", ",", "|", SPACES)
_CELLS_A_BLOCK = 3_000_000
_LONGEST_LINE = 2_000_000


@contextmanager
def opened(path: Path, request: Request) -> Iterator[TextIO]:
    encoding = request.encoding or "utf-8-sig"
    try:
        file = path.open(encoding=encoding)
    except LookupError:
        raise UsageError(f"'{encoding}' is not an encoding. Try gb18030, cp1252 or utf-16.") from None
    try:
        with file:
            yield file
    except UnicodeError:
        raise MeiyuError(
            f"it is not {request.encoding or 'UTF-8'} text, nor another format that meiyu reads. If it is a"
            " table, name its encoding: --encoding gb18030 (Chinese), cp1252 (Western) or utf-16."
        ) from None


def head(path: Path, request: Request) -> list[str]:
    """The file's first lines."""
    with opened(path, request) as file:
        lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), HEAD_ROWS))
    if any("\0" in line or len(line) >= _LONGEST_LINE for line in lines):
        raise MeiyuError("it is in no format that meiyu reads. If it is UTF-16 text, add --encoding utf-16.")
    if not any(line.strip() for line in lines):
        raise MeiyuError("it is empty.")
    return lines


def find_table(path: Path, request: Request, lines: list[str]) -> Table | None:
    """The table under the one of the first lines that looks most like a header."""
    best, most = None, 0
    for separator in _SEPARATORS:
        records = _records(lines, separator)
        for index, (_, cells) in enumerate(records):
            # A title in prose can hold a header's words, but its rows would not line up under them.
            if separator == SPACES and not any(len(row) == len(cells) for _, row in records[index + 1 :]):
                continue
            if (score := rate_header(cells)) > most:
                best, most = (separator, records, index), score
    if best is None:
        return None
    separator, records, index = best
    skip, header = records[index]
    below = [cells for _, cells in records[index + 1 :]]
    widest = max(len(cells) for cells in [header, *below])
    return Table(
        name=path.stem,
        title=" ".join(cell for _, cells in records[:index] for cell in cells),
        header=header,
        sample=sample_of(below, len(header)),
        blocks=lambda: _blocks(path, request, separator, skip, len(header), widest),
    )


def _records(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Each record's cells, with the number of the line on which it ends."""
    if separator == SPACES:
        return [(number, line.lstrip("#").split()) for number, line in enumerate(lines, 1)]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        return [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        return []


def _blocks(
    path: Path, request: Request, separator: str, skip: int, width: int, widest: int
) -> Iterator[Block]:
    """The rows after line `skip`, as `width` columns. No row near the top has more than `widest` cells."""
    size = max(path.stat().st_size, 1)
    with opened(path, request) as file:
        for _ in range(skip):
            file.readline()
        try:
            # The spare columns catch rows with too many cells, which pandas may cut short in silence.
            chunks = pd.read_csv(
                file,
                sep=r"\s+" if separator == SPACES else separator,
                header=None,
                names=list(range(widest + (16 if separator == SPACES else 2))),
                dtype=object,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
                low_memory=False,
                chunksize=max(_CELLS_A_BLOCK // widest, 1),
            )
            for chunk in chunks:
                request.advance(file.buffer.tell() / size)
                if len(chunk):
                    yield _block(chunk, skip, width, separator)
        except pd.errors.ParserError as error:
            raise MeiyuError(_unparsed(str(error), skip)) from None


def _block(chunk: pd.DataFrame, skip: int, width: int, separator: str) -> Block:
    if not isinstance(chunk.index, pd.RangeIndex):
        raise MeiyuError("some rows have more cells than the header. Look for a stray separator.")
    factors = (pd.factorize(cells.to_numpy()) for _, cells in chunk.items())
    columns = [Column([text.strip() for text in texts], codes) for codes, texts in factors]
    block = Block(columns, np.arange(chunk.index.start, chunk.index.stop) + skip + 1)
    uneven = np.zeros(len(chunk), bool)
    for column in columns[width:]:
        if any(column.texts):
            uneven |= column.each(bool)
    if separator == SPACES and "" in columns[width - 1].texts:
        # With nothing but spaces between cells, there is no telling which one was left out.
        uneven |= ~columns[width - 1].each(bool) & columns[0].each(bool)
    for row in np.flatnonzero(uneven).tolist():
        cells = block.row(row)
        count = max(index for index, cell in enumerate(cells) if cell) + 1
        numbers = sum(bool(re.match(r"[-+]?[0-9]", cell)) for cell in cells)
        if not cells[0].startswith("#") and 2 * numbers >= count:
            raise MeiyuError(
                f"line {block.lines[row]} has {count} cells where {width} are expected. Look for a stray"
                " separator, a decimal comma or a value left out."
            )
        if count > width and not cells[0].startswith("#") and any(map(_is_number, cells[width:])):
            raise MeiyuError(f"line {block.lines[row]} has more cells than the header. Quote its names.")
    return Block(columns[:width], block.lines)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[0-9.]+", text))


def _unparsed(message: str, skip: int) -> str:
    if match := re.search(r"fields in line (\d+)", message):
        return f"line {int(match[1]) + skip} has more cells than the header. Look for a stray separator."
    return "a quotation mark is never closed, or the file is cut short."
