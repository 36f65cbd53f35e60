"""Vapour transport between 850 and 500 hPa, and its divergence on the sphere."""

from collections.abc import Mapping

import numpy as np

GRAVITY = 9.80665
EARTH_RADIUS = 6.371e6
# The Pa that the trapezoidal rule gives each level.
LAYERS = {850: 7500.0, 700: 17500.0, 500: 10000.0}
INGREDIENTS = tuple(f"{name}{level}" for level in LAYERS for name in "quv")


def vapour_transport(fields: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Eastward and northward (1/g) ∫ q V dp in kg m-1 s-1, from the full values of `INGREDIENTS`."""

    def along(wind: str) -> np.ndarray:
        layers = [depth * fields[f"q{level}"] * fields[f"{wind}{level}"] for level, depth in LAYERS.items()]
        return np.sum(layers, axis=0) / GRAVITY

    return along("u"), along("v")


def divergence(u: np.ndarray, v: np.ndarray, lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
    """(∂u/∂λ + ∂(v cos φ)/∂φ) / (a cos φ) over the last two axes, (lat, lon), to second order.

    It is NaN at a pole, where the formula has no value, and on a grid of one row or column.
    """
    if min(len(lats), len(lons)) < 2:
        return np.full(u.shape, np.nan)
    phi, lam = np.radians(lats, dtype=float), np.radians(lons, dtype=float)
    cosine = np.cos(phi)[:, None]
    zonal = np.gradient(u, lam, axis=-1, edge_order=2 if len(lam) > 2 else 1)
    meridional = np.gradient(v * cosine, phi, axis=-2, edge_order=2 if len(phi) > 2 else 1)
    return (zonal + meridional) / (EARTH_RADIUS * np.where(cosine > 1e-9, cosine, np.nan))
