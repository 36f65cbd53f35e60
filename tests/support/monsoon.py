"""Worlds for the monsoon ensemble: the real recipe, and small synthetic ones with a precursor or without."""

from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter

from meiyu.cache.months import Month
from meiyu.cache.settings import Settings
from meiyu.cache.workspace import Workspace
from meiyu.engine.demo.files import write_months, write_starts

FIRST, LAST = 1981, 2020
SERIALS = np.arange(Month(FIRST - 1, 1).serial, Month(LAST + 1, 1).serial + 1)
GLOBE = np.arange(-40.0, 41, 10), np.arange(0.0, 360, 10)
ASIA = np.arange(5.0, 41, 5), np.arange(65.0, 146, 5)
# Across the seam of the longitudes.
PRECURSOR = (-20, 0)
FEW = {"windows": (15, 30), "caps": (0.2,), "floors": (0.3,), "shuffles": 2}


def recipe(real_data, folder):
    workspace = Workspace.create(folder, Settings.checked(climatology=(1981, 2010)))
    china, monsoon = real_data / "china", real_data / "monsoon"
    for name in ("z500", "z200"):
        workspace.add([china / f"ncep_{name}.nc"], "reanalysis", variable=name, units="m")
    fields = [china / "ncep_slp.nc", *monsoon.glob("hadisst_*.nc"), monsoon / "erai_wind850_jjas.nc"]
    workspace.add(fields, "reanalysis")
    workspace.add([monsoon / "gpcp.nc"], "observed")
    return workspace


def signal(seed=0):
    """One number for each summer from FIRST - 1 on."""
    return np.random.default_rng([seed, 1]).standard_normal(LAST - FIRST + 4)


def weather(strength, seed=0, precursor=True):
    """Monthly sst, u850, v850 and tp. The signal shows in the sea in November, and in the next summer."""
    rng, months = np.random.default_rng(seed), SERIALS % 12 + 1
    year = SERIALS // 12 - SERIALS[0] // 12

    def noise(grid):
        smooth = gaussian_filter(rng.standard_normal((len(SERIALS), *map(len, grid))), (0, 1, 1), mode="wrap")
        return smooth / smooth.std()

    lat, lon = np.meshgrid(*GLOBE, indexing="ij")
    patch = (abs(lat - PRECURSOR[0]) <= 10) & (abs((lon + 180) % 360 - 180) <= 30)
    before = strength * (signal(seed)[year + 1] * (months == 11))[:, None, None]
    wet = ((months >= 5) & (months <= 9))[:, None, None]
    summer = strength * signal(seed)[year][:, None, None] * wet
    return {
        "sst": 295 + 0.3 * noise(GLOBE) + precursor * before * patch,
        "u850": noise(GLOBE) + summer * (lon < 180),
        "v850": noise(GLOBE),
        "tp": (1 + 6 * wet) * np.exp(0.15 * noise(ASIA) + 0.15 * summer),
    }


def workspace_of(root, fields, /, first=0, climatology=(1991, 2020), **monsoon):
    """`first` is how many months of the rain are cut off its beginning."""
    settings = Settings.checked(synthetic=True, climatology=climatology, monsoon=monsoon)
    workspace, root = Workspace.create(root, settings), Path(root)
    if upper := {name: values.astype("float32") for name, values in fields.items() if name != "tp"}:
        workspace.add([write_months(root / "fields.nc", upper, SERIALS, *GLOBE)], "reanalysis")
    if "tp" in fields:
        rain = {"tp": fields["tp"][first:].astype("float32")}
        workspace.add([write_months(root / "rain.nc", rain, SERIALS[first:], *ASIA)], "observed")
    return workspace


def add_system(workspace, fields, month, grid=GLOBE, name="mock", years=range(FIRST + 12, LAST + 1)):
    """A system that starts in that month and foresees the next six months of the fields, in two members."""
    starts = [Month(year, month) for year in years]
    rows = np.array([start.serial for start in starts])[:, None] + np.arange(6) - SERIALS[0]
    members = {key: np.stack([values[rows]] * 2).astype("float32") for key, values in fields.items()}
    file = write_starts(workspace.root / f"{name}{month}.nc", members, starts, *grid)
    workspace.add([file], "forecast", source=name, whole=True)
