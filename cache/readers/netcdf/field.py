"""One variable of a NetCDF file, cut into pieces."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, product
from math import prod

import netCDF4
import numpy as np

from ...errors import MeiyuError
from ...months import Month
from ...store import places
from ...units import conversion
from ...variables import VARIABLES
from ..piece import Piece, Request
from . import naming, times
from .axes import Axes, attribute, texts
from .times import Slot, Stamp

_BLOCK_VALUES = 2**23
# Room for the chunks of a compressed file that span many months, so that each is inflated once.
_CHUNK_CACHE_BYTES = 2**28
# Measured against the header, so that a small file cannot claim years of work.
MAX_VALUES_PER_BYTE = 5000


@dataclass
class Field:
    dataset: netCDF4.Dataset
    variable: netCDF4.Variable
    axes: Axes
    name: str
    index: dict[str, int]
    """Where it lies on the level axis."""
    request: Request

    def pieces(self) -> Iterator[tuple[float, Piece]]:
        """Each with the fraction of the variable that has been read."""
        axes, variable = self.axes, self.variable
        if axes.place is None and not VARIABLES[self.name].is_index:
            raise MeiyuError(
                f"its {variable.name} has no latitude and longitude. Name them lat and lon, in degrees."
            )
        if self.dataset.data_model.startswith("NETCDF4"):
            variable.set_var_chunk_cache(size=_CHUNK_CACHE_BYTES, nelems=10007)
        slots, days = self._slots()
        fixed = self._other_dimensions({dim for slot in slots for dim in slot.index})
        members = self._members()
        cells = prod(places.shape(axes.place))
        batches = [None] if members is None else _batches(len(members), _BLOCK_VALUES // cells)
        blocks = _blocks(slots, _BLOCK_VALUES // (cells * len(members or [0])), by_month=bool(days))
        units = naming.units(self.dataset, variable, self.name, daily=bool(days))
        source, run = naming.source(self.dataset, variable, self.request.role), naming.run(self.dataset)
        for number, (block, batch) in enumerate(product(blocks, batches), 1):
            if days:
                values, months = self._month_of_days(block, days, fixed, batch, units), [block[0].first]
            else:
                values, months = self._read(block, fixed, batch), [slot.first for slot in block]
            if not block[0].length:
                if np.isnan(values).all():
                    continue
                raise MeiyuError(f"its forecast steps are not whole months. {times.MONTHLY_MEANS}")
            piece = Piece(
                self.name,
                "m/month" if days and units == "m" else units,
                values[0] if members is None else values,
                np.array(months),
                axes.place,
                length=block[0].length,
                start=block[0].start,
                members=members[batch] if members and batch else None,
                source=source,
                run=run,
            )
            yield number / (len(blocks) * len(batches)), piece
        if self.dataset.data_model.startswith("NETCDF4"):
            variable.set_var_chunk_cache(size=0)

    def _slots(self) -> tuple[list[Slot], list[Stamp]]:
        """With the days of a daily file, whose slots are then one a day."""
        coordinates, request = self.axes.coordinates, self.request
        time, lead, start = (coordinates.get(kind) for kind in ("time", "lead", "start"))
        is_forecast = request.role == "forecast"
        if lead is not None and (lead.ndim or lead.name == "forecastMonth" or is_forecast):
            bounded = time is not None and time.ndim == 1 and attribute(time, "bounds") and start is not None
            if not bounded:
                return times.forecast_slots(self.axes, request.start), []
        # cfgrib calls an analysis's own time a reference time.
        if time is None and start is not None and not is_forecast:
            time = start
        if time is None or time.ndim > 1:
            raise MeiyuError(f"its {self.variable.name} has no time axis, so the months are unknown.")
        if is_forecast and not request.source and "grib_to_netcdf" in attribute(self.dataset, "history"):
            raise MeiyuError(
                "this older C3S layout names neither the system nor the start."
                " Give both, as in --source ecmwf-5 --start 1993-01."
            )
        found = times.periods(self.dataset, time)
        days = [stamp for stamp in found if isinstance(stamp, Stamp)]
        spans = [(stamp.month, 1) for stamp in days] or found
        starts: list[Month | None] = [None] * len(spans)
        if is_forecast and start is not None:
            if start.ndim and start.dimensions != time.dimensions and start.size > 1:
                raise MeiyuError(
                    "it has starts and valid times on separate axes. Give it an axis forecastMonth."
                )
            begins = [times.nominal(stamp) for stamp in times.stamps(start)]
            starts = list(begins * len(spans) if len(begins) == 1 else begins)
        return [
            Slot(span[0], int(span[1]), dict(zip(time.dimensions, [row], strict=False)), starts[row])
            for row, span in enumerate(spans)
        ], days

    def _members(self) -> list[str] | None:
        dim, coordinate = self.axes.member_dim, self.axes.coordinates.get("member")
        if self.request.role == "simulation" and not dim:
            return None
        if coordinate is not None:
            names = texts(coordinate)
            if len(set(names)) < len(names):
                raise MeiyuError(
                    f"its {coordinate.name} gives two members the same number. Number them afresh."
                )
            return names
        if dim:
            return [str(number) for number in range(len(self.dataset.dimensions[dim]))]
        number = attribute(self.dataset, "realization") or attribute(self.dataset, "Realization")
        return [number] if number and self.request.role == "forecast" else None

    def _other_dimensions(self, time_dims: set[str]) -> dict[str, int]:
        fixed = dict(self.index)
        for dim, size in zip(self.variable.dimensions, self.variable.shape, strict=True):
            if dim in (*fixed, *time_dims, *self.axes.place_dims, self.axes.member_dim, "expver"):
                continue
            if size > 1:
                raise MeiyuError(
                    f"its {self.variable.name} has a dimension '{dim}' of {size}, which meiyu cannot place."
                    " Select one value of it first."
                )
            fixed[dim] = 0
        return fixed

    def _read(self, slots: list[Slot], fixed: dict[str, int], batch: slice | None) -> np.ndarray:
        """(member, time, *place), for slots that run along one dimension."""
        index: dict[str | None, int | slice] = {
            **fixed,
            **slots[0].index,
            self.axes.member_dim: batch or slice(None),
        }
        running = next((dim for dim, row in slots[-1].index.items() if row != slots[0].index[dim]), None)
        if running:
            index[running] = slice(slots[0].index[running], slots[-1].index[running] + 1)
        dims = self.variable.dimensions
        raw = self.variable[tuple(index.get(dim, slice(None)) for dim in dims)]
        values = np.ma.filled(np.ma.asarray(raw).astype(np.float32, copy=False), np.nan)
        left = [dim for dim in dims if not isinstance(index.get(dim), int)]
        order = [
            dim for dim in ("expver", self.axes.member_dim, running, *self.axes.place_dims) if dim in left
        ]
        values = values.transpose([left.index(dim) for dim in order])
        if "expver" in left:
            # Final data (1) and preliminary (5) each have their own months. Where both exist, the final win.
            labels = (
                texts(self.dataset["expver"]) if "expver" in self.dataset.variables else range(len(values))
            )
            versions = values[np.argsort(labels)]
            values = versions[0]
            for version in versions[1:]:
                values = np.where(np.isnan(values), version, values)
        return values.reshape(-1, len(slots), *places.shape(self.axes.place))

    def _month_of_days(
        self,
        slots: list[Slot],
        days: list[Stamp],
        fixed: dict[str, int],
        batch: slice | None,
        units: str | None,
    ) -> np.ndarray:
        """The total of daily amounts, or the mean of anything else. A day missing leaves the month missing."""
        variable = VARIABLES[self.name]
        per = conversion(variable, self.request.units or units).per
        if per == "month":
            raise MeiyuError("it is daily, so its rain cannot be per month. Give a day's unit with --units.")
        runs = _blocks(slots, _BLOCK_VALUES // prod(places.shape(self.axes.place)), by_month=False)
        total = 0.0
        for run in runs:
            values = self._read(run, fixed, batch)
            if self.name == "tp" and np.fmin.reduce(values, axis=None) < -1:
                raise MeiyuError(
                    "it has days with negative rain. If that is a code, mark it as missing_value."
                )
            total = total + values.sum(axis=1, keepdims=True, dtype=float)
        length = days[next(iter(slots[0].index.values()), 0)].days
        if len(slots) < length:
            self.request.notes.append(f"{Month.from_serial(slots[0].first)} lacks days, and was left out.")
            return np.full_like(total, np.nan)
        return np.asarray(total) / (1 if self.name == "tp" and per is None else length)


def _batches(count: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(first, first + size) for first in range(0, count, size)]


def _blocks(slots: list[Slot], size: int, by_month: bool) -> list[list[Slot]]:
    """Slots that one read can fetch: of one start and length, and next to each other in the file."""
    if by_month:
        ordered = sorted(slots, key=lambda slot: (slot.start or (), slot.first))
        return [list(month) for _, month in groupby(ordered, lambda slot: (slot.start, slot.first))]
    blocks: list[list[Slot]] = []
    for slot in slots:
        last = blocks[-1][-1] if blocks else None
        steps = (
            sorted(row - last.index[dim] for dim, row in slot.index.items() if row != last.index[dim])
            if last
            else []
        )
        if (
            last
            and steps == [1]
            and (last.start, last.length) == (slot.start, slot.length)
            and len(blocks[-1]) < size
        ):
            blocks[-1].append(slot)
        else:
            blocks.append([slot])
    return blocks
