"""Files of the IRI's Climate Predictability Tool, version 10: blocks of a grid, or of stations by time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...errors import MeiyuError
from ...months import Month
from ...seasonal import days_in
from ...variables import identify, on_levels
from ..piece import MISSING_CODES, Grid, Piece, Request
from .dates import date_of
from .delimited import opened
from .numbers import LARGEST, degrees
from .places import Places, station_id
from .stations import monthly_rain
from .table import listed, quoted
from .totals import Totals

_TAG = re.compile(r"(?:cpt|cf):(\w+) *= *(.*?)(?=[,\s]*(?:cpt|cf):\w+ *=|[,\s]*$)")
_PERIOD = re.compile(
    r"([0-9]{4})-([0-9]{1,2})(?:-([0-9]{2}))?(?:/(?:([0-9]{4})-)?([0-9]{1,2})(?:-([0-9]{2}))?)?"
)
# A new field keeps the layout of the one before it, but none of these.
_OF_ONE_FIELD = {"units", "standard_name", "z", "p", "zlev"}


@dataclass
class _Block:
    line: int
    tags: dict[str, str]
    rows: list[list[str]]


def is_cpt(lines: list[str]) -> bool:
    return any(line.lstrip('" ').startswith(("xmlns:cpt", "cpt:field", "cpt:nfields")) for line in lines[:20])


def read_cpt(path: Path, listing: Places, request: Request) -> Iterator[Piece]:
    fields: dict[str, str] = {}
    unknown: set[str] = set()
    for block in _blocks(path, request):
        try:
            if not (variable := _variable(block.tags, request, fields)):
                unknown.add(block.tags.get("field", ""))
            elif block.tags.get("row", "").upper() == "T":
                yield from _stations(block, variable, listing, request)
            else:
                yield _grid(block, variable, request)
        except ValueError as error:
            raise MeiyuError(f"the block at line {block.line} {error}") from None
    if not fields:
        held = f"no field that meiyu knows, only {listed(sorted(unknown))}" if unknown else "no data"
        raise MeiyuError(f"it holds {held}. To say what a field is, add --variable.")
    request.skipped |= unknown


def _blocks(path: Path, request: Request) -> Iterator[_Block]:
    """A block's line of tags need only give those that changed."""
    block, size, announced, seen = _Block(0, {}, []), path.stat().st_size, set[str](), set[str]()
    with opened(path, request) as file:
        for number, text in enumerate(file, 1):
            line = text.replace('"', "").rstrip()
            if tags := {name.lower(): value for name, value in _TAG.findall(line if "=" in line else "")}:
                if block.rows:
                    yield block
                    request.advance(file.buffer.tell() / size)
                renamed = tags.get("field", block.tags.get("field")) != block.tags.get("field")
                kept = {
                    name: tag for name, tag in block.tags.items() if not (renamed and name in _OF_ONE_FIELD)
                }
                block = _Block(number, kept | tags, [])
                seen.add(tags.get("t", ""))
            elif "nrow" not in block.tags:
                announced |= set(line.split()[1:] if line.startswith("cpt:T") else ())
            elif line:
                block.rows.append(
                    [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
                )
    if "nrow" in block.tags:
        yield block
    if "t" in block.tags and len(seen - {""}) < len(announced):
        raise MeiyuError("it holds fewer periods than it lists at the top. Is it cut short?")


def _variable(tags: dict[str, str], request: Request, fields: dict[str, str]) -> str | None:
    """`fields` remembers which field gave each variable."""
    if "c" in tags or "ncats" in tags:
        raise ValueError("holds probabilities. Give the file of the values themselves.")
    field, height = tags.get("field", ""), tags.get("z") or tags.get("p") or tags.get("zlev", "")
    level = re.fullmatch(r"([0-9]+(?:\.[0-9]*)?) *(mb|hpa|millibars?)", height.lower())
    names = (field, tags.get("standard_name", ""))
    variable = next(
        filter(None, (identify(name, float(level[1]) if level else None) for name in names)), None
    )
    if variable is None and not level:
        if request.variable is None and (choices := on_levels(field)):
            raise ValueError(f"gives no level for {quoted(field)}. Add --variable, such as {choices[0]}.")
        variable = request.variable if tags.get("nfields", "1") == "1" else None
    if variable is None or request.variable not in (None, variable):
        return None
    if fields.setdefault(variable, field) != field:
        raise ValueError(f"holds a second field of {variable}, {quoted(field)}. Put each in its own file.")
    return variable


def _grid(block: _Block, variable: str, request: Request) -> Piece:
    tags = block.tags
    axes = (tags.get("row", "").upper(), tags.get("col", "").upper())
    if axes not in (("Y", "X"), ("X", "Y")) or not block.rows:
        raise ValueError("is neither a grid (cpt:row=Y, cpt:col=X) nor stations (cpt:row=T), or is empty.")
    across = _floats([cell for cell in block.rows[0] if cell])
    labels, values = _body(block, block.rows[1:], len(across), request)
    down = _floats(labels)
    place, values = (Grid(down, across), values) if axes[0] == "Y" else (Grid(across, down), values.T)
    first, length = _period(tags.get("t", ""))
    members = [tags["m"]] if "m" in tags else None
    values = values[None, None] if members else values[None]
    return Piece(variable, tags.get("units"), values, np.array([first]), place, length, _start(tags), members)


def _stations(block: _Block, variable: str, listing: Places, request: Request) -> Iterator[Piece]:
    if (
        block.tags.get("col", "").lower() not in ("station", "index")
        or request.role == "index"
        or not block.rows
    ):
        raise ValueError("holds no stations. Add indices as a table with the columns year, month and nino4.")
    ids = [station_id(cell) for cell in block.rows[0] if cell]
    if len(set(ids)) < len(ids):
        raise ValueError(f"names station {quoted(next(i for i in ids if ids.count(i) > 1))} twice.")
    about = {row[0].lower(): row[1:] for row in block.rows[1:] if row[0].lower().startswith("cpt:")}
    names, lats, lons = (about.get(name, [""] * len(ids)) for name in ("cpt:name", "cpt:y", "cpt:x"))
    if len(lats) != len(ids) or len(lons) != len(ids):
        raise ValueError("does not give one position for each station.")
    places = Places()
    for index, station in enumerate(ids):
        label = names[index] if len(names) == len(ids) else ""
        try:
            places.put(station, degrees(lats[index], "lat"), degrees(lons[index], "lon"), label)
        except ValueError as error:
            raise ValueError(f"has a position for {quoted(station)} that {error}") from None
    rows = [row for row in block.rows[1:] if row[0].lower() not in about]
    labels, values = _body(block, rows, len(ids), request)
    if variable == "tp":
        values[np.isin(values, list(MISSING_CODES))] = np.nan
    units = block.tags.get("units", "mm" if variable == "tp" else None)
    days = [date for label in labels if (date := date_of(label)) and date[2] and "/" not in label]
    if variable == "tp" and len(days) == len(labels):
        if (values < 0).any():
            raise ValueError("holds negative rain. Is cpt:missing right?")
        totals, (year, month, day) = Totals(), np.repeat(days, len(ids), axis=0).T
        stations = totals.number(ids, np.tile(np.arange(len(ids)), len(days)))
        totals.put(
            stations, (year - 1970) * 12 + month - 1, day, values.ravel(), np.full(len(day), block.line)
        )
        yield from monthly_rain(totals, places, listing, units or "mm", request)
        return
    firsts, lengths = np.array([_period(label) for label in labels]).T
    if len(set(lengths)) > 1:
        raise ValueError("mixes seasons of different lengths. Put each in its own file.")
    yield Piece(
        variable, units, values, firsts, places.stations(ids, listing), int(lengths[0]), _start(block.tags)
    )


def _body(block: _Block, rows: list[list[str]], width: int, request: Request) -> tuple[list[str], np.ndarray]:
    """Each row's label, and the values."""
    stated = (block.tags.get("nrow"), block.tags.get("ncol"))
    if not rows or stated != (str(len(rows)), str(width)) or any(len(row) != width + 1 for row in rows):
        raise ValueError(
            "does not hold the rows and columns that cpt:nrow and cpt:ncol give. Is it cut short?"
        )
    values = _floats([cell or "nan" for row in rows for cell in row[1:]]).reshape(len(rows), width)
    # The code is written with fewer digits among the values than in the tag.
    for code in (*_floats([block.tags.get("missing", "nan")]), *request.codes):
        values[np.isclose(values, code, rtol=1e-6, atol=0)] = np.nan
    return [row[0] for row in rows], values


def _floats(cells: list[str]) -> np.ndarray:
    try:
        values = np.array(cells, dtype=float)
    except ValueError as error:
        cell = str(error).partition(": ")[2][:40]
        raise ValueError(f"holds {cell}, which is not a number.") from None
    if (np.abs(values) > LARGEST).any():
        raise ValueError("holds an infinite value.")
    return values


def _period(text: str) -> tuple[int, int]:
    """The first month's serial and the number of months, from 1993-06, 1993-06/08 or 1982-12/1983-02."""
    if match := _PERIOD.fullmatch(text):
        year, month, day, last_year, last_month, last_day = (int(part or 0) for part in match.groups())
        last_month = last_month or month
        first = Month(year, month).serial
        last = Month(last_year or year + (last_month < month), last_month).serial
        whole = (day, last_day) in ((0, 0), (1, days_in(np.array(last))))
        if whole and date_of(f"{year}-{month}") and last_month <= 12 and 0 <= last - first < 12:
            return first, last - first + 1
    raise ValueError(f"gives the period {quoted(text)}, which is not whole months such as 1993-06/08.")


def _start(tags: dict[str, str]) -> Month | None:
    if "s" not in tags:
        return None
    if not (date := date_of(tags["s"])):
        raise ValueError(f"gives the start {quoted(tags['s'])}, which is not a date.")
    return Month(*date[:2])
