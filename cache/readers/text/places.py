"""Where the stations of a table are."""

import math
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ...errors import MeiyuError
from ..piece import FURTHEST_MOVE, Stations, degrees_apart
from .headers import plain, role_of
from .layout import Values
from .numbers import degrees
from .table import Block, Table, quoted


def station_id(text: str) -> str:
    """The ID as written, less what a spreadsheet adds: 54511.0, '00123 or ="00123".

    IDs that look the same are the same, however a keyboard or a Mac encodes their digits, spaces and accents.
    """
    text = plain(text) if text.isdecimal() else unicodedata.normalize("NFC", " ".join(text.split()))
    match = re.fullmatch(r"([0-9]+)\.0|'([0-9]+)|=\"(.+)\"", text)
    return next(filter(None, match.groups())) if match else text


@dataclass
class _Place:
    lat: float = math.nan
    lon: float = math.nan
    month: float = -math.inf
    label: str = ""


class Places:
    def __init__(self) -> None:
        self._known: dict[str, _Place] = {}
        self.moved: set[str] = set()

    def __contains__(self, station: str) -> bool:
        return station in self._known

    def put(self, station: str, lat: float, lon: float, label: str = "", month: int = 0) -> None:
        """Of a station's positions, the newest month's is kept."""
        place = self._known.setdefault(station, _Place())
        place.label = place.label or label
        if math.isnan(lat + lon):
            return
        distance = degrees_apart(lat, lon, place.lat, place.lon)
        if distance > FURTHEST_MOVE:
            raise MeiyuError(
                f"station {quoted(station)} is both at {place.lat:g}, {place.lon:g} and at {lat:g}, {lon:g}."
                " Correct one, or give each station an ID of its own."
            )
        if distance > 1e-6:
            self.moved.add(station)
        if month >= place.month:
            place.lat, place.lon, place.month = lat, lon, month

    def read_rows(self, block: Block, keys: dict[str, int], header: list[str], months: np.ndarray) -> None:
        """Takes positions and names from a table whose rows each name a station."""
        columns = [block.columns[keys[role]] for role in ("id", "lat", "lon") if role in keys]
        combined = np.zeros(len(block.lines), np.int64)
        for column in columns:
            combined = combined * len(column.texts) + column.codes
        distinct = ~pd.Index(combined).duplicated(keep="last")
        block, months = block.only(distinct), months[distinct]
        lats, lons = (
            block.parse(keys[axis], partial(degrees, axis=axis, heading=header[keys[axis]]))
            if axis in keys
            else np.full(len(months), np.nan)
            for axis in ("lat", "lon")
        )
        for row, (lat, lon, month) in enumerate(
            zip(lats.tolist(), lons.tolist(), months.tolist(), strict=True)
        ):
            label = block.columns[keys["name"]].at(row) if "name" in keys else ""
            self.put(station_id(block.columns[keys["id"]].at(row)), lat, lon, label, month)

    def read_list(self, table: Table, keys: dict[str, int]) -> None:
        """Takes them from a table that only lists stations."""
        for block in table.blocks():
            placed = block.columns[keys["lat"]].each(lambda text: bool(re.search(r"\d", text)))
            block = block.only(placed & block.columns[keys["id"]].each(bool))
            self.read_rows(block, keys, table.header, np.zeros(len(block.lines), int))

    def read_across(self, table: Table, keys: dict[str, int], columns: Sequence[Values]) -> None:
        """Takes them from rows labelled lat, lon and name, in a table with a column for each station."""
        rows = {role_of(row[index]): (row, row[index]) for row in table.sample[:8] for index in keys.values()}
        if "lat" not in rows or "lon" not in rows:
            return
        for column in columns:
            position = []
            for axis in ("lat", "lon"):
                cells, heading = rows[axis]
                try:
                    position.append(degrees(cells[column.index], axis, heading))
                except ValueError as error:
                    raise MeiyuError(
                        f"column {column.index + 1}: {quoted(cells[column.index])} {error}"
                    ) from None
            label = rows["name"][0][column.index] if "name" in rows else ""
            self.put(station_id(column.station or ""), position[0], position[1], label)

    def stations(self, ids: Sequence[str], listing: "Places | None" = None) -> Stations:
        """`listing` comes first. A table may call a station by its name, or have lost its ID's zeros."""
        known = listing._known if listing else {}
        aliases: dict[str, set[str]] = {}
        for station, place in known.items():
            for alias in (station, place.label):
                aliases.setdefault(plain(alias).lstrip("0"), set()).add(station)
        found: list[tuple[str, _Place, _Place]] = []
        taken = set(ids)
        for station in ids:
            own = self._known.get(station, _Place())
            matches = aliases.get(plain(station).lstrip("0"), set()) - taken
            if station not in known and len(matches) == 1:
                taken.add(match := matches.pop())
                found.append(
                    (max(station, match, key=len) if station.isdigit() else match, known[match], own)
                )
            else:
                found.append((station, known.get(station, own), own))
        placed = [own if math.isnan(first.lat) else first for _, first, own in found]
        return Stations(
            ids=[station for station, _, _ in found],
            labels=[first.label or own.label or station for station, first, own in found],
            lats=np.array([place.lat for place in placed]),
            lons=np.array([place.lon for place in placed]),
        )
