"""What the search reads from the workspace: reanalysis, one system's coming months, the wind."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from ....cache.errors import MeiyuError
from ....cache.grids import is_global, spacing, to_grid
from ....cache.months import MONTH_NAMES, Season
from ....cache.progress import Progress, Step
from ....cache.seasonal import Period, by_season
from ....cache.store.holdings import Holding
from ....cache.workspace import Workspace
from ...skill.scores import mean, ratio
from ..record import Layer, Timing

PAST, COMING = range(-5, 1), range(1, 6)
WINDS = ("u850", "v850")


def coarsened(array: xr.DataArray, resolution: float) -> xr.DataArray:
    """Means over blocks of cells, of those that have a value."""
    values, axes = array.values, {}
    for axis, name in ((-2, "lat"), (-1, "lon")):
        lines = axes[name] = array[name].values.astype(float)
        if (size := int(resolution / (spacing(lines) or resolution) + 1e-3)) > 1:
            firsts = np.arange(0, len(lines), size)
            axes[name] = np.add.reduceat(lines, firsts) / np.diff(firsts, append=len(lines))
            sums = np.add.reduceat(np.nan_to_num(values), firsts, axis)
            values = ratio(sums, np.add.reduceat(np.isfinite(values), firsts, axis, dtype=np.float32))
    along = array.dims[0]
    return xr.DataArray(values, {along: array[along].values, **axes}, array.dims, array.name)


def on_years(array: xr.DataArray, years: np.ndarray) -> np.ndarray:
    return array.reindex(year=years).values


def _layer(variable: str, system: str, offset: int, maps: xr.DataArray, years: np.ndarray) -> Layer:
    values = on_years(maps, years).astype(np.float32, copy=False)
    held = np.asarray(np.isfinite(values).any((1, 2)))
    return Layer(variable, system, offset, maps["lat"].values, maps["lon"].values, values, held)


def _grid(workspace: Workspace, variable: str) -> tuple[str, xr.DataArray] | None:
    source = workspace.source_for("reanalysis", variable, "monsoon")
    array = workspace.read("reanalysis", variable, source) if source else None
    return (source, array) if source and array is not None and "lat" in array.dims else None


def reanalysis(
    workspace: Workspace, timing: Timing, years: np.ndarray, progress: Progress
) -> Iterator[tuple[str, Layer]]:
    """Each cached month from five before the start up to it, with its source."""
    settings = workspace.settings.monsoon
    for done, variable in enumerate(settings.fields):
        progress(Step("Reading the fields", done, len(settings.fields)))
        if not (found := _grid(workspace, variable)):
            continue
        for offset in PAST:
            month = timing.start(int(years[0])).plus(offset)
            maps = coarsened(by_season(found[1], Season(month.month, 1)), settings.resolution)
            if maps.size:
                maps = maps.assign_coords(year=maps["year"] + years[0] - month.year)
                yield found[0], _layer(variable, "", offset, maps, years)


def leading_system(workspace: Workspace, timing: Timing, years: np.ndarray) -> str | None:
    """The one in the settings, or else a global one with the newest start, and of those the fullest."""
    settings, starts = workspace.settings.monsoon, {timing.start(int(year)) for year in years}
    systems = workspace.sources("forecast")
    if settings.system and settings.system not in systems:
        raise MeiyuError(
            f"meiyu.toml has the monsoon search the system '{settings.system}', which is not cached."
            " Fetch it, or change `system` under [monsoon]."
        )
    merits = {}
    for system in [settings.system] if settings.system else systems:
        held = [
            each
            for each in workspace.holdings("forecast", system)
            if each.start in starts and each.variable in settings.system_fields and each.place == "grid"
        ]
        own, whole = {each.start for each in held if each.start}, sum(map(_goes_round, held))
        if len(own) >= settings.least_years:
            # A retired version has the longer record, and nothing for the year to be forecast.
            merits[system] = whole > 0, max(own), whole, len(held)
    return max(merits, key=merits.__getitem__, default=None)


def _goes_round(holding: Holding) -> bool:
    assert holding.extent is not None
    return is_global(np.linspace(holding.extent[2], holding.extent[3], holding.shape[-1]))


def coming(
    workspace: Workspace, system: str, timing: Timing, years: np.ndarray, progress: Progress
) -> Iterator[Layer]:
    """The system's ensemble mean in each of the five months after the start, on its oldest start's grid."""
    settings, maps = workspace.settings.monsoon, {}
    starts = {timing.start(int(year)): int(year) for year in years}
    held = [h for h in workspace.holdings("forecast", system) if h.start in starts and h.place == "grid"]
    for done, holding in enumerate(held):
        progress(Step(f"Reading {system}", done, len(held)))
        start, variable = holding.start, holding.variable
        assert start is not None
        periods = [p for step in COMING if (p := Period(start.serial + step)) in holding.periods]
        if variable in settings.system_fields and periods:
            members = workspace.read_forecast(system, start, [variable], periods=periods, whole=True)[
                variable
            ]
            months = members[0].copy(data=mean(members.values, 0).astype(np.float32))
            for period, month in zip(periods, coarsened(months, settings.resolution), strict=True):
                maps.setdefault((variable, period.first - start.serial), {})[starts[start]] = month
    for (variable, offset), by_year in sorted(maps.items()):
        oldest = by_year[min(by_year)]
        lats, lons = oldest["lat"].values, oldest["lon"].values
        values = np.stack([to_grid(each, lats, lons).values for each in by_year.values()])
        stacked = xr.DataArray(values, {"year": list(by_year), "lat": lats, "lon": lons})
        yield _layer(variable, system, offset, stacked, years)


def summer_wind(
    workspace: Workspace, season: Season, years: np.ndarray, ended: int
) -> tuple[np.ndarray | None, list[str]]:
    """On (year, component, cell) over the band of the mechanism test, and notes on where it falls short."""
    settings, winds, notes = workspace.settings.monsoon, {}, []
    (south, north), least = settings.wind_lats, settings.least_years
    for variable in WINDS:
        if (found := _grid(workspace, variable)) and (summers := _summers(found[1], season, ended, least)):
            winds[variable] = coarsened(summers[1].sel(lat=slice(south, north)), settings.resolution)
            notes += [f"The wind test uses {summers[0]} means: {season} is not cached."] * (
                summers[0] != season
            )
    winds = {name: wind for name, wind in winds.items() if wind.size}
    if not winds:
        return None, [
            f"No wind test: {least} {season} seasons of u850 or v850 at latitudes {south:g} to {north:g} are"
            " not cached, so every patch is a candidate. `meiyu fetch --monsoon` gets them."
        ]
    lats, lons = (next(iter(winds.values()))[name].values for name in ("lat", "lon"))
    covered = len(lats) * spacing(lats) / (north - south) * len(lons) * spacing(lons) / 360
    if covered < 0.8:
        notes.append(f"The wind covers {covered:.0%} of the test's band, and the test is made on that part.")
    if len(winds) == 1:
        notes.append(f"The wind test has only {next(iter(winds))}, which makes it harder to pass.")
    parts = [on_years(to_grid(wind, lats, lons), years).reshape(len(years), -1) for wind in winds.values()]
    return np.stack(parts, axis=1), list(dict.fromkeys(notes))


def _summers(
    array: xr.DataArray, season: Season, ended: int, least: int
) -> tuple[Season, xr.DataArray] | None:
    """Means of the season, or else of its longest part, at least half, of which enough years had ended."""
    for length in range(season.length, (season.length - 1) // 2, -1):
        for skipped in range(season.length - length + 1):
            part = Season((season.first + skipped - 1) % len(MONTH_NAMES) + 1, length)
            means = by_season(array, part)
            # A part that ends in December belongs to the next year's season, if that ends in it.
            means = means.assign_coords(year=means["year"] + (part.last > season.last))
            if (means["year"] <= ended).sum() >= least:
                return part, means
    return None
