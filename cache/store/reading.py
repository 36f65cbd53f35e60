"""Arrays out of the cached files."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..grids import interpolate, stencil, window
from ..readers.piece import Grid, Stations
from ..seasonal import Period
from ..settings.model import Box
from ..variables import VARIABLES
from . import places
from .datafile import Layout, layout_of, opened, values_of
from .manifest import Entry
from .places import Place

if TYPE_CHECKING:
    import xarray as xr


class Block(NamedTuple):
    layout: Layout
    values: np.ndarray


def member_order(members: Iterable[str]) -> list[str]:
    """Numbers in order of size, 2 before 10."""
    return sorted(set(members), key=lambda member: (len(member), member))


def read_blocks(
    root: Path,
    entries: Iterable[Entry],
    variables: Collection[str],
    periods: Collection[Period] | None = None,
    box: Box | None = None,
) -> dict[str, list[Block]]:
    """Each file is opened once. If every grid misses the box they come whole, to interpolate to NaN."""
    inside, outside = defaultdict(list), defaultdict(list)
    # In order of time, so that a station which has moved gets its newest coordinates.
    for entry in sorted(entries, key=_last_period):
        wanted = {name: set(entry.periods(name)) for name in entry.variables if name in variables}
        if periods is not None:
            wanted = {name: both for name, held in wanted.items() if (both := held.intersection(periods))}
        if not wanted:
            continue
        with opened(root, entry) as dataset:
            layout = layout_of(dataset)
            place, cells, blocks = layout.place, (), inside
            if box and isinstance(place, Grid):
                rows, lats = window(place.lats, *box[:2])
                columns, lons = window(place.lons, *box[2:], circular=True)
                if rows.size and columns.size:
                    place, cells = Grid(lats, lons), (rows, columns)
                else:
                    blocks = outside
            for name, held in wanted.items():
                times = [row for row, period in enumerate(layout.periods) if period in held]
                part = Layout([layout.periods[row] for row in times], layout.members, place)
                blocks[name].append(Block(part, values_of(dataset, name, times, cells)))
    return outside | inside


def _last_period(entry: Entry) -> str:
    return max(runs.split()[-1].split("..")[-1] for runs in entry.holds)


def common_layout(layouts: Sequence[Layout]) -> Layout:
    periods = sorted({period for layout in layouts for period in layout.periods})
    members = member_order(member for layout in layouts for member in layout.members)
    return Layout(periods, members, places.union([layout.place for layout in layouts]))


def join(blocks: Sequence[Block], layout: Layout) -> np.ndarray:
    """Blocks that share no period, in one array."""
    if len(blocks) == 1 and blocks[0].values.shape == layout.shape:
        part = blocks[0].layout.place
        if not isinstance(part, Grid) or places.same(part, layout.place):
            return blocks[0].values
    joined = np.full(layout.shape, np.nan, np.float32)
    rows = {period: row for row, period in enumerate(layout.periods)}
    for part, values in blocks:
        cells = index_in(part, layout)
        for period, layer in zip(part.periods, values, strict=True):
            joined[rows[period]][cells] = layer
    return joined


def index_in(part: Layout, whole: Layout) -> tuple:
    """The index that picks a part's members and places from one period of the whole."""
    cells = places.locate(part.place, whole.place)
    if list(part.members) == list(whole.members):
        return slice(None), *cells
    members = np.array([whole.members.index(member) for member in part.members])
    if cells and not isinstance(cells[0], slice):
        members = members.reshape(-1, *(1,) * len(cells))
    return members, *cells


def _coordinates(layout: Layout) -> tuple[tuple[str, ...], dict[str, Any]]:
    firsts = np.array([period.first for period in layout.periods], np.int64)
    coords: dict[str, Any] = {
        # Seconds, not nanoseconds: simulations run outside the years 1678 to 2261.
        "time": firsts.astype("datetime64[M]").astype("datetime64[s]"),
        "months": ("time", np.array([period.length for period in layout.periods])),
    }
    place: Place = layout.place
    if isinstance(place, Grid):
        return ("time", "lat", "lon"), coords | {"lat": place.lats, "lon": place.lons}
    if isinstance(place, Stations):
        columns = {"station": place.ids, "label": place.labels, "lat": place.lats, "lon": place.lons}
        return ("time", "station"), coords | {
            key: ("station", np.array(item)) for key, item in columns.items()
        }
    return ("time",), coords


def _attributes(name: str) -> dict[str, str]:
    return {"units": VARIABLES[name].units, "long_name": VARIABLES[name].long_name}


def as_array(name: str, blocks: Sequence[Block]) -> xr.DataArray:
    import xarray as xr

    layout = common_layout([block.layout for block in blocks])
    dims, coords = _coordinates(layout)
    return xr.DataArray(join(blocks, layout)[:, 0], coords, dims, name, _attributes(name))


def as_ensemble(blocks: dict[str, list[Block]], fallback: Grid) -> xr.Dataset:
    """Variables whose grids cannot be joined are all interpolated to the fallback."""
    import xarray as xr

    try:
        layout = common_layout([block.layout for parts in blocks.values() for block in parts])
    except places.Mismatch:
        blocks = {name: [_regridded(block, fallback) for block in parts] for name, parts in blocks.items()}
        layout = common_layout([block.layout for parts in blocks.values() for block in parts])
    dims, coords = _coordinates(layout)
    fields = {
        name: (("member", *dims), join(parts, layout).swapaxes(0, 1), _attributes(name))
        for name, parts in blocks.items()
    }
    return xr.Dataset(fields, coords | {"member": np.arange(len(layout.members))})


def _regridded(block: Block, grid: Grid) -> Block:
    layout, values = block
    assert isinstance(layout.place, Grid)
    rows, columns = (
        stencil(layout.place.lats, grid.lats),
        stencil(layout.place.lons, grid.lons, circular=True),
    )
    return Block(Layout(layout.periods, layout.members, grid), interpolate(values, rows, columns))
