"""Forecasts as CF NetCDF: on their grid or at their stations, and for each region."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ...cache.atomic import writing
from ...cache.months import Month, Season
from ...cache.store.datafile import writing_netcdf
from ...engine.results.forecast import Forecast
from ..views import words
from ..views.documents import document
from .provenance import Provenance
from .quantities import QUANTITIES

_DAYS = {"units": "days since 1970-01-01", "calendar": "standard"}
_LAT = {"standard_name": "latitude", "long_name": "latitude", "units": "degrees_north"}
_LON = {"standard_name": "longitude", "long_name": "longitude", "units": "degrees_east"}
_FLAGS = {"flag_values": np.array([0, 1], "int8"), "flag_meanings": "no_skill skilful"}


def _day(month: Month) -> float:
    return float(np.datetime64(str(month), "D").astype(int))


def _unbroken(lines: np.ndarray, step: float) -> np.ndarray:
    """With the rows or columns that hold only sea, or viewers would stretch the coasts' cells over them."""
    places = np.cumsum([0, *np.maximum(np.round(np.diff(lines) / step), 1)])
    return np.interp(np.arange(places[-1] + 1), places, lines)


def _places(forecast: Forecast) -> xr.Dataset:
    points = forecast.points[[name for name in QUANTITIES if name in forecast.points]].astype("float32")
    points.attrs = {}
    if forecast.cell is not None:
        grid = points.drop_vars(["point", "label"]).set_index(point=["lat", "lon"]).unstack("point")
        lats, lons = (np.sort(grid[name].values) for name in ("lat", "lon"))
        return grid.reindex(lat=_unbroken(lats, forecast.cell[0]), lon=_unbroken(lons, forecast.cell[1]))
    return points.rename_dims(point="station").rename_vars(point="station_id", label="station_name")


def _one(forecast: Forecast) -> xr.Dataset:
    dataset = _places(forecast).drop_indexes("station_id", errors="ignore")
    for name in map(str, list(dataset.data_vars)):
        values = [getattr(region, name) for region in forecast.regions.values()]
        dataset[name].attrs = dict(QUANTITIES[name])
        attrs = QUANTITIES[name] | {"long_name": f"{QUANTITIES[name]['long_name']}, for a region"}
        dataset[f"region_{name}"] = ("region", np.array(values, "float32"), attrs)
    about = {
        "driven_by": (" ".join(forecast.origin.systems) or "reanalysis", "what drove the model"),
        "sample": (forecast.origin.sample, "whether the year was held out, new or in the training sample"),
    }
    for name, (value, meaning) in about.items():
        dataset[name] = ((), value, {"long_name": meaning})
    return dataset.assign_coords(region_name=("region", list(forecast.regions), {"long_name": "region"}))


def _as_cf(forecasts: list[Forecast]) -> xr.Dataset:
    cases = [forecast.case for forecast in forecasts]
    starts = [_day(Month.parse(case.start)) for case in cases if case.start]
    along = "forecast_reference_time" if starts else "time"
    dataset = xr.concat(
        [_one(f) for f in forecasts], along, coords="minimal", compat="override", join="exact"
    )
    seasons = [Season.parse(case.season).months(case.year) for case in cases]
    bounds = np.array([[_day(months[0]), _day(months[-1].plus(1))] for months in seasons])
    time = {"standard_name": "time", "long_name": "middle of the season", "bounds": "time_bounds", **_DAYS}
    dataset = dataset.assign_coords(time=(along, bounds.mean(axis=1), time))
    dataset["time_bounds"] = ((along, "bounds"), bounds)
    if starts:
        dataset = dataset.assign_coords({along: (along, starts, {"standard_name": along, **_DAYS})})
    dataset["lat"].attrs, dataset["lon"].attrs = dict(_LAT), dict(_LON)
    if "station" in dataset.dims:
        dataset["station_id"].attrs = {"long_name": "station ID"}
        dataset["station_name"].attrs = {"long_name": "station name"}
    return dataset.transpose("station", "region", along, ..., missing_dims="ignore")


def write_dataset(dataset: xr.Dataset, path: Path) -> None:
    """CF allows no missing values in coordinates and bounds, so only data get a fill value."""
    encoding: dict[Any, dict[str, Any]] = {}
    for name, variable in dataset.variables.items():
        if variable.dtype.kind in "OU":
            encoding[name] = {"dtype": str}
        elif name in dataset.coords or str(name).endswith("_bounds"):
            encoding[name] = {"_FillValue": None}
        elif "flag_values" in variable.attrs:
            encoding[name] = {"dtype": "int8", "_FillValue": -1}
        else:
            encoding[name] = {"_FillValue": -9999, "zlib": True}
    with writing(path) as temporary, writing_netcdf(path):
        dataset.to_netcdf(temporary, engine="netcdf4", encoding=encoding)


def write_netcdf(forecasts: list[Forecast], provenance: Provenance, path: Path) -> None:
    dataset = _as_cf(forecasts)
    for name in ("skilful", "region_skilful"):
        dataset[name].attrs |= _FLAGS
    newest = forecasts[-1]
    label = "SYNTHETIC: " * newest.origin.synthetic
    dataset.attrs = {
        "Conventions": "CF-1.8",
        "title": f"{label}Rain forecast for {newest.case.season} {newest.case.year}",
        "source": f"meiyu {provenance.version}, {newest.case.model} model {newest.origin.model_id}",
        "history": provenance.signature,
        "comment": " ".join(words.cautions(newest.origin)) or words.origin_line(newest.origin),
        "normal_years": "{}-{}".format(*newest.origin.normal_years),
        "provenance": json.dumps(document(provenance.document())),
    }
    if newest.threshold:
        dataset.attrs["threshold"] = newest.threshold
    write_dataset(dataset, path)
