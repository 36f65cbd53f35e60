"""The China Meteorological Administration's daily rain, SURF_CLI_CHN_MUL_DAY V3.0.

Each line has 13 integers: station, latitude, longitude, elevation, year, month, day, rain from 20 to 08 h,
from 08 to 20 h and for the whole day, and a quality flag for each of the three.
"""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...errors import MeiyuError
from ..piece import Piece, Request
from .dates import YEARS
from .delimited import opened
from .places import Places
from .stations import monthly_rain
from .totals import Totals

_LINE = re.compile(r"\s*(-?[0-9]{1,9}\s+){12}-?[0-9]{1,9}\s*")
_FLAGS_OF_NO_VALUE = (2, 8)  # Wrong, missing.


def is_cma(lines: list[str]) -> bool:
    first = next(line for line in lines if line.strip())
    return bool(_LINE.fullmatch(first)) and int(first.split()[4]) in YEARS


def read_cma(path: Path, listing: Places, request: Request) -> Iterator[Piece]:
    rows, lines = _integers(path, request)
    station, lat, lon, _, year, month, day, _, afternoon, total, _, _, flag = rows.T
    _check_is_rain(path.name, afternoon, total)
    _refuse(lines, (year < YEARS.start) | (year >= YEARS.stop) | (month < 1) | (month > 12), "no real month")
    _refuse(lines, (day < 1) | (day > 31), "no real day")
    rain = _tenths(total)
    rain[np.isin(flag, _FLAGS_OF_NO_VALUE)] = np.nan
    _refuse(lines, (rain < 0) | (rain > 32700), "a daily total that is neither rain nor a known code")

    months = (year - 1970) * 12 + month - 1
    numbers, codes = np.unique(station, return_inverse=True)
    ids = [f"{number:05d}" for number in numbers.tolist()]
    totals, places = Totals(), Places()
    totals.put(totals.number(ids, codes), months, day, rain, lines)
    lats, lons = _degrees(lat, 90, lines), _degrees(lon, 180, lines)
    new = np.flatnonzero(np.diff(rows[:, :3], axis=0, append=-1).any(axis=1))
    for code, *position, when in zip(
        *(part[new].tolist() for part in (codes, lats, lons, months)), strict=True
    ):
        places.put(ids[code], *position, month=when)
    yield from monthly_rain(totals, places, listing, "0.1mm", request)


def _integers(path: Path, request: Request) -> tuple[np.ndarray, np.ndarray]:
    with opened(path, request) as file:
        lines = file.read().split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    try:
        return np.loadtxt(lines, dtype=np.int32, ndmin=2, comments=None), np.array(numbers)
    except ValueError:
        bad = next((number for number in numbers if not _LINE.fullmatch(lines[number - 1])), numbers[-1])
        raise MeiyuError(f"line {bad} does not hold the 13 integers of CMA's daily rain.") from None


def _check_is_rain(name: str, afternoon: np.ndarray, total: np.ndarray) -> None:
    """Temperature and pressure come in the same layout, with a maximum and a minimum in these columns."""
    element = re.search(r"MUL_DAY-([A-Z]{3})-", name.upper())
    if element and element[1] != "PRE":
        raise MeiyuError(f"it holds CMA's element {element[1]}. Rain is in the files named PRE.")
    if not element and np.mean((total < afternoon) & (afternoon < 30000)) > 0.9:
        raise MeiyuError("its daily totals are less than their parts, so it is not CMA's daily rain.")


def _tenths(coded: np.ndarray) -> np.ndarray:
    rain = coded.astype(float)
    rain[coded == 32700] = 0
    rain[np.isin(coded, (32766, 32744))] = np.nan
    return rain


def _degrees(packed: np.ndarray, limit: int, lines: np.ndarray) -> np.ndarray:
    """5258 is 52°58′."""
    whole, minutes = np.divmod(packed, 100)
    unknown = packed == 32766
    _refuse(lines, ~unknown & ((packed < 0) | (whole > limit) | (minutes > 60)), "no real position")
    return np.where(unknown, np.nan, whole + minutes / 60)


def _refuse(lines: np.ndarray, wrong: np.ndarray, what: str) -> None:
    if wrong.any():
        raise MeiyuError(f"line {lines[wrong.argmax()]} gives {what}. Correct it or take it out.")
