"""Monthly climate indices: NOAA PSL's files, and tables such as those of the Climate Prediction Center."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import MeiyuError
from ...months import Month
from ...variables import VARIABLES
from ..piece import Piece, Request
from .dates import YEARS
from .delimited import opened
from .headers import plain
from .layout import Values, find_keys, periods_across
from .numbers import Numbers
from .periods import dated_rows
from .table import Table, listed, quoted
from .totals import Totals

_NINO = re.compile(r"ni[nñ][oa][ _-]*(?:anom[a-z]*[ _]*)?(3[._]?4|1[ +&._]*2|1|3|4)(?![0-9]|\.[0-9])")
_INDICES = ", ".join(name for name, variable in VARIABLES.items() if variable.is_index)


def is_psl(lines: list[str]) -> bool:
    first = next(line for line in lines if line.strip())
    return bool(re.fullmatch(r"\s*[0-9]{4}\s+[0-9]{4}\s*", first))


def read_psl(path: Path, request: Request) -> Iterator[Piece]:
    """The first and last year, a row a year, the missing code, and a footer that names the index."""
    with opened(path, request) as file:
        lines = [(number, line) for number, line in enumerate(file, 1) if line.strip()]
    first, last = map(int, lines[0][1].split())
    if first not in YEARS or last not in YEARS or last < first:
        raise MeiyuError(f"its first line gives the years {first} to {last}, which cannot be.")
    rows, footer = lines[1 : last - first + 2], [line.strip() for _, line in lines[last - first + 2 :]]
    values = []
    for year, (number, line) in enumerate(rows, first):
        # In fixed-width files a negative value can touch the one before it.
        cells = re.sub(r"(?<=[0-9])-", " -", line).split()
        if len(cells) != 13 or cells[0] != str(year) or not all(map(_is_decimal, cells)):
            raise MeiyuError(f"line {number} should hold the year {year} and twelve values.")
        values += cells[1:]
    if not footer or not _is_decimal(code := footer[0].split()[0]) or len(footer[0].split()) == 13:
        raise MeiyuError(f"the row for {last} and the missing code do not end it. Is it cut short?")
    series = np.array(list(map(Numbers([code, *request.missing]).value, values)))
    variable = _which(_named(" ".join(footer[1:3])) or _named(path.name), request)
    yield Piece(variable, "K", series, Month(first, 1).serial + np.arange(len(series)), None)


def read_index_table(table: Table, request: Request) -> Iterator[Piece]:
    keys = {
        role: index for role, index in find_keys(table).items() if role in ("date", "year", "month", "day")
    }
    for variable, columns in _index_columns(table, keys, request).items():
        totals, numbers = Totals(), Numbers(request.missing)
        for rows in dated_rows(table, keys, columns, request):
            block = rows.block
            series = totals.number([variable], np.zeros_like(block.lines))
            for column in columns:
                numbers.learn(block.columns[column.index].texts)
                totals.put(series, *rows.when(column), block.parse(column.index, numbers.value), block.lines)
        if not totals.stations or totals.is_daily:
            raise MeiyuError("it holds no monthly values.")
        months, values, *_ = totals.monthly(daily=False)
        yield Piece(variable, "K", values[:, 0], months, None, stamped=totals.is_dated)


def _index_columns(table: Table, keys: dict[str, int], request: Request) -> dict[str, list[Values]]:
    about = _named(table.title) or _named(table.name)
    if across := periods_across(table, keys):
        return {_which(about, request): across}
    others = {i: plain(text) for i, text in enumerate(table.header) if text and i not in keys.values()}
    if request.column:
        others = {index: text for index, text in others.items() if text == plain(request.column)}
    found: dict[str, list[Values]] = {}
    for index, heading in others.items():
        # The Climate Prediction Center follows each temperature with a column headed ANOM.
        if variable := _named(heading):
            follows = re.fullmatch(r"anom(aly)?(\.[0-9])?", others.get(index + 1, ""))
            if variable not in found or "anom" in heading:
                found[variable] = [Values(index + 1 if follows else index)]
        elif not heading.startswith("anom") and len(others) > 1:
            request.skipped.add(table.header[index])
    if not found:
        candidates = [index for index, heading in others.items() if heading.startswith("anom")] or list(
            others
        )
        if len(candidates) != 1:
            raise MeiyuError(f"which of {listed(table.header)} is the index? Name it with --column.")
        return {_which(about, request): [Values(candidates[0])]}
    if request.variable and request.variable not in found:
        raise MeiyuError(f"it holds {', '.join(found)}, not {request.variable}.")
    return {name: columns for name, columns in found.items() if request.variable in (None, name)}


def _is_decimal(text: str) -> bool:
    return bool(re.fullmatch(r"[-+]?([0-9]{1,9}\.?[0-9]*|\.[0-9]+)", text))


def _named(text: str) -> str | None:
    """The index that the text names, if it names just one."""
    digits = {re.sub(r"\D", "", match) for match in _NINO.findall(plain(text))}
    return "nino" + {"1": "12"}.get(only := digits.pop(), only) if len(digits) == 1 else None


def _which(named: str | None, request: Request) -> str:
    if named and request.variable not in (None, named):
        raise MeiyuError(f"it says that it holds {named}, not {quoted(request.variable or '')}.")
    if variable := named or request.variable:
        return variable
    raise MeiyuError(
        f"it does not name an index that meiyu keeps. If it is one of {_INDICES}, add --variable."
    )
