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
from .ensembles import Summary
from .folds import Fold, Periods
from .scaling import FEWEST_YEARS, Scaling, standardise


class Yearly(NamedTuple):
    """One season's fields, on (year, predictor, lat, lon)."""

    years: np.ndarray
    fields: np.ndarray

    def at(self, years: Sequence[int] | np.ndarray) -> np.ndarray:
        return self.fields[np.searchsorted(self.years, years)]

    def only(self, rows: np.ndarray) -> "Yearly":
        return Yearly(self.years[rows], self.fields[rows])


def read_reanalysis(
    workspace: Workspace, sources: Mapping[str, str], lats: np.ndarray, lons: np.ndarray
) -> list[xr.DataArray]:
    box = (lats[0], lats[-1], lons[0], lons[-1])
    return [to_grid(workspace.read("reanalysis", *pair, box=box), lats, lons) for pair in sources.items()]


def reanalysis_season(arrays: Sequence[xr.DataArray], season: Season) -> Yearly:
    """Every year that any of the arrays has; NaN for those that lack it."""
    found = [by_season(array, season).transpose("year", ...) for array in arrays]
    years = np.unique(np.concatenate([array["year"].values for array in found])).astype(int)
    fields = np.full((len(years), len(found), *found[0].shape[1:]), np.nan, np.float32)
    for index, array in enumerate(found):
        fields[np.searchsorted(years, array["year"].values), index] = array.values
    return Yearly(years, fields)


def whole(yearly: Yearly, covered: np.ndarray) -> Yearly:
    return yearly.only((np.isnan(yearly.fields) & covered).sum(axis=(1, 2, 3)) == 0)


def hindcast_years(summary: Summary, covered: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The starts that are whole and whose season has been observed."""
    return np.intersect1d(summary.years[~summary.lacks(covered).any(1)], observed)


def base_years(hindcasts: np.ndarray, season: Season, fold: Fold) -> np.ndarray:
    """The hindcasts that make a system's climatology in a fold; none if too few are left."""
    years = hindcasts[fold.trains(Periods.of(season, hindcasts))]
    return years if len(years) >= FEWEST_YEARS else years[:0]


def system_inputs(summary: Summary, base: np.ndarray, covered: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Ensemble means less the system's own mean, over its members' spread: a weak signal stays weak."""
    return standardise(Yearly(summary.years, summary.fields).at(years), *summary.climate(base)) * covered


def base_shift(reanalysis: Yearly, base: np.ndarray, scaling: Scaling, season: Season) -> np.ndarray:
    """How the reanalysis in a system's hindcast years differs from the years it was standardised on."""
    shared = reanalysis.fields[np.isin(reanalysis.years, base)]
    if len(shared) < FEWEST_YEARS:
        return np.zeros(reanalysis.fields.shape[1:], np.float32)
    return scaling.apply(mean(shared, 0), season.first - 1)
