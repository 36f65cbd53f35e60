"""Station rain, from tables in any of the usual layouts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ...errors import MeiyuError
from ...months import Month
from ...seasonal import days_in
from ...units import canonical, conversion, is_daily_rate
from ...variables import VARIABLES
from ..piece import Piece, Request, Stations
from .headers import role_of, unit_in, unit_in_title
from .layout import Values, find_keys, find_values
from .numbers import Numbers
from .periods import Rows, dated_rows
from .places import Places, station_id
from .table import Table, listed, quoted
from .totals import Totals

# Missing codes in some archives, yet possible amounts of rain.
_DOUBTFUL_CODES = (99.99, 888.8, 999, 999.9, 3270, 3276.6, 8888, 9999)
# The wettest day on record had 1,825 mm, at Foc-Foc on La Réunion in January 1966.
_WETTEST_DAY_MM = 2000


def read_stations(tables: list[Table], listing: Places, request: Request) -> Iterator[Piece]:
    if request.variable not in (None, "tp"):
        raise MeiyuError(f"a station table can give rain (tp) but not {request.variable}.")
    layouts = []
    for table in tables:
        with _naming(table, tables):
            keys = find_keys(table)
            if values := find_values(table, keys, request):
                layouts.append((table, keys, values))
            elif {"id", "lat", "lon"} <= keys.keys():
                listing.read_list(table, keys)
    if not layouts:
        raise MeiyuError(
            "it has no dates and no rain. If it lists the stations' coordinates, name it with --stations"
            " when adding the table of rain."
        )
    totals, places, units = Totals(), Places(), set[str]()
    for table, keys, values in layouts:
        with _naming(table, tables):
            units |= _gather(table, keys, values, totals, places, listing, request)
    if len(units) > 1 and not request.units:
        raise MeiyuError(f"it names several units: {listed(sorted(units))}. Keep to one.")
    if not units and not request.units:
        request.notes.append("The table names no unit, so its rain is read as millimetres.")
    yield from monthly_rain(totals, places, listing, units.pop() if units else "mm", request)


@contextmanager
def _naming(table: Table, tables: list[Table]) -> Iterator[None]:
    try:
        yield
    except MeiyuError as error:
        if len(tables) == 1 or type(error) is not MeiyuError:
            raise
        raise MeiyuError(
            f"sheet {quoted(table.name)}: {error} To read one sheet alone, add --sheet."
        ) from None


def _gather(
    table: Table,
    keys: dict[str, int],
    values: list[Values],
    totals: Totals,
    places: Places,
    listing: Places,
    request: Request,
) -> set[str]:
    """Puts one table's rain in `totals` and its stations in `places`. Returns the units that it names."""
    if values[0].station:
        places.read_across(table, keys, values)
    elif "id" not in keys and table.name not in listing:
        raise MeiyuError(
            f"none of its columns ({listed(table.header)}) names the station. Head one 'station'."
        )
    units = _stated_units(table, values)
    numbers = Numbers(request.missing)
    for rows in dated_rows(table, keys, values, request):
        rows = _rain_only(rows, keys, request)
        block = rows.block
        if not len(block.lines):
            continue
        if "units" in keys:
            column = block.columns[keys["units"]]
            texts = [column.texts[code] for code in np.unique(column.codes)]
            units |= {unit_in(text) or text for text in texts if text}
        named = None
        if "id" in keys:
            ids = block.columns[keys["id"]]
            named = totals.number([station_id(text) for text in ids.texts], ids.codes)
            places.read_rows(block, keys, table.header, rows.when(values[0])[0])
        for column in values:
            numbers.learn(block.columns[column.index].texts)
        if "," in "".join(block.columns[values[0].index].texts):
            numbers.learn(
                text for axis in ("lat", "lon") if axis in keys for text in _points(rows, keys[axis])
            )
        for column in values:
            stations = named
            if stations is None:
                stations = totals.number(
                    [station_id(column.station or table.name)], np.zeros_like(block.lines)
                )
            totals.put(stations, *rows.when(column), block.parse(column.index, numbers.rain), block.lines)
    return units


def _points(rows: Rows, index: int) -> list[str]:
    """Coordinates are never in thousands, so they show the table's decimal mark."""
    return [text for text in rows.block.columns[index].texts if re.fullmatch(r"-?\d+[.,]\d+", text)]


def _stated_units(table: Table, values: list[Values]) -> set[str]:
    """From the headings, else from a row of units below them, else from the title."""
    columns = [column.index for column in values]
    headings = [] if values[0].station else [table.header[index] for index in columns]
    below = [row[index] for row in table.sample[:1] for index in columns]
    for texts in (headings, below):
        if units := set(filter(None, map(unit_in, texts))):
            return units
    return set(filter(None, [unit_in_title(table.title)]))


def _rain_only(rows: Rows, keys: dict[str, int], request: Request) -> Rows:
    """Drops the rows of other elements, in a table that holds several."""
    if "element" not in keys:
        return rows
    column = rows.block.columns[keys["element"]]
    rain = column.each(lambda text: role_of(text) == "rain")
    request.skipped.update(column.texts[code] for code in np.unique(column.codes[~rain]))
    return Rows(rows.block.only(rain), {part: found[rain] for part, found in rows.parts.items()})


def monthly_rain(
    totals: Totals, places: Places, listing: Places, units: str, request: Request
) -> Iterator[Piece]:
    if not totals.stations:
        raise MeiyuError("it has no rows of rain.")
    daily = totals.is_daily
    units = request.units or units
    if daily and canonical(units) == "0.1 mm":
        # CMA's marks, which no day's rain reaches: 30xxx is snow, 31xxx sleet, 32xxx fog, dew or frost.
        totals.values[(totals.values >= 30000) & (totals.values < 32700)] %= 1000
    _check_largest(totals, units if daily else None, request)
    months, rain, cells, partial = totals.monthly(daily)
    if partial:
        request.notes.append("A day that no table lists counts as missing, so list dry days as 0.")
    # The mean of daily rates is the month's rate.
    if rates := daily and is_daily_rate(units):
        rain /= days_in(months)[:, None]
    if places.moved:
        request.notes.append(
            f"Stations that moved keep their newest position: {listed(sorted(places.moved))}."
        )
    place = places.stations(list(totals.stations), listing)
    yield Piece("tp", units, rain, months, place, listed=cells, stamped=totals.is_dated and not daily)
    for month, days, rows, values in totals.loose_days() if partial else ():
        ids, labels = [place.ids[row] for row in rows], [place.labels[row] for row in rows]
        some = Stations(ids, labels, place.lats[rows], place.lons[rows])
        length = Month.from_serial(month).days
        shares = values / (length if rates else 1)
        yield Piece("tp", units, shares, np.full(len(days), month), some, days=days, month_days=length)


def _check_largest(totals: Totals, daily_units: str | None, request: Request) -> None:
    """Refuses a table whose largest value is more likely a code than rain."""
    values = totals.values
    largest = np.fmax.reduce(values, axis=None)
    advice = f"If it means missing, add --missing {largest:g}."
    if daily_units and largest * conversion(VARIABLES["tp"], daily_units).scale > _WETTEST_DAY_MM:
        raise MeiyuError(f"{largest:g} {daily_units} is more than has ever fallen in a day. {advice}")
    if not request.missing and largest in np.array(_DOUBTFUL_CODES, np.float32):
        runner_up = np.fmax.reduce(values, axis=None, where=values < largest, initial=0)
        if (values == largest).sum() > 2 or runner_up < 0.7 * largest:
            raise MeiyuError(f"{largest:g} looks like a code. {advice} If it is rain, add --missing none.")
