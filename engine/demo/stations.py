"""Made-up rain gauges, dense in the east of China and sparse in the west."""

import numpy as np
import pandas as pd
from scipy.interpolate import RegularGridInterpolator

from ...cache.coasts import is_land
from .climate import normal_rain
from .weather import rain_ratio
from .world import World

# South, north, west, east, and the spacing relative to the east's.
_AREAS = (
    (23.0, 25.5, 101.0, 118.0, 1.0),
    (25.5, 41.0, 101.0, 122.0, 1.0),
    (42.5, 48.0, 119.0, 129.0, 1.3),
    (30.0, 42.0, 83.0, 101.0, 2.2),
)


def place_stations(world: World, spacing: float) -> pd.DataFrame:
    """A shaken lattice, less its points at sea."""
    rng = world.rng("stations")
    places = []
    for south, north, west, east, relative in _AREAS:
        step = spacing * relative
        lattice = np.mgrid[south + step / 2 : north : step, west + step / 2 : east : step].reshape(2, -1).T
        places.append(lattice + rng.uniform(-0.35 * step, 0.35 * step, lattice.shape))
    lat, lon = np.concatenate(places).round(2).T
    on_land = np.diagonal(is_land(lat, lon))
    ids = [f"demo{number:03d}" for number in range(1, on_land.sum() + 1)]
    return pd.DataFrame({"station": ids, "lat": lat[on_land], "lon": lon[on_land]})


def gauge_rain(world: World, stations: pd.DataFrame, serials: np.ndarray) -> np.ndarray:
    """In mm a day on (month, station): the grid's rain, and showers that only one gauge sees."""
    places = stations[["lat", "lon"]].to_numpy()
    wetness = np.moveaxis(world.truth(serials)["wetness"], 0, -1)
    local = RegularGridInterpolator((world.lats, world.lons), wetness)(places).T
    local = 0.9 * local + 0.5 * world.rng("gauges").standard_normal(local.shape)
    return normal_rain(serials % 12 + 1, *places.T)[:, 0] * rain_ratio(local)
