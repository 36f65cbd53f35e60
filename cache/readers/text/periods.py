"""When each row of a table applies, and which rows are no data at all."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...errors import MeiyuError
from ..piece import Request
from . import dates
from .headers import is_summary, plain, role_of, unit_in
from .layout import Values
from .table import Block, Table

_PARTS = {"year": dates.year_of, "month": dates.month_of, "day": dates.day_of}
_ADVICE = {
    "date": "is not a date. Format the column as 1981-06 or 1981-06-30, with all four digits of the year.",
    "year": "is not a year. Write all four digits, on every row.",
    "month": "is not a month.",
    "day": "is not a day of the month.",
    "id": "names no station. Put the station on every row.",
}


@dataclass(frozen=True)
class Rows:
    """Rows of data, with the parts of the date that their own cells give."""

    block: Block
    parts: dict[str, np.ndarray]

    def when(self, values: Values) -> tuple[np.ndarray, np.ndarray]:
        """`Month.serial` and the day, or 0, of each value in a column."""
        year, month, day = (
            np.full(len(self.block.lines), fixed) if fixed else self.parts[part]
            for part, fixed in zip(_PARTS, (values.year, values.month, values.day), strict=True)
        )
        return (year - 1970) * 12 + month - 1, day


def dated_rows(table: Table, keys: dict[str, int], values: list[Values], request: Request) -> Iterator[Rows]:
    for part in ("year", "month"):
        if part not in keys and "date" not in keys and getattr(values[0], part) is None:
            raise MeiyuError(f"it has no column for the {part}. Head one '{part}', or give whole dates.")
    order = request.date_order
    if "date" in keys and not order:
        order = dates.find_order(block.columns[keys["date"]].texts for block in table.blocks())
    first_line = np.inf
    for block in table.blocks():
        parts = {part: np.zeros(len(block.lines), np.int32) for part in _PARTS}
        unread: dict[str, np.ndarray] = {}
        if "date" in keys:
            column = block.columns[keys["date"]]
            read = np.array([dates.date_of(text, order) or (0, 0, 0) for text in column.texts], np.int32)
            parts = {part: read[:, place][column.codes] for place, part in enumerate(_PARTS)}
            unread["date"] = parts["year"] == 0
        for part, parse in _PARTS.items():
            if part in keys and ("date" not in keys or part == "day"):
                parts[part] = block.columns[keys[part]].each(lambda text, parse=parse: parse(text) or 0)
                unread[part] = parts[part] == 0
        if "id" in keys:
            # A total has no position, unlike the station at Normal, Illinois.
            placed = block.columns[keys["lat"]].each(_starts_as_number) if "lat" in keys else np.False_
            ids = block.columns[keys["id"]]
            unread["id"] = ids.each(_is_no_station) | (ids.each(is_summary) & ~placed)
        keep = ~np.any(list(unread.values()), axis=0)
        first_line = min([first_line, *block.lines[keep][:1]])
        _refuse_other_headers(block, ~keep & (block.lines > first_line), table, keys)
        for row in np.flatnonzero(~keep & _has_digits(block, values, keep)).tolist():
            if not _is_aside(block.row(row), table, keys):
                role = next(role for role, rows in unread.items() if rows[row])
                raise block.refusal(row, keys[role], _ADVICE[role])
            request.skipped.update(f"rows marked {cell}" for cell in block.row(row) if is_summary(cell))
        if keep.any():
            yield Rows(block.only(keep), {part: found[keep] for part, found in parts.items()})


def _refuse_other_headers(block: Block, suspects: np.ndarray, table: Table, keys: dict[str, int]) -> None:
    """Tables pasted one under another may not have the same columns or unit."""

    def meaning(cells: list[str]) -> list[tuple[str, str | None]]:
        return [(role_of(cell) or plain(cell), unit_in(cell)) for cell in cells]

    role = next((role for role in ("date", *_PARTS) if role in keys), None)
    if role is None or not suspects.any():
        return
    headed = block.columns[keys[role]].each(lambda text: role_of(text) in ("date", *_PARTS))
    for row in np.flatnonzero(suspects & headed).tolist():
        if meaning(block.row(row)) != meaning(table.header):
            raise MeiyuError(
                f"line {block.lines[row]} is a header that differs from the first. Put each table in its own"
                " file, and add them together."
            )


def _is_no_station(text: str) -> bool:
    return not text or text.startswith("# ") or role_of(text) in ("id", "station")


def _has_digits(block: Block, values: list[Values], keep: np.ndarray) -> np.ndarray:
    """The rows in which something would be lost, were they passed over."""
    if keep.all():
        return ~keep
    return np.any([block.columns[column.index].each(_starts_as_number) for column in values], axis=0)


def _starts_as_number(text: str) -> bool:
    return bool(re.match(r"[-+.,]*\d", text))


def _is_aside(cells: list[str], table: Table, keys: dict[str, int]) -> bool:
    """A comment, a total, the header again, or a row that describes the columns."""
    labels = [plain(cells[index]) for index in keys.values()]
    return (
        cells[0].startswith("#")
        or cells == table.header
        or any(map(is_summary, labels))
        or any(role_of(label) in ("lat", "lon", "name") or "elev" in label for label in labels)
        or (not any(labels) and any(re.match(r"0[.,]1 *(mm|毫米)", plain(cell)) for cell in cells))
    )
