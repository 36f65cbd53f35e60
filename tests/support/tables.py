"""Reading small tables in tests."""

import numpy as np

from meiyu.cache.months import Month
from meiyu.cache.readers.piece import Request
from meiyu.cache.readers.text import read


def pieces(folder, content, role="observed", name="table.csv", **options):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return [piece for piece in read(path, Request(role, **options)) if not piece.days]


def rain(piece):
    """{(station, month): value} of the months that have one."""
    return {
        (piece.place.ids[station], str(Month.from_serial(piece.months[month]))): round(
            float(piece.values[month, station]), 3
        )
        for month, station in np.argwhere(~np.isnan(piece.values))
    }


def positions(piece):
    place = piece.place
    return {
        station: (round(lat, 3), round(lon, 3))
        for station, lat, lon in zip(place.ids, place.lats.tolist(), place.lons.tolist(), strict=True)
    }


def cma_month(totals, flags=None, station=50136, place="5258 12231", year=2001, month=2):
    flags = flags or [0] * len(totals)
    return "".join(
        f"{station} {place}   4330 {year} {month:2d} {day:2d}      0      0 {total:6d} 0 0 {flag}\n"
        for day, (total, flag) in enumerate(zip(totals, flags, strict=True), 1)
    )
