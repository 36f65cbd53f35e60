"""The synthetic data behind the loopback server: C3S and ERA5 as GRIB, and NOAA's files."""

import datetime
import functools
import itertools
import tempfile
from pathlib import Path

import eccodes
import numpy as np
import pandas as pd
import xarray as xr

from meiyu.cache.months import Month

LAST_YEAR = 2025
ORIGINS = {"ecmwf": "ecmf", "ukmo": "egrr", "dwd": "edzw", "cmcc": "cmcc"}
MONTHS = [f"{month:02d}" for month in range(1, 13)]
LEVELS = ["50", "200", "500", "700", "850"]
# GRIB parameter, typical value and spread.
SINGLE = {
    "mean_sea_level_pressure": (151, 101000, 200),
    "2m_temperature": (167, 290, 1),
    "total_precipitation": (228, 0.004, 0.0008),
    "sea_surface_temperature": (34, 290, 1),
    "sea_ice_cover": (31, 0.3, 0.03),
    "snow_depth": (141, 0.3, 0.03),
    "volumetric_soil_water_layer_1": (39, 0.3, 0.03),
    "soil_temperature_level_1": (139, 285, 1),
}
ON_LEVELS = {
    "geopotential": (129, {"50": 200000, "200": 120000, "500": 57000, "700": 30000, "850": 14500}, 150),
    "u_component_of_wind": (131, 3, 2),
    "v_component_of_wind": (132, 0, 2),
    "specific_humidity": (133, 0.005, 0.0004),
    "temperature": (130, 220, 1),
}


def _years(first, last):
    return [str(year) for year in range(first, last + 1)]


def constraints():
    """May starts of ECMWF and the Met Office are out; DWD's May 2025 is not, and CMCC has no geopotential."""
    hindcasts = _years(1993, 2016)
    runs = [
        ("ecmwf", "51", [*hindcasts, "2025"]),
        ("ecmwf", "5", [*hindcasts, "2022"]),
        ("ukmo", "604", [*hindcasts, "2025"]),
        ("dwd", "22", hindcasts),
        ("cmcc", "35", [*hindcasts, "2025"]),
    ]
    found = {}
    for kind, names in (("single", SINGLE), ("pressure", ON_LEVELS)):
        levels = {"pressure_level": LEVELS} if kind == "pressure" else {}
        found[f"seasonal-monthly-{kind}-levels"] = [
            {"originating_centre": [centre], "system": [system], "year": years, "month": ["05"]}
            | {"product_type": ["monthly_mean"], "leadtime_month": list("123456"), **levels}
            | {"variable": [n for n in names if "soil" not in n and (centre, n) != ("cmcc", "geopotential")]}
            for centre, system, years in runs
        ]
        found[f"reanalysis-era5-{kind}-levels-monthly-means"] = [
            {"product_type": ["monthly_averaged_reanalysis"], "variable": list(names), "time": ["00:00"]}
            | {"year": years, "month": months, **levels}
            for years, months in ((_years(1940, LAST_YEAR - 1), MONTHS), ([str(LAST_YEAR)], MONTHS[:4]))
        ]
    return found


def signal(year):
    """One mode that sets each year's circulation and rain."""
    return float(np.clip(np.random.default_rng(year).normal(), -2.5, 2.5))


def _field(month, lats, lons, *seed):
    pattern = np.cos(np.radians(lats[:, None] - 30) * 8) * np.cos(np.radians(lons - 110) * 6)
    noise = np.random.default_rng([month.year, month.month, *seed]).uniform(-0.5, 0.5, pattern.shape)
    return signal(month.year) * pattern + noise


