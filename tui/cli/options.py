"""The options that commands share, and how their values are read."""

import math
import re
from enum import StrEnum
from typing import Annotated

import typer

from ...cache.errors import UsageError


class Model(StrEnum):
    default = "default"
    vit = "vit"
    ridge = "ridge"
    cca = "cca"


class Role(StrEnum):
    reanalysis = "reanalysis"
    forecast = "forecast"
    simulation = "simulation"
    observed = "observed"
    index = "index"  # pyright: ignore[reportAssignmentType]


Json = Annotated[bool, typer.Option("--json", help="Print strict JSON.")]
Grids = Annotated[bool, typer.Option("--grids", help="With --json, include the fields on the grid.")]
SeasonName = Annotated[
    str | None, typer.Option("--season", metavar="JJA", help="By default, the workspace's.")
]
Region = Annotated[
    str | None, typer.Option("--region", metavar="NAME|S,N,W,E", help="By default, the workspace's first.")
]
Systems = Annotated[str | None, typer.Option("--systems", metavar="A,B", help="Use only these systems.")]
Seed = Annotated[
    int, typer.Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same result.")
]
Source = Annotated[
    str | None, typer.Option("--source", metavar="NAME", help="Whose data, such as era5 or ecmwf-51.")
]
Cluster = Annotated[
    str | None,
    typer.Option(
        metavar="slurm|pbs|ADDRESS|FILE", help="Share the work out: in new jobs, or on a Dask scheduler."
    ),
]
Threshold = Annotated[
    str | None,
    typer.Option(metavar="AMOUNT", help="Add the chance of more than this, such as 300mm or -20%."),
]


def names(text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    if found := tuple(dict.fromkeys(filter(None, map(str.strip, text.split(","))))):
        return found
    raise UsageError(f"'{text}' names nothing. Separate names with commas, as in a,b.")


def numbers(text: str, option: str, form: str) -> tuple[float, ...]:
    """As many numbers as `form`, such as LAT,LON, has names."""
    try:
        values = tuple(map(float, text.split(",")))
    except ValueError:
        values = ()
    if len(values) != len(form.split(",")) or not all(map(math.isfinite, values)):
        raise UsageError(
            f"{option} takes {form} in degrees, with south and west negative; '{text}' is not that."
        )
    return values


def box(text: str, option: str) -> tuple[float, float, float, float]:
    south, north, west, east = numbers(text, option, "S,N,W,E")
    return south, north, west, east


def year_range(text: str | None, option: str) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"\s*([0-9]{4})\s*[-–:]\s*([0-9]{4})\s*", text)
    if not match or int(match[1]) > int(match[2]):
        raise UsageError(f"{option} takes the first and last year, such as 1991-2020; '{text}' is not that.")
    return int(match[1]), int(match[2])
