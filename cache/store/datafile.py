"""One cached file: CF NetCDF4 that ncview, CDO and xarray open as it is."""

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import netCDF4
import numpy as np

from ..atomic import sha256
from ..errors import MeiyuError, NotShared, Obstacle
from ..grids import pick
from ..months import Month
from ..readers.piece import Grid, Stations
from ..seasonal import Period
from . import places
from .manifest import Entry, Manifest
from .places import Place

# The HDF5 library is not thread-safe, and netCDF4 calls it without Python's own lock.
HDF5 = threading.RLock()
# Below this a file is hashed before its first use. Larger ones rely on the checksum of each chunk.
_HASHED_BYTES = 16 * 2**20
_verified: set[tuple[Path, int]] = set()


@dataclass(frozen=True)
class Layout:
    """The axes of an array on (time, member, *place). All but forecasts have the one member ""."""

    periods: Sequence[Period]
    members: Sequence[str]
    place: Place

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.periods), len(self.members), *places.shape(self.place)


@dataclass(frozen=True)
class Shelf:
    """Whose values a file holds."""

    role: str
    source: str
    start: Month | None = None
    member: str | None = None

    @property
    def run(self) -> str | None:
        return str(self.start) if self.start else self.member

    def __str__(self) -> str:
        run = f", start {self.start}" if self.start else f", member {self.member}" if self.member else ""
        return self.source + run


@contextmanager
def writing_netcdf(path: Path) -> Iterator[None]:
    """Holds the HDF5 lock. HDF5 hides why a write failed, and calls a full disk "permission denied"."""
    try:
        with HDF5:
            yield
    except (RuntimeError, PermissionError) as error:
        raise MeiyuError(
            f"Cannot write {path}: its disk or your quota is probably full. Free some space and run it again."
        ) from error


@contextmanager
def opened(root: Path, entry: Entry) -> Iterator[netCDF4.Dataset]:
    path = root / entry.path
    try:
        stat = path.stat()
        unchecked = entry.size < _HASHED_BYTES and (path, stat.st_mtime_ns) not in _verified
        if stat.st_size != entry.size or (unchecked and sha256(path) != entry.sha256):
            raise RuntimeError("it is not the file that was stored")
        _verified.add((path, stat.st_mtime_ns))
        with HDF5, netCDF4.Dataset(path) as dataset:
            dataset.set_auto_maskandscale(False)
            yield dataset
    except PermissionError as error:
        raise NotShared(path) from error
    except (OSError, RuntimeError) as error:
        if all(entry.path != held.path for held in Manifest.load(root).entries):
            raise MeiyuError(
                f"Another process changed the data of {entry.source} while they were being read. Run it"
                " again."
            ) from error
        state = "damaged" if path.exists() else "missing"
        raise Obstacle(f"The cached file {path} is {state}. Run `meiyu doctor` to mend it.") from error


def layout_of(dataset: netCDF4.Dataset) -> Layout:
    variables = dataset.variables
    bounds = variables["time_bnds"][:].astype("datetime64[D]").astype("datetime64[M]").astype(int).tolist()
    members = json.loads(variables["member"].names) if "member" in variables else [""]
    place: Place = None
    if "station_id" in variables:
        ids, labels = (variables[name][:].tolist() for name in ("station_id", "station_name"))
        place = Stations(ids, labels, variables["lat"][:], variables["lon"][:])
    elif "lat" in variables:
        place = Grid(variables["lat"][:], variables["lon"][:])
    return Layout([Period(first, end - first) for first, end in bounds], members, place)


def values_of(
    dataset: netCDF4.Dataset, name: str, rows: Sequence[int], cells: Sequence[np.ndarray] = ()
) -> np.ndarray:
    """(time, member, *place), for some periods and perhaps only some lines of each axis of the place."""
    variable = dataset[name]
    members = (slice(None),) if "member" in variable.dimensions else ()
    spans = [slice(lines.min(), lines.max() + 1) for lines in cells]
    breaks = [0, *(np.flatnonzero(np.diff(rows) != 1) + 1), len(rows)]
    runs = [slice(rows[begin], rows[end - 1] + 1) for begin, end in pairwise(breaks)]
    blocks = [variable[(run, *members, *spans)] for run in runs]
    values = blocks[0] if len(blocks) == 1 else np.concatenate(blocks)
    values = values if members else values[:, None]
    for axis, lines in enumerate(cells):
        values = pick(values, lines - lines.min(), axis + 2)
    return values
