"""Which of a variable's dimensions is which."""

import re
from dataclasses import dataclass

import netCDF4
import numpy as np

from ...errors import MeiyuError
from ...units import canonical
from ..piece import MAX_FIELD_VALUES, Grid, Stations

MAX_AXIS = 2_000_000
_NAMES = {
    "lat": "lat latitude lats nav_lat station_lat",
    "lon": "lon longitude lons long nav_lon station_lon",
    "level": "level lev plev pressure_level isobaricinhpa isobaric pressure pres levelist air_pressure",
    "member": "number member members realization ens ensemble ensemble_member member_id ensmem m",
    "start": "forecast_reference_time indexing_time s init init_time init_date initial_time reftime start"
    " start_date",
    "lead": "forecastmonth forecast_month leadtime_month l lead leadtime lead_time lead_month step"
    " forecast_period",
    "time": "verifying_time valid_time time t date target",
    "height": "height heightaboveground",
}
_KINDS = {name: kind for kind, names in _NAMES.items() for name in names.split()}
_STATION_IDS = ("station_id", "stationid", "station", "stn_id", "stn", "id", "site_id", "site", "wmo_id")
_HECTOPASCALS = {"hpa": 1.0, "pa": 0.01, "kpa": 10.0}


def attribute(holder: netCDF4.Variable | netCDF4.Dataset, name: str) -> str:
    return str(holder.getncattr(name)).strip() if name in holder.ncattrs() else ""


def numbers(variable: netCDF4.Variable) -> np.ndarray:
    if variable.size > 2 * MAX_AXIS:
        raise MeiyuError(f"its {variable.name} has {variable.size:,} values, over the limit of {MAX_AXIS:,}.")
    return np.asarray(variable[...])


def texts(variable: netCDF4.Variable) -> list[str]:
    values = numbers(variable)
    if values.dtype == "S1" and values.ndim:
        values = netCDF4.chartostring(values)
    items = np.ravel(values).tolist()
    return [f"{item:.15g}" if isinstance(item, float) else str(item).strip() for item in items]


def _kind(variable: netCDF4.Variable) -> str | None:
    name, units = variable.name.lower(), attribute(variable, "units").lower()
    standard = attribute(variable, "standard_name")
    if re.fullmatch(r"degrees?[_ ]?(n|north|e|east)", units):
        return "lat" if units.endswith(("n", "north")) else "lon"
    if canonical(units) in _HECTOPASCALS and variable.dimensions == (variable.name,):
        return "level"
    kind = (
        _KINDS.get(standard)
        if standard == "forecast_reference_time"
        else _KINDS.get(name, _KINDS.get(standard))
    )
    if name in ("x", "y") and units in ("", "degree", "degrees") and not standard and variable.name.isupper():
        return "lon" if name == "x" else "lat"
    return kind or ("time" if " since " in units else None)


@dataclass
class Axes:
    """A data variable's coordinates, by kind."""

    coordinates: dict[str, netCDF4.Variable]
    place: Grid | Stations | None
    place_dims: tuple[str, ...]
    member_dim: str | None

    @property
    def has_time(self) -> bool:
        return bool({"time", "start", "lead"} & self.coordinates.keys())

    def dim(self, kind: str) -> str | None:
        coordinate = self.coordinates.get(kind)
        return coordinate.dimensions[0] if coordinate is not None and coordinate.ndim else None

    def levels(self) -> list[float] | None:
        """Hectopascals."""
        if "level" not in self.coordinates:
            return None
        level = self.coordinates["level"]
        values, units = np.ravel(numbers(level)).astype(float), attribute(level, "units")
        if not units:
            # No pressure is both: 1100 hPa lies under the ground, and 1100 Pa far above what we keep.
            return (values / (100 if values.max() > 1100 else 1)).tolist() if values.max() >= 200 else None
        scale = _HECTOPASCALS.get(canonical(units))
        return (values * scale).round(2).tolist() if scale else None


