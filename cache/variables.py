"""The variable table: what meiyu keeps, in which units, and what producers call it."""

import difflib
import re
from dataclasses import dataclass

from .errors import UsageError


@dataclass(frozen=True)
class Variable:
    name: str
    long_name: str
    units: str
    kind: str
    """Which units convert to its own: a key of `units.CONVERSIONS`."""
    limits: tuple[float, float]
    """No monthly mean lies outside these. For rain they are millimetres a day."""
    standard_name: str = ""
    aliases: tuple[str, ...] = ()
    """Producers' names for it, in lower case. On a pressure level they name the quantity alone."""
    level: int | None = None
    """Hectopascals."""

    @property
    def is_index(self) -> bool:
        return self.kind == "index"


def _on_levels(
    letter: str, name: str, units: str, kind: str, aliases: str, limits: dict[int, tuple[float, float]]
) -> list[Variable]:
    names = (letter, *aliases.split())
    return [
        Variable(f"{letter}{level}", f"{level} hPa {name}", units, kind, span, names[1], names, level)
        for level, span in limits.items()
    ]


def _single(name: str, long: str, units: str, kind: str, limits: tuple[float, float], names: str) -> Variable:
    return Variable(name, long, units, kind, limits, names.split()[0], tuple(names.split()))


def _index(name: str, long_name: str, aliases: str) -> Variable:
    return Variable(name, f"{long_name} anomaly", "K", "index", (-8, 8), "", tuple(aliases.split()))


_WIND = (-150.0, 150.0)
# In each list of aliases the CF standard name comes first.
_TABLE = [
    *_on_levels(
        "u", "eastward wind", "m s-1", "speed",
        "eastward_wind ua uwnd uwind ugrd ugrdprs u_component_of_wind",
        dict.fromkeys((200, 500, 700, 850), _WIND),
    ),
    *_on_levels(
        "v", "northward wind", "m s-1", "speed",
        "northward_wind va vwnd vwind vgrd vgrdprs v_component_of_wind",
        dict.fromkeys((200, 500, 700, 850), _WIND),
    ),
    *_on_levels(
        "z", "geopotential height", "gpm", "height",
        "geopotential_height geopotential zg hgt gh gph h hgtprs",
        {50: (16500, 22500), 200: (9500, 13500), 500: (4200, 6400), 850: (600, 1950)},
    ),
    *_on_levels(
        "q", "specific humidity", "kg kg-1", "humidity", "specific_humidity hus shum spfh qv spfhprs",
        dict.fromkeys((500, 700, 850), (-0.001, 0.05)),
    ),
    *_on_levels(
        "t", "temperature", "K", "temperature", "air_temperature temperature ta air tmp temp tmpprs",
        {50: (160, 280)},
    ),
    _single(
        "msl", "mean sea level pressure", "Pa", "pressure", (87000, 115000),
        "air_pressure_at_mean_sea_level air_pressure_at_sea_level slp psl mslp prmsl prmslmsl"
        " sea_level_pressure mean_sea_level_pressure pressure_reduced_to_msl",
    ),
    _single(
        "t2m", "2 m temperature", "K", "temperature", (180, 335),
        "air_temperature 2t tas tref trefht tmp2m temp2m 2m_temperature t_2m temperature_2m",
    ),
    # Models fill land and ice with skin temperature, hence the width.
    _single(
        "sst", "sea surface temperature", "K", "temperature", (190, 330),
        "sea_surface_temperature tos analysed_sst sea_surface_foundation_temperature",
    ),
    _single(
        "sic", "sea ice concentration", "1", "fraction", (-0.01, 1.01),
        "sea_ice_area_fraction siconc siconca ci icec frseaice sea_ice_cover",
    ),
    # The wettest month on record, at Cherrapunji in July 1861, had 300 mm a day.
    _single(
        "tp", "precipitation", "mm", "rain", (-0.1, 400),
        "lwe_thickness_of_precipitation_amount precipitation_flux precipitation_amount precipitation_rate"
        " lwe_precipitation_rate rainfall_amount thickness_of_rainfall_amount rainfall_rate rainfall_flux"
        " tprate mtpr pr pre prec precip prcp prate precipitation rain rainfall rr rf rfe ppt"
        " prect prectot prectotcorr tpratsfc apcp total_precipitation precipitationcal precip_mm rain_mm",
    ),
    _single(
        "sd", "snow depth as water", "m", "snow", (-0.001, 100),
        "lwe_thickness_of_surface_snow_amount surface_snow_amount snw weasd swe sdwe snomas",
    ),
    _single(
        "swvl1", "top-layer soil moisture", "m3 m-3", "fraction", (-0.05, 1.01),
        "volume_fraction_of_condensed_water_in_soil soilw sfmc soil_moisture volumetric_soil_water_layer_1",
    ),
    _single(
        "stl1", "top-layer soil temperature", "K", "temperature", (180, 345),
        "soil_temperature tsoil1 soil_temperature_level_1",
    ),
    _index("nino4", "Niño-4", "nina4"),
    _index("nino34", "Niño-3.4", "nina34 nino3.4"),
    _index("nino3", "Niño-3", "nina3"),
    _index("nino12", "Niño-1+2", "nina1 nino1+2"),
]  # fmt: skip

VARIABLES = {variable.name: variable for variable in _TABLE}
# These name a temperature at any height.
_NEEDS_HEIGHT = {"air_temperature"}


def identify(name: str, level: float | None = None) -> str | None:
    """Our name for what a producer calls `name`, on a pressure level in hPa if it lies on one."""
    # ecCodes calls a mean over time in GRIB 2 avg_u, avg_2t and so on.
    name = name.strip().lower().replace("ñ", "n").removeprefix("avg_")
    name = re.sub(r"^nino[ _-]*([0-9._+]*[0-9])([ _]*anom[a-z]*)?$", r"nino\1", name)
    if level is None and (match := re.fullmatch(r"([a-z]+)[_.-]?([0-9]{2,3})(?:hpa|mb)?", name)):
        on_level = identify(match[1], float(match[2]))
        if on_level:
            return on_level
    for variable in _TABLE:
        if variable.level == level and (name == variable.name or name in variable.aliases):
            return None if name in _NEEDS_HEIGHT and level is None else variable.name
    return None


def on_levels(name: str) -> list[str]:
    """The variables that `name` could be, were its pressure level known."""
    return [variable.name for variable in _TABLE if variable.level and name.lower() in variable.aliases]


def lookup(name: str) -> Variable:
    """The variable that a user means by `name`."""
    if known := identify(name):
        return VARIABLES[known]
    near = on_levels(name) or difflib.get_close_matches(name.lower(), VARIABLES, n=2)
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise UsageError(f"'{name}' is not a variable that meiyu knows.{hint} It knows {', '.join(VARIABLES)}.")
