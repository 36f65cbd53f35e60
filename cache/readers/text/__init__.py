"""Text files and spreadsheets. Their content, never their name, says which reader they need."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...errors import MeiyuError
from ..piece import Piece, Request, UnknownFormat
from . import cma, cpt, delimited, indices, workbook
from .layout import find_keys
from .places import Places
from .stations import read_stations
from .table import Table


def read(path: Path, request: Request) -> Iterator[Piece]:
    lines = None if workbook.is_workbook(path) else delimited.head(path, request)
    if lines and cpt.is_cpt(lines):
        yield from cpt.read_cpt(path, _listing(request), request)
    elif lines and indices.is_psl(lines):
        yield from indices.read_psl(path, request)
    elif lines and cma.is_cma(lines):
        yield from cma.read_cma(path, _listing(request), request)
    elif request.role == "index":
        for table in _tables(path, request):
            yield from indices.read_index_table(table, request)
    else:
        yield from read_stations(_tables(path, request), _listing(request), request)


def _tables(path: Path, request: Request) -> list[Table]:
    if workbook.is_workbook(path):
        tables, lines = workbook.find_tables(path, request), []
    else:
        lines = delimited.head(path, request)
        tables = list(filter(None, [delimited.find_table(path, request, lines)]))
    if not tables:
        # Rows of numbers are data, and must not be passed over as a note would be.
        rows = sum(len(re.findall(r"(?<![\w.])[0-9][0-9.]*\b", line)) > 2 for line in lines)
        raise (MeiyuError if rows > max(len(lines) / 2, 2) else UnknownFormat)(
            "it is in no format that meiyu reads. A table needs a header, such as"
            " station, lat, lon, year, month, rain."
        )
    return tables


def _listing(request: Request) -> Places:
    """The stations of the second file, if the user named one."""
    places = Places()
    if request.stations is None:
        return places
    try:
        tables = _tables(request.stations, replace(request, sheet=None, advance=lambda fraction: None))
        lists = [
            (table, keys) for table in tables if {"id", "lat", "lon"} <= (keys := find_keys(table)).keys()
        ]
        if not lists:
            raise MeiyuError("it needs the columns station, lat and lon.")
        for table, keys in lists:
            places.read_list(table, keys)
    except (MeiyuError, OSError) as error:
        reason = f"{error.strerror}." if isinstance(error, OSError) else error
        raise MeiyuError(f"in its list of stations, {request.stations.name}: {reason}") from None
    return places
