"""Which of a NetCDF file's variables to read, and as what."""

import netCDF4

from ...errors import MeiyuError
from ...units import CONVERSIONS, canonical
from ...variables import VARIABLES, on_levels
from ..piece import Request
from . import naming
from .axes import Axes, attribute, coordinate_names, find_axes
from .field import Field

Candidate = tuple[netCDF4.Variable, Axes]


def choose(dataset: netCDF4.Dataset, request: Request) -> list[Field]:
    described = coordinate_names(dataset)
    variables = [one for one in dataset.variables.values() if one.ndim and one.name not in described]
    if request.column:
        if request.column not in (names := [variable.name for variable in variables]):
            raise MeiyuError(f"it has no variable '{request.column}'. Choose one of {', '.join(names)}.")
        variables = [dataset[request.column]]
    known: dict[str, list[tuple[int, Field]]] = {}
    unknown: list[Candidate] = []
    for variable in variables:
        if naming.is_derived(variable) and request.role != "index" and not request.column:
            request.skipped.add(f"{variable.name} ({attribute(variable, 'long_name') or 'derived'})")
            continue
        axes = find_axes(dataset, variable, described)
        matches = naming.recognise(variable, axes)
        if request.role == "index" and not axes.place_dims:
            # An area's mean keeps the name of its field, such as sst.
            matches = {name: match for name, match in matches.items() if VARIABLES[name].is_index}
        for name, (rank, index) in matches.items():
            known.setdefault(name, []).append((rank, Field(dataset, variable, axes, name, index, request)))
        if not matches:
            unknown.append((variable, axes))
        elif axes.dim("level") and len(axes.levels() or []) > len(matches):
            request.skipped.add(_on(variable, axes, {VARIABLES[name].level for name in matches}))

    if request.variable and request.variable not in known:
        claimed = _claimed(request.variable, unknown, alone=not known)
        request.skipped.update(known, (_on(*other) for other in unknown if other is not claimed))
        return [_as_claimed(dataset, *claimed, request)] if claimed else []
    for variable, axes in unknown:
        request.skipped.add(_on(variable, axes))
        if (could_be := naming.lacks_level(variable, axes)) and not request.variable:
            problem = f"{variable.name} has no pressure level. Say which variable it is with --variable"
            if not known:
                raise MeiyuError(f"its {problem}: {' or '.join(could_be)}.")
            request.notes.append(f"Skipped, because {problem}.")
    wanted = {name: fields for name, fields in known.items() if request.variable in (None, name)}
    if request.units and request.role != "observed" and len({VARIABLES[name].kind for name in wanted}) > 1:
        raise MeiyuError(f"--units cannot serve all of {', '.join(wanted)}. Pick one with --variable.")
    request.skipped.update(known.keys() - wanted.keys())
    return [_best(name, fields, request) for name, fields in wanted.items()]


def _on(variable: netCDF4.Variable, axes: Axes, kept: set[int | None] | None = None) -> str:
    levels = [f"{level:g}" for level in axes.levels() or [] if level not in (kept or ())]
    return f"{variable.name} at {', '.join(levels)} hPa" if levels else variable.name


def _best(name: str, ranked: list[tuple[int, Field]], request: Request) -> Field:
    """A match of the variable's own name beats one of its descriptions, and our name beats an alias."""
    ranks = [(rank, field.variable.name.lower() != name) for rank, field in ranked]
    best = [field for rank, (_, field) in zip(ranks, ranked, strict=True) if rank == min(ranks)]
    if len(best) > 1:
        names = " and ".join(field.variable.name for field in best)
        raise MeiyuError(f"both {names} could be {name}. Pick one with --column NAME.")
    request.skipped.update(field.variable.name for _, field in ranked if field is not best[0])
    return best[0]


def _claimed(name: str, unknown: list[Candidate], alone: bool) -> Candidate | None:
    """The one variable that `--variable` can be naming. `alone`: the file has none that names itself."""
    claimed = VARIABLES[name]
    fields = [
        one
        for one in unknown
        if not (one[1].place_dims if claimed.is_index else one[1].place is None) and one[1].has_time
    ]
    alike = [one for one in fields if name in naming.lacks_level(*one)]
    fitting = [one for one in fields if canonical(attribute(one[0], "units")) in CONVERSIONS[claimed.kind]]
    fields = alike or ((fitting or fields) if alone else [])
    if len(fields) > 1:
        names = ", ".join(variable.name for variable, _ in fields)
        raise MeiyuError(f"any of {names} could be {name}. Pick one with --column NAME.")
    return fields[0] if fields else None


def _as_claimed(dataset: netCDF4.Dataset, variable: netCDF4.Variable, axes: Axes, request: Request) -> Field:
    """`--variable` supplies what a file does not say. It never overrules what the file does say."""
    claimed = VARIABLES[str(request.variable)]
    dim, levels, could_be = axes.dim("level"), axes.levels(), on_levels(variable.name)
    if levels and claimed.level not in levels:
        raise MeiyuError(f"it has {_on(variable, axes)}, which is not {claimed.name}. Check --variable.")
    is_temperature = "t50" in could_be and claimed.kind == "temperature"
    if could_be and claimed.name not in could_be and not is_temperature:
        raise MeiyuError(f"its {variable.name} is another quantity than {claimed.name}. Check --variable.")
    index = {dim: levels.index(claimed.level or 0)} if dim and levels else {}
    return Field(dataset, variable, axes, claimed.name, index, request)
