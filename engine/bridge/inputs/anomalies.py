"""The model's inputs, from reanalysis or from a forecast system, on one base."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import xarray as xr

from ....cache.grids import to_grid
from ....cache.months import Season
from ....cache.seasonal import by_season
from ....cache.workspace import Workspace
from ...skill.scores import mean
from .ensembles import within
from .folds import Fold, Periods
from .layout import Layout
from .scaling import FEWEST_YEARS, Climate, standardise
from .summaries import Summary


class Yearly(NamedTuple):
    """One season's fields, on (year, predictor, lat, lon)."""

    years: np.ndarray
    fields: np.ndarray

    def at(self, years: Sequence[int] | np.ndarray) -> np.ndarray:
        return self.fields[np.searchsorted(self.years, years)]

    def only(self, rows: np.ndarray) -> "Yearly":
        return Yearly(self.years[rows], self.fields[rows])


def read_reanalysis(
    workspace: Workspace, sources: Mapping[str, str], layout: Layout, seasons: Sequence[Season]
) -> dict[Season, Yearly]:
    """Each variable's months are let go before the next variable is read."""
    found: dict[Season, list[xr.DataArray]] = {season: [] for season in seasons}
    for variable, source in sources.items():
        # With none of those months cached, all are read, to give seasons with no years.
        periods = within(workspace.periods("reanalysis", source, variable), seasons) or None
        months = workspace.read("reanalysis", variable, source, periods=periods, box=layout.box)
        months = to_grid(months, layout.lats, layout.lons)
        for season, arrays in found.items():
            arrays.append(by_season(months, season).transpose("year", ...))
    return {season: _stacked(found.pop(season)) for season in list(found)}


def _stacked(found: Sequence[xr.DataArray]) -> Yearly:
    """Every year that any of the arrays has; NaN for those that lack it."""
    years = np.unique(np.concatenate([array["year"].values for array in found])).astype(int)
    fields = np.full((len(years), len(found), *found[0].shape[1:]), np.nan, np.float32)
    for index, array in enumerate(found):
        fields[np.searchsorted(years, array["year"].values), index] = array.values
    return Yearly(years, fields)


def whole(yearly: Yearly, covered: np.ndarray) -> Yearly:
    gaps = (np.isnan(yearly.fields) & covered).sum(axis=(1, 2, 3))
    return yearly.only(gaps == 0) if gaps.any() else yearly


def base_years(hindcasts: np.ndarray, season: Season, fold: Fold) -> np.ndarray:
    """The hindcasts that make a system's climatology in a fold; none if too few are left."""
    years = hindcasts[fold.trains(Periods.of(season, hindcasts))]
    return years if len(years) >= FEWEST_YEARS else years[:0]


def system_inputs(summary: Summary, climate: Climate, covered: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Ensemble means less the system's own mean, over its members' spread: a weak signal stays weak."""
    return standardise(Yearly(summary.years, summary.fields).at(years), *climate) * covered


def base_shift(reanalysis: Yearly, base: np.ndarray, climate: Climate) -> np.ndarray:
    """How the reanalysis in a system's hindcast years differs from the years it was standardised on."""
    shared = reanalysis.fields[np.isin(reanalysis.years, base)]
    if len(shared) < FEWEST_YEARS:
        return np.zeros(reanalysis.fields.shape[1:], np.float32)
    return standardise(mean(shared, 0), *climate)
