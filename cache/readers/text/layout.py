"""Which columns of a table say where and when, and which hold values."""

import re
from dataclasses import dataclass
from itertools import pairwise

from ...errors import MeiyuError
from ..piece import Request
from . import dates
from .headers import is_summary, plain, role_of, unit_in
from .numbers import whole
from .table import Table, listed, quoted


@dataclass(frozen=True)
class Values:
    """A column of values, with what its heading says about them."""

    index: int
    station: str | None = None
    year: int | None = None
    month: int | None = None
    day: int | None = None


def rate_header(cells: list[str]) -> int:
    """How many of a header's roles the cells name; zero when they cannot be a header."""
    roles = {role_of(cell) for cell in cells if cell} - {None}
    if len(cells) > 1 and (roles & {"date", "year", "month"} or len(roles) > 1):
        return len(roles) + 1
    named = roles & {"id", "station", "code", "name"}
    return 1 if named and sum(map(bool, cells)) > 1 else 0


def find_keys(table: Table) -> dict[str, int]:
    """The column of each role. Whichever best tells the stations apart has the role "id"."""
    keys: dict[str, int] = {}
    for index, heading in enumerate(table.header):
        role = role_of(heading)
        if role is None or role == "rain":
            continue
        if role in keys and role in ("lat", "lon", "year", "month", "day"):
            if plain(heading) == "mm":  # After the month, it is the rain's unit.
                keys.setdefault("value", index)
                continue
            both = listed([table.header[keys[role]], heading])
            raise MeiyuError(f"two columns, {both}, give the {role}. Remove or rename one.")
        if role not in keys or (role == "date" and plain(heading) in ("date", "日期")):
            keys[role] = index
    if list(keys.values()) == [0] and {"lat", "lon"} <= {role_of(row[0]) for row in table.sample[:8]}:
        return {"date": 0}  # The IRI's Climate Data Tool: rows of IDs and positions, and then one a date.
    if {"year", "month", "date"} <= keys.keys():
        # Beside a year and a month, "date" is either the day of the month or the whole date.
        index = keys["date"]
        if not any(dates.date_of(row[index], "dmy") for row in table.sample):
            del keys["date"]
            if plain(table.header[index]) in ("date", "日期"):
                keys.setdefault("day", index)
        elif "day" in keys:
            del keys["date"]
    if "month" in keys and not keys.keys() & {"year", "date"} and _holds_dates(table, keys["month"]):
        keys["date"] = keys.pop("month")
    if "code" in keys and (named := keys.get("station", keys.get("name"))) is not None:
        about = [named, *(keys[axis] for axis in ("lat", "lon") if axis in keys)]
        pairs = {(row[keys["code"]], tuple(row[index] for index in about)) for row in table.sample}
        codes, names = ({pair[side] for pair in pairs} for side in (0, 1))
        if keys["code"] > named + 1 or len(pairs) > len(codes) or len(codes) > 1.5 * len(names):
            del keys["code"]  # It flags the values, or only numbers the rows.
    ranked = [keys.pop(role) for role in ("id", "code", "station") if role in keys]
    if "name" in keys or ranked:
        keys["id"] = ranked[0] if ranked else keys["name"]
    if len(ranked) > 1 and role_of(table.header[ranked[-1]]) == "station":
        keys.setdefault("name", ranked[-1])
    return keys


def _holds_dates(table: Table, index: int) -> bool:
    return any(dates.date_of(row[index], "dmy") for row in table.sample)


def find_values(table: Table, keys: dict[str, int], request: Request) -> list[Values]:
    """The columns of rain. There are none in a table that only lists stations."""
    header = table.header
    others = [index for index, heading in enumerate(header) if heading and index not in keys.values()]
    if request.column:
        named = [index for index, heading in enumerate(header) if plain(heading) == plain(request.column)]
        if not named and keys.keys() & {"date", "year"}:
            raise MeiyuError(f"it has no column {quoted(request.column)}. It has {listed(header, 20)}.")
    else:
        if across := periods_across(table, keys):
            return across
        named = [index for index in others if role_of(header[index]) == "rain"]
        named = named or ([keys["value"]] if "value" in keys else [])
    if not keys.keys() & {"date", "year", "month"}:
        if named:
            raise MeiyuError("it has no column of dates. Head one 'date', or two 'year' and 'month'.")
        return []
    if len(named) > 1:
        choices = listed([header[index] for index in named])
        raise MeiyuError(f"several columns hold rain: {choices}. Choose one with --column.")
    if named:
        return [Values(named[0])]
    if "id" in keys or not others:
        raise MeiyuError(
            f"none of its columns ({listed(header, 20)}) is named as rain. Name it with --column."
        )
    for index in range(max(keys.values()) + 1, len(header)):
        if not header[index] and any(row[index][:1].isdigit() for row in table.sample):
            raise MeiyuError(f"column {index + 1} has values but no heading. Head it with its station.")
    return [Values(index, station=header[index]) for index in others if not is_summary(header[index])]


def periods_across(table: Table, keys: dict[str, int]) -> list[Values]:
    """The columns of a table that has one for each day, month, year or date."""
    headings = {i: text for i, text in enumerate(table.header) if text and i not in keys.values()}
    timed = keys.keys() & {"date", "year", "month", "day"}
    if timed in ({"year"}, {"year", "day"}):
        found = [Values(i, month=dates.month_of(_bare(text))) for i, text in headings.items()]
        found = [values for values in found if values.month]
        # A 13th may be the year's total.
        if found and any(whole(_bare(text)) == 14 for text in headings.values()):
            raise MeiyuError("its numbered columns run past 12, as dekads or days would. Sum them to months.")
    elif timed in ({"month"}, {"month", "day"}):
        found = [Values(i, year=year) for i, text in headings.items() if (year := dates.year_of(text))]
    elif not timed:
        order = dates.find_order([headings.values()])
        found = [
            Values(i, None, *date) for i, text in headings.items() if (date := dates.date_of(text, order))
        ]
    elif "id" in keys and "day" not in timed:
        found = [Values(i, day=day) for i, text in headings.items() if (day := dates.day_of(_bare(text)))]
        found = found if len(found) >= 28 else []
    else:
        found = []
    _check_months(table, found)
    return found


def _bare(heading: str) -> str:
    """A month or day out of "Jan (mm)", "rain_01" or "d31"."""
    text = re.sub(r"[(\[].*?[)\]]", "", plain(heading)).strip()
    words = [word for word in re.split(r"[ _]+", text) if role_of(word) != "rain" and not unit_in(word)]
    text = re.sub(r"降水量?|降雨量?", "", "".join(words))
    return re.sub(r"^(month|mon|day|value|val|precip|prcp|rain|[mdpx])(?=[0-9])", "", text)


def _check_months(table: Table, found: list[Values]) -> None:
    """Refuses a water year, and months of which only some were understood, as in another language."""
    months = {values.month for values in found if values.year is None and values.month}
    in_order = [values.month for values in found if values.year is None]
    if (12, 1) in pairwise(in_order):
        raise MeiyuError(
            "its months run across the new year, so their years are unclear. Give calendar years."
        )
    if months and len(months) < 12:
        taken = {values.index for values in found}
        span = range(min(taken), max(taken))
        if odd := [table.header[i] for i in span if i not in taken and table.header[i]]:
            raise MeiyuError(f"{listed(odd)} among the months is not a month. Head them 1 to 12.")
