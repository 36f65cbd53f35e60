"""Writes a cached file, and describes it for the manifest."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

from ..atomic import sha256
from ..errors import MeiyuError
from ..months import Month
from ..readers.piece import Grid, Stations
from ..seasonal import Period, days_in
from ..variables import VARIABLES
from . import places
from .datafile import HDF5, Layout, Shelf, layout_of
from .manifest import DATA_FOLDER, FORMAT, Entry, NewerFormat, format_runs
from .places import Place

_CHUNK_VALUES = 2**18
_TIME_UNITS = "days since 1970-01-01"


class Writer:
    """Fills a new file a few periods at a time."""

    def __init__(self, dataset: netCDF4.Dataset, shelf: Shelf, layout: Layout, native: float) -> None:
        self._dataset, self._layout = dataset, layout
        self._has_members = shelf.role == "forecast"
        attributes = {
            "format": FORMAT,
            **vars(shelf),
            "start": shelf.start and str(shelf.start),
            "native": native,
        }
        dataset.setncatts({"Conventions": "CF-1.8", "title": f"meiyu cache: {shelf.role}, {shelf}"})
        dataset.setncatts({f"meiyu_{key}": value for key, value in attributes.items() if value})
        self._dims = ["time", *self._time_and_members(shelf), *self._place(layout.place)]

    def _add(self, name: str, dims: tuple[str, ...], values: np.ndarray, **attributes: Any) -> None:
        for dim, size in zip(dims, values.shape, strict=True):
            if dim not in self._dataset.dimensions:
                self._dataset.createDimension(dim, size)
        variable = self._dataset.createVariable(name, values.dtype, dims, fletcher32=bool(dims))
        variable[...] = values
        variable.setncatts(attributes)

    def _time_and_members(self, shelf: Shelf) -> list[str]:
        firsts = np.array([period.first for period in self._layout.periods])
        begin = firsts.astype("datetime64[M]").astype("datetime64[D]").astype(np.int32)
        end = begin + days_in(firsts, self._layout.periods[0].length).astype(np.int32)
        clock = {"units": _TIME_UNITS, "calendar": "proleptic_gregorian"}
        self._add("time", ("time",), begin, standard_name="time", axis="T", bounds="time_bnds", **clock)
        self._add("time_bnds", ("time", "bnds"), np.stack([begin, end], axis=1))
        if shelf.start is None:
            return []
        start = np.array(np.datetime64(str(shelf.start), "D").astype(np.int32))
        self._add("forecast_reference_time", (), start, standard_name="forecast_reference_time", **clock)
        members = list(self._layout.members)
        numbers = np.arange(len(members), dtype=np.int32)
        self._add("member", ("member",), numbers, standard_name="realization", names=json.dumps(members))
        return ["member"]

    def _place(self, place: Place) -> list[str]:
        if place is None:
            return []
        dims = ["lat", "lon"] if isinstance(place, Grid) else ["station"]
        self._add("lat", (dims[0],), place.lats, standard_name="latitude", units="degrees_north")
        self._add("lon", (dims[-1],), place.lons, standard_name="longitude", units="degrees_east")
        if isinstance(place, Stations):
            self._dataset.featureType = "timeSeries"
            for name, texts in (("station_id", place.ids), ("station_name", place.labels)):
                characters = np.array([text.encode() for text in texts]).view("S1").reshape(len(texts), -1)
                self._add(name, ("station", f"{name}_length"), characters, _Encoding="utf-8")
            self._dataset["station_id"].cf_role = "timeseries_id"
        return dims

    def put(self, name: str, row: int, values: np.ndarray) -> None:
        """`values` are on (time, member, *place), from period number `row` on."""
        with HDF5:
            if name not in self._dataset.variables:
                self._declare(name)
            self._dataset[name][row : row + len(values)] = values if self._has_members else values[:, 0]

    def _declare(self, name: str) -> None:
        sizes = [len(self._dataset.dimensions[dim]) for dim in self._dims]
        chunks, room = [], _CHUNK_VALUES
        for size in reversed(sizes):
            # Equal chunks, because HDF5 stores a partly filled one at its full size.
            chunks.insert(0, -(-size // -(-size // max(room, 1))))
            room //= size
        stored = self._dataset.createVariable(
            name, "f4", self._dims, fill_value=np.float32("nan"), fletcher32=True, chunksizes=chunks
        )
        stored.set_auto_maskandscale(False)
        stored.set_var_chunk_cache(size=4 * _CHUNK_VALUES)
        variable = VARIABLES[name]
        attributes = {
            "long_name": variable.long_name,
            "standard_name": variable.standard_name,
            "units": variable.units,
            "cell_methods": "time: sum" if name == "tp" else "time: mean",
            "coordinates": "lat lon station_id station_name" if "station" in self._dims else "",
        }
        stored.setncatts({key: value for key, value in attributes.items() if value})


@contextmanager
def creating(path: Path, shelf: Shelf, layout: Layout, native: float) -> Iterator[Writer]:
    dataset = None
    try:
        with HDF5:
            dataset = netCDF4.Dataset(path, "w")
            writer = Writer(dataset, shelf, layout, native)
        yield writer
        with HDF5:
            dataset.close()
    except RuntimeError as error:
        # HDF5 keeps the operating system's reason to itself.
        raise MeiyuError(
            f"Cannot write to the workspace ({error}): its disk or your quota is probably full."
            " Free some space and run it again."
        ) from error
    finally:
        with HDF5, suppress(RuntimeError, OSError):
            if dataset is not None and dataset.isopen():
                dataset.close()


def describe(file: Path, shelf: Shelf, layout: Layout, held: dict[str, list[Period]], native: float) -> Entry:
    """The manifest's entry for a finished file. Its path ends in its hash, so no path is ever reused."""
    digest = sha256(file)
    holds: dict[str, list[str]] = {}
    for name, periods in sorted(held.items()):
        holds.setdefault(format_runs(periods), []).append(name)
    span = f"{layout.periods[0].months[0]}_{layout.periods[-1].months[-1]}"
    member = re.sub(r"[^A-Za-z0-9]+", "-", shelf.member or "").strip("-")[:80]
    stem = str(shelf.start or "_".join(filter(None, [member, *held, span])))
    return Entry(
        path=f"{DATA_FOLDER}/{shelf.role}/{shelf.source}/{stem}_{digest[:12]}.nc",
        sha256=digest,
        size=file.stat().st_size,
        role=shelf.role,
        source=shelf.source,
        start=str(shelf.start) if shelf.start else None,
        member=shelf.member,
        members=len(layout.members),
        holds={runs: " ".join(names) for runs, names in holds.items()},
        place=places.kind(layout.place),
        shape=list(places.shape(layout.place)),
        extent=places.extent(layout.place),
        native=native,
    )


def recovered(root: Path, file: Path) -> Entry | None:
    """The entry of a file that the manifest has lost, or None unless it is exactly as it was written."""
    if not file.stem.endswith(sha256(file)[:12]):
        return None
    with HDF5, netCDF4.Dataset(file) as dataset:
        own = {key.removeprefix("meiyu_"): dataset.getncattr(key) for key in dataset.ncattrs()}
        if own["format"] > FORMAT:
            raise NewerFormat(f"{file} is from a newer meiyu. Upgrade meiyu to open it.")
        dataset.set_auto_maskandscale(False)
        layout = layout_of(dataset)
        held = {
            name: [
                period for row, period in enumerate(layout.periods) if not np.isnan(dataset[name][row]).all()
            ]
            for name in dataset.variables
            if name in VARIABLES
        }
    held = {name: periods or list(layout.periods) for name, periods in held.items()}
    shelf = Shelf(
        own["role"], own["source"], Month.parse(own["start"]) if "start" in own else None, own.get("member")
    )
    entry = describe(file, shelf, layout, held, float(own.get("native", 0)))
    return entry if root / entry.path == file else None
