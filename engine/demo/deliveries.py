"""The world's data, as the files that its producers would hand over."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...cache.months import Month
from . import files, tropics
from .climate import Fields
from .sizes import Size
from .stations import gauge_rain, place_stations
from .weather import PREDICTORS
from .world import NEWEST, SYSTEMS, System, World

_FIRST_YEAR = 1981


class Delivery(NamedTuple):
    """One call of `add`."""

    name: str
    role: str
    source: str
    write: Callable[[Path], Path]
    """Writes the file at a path that lacks its ending."""


def _only(fields: Fields, *names: str) -> Fields:
    return {name: fields[name] for name in names}


def _reanalysis(world: World, stem: Path) -> Path:
    months = world.past(_FIRST_YEAR)
    fields = _only(world.truth(months), *PREDICTORS)
    return files.write_months(stem.with_suffix(".nc"), fields, months, world.lats, world.lons)


def _gauges(world: World, size: Size, stem: Path) -> Path:
    months, stations = world.past(_FIRST_YEAR), place_stations(world, size.station_spacing)
    return files.write_stations(
        stem.with_suffix(".csv"), stations, gauge_rain(world, stations, months), months
    )


def _nino4(world: World, stem: Path) -> Path:
    kelvin = world.nino4(world.past(_FIRST_YEAR))
    return files.write_nino4(stem.with_suffix(".data"), kelvin, _FIRST_YEAR)


def _simulation(world: World, size: Size, stem: Path) -> Path:
    months = Month(NEWEST.year - size.simulated_years, 1).serial + np.arange(12 * size.simulated_years)
    fields = _only(world.simulation(1, months), *PREDICTORS, "tp")
    return files.write_months(stem.with_suffix(".nc"), fields, months, world.lats, world.lons)


def _tropics(world: World, make: Callable[[World, np.ndarray], tropics.Gridded], stem: Path) -> Path:
    months = world.past(_FIRST_YEAR)
    fields, lats, lons = make(world, months)
    return files.write_months(stem.with_suffix(".nc"), fields, months, lats, lons)


def _starts(world: World, size: Size, system: System, month: int, stem: Path) -> Path:
    starts = [Month(year, month) for year in range(size.first_hindcast, NEWEST.year + 1)]
    starts = [start for start in starts if not (system.late and start == NEWEST)]
    fields = _only(world.forecast(system, starts, size.members), *PREDICTORS, "tp")
    return files.write_starts(stem.with_suffix(".nc"), fields, starts, world.lats, world.lons)


def deliveries(world: World, size: Size) -> list[Delivery]:
    return [
        Delivery("reanalysis", "reanalysis", "mock-reanalysis", partial(_reanalysis, world)),
        Delivery("stations", "observed", "mock-gauges", partial(_gauges, world, size)),
        Delivery("nino4", "index", "mock-indices", partial(_nino4, world)),
        Delivery("simulation", "simulation", "mock-climate", partial(_simulation, world, size)),
        Delivery("sst", "reanalysis", "mock-global", partial(_tropics, world, tropics.sea_surface)),
        Delivery("wind", "reanalysis", "mock-global", partial(_tropics, world, tropics.tropical_wind)),
        Delivery("rain", "observed", "mock-grid", partial(_tropics, world, tropics.monsoon_rain)),
        *(
            Delivery(f"{s.name}-{month:02d}", "forecast", s.name, partial(_starts, world, size, s, month))
            for s in SYSTEMS[: size.systems]
            for month in size.start_months
        ),
    ]
