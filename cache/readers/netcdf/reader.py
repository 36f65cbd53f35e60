"""Picks a NetCDF file's variables and yields them in blocks that fit in memory."""

from collections.abc import Generator, Iterator
from contextlib import suppress
from pathlib import Path

import netCDF4

from ...errors import MeiyuError
from ...store.datafile import HDF5
from ...variables import VARIABLES, identify, on_levels
from ..piece import Piece, Request
from . import naming
from .axes import Axes, attribute, coordinate_names, find_axes
from .field import Field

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
        fields = _choose(dataset, request)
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


def _choose(dataset: netCDF4.Dataset, request: Request) -> list[Field]:
    described = coordinate_names(dataset)
    known: dict[str, list[tuple[int, Field]]] = {}
    unknown: list[tuple[netCDF4.Variable, Axes]] = []
    for variable in dataset.variables.values():
        if variable.name in described or not variable.ndim:
            continue
        axes = find_axes(dataset, variable, described)
        matches = naming.recognise(variable, axes)
        if naming.is_derived(variable) and not any(VARIABLES[name].is_index for name in matches):
            if request.role != "index":
                request.skipped.add(f"{variable.name} ({attribute(variable, 'long_name') or 'derived'})")
                continue
        if not matches:
            unknown.append((variable, axes))
        for name, (rank, index) in matches.items():
            known.setdefault(name, []).append((rank, Field(dataset, variable, axes, name, index, request)))
        if matches and len(levels := axes.levels() or []) > len(matches):
            kept = {VARIABLES[name].level for name in matches}
            others = ", ".join(f"{level:g}" for level in levels if round(level, 2) not in kept)
            request.skipped.add(f"{variable.name} at {others} hPa")

    if request.variable and request.variable not in known:
        return _claimed(dataset, request, unknown, list(known))
    for variable, axes in unknown:
        levels = axes.levels()
        request.skipped.add(
            variable.name + (f" at {', '.join(f'{level:g}' for level in levels)} hPa" if levels else "")
        )
        if (candidates := naming.lacks_level(variable, axes)) and not request.variable:
            problem = f"its {variable.name} has no pressure level. Say which variable it is with --variable"
            if not known:
                raise MeiyuError(f"{problem}: {' or '.join(candidates)}.")
            request.notes.append(
                f"{variable.name} was skipped: it has no pressure level. Add it with --variable."
            )
    wanted = {name: fields for name, fields in known.items() if request.variable in (None, name)}
    if request.units and len(wanted) > 1 and len({VARIABLES[name].kind for name in wanted}) > 1:
        raise MeiyuError(f"--units cannot serve all of {', '.join(wanted)}. Pick one with --variable.")
    request.skipped.update(known.keys() - wanted.keys())
    return [_best(name, fields, request) for name, fields in wanted.items()]


def _best(name: str, ranked: list[tuple[int, Field]], request: Request) -> Field:
    """A match of the variable's own name beats one of its standard name, and our name beats an alias."""
    ranks = [(rank, field.variable.name.lower() not in (name, "prectotcorr")) for rank, field in ranked]
    best = [field for rank, (_, field) in zip(ranks, ranked, strict=True) if rank == min(ranks)]
    if len(best) > 1:
        names = " and ".join(field.variable.name for field in best)
        raise MeiyuError(
            f"both {names} could be {name}. Keep one of them: `cdo selname,{best[0].variable.name}`."
        )
    request.skipped.update(field.variable.name for _, field in ranked if field is not best[0])
    return best[0]


def _claimed(
    dataset: netCDF4.Dataset, request: Request, unknown: list[tuple[netCDF4.Variable, Axes]], known: list[str]
) -> list[Field]:
    """The one variable that `--variable` can be naming."""
    claimed = str(request.variable)
    fields = [
        pair
        for pair in unknown
        if (pair[1].place is None) == VARIABLES[claimed].is_index and pair[1].has_time
    ]
    alike = [pair for pair in fields if claimed in naming.lacks_level(*pair)]
    fields = alike or ([] if known else [pair for pair in fields if not identify(pair[0].name)])
    if len(fields) > 1:
        names = ", ".join(variable.name for variable, _ in fields)
        raise MeiyuError(f"any of {names} could be {claimed}. Keep one of them with `cdo selname`.")
    request.skipped.update(
        known, (variable.name for variable, _ in unknown if not fields or variable is not fields[0][0])
    )
    if not fields:
        return []
    variable, axes = fields[0]
    naming.check_claim(variable, axes, claimed)
    if on_levels(variable.name) and claimed not in (*on_levels(variable.name), "t2m", "sst", "stl1"):
        raise MeiyuError(f"its {variable.name} is another quantity than {claimed}. Check --variable.")
    dim, levels = axes.dim("level"), axes.levels()
    index = {dim: levels.index(VARIABLES[claimed].level or 0)} if dim and levels else {}
    return [Field(dataset, variable, axes, claimed, index, request)]
