"""Which stations or cells a model forecasts."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import numpy as np
import xarray as xr

from ....cache.errors import MeiyuError
from ....cache.months import Season
from ....cache.workspace import Workspace
from ...regions.shapes import Shape, shape_of
from ...regions.specs import Box, region_spec
from .rain import read_rain, seasonal_rain, well_reported

FEWEST_YEARS_OF_RAIN = 10


def predictand(workspace: Workspace, source: str) -> xr.DataArray:
    """Every station; of a grid, the cells in the domain or a region, or all if none is."""
    shapes = [Shape(_domain(workspace), []), *_region_shapes(workspace, workspace.settings.regions).values()]
    rain = _rain_in(workspace, source, shapes)
    return rain if rain.sizes["point"] else read_rain(workspace, source)


def unmodelled(
    workspace: Workspace, source: str, cells: Sequence[str], regions: Iterable[str], season: Season
) -> list[str]:
    """A note on each region that reaches past a model's cells, as one made after training may."""
    domain = _domain(workspace)
    shapes = _region_shapes(workspace, regions)
    shapes = {
        name: shape for name, shape in shapes.items() if _around([domain, shape.box]) != _around([domain])
    }
    if not shapes:
        return []
    rain = _rain_in(workspace, source, list(shapes.values()))
    years = np.isfinite(well_reported(seasonal_rain(rain, season)).values).sum(0)
    lacking = rain.isel(point=(years >= FEWEST_YEARS_OF_RAIN) & ~np.isin(rain["point"].values, cells))
    return [
        f"The model lacks {count} cells of '{name}', whose figures are for the rest. Run `meiyu train` with "
        "it among the workspace's regions."
        for name, shape in shapes.items()
        if (count := shape.holds(lacking["lat"].values, lacking["lon"].values).sum())
    ]


def _rain_in(workspace: Workspace, source: str, shapes: list[Shape]) -> xr.DataArray:
    """Every station, or a grid's cells in any of the shapes."""
    rain = read_rain(workspace, source, _around([shape.box for shape in shapes]))
    if rain.attrs["cell"] is None:
        return rain
    lats, lons = rain["lat"].values, rain["lon"].values
    return rain.isel(point=np.any([shape.holds(lats, lons) for shape in shapes], 0))


def _region_shapes(workspace: Workspace, names: Iterable[str]) -> dict[str, Shape]:
    """Lists of stations have none, and nor has a region whose file is gone: choosing it says so."""
    shapes = {}
    for name in names:
        with suppress(MeiyuError):
            shapes[name] = shape_of(workspace, region_spec(workspace.settings, name))
    return {name: shape for name, shape in shapes.items() if shape}


def _domain(workspace: Workspace) -> Box:
    """Out to the edges of its cells."""
    (south, north, west, east), half = workspace.settings.domain, workspace.settings.resolution / 2
    return south - half, north + half, west - half, east + half


def _around(boxes: list[Box]) -> Box:
    """One box that holds them all, with longitudes counted as in the first: a global grid may be huge."""
    south, north, west, east = np.array(boxes, float).T
    east += 360 * (east < west)
    turn = 360 * np.round((west[0] + east[0] - west - east) / 720)
    return south.min(), north.max(), (west + turn).min(), (east + turn).max()
