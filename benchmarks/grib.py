"""Importing a large seasonal GRIB file, against cfgrib and xarray doing the same job.

The file is generated: global fields at one degree in 16 bits, laid out as C3S sends them. The job is to cut
the 13 predictors to the domain, convert their units, and write one NetCDF file for each start.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np

from meiyu.cache.months import Month
from meiyu.cache.settings import Settings
from meiyu.cache.units import GRAVITY
from meiyu.cache.variables import VARIABLES
from meiyu.cache.workspace import Workspace

MEMBERS, LEADS = 25, 6
# Each field's GRIB name, and a typical value in GRIB's units.
FIELDS = {
    name: {"z": ("z", 55000), "q": ("q", 0.005), "m": ("msl", 101000), "t": ("2t", 285)}.get(
        name[0], (name[0], 10)
    )
    for name in Settings().predictors
}
START_BYTES = len(FIELDS) * MEMBERS * LEADS * 180 * 360 * 2


def generate(path: Path, starts: list[Month]) -> None:
    import eccodes

    random = np.random.default_rng(0)
    grid = {
        "Ni": 360,
        "Nj": 180,
        "latitudeOfFirstGridPointInDegrees": 89.5,
        "latitudeOfLastGridPointInDegrees": -89.5,
        "longitudeOfFirstGridPointInDegrees": 0.5,
        "longitudeOfLastGridPointInDegrees": 359.5,
        "iDirectionIncrementInDegrees": 1.0,
        "jDirectionIncrementInDegrees": 1.0,
    }
    c3s = {"localDefinitionNumber": 16, "class": "c3", "stream": "msmm", "type": "fcmean", "system": 51}
    noise = random.uniform(0.95, 1.05, 2 * 180 * 360)
    handles = {}
    for name, (short_name, _) in FIELDS.items():
        level = VARIABLES[name].level
        handles[name] = handle = eccodes.codes_grib_new_from_samples(
            f"regular_ll_{'pl' if level else 'sfc'}_grib1"
        )
        own = {"shortName": short_name, "level": level or 0, "bitsPerValue": 16, "timeRangeIndicator": 10}
        for key, value in (grid | c3s | own).items():
            eccodes.codes_set(handle, key, value)
    with path.open("wb") as file:
        for start, lead, member, name in product(starts, range(LEADS), range(MEMBERS), FIELDS):
            month = start.plus(lead)
            keys = {
                "dataDate": start.year * 10000 + start.month * 100 + 1,
                "dataTime": 0,
                "step": 24 * sum(start.plus(past).days for past in range(lead + 1)),
                "verifyingMonth": month.year * 100 + month.month,
                "forecastMonth": lead + 1,
                "number": member,
            }
            for key, value in keys.items():
                eccodes.codes_set(handles[name], key, value)
            shift = random.integers(180 * 360)
            eccodes.codes_set_values(handles[name], FIELDS[name][1] * noise[shift : shift + 180 * 360])
            eccodes.codes_write(handles[name], file)


def ours(path: Path, folder: Path) -> None:
    Workspace.create(folder, Settings()).add(path, "forecast")


def peer(path: Path, folder: Path) -> None:
    """cfgrib's index is built once and shared, and each field is read once, already cut to the domain."""
    import xarray as xr

    folder.mkdir()
    south, north, west, east = Settings().domain
    opened, fields = {}, {}
    for name, (short_name, _) in FIELDS.items():
        if short_name not in opened:
            options = {
                "filter_by_keys": {"shortName": short_name},
                "time_dims": ("forecastMonth", "time"),
                "indexpath": str(folder / "{short_hash}.idx"),
            }
            opened[short_name] = xr.open_dataarray(path, engine="cfgrib", backend_kwargs=options)
        field = opened[short_name].sel(latitude=slice(north, south), longitude=slice(west, east))
        if "isobaricInhPa" in field.dims:
            field = field.sel(isobaricInhPa=VARIABLES[name].level)
        fields[name] = field.reset_coords(
            [c for c in field.coords if c not in (*field.dims, "time")], drop=True
        )
    dataset = xr.Dataset(fields)
    for start in np.atleast_1d(dataset["time"].values):
        one = (dataset.sel(time=start) if "time" in dataset.dims else dataset).load()
        one["z500"] = one["z500"] / GRAVITY
        one.isel(latitude=slice(None, None, -1)).to_netcdf(folder / f"{str(start)[:7]}.nc")


def _run(work: Callable[[Path, Path], None], path: Path, folder: Path) -> tuple[float, float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    work(path, folder)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return time.perf_counter() - wall, time.process_time() - cpu, peak_mb


def _alone(work: Callable[[Path, Path], None], path: Path, folder: Path) -> tuple[float, float, float]:
    """In a process of its own, so that the peak memory is that side's alone."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_run, work, path, folder).result()


def measure(gigabytes: float = 2.0) -> list[dict]:
    import xarray as xr

    starts = [Month(1993 + year, 5) for year in range(max(1, round(gigabytes * 1e9 / START_BYTES)))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = folder / "hindcasts.grib"
        generate(path, starts)
        os.sync()
        ours_s, ours_cpu, ours_mb = _alone(ours, path, folder / "ours")
        peer_s, peer_cpu, peer_mb = _alone(peer, path, folder / "peer")
        workspace = Workspace(folder / "ours")
        for start in starts:
            found = workspace.read_forecast("ecmwf-51", start)
            with xr.open_dataset(folder / "peer" / f"{start}.nc") as expected:
                for field in FIELDS:
                    np.testing.assert_allclose(found[field].values, expected[field].values, rtol=1e-6)
        row = {"name": "grib", "ours_s": ours_s, "peer_s": peer_s, "ratio": peer_s / ours_s}
        sizes = {"gigabytes": path.stat().st_size / 1e9, "ours_peak_mb": ours_mb, "peer_peak_mb": peer_mb}
        return [row | {"cpu_ratio": peer_cpu / ours_cpu} | sizes]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=2.0)
    print(*measure(parser.parse_args().gigabytes))
