"""The synthetic world's anomalies, and the law that makes rain of them.

An ENSO-like mode drives a cyclone over the East China Sea. Over central China rain follows the
meridional wind at 700 and 850 hPa and nothing else; away from there it follows 850 hPa humidity.
Each field also has weather of its own, so those that merely move with the wind cannot stand in for it.
"""

from typing import NamedTuple

import numpy as np

from .climate import Fields, bell, climatology, summer

CYCLONE = (29.0, 122.0)
"""Its centre; the northerlies are strongest 13 degrees to the west."""

# Weather is a sum of bell curves on this lattice, so one seed gives the same world on any grid.
_NODE_LATS, _NODE_LONS, _NODE_WIDTH = np.arange(-12, 73, 10.5), np.arange(54, 171, 10.5), 7.5


class _Recipe(NamedTuple):
    spread: float
    """The standard deviation of a month's anomaly."""
    mode: float
    eddy: float
    """The weights of the ENSO-like mode and of the eddies that all fields share."""
    shape: str
    """Which view of those two the field takes."""


_RECIPES = {
    "u200": _Recipe(4.0, -0.3, 0.3, "u"),
    "z500": _Recipe(14.0, 0.65, 0.5, "height"),
    "u500": _Recipe(2.2, 0.35, 0.4, "u"),
    "v500": _Recipe(1.4, 0.35, 0.3, "v"),
    "q500": _Recipe(0.12, 0.2, 0.2, "moisture"),
    "u700": _Recipe(1.8, 0.68, 0.45, "u"),
    "v700": _Recipe(1.4, 0.64, 0.35, "v"),
    "q700": _Recipe(0.09, 0.4, 0.2, "moisture"),
    "u850": _Recipe(1.9, 0.68, 0.45, "u"),
    "v850": _Recipe(1.6, 0.64, 0.35, "v"),
    "q850": _Recipe(0.07, 0.45, 0.2, "moisture"),
    "msl": _Recipe(110.0, 0.6, 0.5, "height"),
    "t2m": _Recipe(0.8, -0.25, -0.3, "v"),
}
PREDICTORS = tuple(_RECIPES)
_LAYERS = (*PREDICTORS, "eddies", "surges", "showers")
WEATHER_SHAPE = (len(_LAYERS), len(_NODE_LATS), len(_NODE_LONS))


class State(NamedTuple):
    """All that varies in the world. The arrays share their leading axes."""

    months: np.ndarray
    """Calendar months, 1 to 12."""
    mode: np.ndarray
    weather: np.ndarray
    """With WEATHER_SHAPE as its last axes."""


def red_noise(rng: np.random.Generator, shape: tuple[int, ...], memory: float, axis: int = 0) -> np.ndarray:
    """Noise of unit variance that keeps `memory` of itself from each month to the next."""
    noise = rng.standard_normal(shape).astype(np.float32)
    months = np.moveaxis(noise, axis, 0)
    for month in range(1, len(months)):
        months[month] = memory * months[month - 1] + (1 - memory**2) ** 0.5 * months[month]
    return noise


def _basis(places: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Bell curves at the nodes and their slopes, scaled to give fields of unit variance."""
    curves = bell(places[:, None], nodes, _NODE_WIDTH)
    slopes = curves * (nodes - places[:, None])
    curves, slopes = (b / np.linalg.norm(b, axis=1, keepdims=True) for b in (curves, slopes))
    return curves.astype(np.float32), slopes.astype(np.float32)


def _cyclone(lat: np.ndarray, lon: np.ndarray) -> Fields:
    """What one unit of the mode does, with peaks near 1."""
    y, x = (lat - CYCLONE[0]) / 10, (lon - CYCLONE[1]) / 13
    low = np.exp(-0.5 * (x**2 + y**2))
    v = 1.65 * x * low
    moisture = bell(lat, 22, 5) * bell(lon, 116, 13) + 0.7 * bell(lat, 45, 5) * bell(lon, 122, 12)
    return {"height": -low, "u": -1.65 * y * low, "v": v, "moisture": moisture}


def _standardised(state: State, lats: np.ndarray, lons: np.ndarray, coupling: float) -> Fields:
    (rows, row_slopes), (columns, column_slopes) = _basis(lats, _NODE_LATS), _basis(lons, _NODE_LONS)
    nodes = dict(zip(_LAYERS, np.moveaxis(state.weather, -3, 0), strict=True))
    own = {name: rows @ values @ columns.T for name, values in nodes.items()}
    # Geostrophic: the shared eddies' winds blow along their height contours.
    eddies = {
        "height": own["eddies"],
        "u": -row_slopes @ nodes["eddies"] @ columns.T,
        "v": rows @ nodes["eddies"] @ column_slopes.T,
        "moisture": -own["eddies"],
    }
    for name in ("v700", "v850"):
        own[name] = 0.85 * own["surges"] + 0.53 * own[name]
    lat, lon = np.meshgrid(lats, lons, indexing="ij")
    cyclone = _cyclone(lat, lon)
    mode = (state.mode[..., None, None] * (0.6 + 0.4 * summer(state.months))).astype(np.float32)
    # A model's rain also answers the mode where it should not: its rain band is out of place.
    misplaced = (1 - coupling) * np.cos(np.radians(18 * (lat - 36) + 9 * (lon - 108)), dtype=np.float32)
    fields = {"showers": own["showers"] + misplaced * mode}
    for name, recipe in _RECIPES.items():
        forced = (recipe.mode * cyclone[recipe.shape]).astype(np.float32) * mode
        rest = (1 - recipe.mode**2 - recipe.eddy**2) ** 0.5
        fields[name] = forced + recipe.eddy * eddies[recipe.shape] + rest * own[name]
    return fields


def wetness(fields: Fields, lats: np.ndarray, lons: np.ndarray, coupling: float) -> np.ndarray:
    """Rain's standardised anomaly. A `coupling` under 1 is a model whose rain heeds its winds too little."""
    lat, lon = np.meshgrid(lats, lons, indexing="ij")
    central = np.clip(1.5 * np.exp(-(((lat - 32) / 7) ** 4) - ((lon - 108) / 9) ** 4), 0, 1)
    wind = 0.53 * (fields["v700"] + fields["v850"])
    driven = central * wind + np.sqrt(1 - central**2) * 0.8 * fields["q850"]
    return 0.92 * coupling * driven + (1 - (0.92 * coupling) ** 2) ** 0.5 * fields["showers"]


def rain_ratio(standardised: np.ndarray) -> np.ndarray:
    """Rain over its normal: gamma-like (Wilson-Hilferty), with a month's spread a third of its mean."""
    return np.clip(0.988 + 0.11 * standardised, 0, None) ** 3


def realise(state: State, lats: np.ndarray, lons: np.ndarray, coupling: float = 1.0) -> Fields:
    """The 13 predictors and `tp` (mm a day) on (..., lat, lon), and rain's `wetness`."""
    normal, anomalies = climatology(state.months, lats, lons), _standardised(state, lats, lons, coupling)
    fields: Fields = {"wetness": wetness(anomalies, lats, lons, coupling).astype(np.float32)}
    fields["tp"] = normal["tp"] * rain_ratio(fields["wetness"])
    for name, recipe in _RECIPES.items():
        # Humidity varies in proportion to itself, which keeps it above zero.
        scale = normal[name] if recipe.shape == "moisture" else 1
        fields[name] = normal[name] + recipe.spread * scale * anomalies[name]
    return fields
