"""Ordinary data files, laid out as their real producers lay them out."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from ...cache.months import Month
from ...cache.store.datafile import writing_netcdf
from ...cache.variables import VARIABLES

Arrays = Mapping[str, np.ndarray]


def _dates(serials: np.ndarray) -> np.ndarray:
    return np.asarray(serials).astype("datetime64[M]").astype("datetime64[ns]")


def _write(path: Path, variables: dict, coords: dict, lats: np.ndarray, lons: np.ndarray) -> Path:
    grid = {
        "latitude": ("latitude", lats, {"units": "degrees_north", "standard_name": "latitude"}),
        "longitude": ("longitude", lons, {"units": "degrees_east", "standard_name": "longitude"}),
    }
    attrs = {"Conventions": "CF-1.8", "title": "Synthetic data made by meiyu"}
    with writing_netcdf(path):
        xr.Dataset(variables, coords | grid, attrs).to_netcdf(path)
    return path


def _units(name: str) -> dict[str, str]:
    return {"units": "mm day-1" if name == "tp" else VARIABLES[name].units}


def write_months(path: Path, fields: Arrays, serials: np.ndarray, lats: np.ndarray, lons: np.ndarray) -> Path:
    """CF NetCDF of fields on (month, lat, lon), with `tp` in mm a day."""
    dims = ("time", "latitude", "longitude")
    variables = {name: (dims, values, _units(name)) for name, values in fields.items()}
    return _write(path, variables, {"time": _dates(serials)}, lats, lons)


def write_starts(path: Path, fields: Arrays, starts: list[Month], lats: np.ndarray, lons: np.ndarray) -> Path:
    """The C3S layout, of fields on (member, start, lead, lat, lon), with `tp` in mm a day."""
    dims = ("number", "forecast_reference_time", "forecastMonth", "latitude", "longitude")
    variables = {name: (dims, values, _units(name)) for name, values in fields.items() if name != "tp"}
    if "tp" in fields:
        variables["tprate"] = (dims, fields["tp"] / 86_400_000, {"units": "m s**-1"})
    members, _, leads = next(iter(fields.values())).shape[:3]
    coords = {
        "number": ("number", np.arange(members), {"standard_name": "realization"}),
        "forecast_reference_time": _dates(np.array([start.serial for start in starts])),
        "forecastMonth": np.arange(1, leads + 1),
    }
    return _write(path, variables, coords, lats, lons)


def write_stations(path: Path, stations: pd.DataFrame, rain: np.ndarray, serials: np.ndarray) -> Path:
    """A long CSV. `stations` has the columns station, lat and lon; `rain` is mm a day on (month, station)."""
    months = pd.DataFrame([Month.from_serial(serial) for serial in serials])
    days = np.array([Month.from_serial(serial).days for serial in serials])
    table = stations.merge(months, how="cross")
    table["precip_mm"] = (rain.T.astype(float) * days).ravel().round(1)
    table.to_csv(path, index=False)
    return path


def write_nino4(path: Path, anomalies: np.ndarray, first_year: int) -> Path:
    """NOAA PSL's index layout, of months from January on."""
    rows = np.append(anomalies, np.full(-len(anomalies) % 12, -99.99)).reshape(-1, 12)
    lines = [f"{first_year:12d}{first_year + len(rows) - 1:12d}"]
    lines += [f"{year:5d}" + "".join(f"{v:7.2f}" for v in row) for year, row in enumerate(rows, first_year)]
    path.write_text("\n".join([*lines, "  -99.99", "  Nino 4 Anom Index, synthetic", ""]), encoding="ascii")
    return path
