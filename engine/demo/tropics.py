"""The wider world that the monsoon search needs, on coarse grids, with one planted precursor.

When the southern Indian Ocean is warm from August to January, the next summer's westerlies are strong, and
South and East Asia are wet. Rain in Africa and round the South China Sea follows nothing.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from ...cache.coasts import is_land
from ...cache.months import Season
from .climate import Fields, bell, summer
from .weather import rain_ratio, red_noise
from .world import World

PRECURSOR = (-20.0, 80.0)
"""The centre of the warm patch."""


class Gridded(NamedTuple):
    fields: Fields
    lats: np.ndarray
    lons: np.ndarray


def _noise(world: World, name: str, months: int, lat: np.ndarray, cells: float, memory: float) -> np.ndarray:
    white = red_noise(world.rng(name), (months, *lat.shape), memory)
    smooth = gaussian_filter(white, cells, mode="wrap", axes=(1, 2))
    return smooth / smooth.std()


def _precursor(world: World, serials: np.ndarray, season: str) -> np.ndarray:
    """Within the season, the value for the year in which it ends; in other months, zero."""
    first, length = Season.parse(season)
    since = (serials + 1 - first) % 12
    values = world.rng("precursor").standard_normal(100)[(serials - since + length - 1) // 12]
    return np.where(since < length, values, 0)[:, None, None]


def sea_surface(world: World, serials: np.ndarray) -> Gridded:
    lats, lons = np.arange(-55.0, 56, 5), np.arange(0.0, 360, 5)
    lat, lon = np.meshgrid(lats, lons, indexing="ij")
    normal = 273 + 28 * bell(lat, 12 * summer(serials % 12 + 1) - 6, 32)
    nino = world.nino4(serials)[:, None, None] * 1.1 * bell(lat, 0, 9) * bell(lon, 190, 40)
    patch = bell(lat, PRECURSOR[0], 12) * bell(lon, PRECURSOR[1], 22)
    planted = 0.8 * patch * _precursor(world, serials, "ASONDJ")
    sst = normal + nino + planted + 0.3 * _noise(world, "sst", len(serials), lat, 2, 0.7)
    return Gridded({"sst": np.where(is_land(lats, lons), np.nan, sst).astype(np.float32)}, lats, lons)


def tropical_wind(world: World, serials: np.ndarray) -> Gridded:
    lats, lons = np.arange(0.0, 31, 5), np.arange(0.0, 360, 5)
    lat, lon = np.meshgrid(lats, lons, indexing="ij")
    monsoon = summer(serials % 12 + 1) * bell(lat, 12, 9) * bell(lon, 75, 35)
    planted = bell(lon, 95, 60) * _precursor(world, serials, "MJJAS")
    u, v = (_noise(world, name, len(serials), lat, 2, 0.3) for name in ("u850", "v850"))
    fields = {
        "u850": -5 * bell(lat, 13, 10) + 16 * monsoon + 1.5 * planted + 1.2 * u,
        "v850": 3 * monsoon + v,
    }
    return Gridded({name: values.astype(np.float32) for name, values in fields.items()}, lats, lons)


def monsoon_rain(world: World, serials: np.ndarray) -> Gridded:
    """In mm a day."""
    lats, lons = np.arange(0.0, 41, 2.5), np.arange(-20.0, 146, 2.5)
    lat, lon = np.meshgrid(lats, lons, indexing="ij")
    africa = bell(lat, 9, 6.5) * bell(lon, 10, 40)
    asia = np.maximum(bell(lat, 20, 11) * bell(lon, 82, 13), bell(lat, 21, 13) * bell(lon, 115, 22))
    normal = 0.4 + 10 * summer(serials % 12 + 1) ** 2 * np.maximum(africa, asia)
    reach = np.maximum(bell(lat, 22, 14) * bell(lon, 76, 8), bell(lat, 32, 4) * bell(lon, 115, 25))
    planted = 0.6 * reach * _precursor(world, serials, "MJJAS")
    wetness = planted + 0.8 * _noise(world, "tp", len(serials), lat, 2, 0.2)
    return Gridded({"tp": (normal * rain_ratio(wetness)).astype(np.float32)}, lats, lons)
