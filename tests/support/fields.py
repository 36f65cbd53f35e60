"""Small NetCDF files with known values, and workspaces to add them to."""

import hashlib

import numpy as np
import pandas as pd
import xarray as xr

from meiyu.cache.months import Month
from meiyu.cache.settings import Settings
from meiyu.cache.workspace import Workspace

LATS, LONS = np.arange(20.0, 24), np.arange(100.0, 105)
MAY = Month(2000, 5)


def empty(folder, **settings):
    return Workspace.create(folder / "workspace", Settings(**{"domain": (20, 23, 100, 104)} | settings))


def field(name="t2m", units="K", first="2000-01", months=3, base=280.0, lats=LATS, lons=LONS, **attributes):
    """base + month's number from 0 + lat / 10 + lon / 100, so a misplaced value shows."""
    lats, lons = np.asarray(lats, float), np.asarray(lons, float)
    values = base + np.arange(months)[:, None, None] + lats[:, None] / 10 + lons % 360 / 100
    coords = {"time": pd.date_range(first, periods=months, freq="MS"), "lat": lats, "lon": lons}
    attributes |= {"units": units} if units else {}
    return xr.DataArray(values.astype("f4"), coords, ("time", "lat", "lon"), name, attributes)


def ensemble(name="t2m", units="K", starts=("2000-05",), leads=(1, 2, 3), members=(0, 1), base=280.0, **grid):
    """In C3S's current layout: `field`'s first month + lead + member / 2."""
    coords = {"number": list(members), "forecast_reference_time": pd.to_datetime(list(starts))}
    steps = xr.DataArray(
        np.zeros((len(members), len(starts), len(leads))), coords | {"forecastMonth": list(leads)}
    )
    array = (
        steps
        + steps["number"] / 2
        + steps["forecastMonth"]
        + field(base=base, **grid).isel(time=0, drop=True)
    )
    array = array.astype("f4").rename(name).drop_attrs()
    return array.assign_attrs(units=units)


def save(path, data, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    data.to_netcdf(path, **options)
    return path


def add_files(workspace, *files, role, **options):
    """Saves each text or array beside the workspace, as file0, file1 and so on, and adds them together."""
    paths = [workspace.root.parent / f"file{number}" for number in range(len(files))]
    for path, data in zip(paths, files, strict=True):
        path.write_text(data) if isinstance(data, str) else save(path, data)
    return workspace.add(paths, role, **options)


def value(workspace, variable, month, role="reanalysis", at=(20, 100), **options):
    return workspace.peek(variable, role, month=Month.parse(month), at=at, **options).value


def contents(root):
    """Every path under a folder, with each file's hash."""
    return {
        str(path.relative_to(root)): path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest()
        for path in root.rglob("*")
    }
