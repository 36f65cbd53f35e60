"""Excel and OpenDocument workbooks."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from ...errors import MeiyuError
from ..archives import ZIP, head_of
from ..piece import Request
from .dates import month_of
from .headers import role_of
from .layout import rate_header
from .table import HEAD_ROWS, Block, Column, Table, listed, quoted, sample_of

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
# A full sheet of a million rows by twenty columns unpacks to about one gigabyte.
_MOST_BYTES = 2 * 1024**3
_ROWS_A_BLOCK = 50_000


def is_workbook(path: Path) -> bool:
    return head_of(path).startswith((ZIP, _OLD_EXCEL))


class _Sheet(NamedTuple):
    name: str
    rows: list[list]
    merges: list[tuple[int, int, int]]
    """The column, first row and last row of each cell that spans several rows."""


def find_tables(path: Path, request: Request) -> list[Table]:
    """A table for each sheet that has a header."""
    tables = []
    for name, rows, merges in _sheets(path, request):
        rates = [rate_header([_text(cell) for cell in row]) for row in rows[:HEAD_ROWS]]
        if not any(rates):
            if rows:
                request.skipped.add(f"sheet {name}")
            continue
        top = rates.index(max(rates))
        # In a header of two rows, the lower one names the months under a heading that spans them.
        index = max((last for _, first, last in merges if first == top), default=top)
        if not any(month_of(_text(cell)) for cell in rows[index]):
            index = top
        for column, first, last in merges:
            is_key = role_of(_text(rows[top][column])) not in (None, "rain", "value")
            if first == top < index or (first > index and is_key):
                for row in rows[first + 1 : last + 1]:
                    row[column] = rows[first][column]
        texts = [[_text(cell) for cell in row] for row in rows[: index + HEAD_ROWS]]
        header = texts[index]
        title = " ".join(cell for cells in texts[:index] for cell in cells if cell)
        blocks = partial(_blocks, rows, index + 1, _padded_ids(path, name, header, rows, index + 1), request)
        tables.append(Table(name, title, header, sample_of(texts[index + 1 :], len(header)), blocks))
    return tables


def _sheets(path: Path, request: Request) -> list[_Sheet]:
    try:
        members = _members(path)
        if sum(members.values()) > _MOST_BYTES:
            raise MeiyuError("it unpacks to more than 2 GB. Save its sheets as CSV.")
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        if request.sheet:
            if request.sheet not in book.sheet_names:
                raise MeiyuError(f"it has no sheet {quoted(request.sheet)}. It has {listed(names, 20)}.")
            names = [request.sheet]
        return [_sheet(book, name, merged="content.xml" not in members) for name in names]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise MeiyuError(f"it cannot be read as a workbook ({error}). Save it again, or as CSV.") from None


def _members(path: Path) -> dict[str, int]:
    """The unpacked size of each part. The old Excel format has none."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        return {member.filename: member.file_size for member in archive.infolist()}


def _sheet(book: CalamineWorkbook, name: str, merged: bool) -> _Sheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=merged)
    rows = sheet.to_python(skip_empty_area=False)
    merges = [
        (column, first, min(last, len(rows) - 1))
        for (first, column), (last, _) in (sheet.merged_cell_ranges if merged else ())
        if first < min(last, len(rows) - 1) and column < len(rows[0])
    ]
    return _Sheet(name, rows, merges)


def _text(cell: object) -> str:
    return str(cell).strip().removesuffix(".0") if isinstance(cell, float) else str(cell).strip()


def _padded_ids(path: Path, sheet: str, header: list[str], rows: list[list], first: int) -> dict[int, int]:
    """Columns of numeric IDs that a format such as 00000 shows with leading zeros, and their widths."""
    columns = [index for index, text in enumerate(header) if role_of(text) in ("id", "station", "code")]
    numeric = (n for n in range(first, len(rows)) if any(isinstance(rows[n][i], float) for i in columns))
    number = next(numeric, None)
    if number is None or "xl/workbook.xml" not in _members(path):
        return {}
    import openpyxl  # Slow to load, and calamine does not give formats.

    formats: dict[int, str] = {}
    # It is stricter about styles than Excel is, and a workbook whose styles it rejects still has its values.
    unreadable = suppress(KeyError, IndexError, TypeError, ValueError, SyntaxError)
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"), unreadable:
        cells = openpyxl.load_workbook(file, read_only=True)[sheet]
        formats = {index: cells.cell(number + 1, index + 1).number_format or "" for index in columns}
    return {index: len(text) for index, text in formats.items() if re.fullmatch("00+", text)}


def _blocks(rows: list[list], first: int, digits: dict[int, int], request: Request) -> Iterator[Block]:
    for start in range(first, len(rows), _ROWS_A_BLOCK):
        request.advance(start / len(rows))
        cells = np.array(rows[start : start + _ROWS_A_BLOCK], dtype=object)
        columns = []
        for index, column in enumerate(cells.T):
            codes, distinct = pd.factorize(column, use_na_sentinel=False)
            texts = [_text(cell) for cell in distinct]
            if index in digits:
                texts = [text.zfill(digits[index]) if text.isdigit() else text for text in texts]
            columns.append(Column(texts, codes))
        yield Block(columns, np.arange(len(cells)) + start + 1)