def grib(dataset, request, revision=0):
    seasonal = dataset.startswith("seasonal")
    north, west, south, east = request.get("area", (90, 0, -90, 350))
    step = 1 if "area" in request else 10
    lats, lons = np.arange(north, south - 0.1, -step), np.arange(west, east + 0.1, step)
    handle = eccodes.codes_grib_new_from_samples(
        "regular_ll_pl_grib1" if "pressure" in dataset else "regular_ll_sfc_grib1"
    )
    keys = {"Ni": len(lons), "Nj": len(lats), "bitsPerValue": 16, "dataTime": 0}
    for corner, index in (("First", 0), ("Last", -1)):
        keys[f"latitudeOf{corner}GridPointInDegrees"] = float(lats[index])
        keys[f"longitudeOf{corner}GridPointInDegrees"] = float(lons[index])
    keys |= {"iDirectionIncrementInDegrees": float(step), "jDirectionIncrementInDegrees": float(step)}
    if seasonal:
        keys |= {"localDefinitionNumber": 16, "class": "c3", "stream": "msmm", "type": "fcmean", "method": 1}
        keys |= {"systemNumber": int(request["system"]), "timeRangeIndicator": 10, "averagingPeriod": 24}
        keys |= {"subCentre": 98, "centre": ORIGINS[request["originating_centre"]]}
    else:
        keys |= {"class": "ea", "stream": "moda", "type": "an", "timeRangeIndicator": 123}
    _set(handle, keys)
    messages = []
    for name, level, year, month, lead, member in itertools.product(
        request["variable"],
        request.get("pressure_level", [None]),
        request["year"],
        request["month"],
        request.get("leadtime_month", ["1"]),
        range(2 if seasonal else 1),
    ):
        parameter, typical, spread = (SINGLE | ON_LEVELS)[name]
        start = Month(int(year), int(month))
        valid = start.plus(int(lead) - 1)
        values = _field(valid, lats, lons, parameter, member, seasonal, revision) * spread
        values += typical[level] if isinstance(typical, dict) else typical
        keys = {"table2Version": 128, "indicatorOfParameter": parameter, "dataDate": int(f"{year}{month}01")}
        keys |= {"level": int(level)} if level else {}
        if seasonal:
            hours = 24 * (datetime.date(*valid.plus(1), 1) - datetime.date(*start, 1)).days
            keys |= {"number": member, "verifyingMonth": valid.year * 100 + valid.month}
            keys |= {"P1": hours // 256, "P2": hours % 256}
            if parameter == 228:
                keys["table2Version"], values = 172, values / 86400
        _set(handle, keys)
        eccodes.codes_set_values(handle, values.ravel())
        messages.append(eccodes.codes_get_message(handle))
    eccodes.codes_release(handle)
    return b"".join(messages)


def _set(handle, keys):
    for key, value in keys.items():
        eccodes.codes_set(handle, key, value)


@functools.cache
def noaa_file(path):
    if path == "nina4.anom.data":
        rows = [f"{year} " + f"{signal(year):7.2f}" * 12 for year in range(1979, LAST_YEAR + 1)]
        return "\n".join([f"1979 {LAST_YEAR}", *rows, "-99.99", "Nino 4 Anom Index (synthetic)"]).encode()
    files = {
        "precl/1.0deg/precip.mon.mean.1x1.nc": ("precip", "mm/day", 4, 0.8),
        "gpcp/precip.mon.mean.nc": ("precip", "mm/day", 4, 0.8),
        "ncep.reanalysis/Monthlies/pressure/hgt.mon.mean.nc": ("hgt", "m", 5800, 15),
        "ncep.reanalysis/Monthlies/surface/slp.mon.mean.nc": ("slp", "millibars", 1010, 2),
    }
    if path not in files:
        return None
    name, units, typical, spread = files[path]
    times = pd.date_range("1979-01", f"{LAST_YEAR}-04", freq="MS")
    lats, lons = np.arange(40.5, 20, -2), np.arange(100.5, 121, 2)
    values = np.array([_field(Month(time.year, time.month), lats, lons) for time in times]) * spread + typical
    array = xr.DataArray(
        values.astype("f4"), {"time": times, "lat": lats, "lon": lons}, attrs={"units": units}
    )
    if name == "hgt":
        above = xr.DataArray([-4300, 0, 6200, 14500], {"level": [850.0, 500, 200, 50]})
        array = (array + above).transpose("time", "level", ...).assign_attrs(units=units)
        array.level.attrs["units"] = "millibar"
    with tempfile.TemporaryDirectory() as folder:
        array.to_dataset(name=name).to_netcdf(Path(folder, "file.nc"))
        return Path(folder, "file.nc").read_bytes()
