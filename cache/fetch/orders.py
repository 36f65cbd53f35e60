"""Our variables and domain, in the words of the Climate Data Store."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..settings.model import Box, Settings
from ..store.holdings import Holding
from ..variables import VARIABLES
from .tasks import Order

_ON_LEVELS = {
    "u": "u_component_of_wind",
    "v": "v_component_of_wind",
    "z": "geopotential",
    "q": "specific_humidity",
    "t": "temperature",
}
_SINGLE = {
    "msl": "mean_sea_level_pressure",
    "t2m": "2m_temperature",
    "tp": "total_precipitation",
    "sst": "sea_surface_temperature",
    "sic": "sea_ice_cover",
    "sd": "snow_depth",
    "swvl1": "volumetric_soil_water_layer_1",
    "stl1": "soil_temperature_level_1",
}
# The coarsest system has lines 2.5 degrees apart, and the domain's edge must lie between two of them.
_MARGIN = 2.5
# Fewer, larger requests pass the queue sooner, but a failed one costs more.
_MOST_BYTES = 1_000_000_000


class Product(NamedTuple):
    datasets: str
    """With a gap for "single" or "pressure"."""
    product_type: str
    degrees: float

    def dataset(self, variable: str) -> str:
        return self.datasets.format("pressure" if VARIABLES[variable].level else "single")


SEASONAL = Product("seasonal-monthly-{}-levels", "monthly_mean", 1.0)
ERA5 = Product("reanalysis-era5-{}-levels-monthly-means", "monthly_averaged_reanalysis", 0.25)


def service_name(variable: str) -> str:
    return _ON_LEVELS[variable[0]] if VARIABLES[variable].level else _SINGLE[variable]


def is_offered(variable: str) -> bool:
    return not VARIABLES[variable].is_index


def monsoon_reanalysis(settings: Settings) -> set[str]:
    """The fields that the monsoon searches, and the wind that it tests them against."""
    return {*settings.monsoon.fields, "u850", "v850"}


def is_global(holding: Holding) -> bool:
    south, north, west, east = holding.extent or (0, 0, 0, 0)
    return north - south >= 170 and east - west >= 350


def area(domain: Box) -> list[float] | None:
    """North, west, south, east, on the half degrees of the standard C3S grid. None for the globe."""
    south, west = (math.floor(edge - _MARGIN - 0.5) + 0.5 for edge in domain[::2])
    north, east = (math.ceil(edge + _MARGIN - 0.5) + 0.5 for edge in domain[1::2])
    if east - west >= 359:
        return None
    turn = (west + 180) // 360 * 360
    if east - turn > 360:
        turn += 360
    return [min(north, 89.5), west - turn, max(south, -89.5), east - turn]


def orders_for(
    product: Product,
    variables: Iterable[str],
    keys: dict[str, Any],
    box: list[float] | None,
    members: int = 1,
) -> list[Order]:
    """Few requests, yet none with a field that is not wanted: each gets every level of every variable."""
    levels: dict[tuple[str, str], list[str]] = {}
    for variable in sorted(variables):
        level = VARIABLES[variable].level
        levels.setdefault((product.dataset(variable), service_name(variable)), []).extend(
            [str(level)] * bool(level)
        )
    groups: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (dataset, name), its_levels in levels.items():
        groups.setdefault((dataset, tuple(its_levels)), []).append(name)

    north, west, south, east = box or (90, 0, -90, 360)
    degrees = product.degrees
    # Two bytes a value and a header, as GRIB packs them.
    field_size = int(2 * ((north - south) / degrees + 1) * ((east - west) / degrees + 1)) + 150
    orders = []
    for (dataset, its_levels), names in groups.items():
        request = keys | {"product_type": [product.product_type], "variable": names, "data_format": "grib"}
        if its_levels:
            request["pressure_level"] = list(its_levels)
        if box:
            request["area"] = box
        counted = ("variable", "pressure_level", "year", "month", "leadtime_month")
        fields = members * math.prod(len(request.get(key, [0])) for key in counted)
        orders += _within_size(Order(dataset, request, fields * field_size))
    return orders


def _within_size(order: Order) -> list[Order]:
    halves = order.halves() if order.size > _MOST_BYTES else []
    return [part for half in halves for part in _within_size(half)] or [order]
