"""Picks a NetCDF file's variables and yields them in blocks that fit in memory."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from math import prod
from pathlib import Path

import netCDF4

from ...errors import MeiyuError
from ...store.datafile import HDF5
from ..piece import Piece, Request
from .choice import choose

# Deflate cannot reach this, so a file beyond it claims values that were never written.
MAX_VALUES_PER_BYTE = 5000
_ALWAYS_READ_VALUES = 10**9
_DAMAGED = "it is damaged or cut short, and cannot be read as NetCDF ({}). Download or copy it again."


def read(path: Path, request: Request) -> Iterator[Piece]:
    pieces = _pieces(path, request)
    try:
        while True:
            # Other threads get their turn at HDF5 between pieces.
            with HDF5:
                piece = next(pieces, None)
            if piece is None:
                return
            yield piece
    except (OSError, RuntimeError, UnicodeError) as error:
        raise MeiyuError(_DAMAGED.format(getattr(error, "strerror", None) or error)) from error
    finally:
        with HDF5, suppress(RuntimeError):
            pieces.close()


def _pieces(path: Path, request: Request) -> Generator[Piece, None, None]:
    with netCDF4.Dataset(path) as dataset:
        _refuse_truncated(path, dataset)
        dataset.set_auto_mask(False)
        # IMERG and other HDF5 products keep everything in one group.
        nested = not dataset.variables and len(dataset.groups) == 1
        fields = choose(next(iter(dataset.groups.values())) if nested else dataset, request)
        claimed = sum(prod(field.variable.shape) for field in fields)
        if claimed > max(_ALWAYS_READ_VALUES, MAX_VALUES_PER_BYTE * path.stat().st_size):
            raise MeiyuError(_DAMAGED.format(f"it declares {claimed:,} values, far more than it can hold"))
        for number, field in enumerate(fields):
            for fraction, piece in field.pieces():
                yield piece
                request.advance((number + fraction) / len(fields))


def _refuse_truncated(path: Path, dataset: netCDF4.Dataset) -> None:
    """The library reads zeros past the end of a classic file, and packed zeros look like weather."""
    if dataset.data_model not in ("NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"):
        return
    wide = 8 if dataset.data_model == "NETCDF3_64BIT_DATA" else 4
    offset = 4 if dataset.data_model == "NETCDF3_CLASSIC" else 8

    def padded(size: int) -> int:
        return -(-size // 4) * 4

    def named(name: str) -> int:
        return wide + padded(len(name.encode()))

    def attributes(holder: netCDF4.Dataset | netCDF4.Variable) -> int:
        values = {name: holder.getncattr(name, encoding="latin-1") for name in holder.ncattrs()}
        sizes = {
            name: len(value) if isinstance(value, str | bytes) else value.nbytes
            for name, value in values.items()
        }
        return 4 + wide + sum(named(name) + 4 + wide + padded(size) for name, size in sizes.items())

    # The least that the format's grammar allows for this header and these values.
    least = 12 + 3 * wide + attributes(dataset) + sum(named(name) + wide for name in dataset.dimensions)
    for name, variable in dataset.variables.items():
        least += named(name) + wide * (2 + variable.ndim) + attributes(variable) + 4 + offset
        least += variable.size * variable.dtype.itemsize
    if path.stat().st_size < least:
        raise MeiyuError(_DAMAGED.format(f"{path.stat().st_size:,} of {least:,} bytes"))