def coordinate_names(dataset: netCDF4.Dataset) -> set[str]:
    """The variables that describe others."""
    names = set(dataset.dimensions)
    for name, variable in dataset.variables.items():
        for key in ("coordinates", "bounds", "climatology", "grid_mapping"):
            names.update(attribute(variable, key).split())
        describes = variable.ndim < 2 and (_kind(variable) or name.lower() in _STATION_IDS)
        if describes or re.search(r"(bnds|bounds)$", name) or np.dtype(variable.dtype).kind not in "fiu":
            names.add(name)
    return names


def find_axes(dataset: netCDF4.Dataset, variable: netCDF4.Variable, described: set[str]) -> Axes:
    listed = attribute(variable, "coordinates").split()
    coordinates: dict[str, netCDF4.Variable] = {}
    for name in (*variable.dimensions, *listed, *sorted(described)):
        candidate = dataset.variables.get(name)
        if candidate is None or not (kind := _kind(candidate)):
            continue
        dims = candidate.dimensions[:1] if candidate.dtype == "S1" else candidate.dimensions
        applies = set(dims) <= set(variable.dimensions) or (kind == "start" and candidate.size == 1)
        # These name the month, or the nominal start, where the axis itself may name a day before it.
        preferred = name == "indexing_time" or (name == "valid_time" and "verifying_time" not in described)
        if applies and (kind not in coordinates or preferred):
            coordinates[kind] = candidate
    place, place_dims = _place(dataset, coordinates)
    member_dim = next((dim for dim in variable.dimensions if _KINDS.get(dim.lower()) == "member"), None)
    axes = Axes(coordinates, place, place_dims, member_dim)
    axes.member_dim = member_dim or axes.dim("member")
    return axes


def _place(
    dataset: netCDF4.Dataset, coordinates: dict[str, netCDF4.Variable]
) -> tuple[Grid | Stations | None, tuple[str, ...]]:
    if "lat" not in coordinates or "lon" not in coordinates:
        return None, ()
    lat, lon = coordinates["lat"], coordinates["lon"]
    lats, lons = numbers(lat), numbers(lon)
    if lat.ndim == 2 and lat.dimensions == lon.dimensions:
        if np.ptp(lats, axis=1).max() > 1e-4 or np.ptp(lons, axis=0).max() > 1e-4:
            raise MeiyuError(
                "its grid is curved or projected. Put it on latitudes and longitudes: `cdo remapbil`."
            )
        return Grid(lats[:, 0], lons[0]), lat.dimensions
    if lat.dimensions == lon.dimensions and lat.ndim < 2:
        if stations := _stations(dataset, lat.dimensions, np.ravel(lats), np.ravel(lons)):
            return stations, lat.dimensions
        if lat.ndim:
            raise MeiyuError(
                "its points are neither a latitude-longitude grid nor stations with IDs."
                " Regrid it, or give it a variable station_id."
            )
    if lats.size * lons.size > MAX_FIELD_VALUES:
        raise MeiyuError(
            f"its grid of {lats.size:,} x {lons.size:,} is over the limit of {MAX_FIELD_VALUES:,} cells."
            " Cut it to your area first."
        )
    return Grid(np.ravel(lats), np.ravel(lons)), (*lat.dimensions, *lon.dimensions)


def _stations(
    dataset: netCDF4.Dataset, dims: tuple[str, ...], lats: np.ndarray, lons: np.ndarray
) -> Stations | None:
    along = {
        name.lower(): variable
        for name, variable in dataset.variables.items()
        if variable.dimensions[: variable.ndim - (variable.dtype == "S1")] == dims
    }
    tagged = [name for name, variable in along.items() if attribute(variable, "cf_role") == "timeseries_id"]
    names = [name for name in ("station_name", "name", "stn_name", "site_name") if name in along]
    keys = [name for name in (*tagged, *_STATION_IDS, *map(str.lower, dims), *names) if name in along]
    if not keys:
        return None
    ids = texts(along[keys[0]])
    degrees = [axis.astype(str).astype(float) for axis in (lats, lons)]
    return Stations(ids, texts(along[names[0]]) if names else ids, *degrees)
