"""Which of our variables a NetCDF variable is, in which units, and from whom."""

import re

import netCDF4
import numpy as np

from ...units import canonical
from ...variables import VARIABLES, identify, on_levels
from ..centres import system_name
from .axes import Axes, attribute, numbers

# The first match in a file's title wins. ERA5-Land and ERA-Interim must not pass for ERA5.
_PRODUCTS = {
    r"era5.land": "era5-land",
    r"era.interim": "era-interim",
    r"era5": "era5",
    r"ncep.{0,5}doe": "ncep-doe",
    r"ncep.{0,6}reanalysis|nmc reanalysis": "ncep",
    r"merra.?2": "merra-2",
    r"jra.?55": "jra-55",
    r"jra.?3q": "jra-3q",
    r"hadisst": "hadisst",
    r"ersst": "ersst",
    r"chirps": "chirps",
    r"cru ts": "cru-ts",
    r"gpcc": "gpcc",
    r"gpcp": "gpcp",
    r"\bcmap\b": "cmap",
    r"prec/l": "precl",
}
_NOT_THE_FIELD = re.compile(
    r"anomal|standard deviation|\berror\b|long term mean|climatolog(y|ical mean)$", re.I
)


def source(dataset: netCDF4.Dataset, variable: netCDF4.Variable, role: str) -> str | None:
    if role == "forecast":
        centre, system = attribute(dataset, "GRIB_centre"), attribute(variable, "GRIB_system")
        return system_name(centre, system) if centre and system.isdecimal() else None
    if role == "simulation":
        model = attribute(dataset, "source_id") or attribute(dataset, "model_id")
        return re.sub(r"[^a-z0-9]+", "-", model.lower()).strip("-")[:60] or None
    title = " ".join(attribute(dataset, key) for key in ("title", "Title")).lower()
    named = next((name for pattern, name in _PRODUCTS.items() if re.search(pattern, title)), None)
    from_the_store = "cache-compute" in attribute(dataset, "history") or "adaptor.mars" in attribute(
        dataset, "history"
    )
    return named or (
        "era5" if is_ecmwf(dataset) and ("expver" in dataset.variables or from_the_store) else None
    )


def run(dataset: netCDF4.Dataset) -> str | None:
    """CMIP splits a run over files, by variable and by years."""
    variant = attribute(dataset, "variant_label")
    if not variant and attribute(dataset, "realization"):
        keys = zip("rip", ("realization", "initialization_method", "physics_version"), strict=True)
        variant = "".join(letter + attribute(dataset, key) for letter, key in keys)
    return "-".join(filter(None, [attribute(dataset, "experiment_id"), variant])) if variant else None


def is_ecmwf(dataset: netCDF4.Dataset) -> bool:
    return attribute(dataset, "GRIB_centre") == "ecmf" or "grib_to_netcdf" in attribute(dataset, "history")


def units(dataset: netCDF4.Dataset, variable: netCDF4.Variable, name: str, monthly: bool) -> str | None:
    stated = (
        attribute(variable, "units") or attribute(variable, "unit") or attribute(variable, "Units") or None
    )
    if VARIABLES[name].is_index:
        return stated or "K"
    if name != "tp" or not monthly or canonical(stated or "") != "m":
        return stated
    # ECMWF's monthly means of rain say "m", and are metres a day.
    own_name = variable.name == "tp" and attribute(variable, "long_name").lower() == "total precipitation"
    # Hourly rain, and its monthly means by hour of the day, have other step types.
    of_days = attribute(variable, "GRIB_stepType") in ("", "avgad")
    summed = "sum" in attribute(variable, "cell_methods")
    return "m/day" if (own_name or is_ecmwf(dataset)) and of_days and not summed else stated


def _names(variable: netCDF4.Variable) -> list[str]:
    """From the most telling to the least. JRA's names are codes, and only its long names are plain."""
    long_name = re.sub(r"[ -]+", "_", attribute(variable, "long_name"))
    return [
        variable.name,
        attribute(variable, "standard_name"),
        attribute(variable, "GRIB_shortName"),
        long_name,
    ]


def is_derived(variable: netCDF4.Variable) -> bool:
    """Anomalies, errors and normals often carry the name and units of the field itself."""
    words = f"{attribute(variable, 'long_name')} {attribute(variable, 'standard_name')}".replace("_", " ")
    return _NOT_THE_FIELD.search(words.strip()) is not None


def recognise(variable: netCDF4.Variable, axes: Axes) -> dict[str, tuple[int, dict[str, int]]]:
    """Our variables in it: how direct each match of names is, and where on the level axis each lies."""
    names = _names(variable)
    levels, dim = axes.levels(), axes.dim("level")
    if attribute(variable, "GRIB_typeOfLevel") not in ("", "isobaricInhPa") and not dim:
        levels = None
    found = {}
    for position, level in enumerate(levels or []):
        for rank, name in enumerate(names):
            if known := identify(name, level):
                found.setdefault(known, (rank, {dim: position} if dim else {}))
    if found or (dim and axes.coordinates["level"].size > 1):
        return found
    for rank, name in enumerate(names):
        if known := identify(name):
            level = VARIABLES[known].level
            return {known: (rank, {})} if not (level and levels and level not in levels) else {}
    return {"t2m": (1, {})} if not levels and _is_at_two_metres(variable, axes) else {}


def _is_at_two_metres(variable: netCDF4.Variable, axes: Axes) -> bool:
    if not any("t50" in on_levels(name) for name in _names(variable)):
        return False
    words = f"{attribute(variable, 'long_name')} {attribute(variable, 'level_desc')}".lower()
    if re.search(r"\b(max|min)", f"{words} {variable.name[1:]} {attribute(variable, 'cell_methods')}"):
        return False
    height = axes.coordinates.get("height")
    at_screen = height is not None and bool(np.isin(numbers(height), (1.5, 2)).all())
    return at_screen or re.search(r"\b2[ -]?m(et(er|re)s?)?\b|near.surface", words) is not None


def lacks_level(variable: netCDF4.Variable, axes: Axes) -> list[str]:
    """What it could be, if it is a quantity that we keep on pressure levels and the file gives none."""
    if "level" in axes.coordinates or attribute(variable, "GRIB_typeOfLevel") not in ("", "isobaricInhPa"):
        return []
    candidates = on_levels(variable.name)
    return [*candidates, "t2m"] if "t50" in candidates else candidates
