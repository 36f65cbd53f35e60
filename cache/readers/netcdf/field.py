"""One variable of a NetCDF file, cut into pieces."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby, product
from math import prod

import netCDF4
import numpy as np

from ...errors import MeiyuError
from ...store import places
from ...units import canonical, conversion, is_daily_rate
from ...variables import VARIABLES
from ..piece import MISSING_CODES, Piece, Request
from . import naming, times
from .axes import Axes, attribute, texts
from .slots import Slot, find_slots

_BLOCK_VALUES = 2**23
# Room for the chunks of a compressed file that span many months, so that each is inflated once.
_CHUNK_CACHE_BYTES = 2**28
# HadISST's code for sea under ice, which its files do not declare.
_UNDER_ICE = -1000
# Files converted from text seldom declare their codes. The positive ones are impossible only as rain.
_LOW_CODES = np.array([code for code in MISSING_CODES if code < 0], np.float32)
_HIGH_CODES = np.array([9999, *(code for code in MISSING_CODES if code > 0)], np.float32)
_WETTEST_ERA5_MM_A_DAY = 150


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
        dataset, variable, place = self.dataset, self.variable, self.axes.place
        if VARIABLES[self.name].is_index and not self.axes.place_dims:
            place = self.axes.place = None
        elif place is None:
            raise MeiyuError(f"its {variable.name} has no axes lat and lon, in degrees.")
        slots = find_slots(dataset, variable, self.axes, self.request)
        if not slots or not variable.size:
            return
        fixed, members = self._other_dimensions(slots[0]), self._members()
        daily, cells = slots[0].month_days > 0, prod(places.shape(place))
        batches = _batches(len(members or [0]), _BLOCK_VALUES // cells)
        size = _BLOCK_VALUES // (cells * len(members or [0]))
        blocks = _months(slots, size) if daily else _runs(slots, size)
        season = self.request.season
        seasonal = any(slot.length > 1 for slot in slots) or bool(season and season.length > 1)
        units = naming.units(dataset, variable, self.name, monthly=not (daily or seasonal))
        if seasonal:
            self._refuse_mean_of_totals(units)
        source, run = naming.source(dataset, variable, self.request.role), naming.run(dataset)
        self._cache_chunks(_CHUNK_CACHE_BYTES)
        for number, (block, batch) in enumerate(product(blocks, batches), 1):
            first, loose = block[0], len(block) < block[0].month_days
            if daily:
                shares = (self._shares(days, fixed, batch, units) for days in _runs(block, size))
                # One missing day makes the month missing.
                values = (
                    next(shares) if loose else reduce(np.add, (one.sum(1, keepdims=True) for one in shares))
                )
            else:
                values = self._read(block, fixed, batch)
                if number == 1:
                    self._refuse_rescaled_era5(units, values)
            if not first.length and not np.isnan(values).all():
                raise MeiyuError(f"its forecast steps are not whole months. {times.MONTHLY_MEANS}")
            months = np.array([slot.first for slot in block[: values.shape[1]]])
            values, names = (values, members[batch]) if members else (values[0], None)
            piece = Piece(
                self.name, units, values, months, place, first.length, first.start, names, source, run
            )
            piece = replace(piece, stamped=first.stamped)
            if loose:
                piece = replace(piece, days=[slot.day for slot in block], month_days=first.month_days)
            yield number / (len(blocks) * len(batches)), piece
        self._cache_chunks(0)

    def _cache_chunks(self, size: int) -> None:
        if self.dataset.data_model.startswith("NETCDF4"):
            self.variable.set_var_chunk_cache(size=size, nelems=10007)

    def _refuse_mean_of_totals(self, units: str | None) -> None:
        averaged = self.name == "tp" and "time: mean" in attribute(self.variable, "cell_methods")
        if averaged and not self.request.units and not conversion(VARIABLES["tp"], units).per:
            raise MeiyuError(
                f"its rain is a season's mean in '{units}', which may be per day or per month."
                " Say which with --units mm/day or --units mm/month."
            )

    def _refuse_rescaled_era5(self, units: str | None, values: np.ndarray) -> None:
        """ERA5's rain times 1000 is often labelled mm, and is still a day's."""
        if self.name != "tp" or self.request.units or canonical(units or "") != "mm":
            return
        from_ecmwf = naming.is_ecmwf(self.dataset) or attribute(self.variable, "GRIB_stepType") == "avgad"
        if from_ecmwf and not (values > _WETTEST_ERA5_MM_A_DAY).any():
            raise MeiyuError(
                "its rain was converted from ECMWF's, which is a day's, so 'mm' may be a day's or the"
                " month's. Say which with --units mm/day or --units mm/month."
            )

    def _members(self) -> list[str] | None:
        dim, coordinate = self.axes.member_dim, self.axes.coordinates.get("member")
        if self.request.role != "forecast" and not dim:
            return None
        if coordinate is not None:
            names = texts(coordinate)
            if len(set(names)) < len(names):
                raise MeiyuError(f"its {coordinate.name} gives two members one number. Number them afresh.")
            return names
        if dim:
            return [str(number) for number in range(self.variable.shape[self.variable.dimensions.index(dim)])]
        number = attribute(self.dataset, "realization") or attribute(self.dataset, "Realization")
        return [number] if number else None

    def _other_dimensions(self, slot: Slot) -> dict[str, int]:
        fixed = dict(self.index)
        for dim, size in zip(self.variable.dimensions, self.variable.shape, strict=True):
            if dim in (*fixed, *slot.at, *self.axes.place_dims, self.axes.member_dim, "expver"):
                continue
            if size > 1:
                raise MeiyuError(
                    f"its {self.variable.name} has a dimension '{dim}' of {size}, which meiyu cannot place."
                    " Select one value of it first."
                )
            fixed[dim] = 0
        return fixed

    def _read(self, slots: list[Slot], fixed: dict[str, int], batch: slice) -> np.ndarray:
        """(member, time, *place), for slots that run along one dimension."""
        first, last = slots[0].at, slots[-1].at
        index: dict[str | None, int | slice] = {**fixed, **first}
        if self.axes.member_dim not in index:
            index[self.axes.member_dim] = batch
        running = next((dim for dim in first if first[dim] != last[dim]), None)
        if running:
            index[running] = slice(first[running], last[running] + 1)
        dims = self.variable.dimensions
        values = self._unpacked(tuple(index.get(dim, slice(None)) for dim in dims))
        if self.name == "sst":
            values[values == _UNDER_ICE] = np.nan
        if np.fmin.reduce(values, axis=None) <= _LOW_CODES.max():
            values[np.isin(values, _LOW_CODES)] = np.nan
        if self.name == "tp" and np.fmax.reduce(values, axis=None) >= _HIGH_CODES.min():
            values[np.isin(values, _HIGH_CODES)] = np.nan
        left = [dim for dim in dims if not isinstance(index.get(dim), int)]
        order = ("expver", self.axes.member_dim, running, *self.axes.place_dims)
        values = values.transpose([left.index(dim) for dim in order if dim in left])
        if "expver" in left:
            # Final data (1) and preliminary (5) each have their months. Where both exist, the final win.
            labelled = "expver" in self.dataset.variables
            values, *later = values[np.argsort(texts(self.dataset["expver"]))] if labelled else values
            for version in later:
                values = np.where(np.isnan(values), version, values)
        return values.reshape(-1, len(slots), *places.shape(self.axes.place))

    def _shares(self, days: list[Slot], fixed: dict[str, int], batch: slice, units: str | None) -> np.ndarray:
        """What each day adds to its month, which is the total of daily amounts and the mean of all else."""
        summed = self.name == "tp" and not is_daily_rate(self.request.units or units)
        values = self._read(days, fixed, batch)
        if self.name == "tp" and np.fmin.reduce(values, axis=None) <= -1:
            raise MeiyuError("it has days with negative rain. If that is a code, give it with --missing.")
        return np.divide(values, 1 if summed else days[0].month_days, dtype=float)

    def _unpacked(self, index: tuple) -> np.ndarray:
        """The library would also hide what lies outside `valid_range`, which is often stale or unpacked."""
        variable = self.variable
        variable.set_auto_maskandscale(False)
        raw = np.asarray(variable[index])
        attributes = {name: variable.getncattr(name) for name in variable.ncattrs()}
        codes = [
            attributes.get(
                "_FillValue", netCDF4.default_fillvals[raw.dtype.str[1:]] if raw.itemsize > 1 else []
            )
        ]
        missing = np.zeros(raw.shape, bool)
        for code in (*codes, attributes.get("missing_value", []), self.request.codes):
            with suppress(ValueError), np.errstate(over="ignore"):
                for number in np.ravel(code).astype(float):
                    missing |= raw == (raw.dtype.type(number) if raw.dtype.kind == "f" else number)
        if attributes.get("_Unsigned") == "true":
            raw = raw.view(raw.dtype.str.replace("i", "u"))
        scale, offset = float(attributes.get("scale_factor", 1)), float(attributes.get("add_offset", 0))
        with np.errstate(over="ignore"):
            values = np.asarray(
                raw if (scale, offset) == (1, 0) else raw * np.float64(scale) + offset, np.float32
            )
        # Fill values outlive their attribute, and nothing that we keep is this large in any unit.
        values[missing | (np.abs(values) > 1e14)] = np.nan
        return values


def _batches(count: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(first, first + size) for first in range(0, count, size)]


def _months(days: list[Slot], size: int) -> list[list[Slot]]:
    """The whole months, and the runs of days of the others."""
    ordered = sorted(days, key=lambda day: (day.start or (), day.first))
    months = [list(month) for _, month in groupby(ordered, lambda day: (day.start, day.first))]
    return [run for one in months for run in (_runs(one, size) if len(one) < one[0].month_days else [one])]


def _runs(slots: list[Slot], size: int) -> list[list[Slot]]:
    """Slots that one read can fetch: of one start and length, and next to each other in the file."""
    runs = [[slots[0]]]
    for slot in slots[1:]:
        last = runs[-1][-1]
        steps = [row - last.at[dim] for dim, row in slot.at.items() if row != last.at[dim]]
        if steps == [1] and (last.start, last.length) == (slot.start, slot.length) and len(runs[-1]) < size:
            runs[-1].append(slot)
        else:
            runs.append([slot])
    return runs
