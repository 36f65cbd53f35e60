"""The synthetic world's mean state: a sketch of the Asian monsoon, made of bell curves."""

import numpy as np

Fields = dict[str, np.ndarray]


def bell(values: np.ndarray, centre: float | np.ndarray, width: float | np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * ((values - centre) / width) ** 2)


def summer(months: np.ndarray) -> np.ndarray:
    """1 in mid-July and 0 in mid-January, shaped to broadcast over (lat, lon)."""
    return (0.5 + 0.5 * np.cos(2 * np.pi * (months - 7) / 12))[..., None, None]


def normal_rain(months: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    """In mm a day: wet in the south-east and over India, and a desert in the north-west."""
    east_asia = bell(lat, 22, 17) * bell(lon, 122, 19)
    india = bell(lat, 18, 8) * bell(lon, 85, 13)
    return 0.3 + 5 * bell(lat, 3, 7) + (0.8 + 7 * summer(months) ** 2) * np.maximum(east_asia, 1.3 * india)


def climatology(months: np.ndarray, lats: np.ndarray, lons: np.ndarray) -> Fields:
    """Each field on (*months.shape, lat, lon), in the cache's units but for `tp`, in mm a day."""
    lat, lon = np.meshgrid(lats, lons, indexing="ij")
    warm = summer(months)
    monsoon = 1.5 * warm - 0.5  # The low-level flow reverses in winter.
    ridge = 17 + 10 * warm
    jet = bell(lat, 30 + 11 * warm, 6.5) * (0.75 + 0.25 * bell(lon, 140, 25) + 0.2 * warm * bell(lon, 90, 15))
    westerlies = bell(lat, 35 + 10 * warm, 10)
    # The subtropical high, with a clockwise flow about its ridge.
    high = bell(lat, ridge, 8) * bell(lon, 160, 27) * (0.4 + 0.6 * warm)
    high_u, high_v = 7 * high * (lat - ridge) / 8, 5 * high * (160 - lon) / 27
    trough = bell(lat, 22, 8) * bell(lon, 82, 16)
    low_u = monsoon * 12 * bell(lat, 11, 7) * bell(lon, 70, 30) + high_u
    low_v = monsoon * (4 * bell(lat, 24, 10) * bell(lon, 112, 10) + 3 * bell(lat, 15, 9) * bell(lon, 90, 7))
    poleward = np.clip(lat - ridge - 3, 0, None)
    moist = bell(lat, 6 + 12 * warm, 17 + 7 * warm) * (1 - 0.4 * bell(lat, 40, 9) * bell(lon, 80, 20))
    continent = bell(lat, 45, 14) * bell(lon, 98, 24)
    plateau = bell(lat, 33, 4) * bell(lon, 88, 10)
    fields = {
        "u200": (62 - 32 * warm) * jet - (4 + 18 * warm) * bell(lat, 10, 9) * bell(lon, 75, 40),
        "z500": 5862 + 48 * high - 28 * warm * trough - (560 - 290 * warm) * (1 - bell(poleward, 0, 15)),
        "u500": (22 - 13 * warm) * westerlies + 0.15 * low_u + 0.7 * high_u - 2 * bell(lat, 8, 8),
        "v500": 0.25 * low_v + 0.7 * high_v,
        "q500": 0.0003 + 0.0032 * moist**1.5,
        "u700": (11 - 6 * warm) * westerlies + 0.7 * low_u,
        "v700": 0.7 * low_v + 0.9 * high_v,
        "q700": 0.0006 + 0.0078 * moist,
        "u850": (6 - 4 * warm) * westerlies + low_u,
        "v850": low_v + high_v,
        "q850": 0.001 + 0.012 * moist,
        "msl": 101000 + 900 * high - 800 * monsoon * trough + (2000 - 2500 * warm) * continent,
        "t2m": 301 - (48 - 35 * warm) * (1 - bell(lat, 5 + 12 * warm, 26)) - 16 * plateau,
        "tp": normal_rain(months, lat, lon),
    }
    return {name: values.astype(np.float32) for name, values in fields.items()}
