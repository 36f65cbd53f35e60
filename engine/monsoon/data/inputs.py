"""From a workspace and a question to the record, and the years that it can forecast."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from ....cache.errors import MeiyuError
from ....cache.grids import is_global
from ....cache.months import Season
from ....cache.progress import Progress, Step
from ....cache.seasonal import by_season
from ....cache.workspace import Workspace
from ...results.monsoon import Mode
from ..names import INDICES, Question
from ..record import Record, Timing
from . import fields
from .climate import describe
from .indices import LEAST_COVERAGE, Land, index_series, index_shape, land_of
from .years import Years, plan

_AFRO_ASIA = (-5.0, 45.0, -20.0, 145.0)
_MARGIN = 10
# A start can run ahead of the observed rain by this many seasons.
_YEARS_AHEAD = 10
_GET = "Add it with `meiyu add FILE --as {}`, or run `meiyu fetch --monsoon`."


class Inputs(NamedTuple):
    question: Question
    synthetic: bool
    record: Record
    years: Years
    land: Land
    climate: xr.Dataset
    modes: list[Mode]
    sources: dict[str, str]
    notes: list[str]


def _rain(workspace: Workspace, index: str) -> tuple[str, xr.DataArray, Land]:
    source = workspace.source_for("observed", "tp", "monsoon")
    if source is None:
        raise MeiyuError(
            f"The monsoon needs a grid of observed rain, and none is cached. {_GET.format('observed')}"
        )
    south, north, west, east = index_shape(workspace, index).outline(index, workspace.settings.domain).box
    around = (max(south - _MARGIN, -90), min(north + _MARGIN, 90), west - _MARGIN, east + _MARGIN)
    rain = workspace.read("observed", "tp", source, box=_AFRO_ASIA if index in INDICES else around)
    if "lat" not in rain.dims:
        raise MeiyuError(
            f"The monsoon needs a grid of observed rain, and '{source}' holds stations."
            f" {_GET.format('observed')}"
        )
    return source, rain, land_of(workspace, index, rain)


def gather(workspace: Workspace, question: Question, progress: Progress) -> Inputs:
    settings, timing = workspace.settings, Timing(Season.parse(question.season), question.lead)
    progress(Step("Reading the rain", 0, 1))
    source, rain, land = _rain(workspace, question.index)
    summers = by_season(rain, timing.season)
    if not summers.size:
        raise MeiyuError(
            f"The rain of '{source}' holds no whole {timing.season} season. Choose another --season."
        )
    series, coverage = index_series(summers, land.shares(rain))
    if np.isnan(series).all():
        raise MeiyuError(
            f"The rain of '{source}' covers {coverage.max():.0%} of the land of {question.index}, and an"
            f" index needs {LEAST_COVERAGE:.0%}. Add a wider grid, or give --index a box S,N,W,E on this one."
        )
    observed = summers["year"].values[np.isfinite(series)]
    years = np.arange(observed[0], observed[-1] + _YEARS_AHEAD + 1)
    index = np.full(len(years), np.nan)
    index[observed - years[0]] = series[np.isfinite(series)]

    found = list(fields.reanalysis(workspace, timing, years, progress))
    # What was cached after the start must not even decide which system and which wind are read.
    newest = int(years[-1]) if question.year is None else question.year
    if system := fields.leading_system(workspace, timing, years[years <= newest]):
        found += [(system, layer) for layer in fields.coming(workspace, system, timing, years, progress)]
    if not found:
        raise MeiyuError(
            f"There is no field to search: no reanalysis holds monthly {', '.join(settings.monsoon.fields)}."
            f" {_GET.format('reanalysis')}"
        )
    wind, notes = fields.summer_wind(workspace, timing.season, years, timing.last_ended(newest))
    record = Record(timing, settings.monsoon, years, index, [layer for _, layer in found], wind)
    chosen = plan(record, question, settings.climatology)

    if (least := coverage[np.isfinite(series)].min()) < 0.95:
        notes.append(f"In some years the rain covers only {least:.0%} of the region's land.")
    if any(layer.system and not is_global(layer.lons) for layer in record.layers):
        notes.append(f"Fields of {system} are cached for only part of the globe, and are searched there.")
    seen = summers.sel(year=summers["year"] <= timing.last_ended(chosen.target))
    before = rain.sel(time=slice(None, str(timing.start(chosen.target))))
    climate, modes = describe(before, seen, _lands(workspace, land, rain), record.years[chosen.normal])
    sources = {"tp": source} | {layer.field: name for name, layer in found}
    return Inputs(
        question, settings.synthetic, record, chosen, land, climate, modes, sources, notes + chosen.notes
    )


def _lands(workspace: Workspace, own: Land, rain: xr.DataArray) -> dict[str, np.ndarray]:
    """The land area in each cell, for the index and for those of the paper's others that the grid covers."""
    areas = {}
    for name in INDICES if own.outline.name in INDICES else [own.outline.name]:
        land = own if name == own.outline.name else land_of(workspace, name, rain)
        if (shares := land.shares(rain)).sum() >= LEAST_COVERAGE:
            areas[name] = shares * np.cos(np.radians(land.lats)).sum()
    return areas
