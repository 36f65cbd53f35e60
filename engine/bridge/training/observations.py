"""The observed record that the models are fitted on: rain, paired with reanalysis or else with hindcasts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from ....cache.errors import MeiyuError
from ....cache.months import Season
from ....cache.progress import Progress, Step, quiet
from ....cache.workspace import Workspace
from ..inputs import anomalies
from ..inputs.anomalies import Yearly
from ..inputs.folds import Fold, Periods
from ..inputs.layout import Layout
from ..inputs.points import FEWEST_YEARS_OF_RAIN, predictand
from ..inputs.rain import seasonal_rain, well_reported
from ..inputs.scaling import Scaling
from ..inputs.summaries import Summary, summarise
from ..inputs.table import Table
from ..memo import memoised
from ..reach import reaches

FEWEST_SCORED = 10
KEPT_BYTES = 100_000_000


def all_seasons(length: int) -> list[Season]:
    return [Season(first, length) for first in range(1, 13)]


@dataclass
class Observations:
    workspace: Workspace
    progress: Progress

    def __post_init__(self) -> None:
        workspace, settings = self.workspace, self.workspace.settings
        self.predictors = list(settings.predictors)
        self.length = Season.parse(settings.season).length
        source = workspace.source_for("observed", "tp")
        if source is None:
            raise MeiyuError("There is no observed rain to train on. Add it: meiyu add FILE --as observed")
        self.observed = source
        self.notes: list[str] = []
        self.sources = self._reanalysis_sources()
        self.rain = self._long_records(predictand(workspace, source))
        self.totals = {
            season: well_reported(seasonal_rain(self.rain, season))
            for length in {self.length, 1}
            for season in all_seasons(length)
        }
        everywhere = np.ones((len(self.predictors), len(settings.lats), len(settings.lons)), bool)
        places = self.rain["lat"].values, self.rain["lon"].values
        self.layout = Layout(np.asarray(settings.lats), np.asarray(settings.lons), *places, everywhere)
        if self.sources:
            self.progress(Step("Reading reanalysis", 0, 1))
        self.layout = replace(self.layout, covered=self._covered())

    def __reduce__(self) -> tuple:
        """A worker reads the record from the cache, which is quicker than being sent it."""
        return Observations, (self.workspace, quiet)

    def _reanalysis_sources(self) -> dict[str, str]:
        """Empty when the transfer is to be fitted on hindcasts."""
        workspace = self.workspace
        found = {name: workspace.source_for("reanalysis", name) for name in self.predictors}
        missing = [name for name, source in found.items() if source is None]
        if not missing:
            return {name: source for name, source in found.items() if source}
        if not self.systems:
            raise MeiyuError(
                f"No reanalysis of {', '.join(missing)} is cached, and no system has every predictor. "
                "Add them with `meiyu add FILE --as reanalysis`, or change `predictors` in meiyu.toml."
            )
        self.notes.append(f"With no reanalysis of {', '.join(missing)}, the model is fitted on hindcasts.")
        return {}

    @cached_property
    def systems(self) -> list[str]:
        """Those that hold every predictor."""
        held = {s: self.workspace.variables("forecast", s) for s in self.workspace.sources("forecast")}
        return [system for system, variables in held.items() if set(self.predictors) <= set(variables)]

    def _long_records(self, rain: xr.DataArray) -> xr.DataArray:
        totals = (well_reported(seasonal_rain(rain, season)) for season in all_seasons(self.length))
        years = np.max([one.notnull().values.sum(0) for one in totals], axis=0)
        enough = years >= FEWEST_YEARS_OF_RAIN
        if not enough.any():
            raise MeiyuError(
                f"Training needs {FEWEST_YEARS_OF_RAIN} years of rain in {self.length}-month seasons, and "
                f"{self.observed} has {years.max()}. Add more, or change `season` in meiyu.toml."
            )
        # A grid's sea cells were never meant to be points.
        short = rain["point"].values[~enough & ((years > 0) | (rain.attrs["cell"] is None))]
        if len(short):
            named = ", ".join(short[:5]) + ", ..." * (len(short) > 5)
            self.notes.append(
                f"{len(short)} points with under {FEWEST_YEARS_OF_RAIN} years are left out: {named}."
            )
        return rain.isel(point=enough)

    @cached_property
    def _reanalysis(self) -> dict[Season, Yearly]:
        found = anomalies.read_reanalysis(self.workspace, self.sources, self.layout, list(self.totals))
        return {s: y.only(np.isin(y.years, self.totals[s]["year"].values)) for s, y in found.items()}

    def shed(self) -> None:
        """Gives up a large reanalysis while a network trains. The next table reads it again."""
        if sum(yearly.fields.nbytes for yearly in vars(self).get("_reanalysis", {}).values()) > KEPT_BYTES:
            del self._reanalysis

    def _summaries(self, length: int) -> Iterator[tuple[Season, Summary]]:
        for system in self.systems:
            starts = [start.month for start in self.workspace.starts(system)]
            for month in sorted(set(starts)):
                if starts.count(month) >= self.workspace.settings.training.min_hindcasts:
                    seasons = [season for season, totals in self.totals.items() if totals.size]
                    found = summarise(
                        self.workspace, self.layout, system, month, self.predictors, seasons, self.progress
                    )
                    yield from (pair for pair in found.items() if pair[0].length == length)

    def _hindcasts(self, length: int) -> Iterator[tuple[Season, Summary, np.ndarray]]:
        for season, summary in self._summaries(length):
            years = np.intersect1d(
                summary.whole_years(self.layout.covered), self.totals[season]["year"].values
            )
            if len(years) >= self.workspace.settings.training.min_hindcasts:
                yield season, summary, years

    def _presence(self) -> Iterator[np.ndarray]:
        """Which cells have values, on (year, predictor, lat, lon), for one season of one source at a time."""
        if self.sources:
            return (np.isfinite(y.fields) for s, y in self._reanalysis.items() if s.length == self.length)
        return (np.isfinite(summary.fields) for _, summary in self._summaries(self.length))

    def _covered(self) -> np.ndarray:
        """The cells that a predictor has whenever it has most of its cells."""
        most, seen = np.zeros(len(self.predictors), int), False
        for present in self._presence():
            most, seen = (
                np.maximum(most, present.sum(axis=(2, 3)).max(0, initial=0)),
                seen or len(present) > 0,
            )
        if not seen:
            raise self._too_short(0)
        covered = np.broadcast_to(most[:, None, None] > 0, self.layout.covered.shape).copy()
        for present in self._presence():
            covered &= present.all(0, where=(present.sum(axis=(2, 3)) >= 0.9 * most)[..., None, None])
        for name, cells in zip(self.predictors, covered, strict=True):
            if not cells.any():
                raise MeiyuError(
                    f"{name} has no values inside the domain in the years of observed rain. Add some, "
                    "or change `domain` or `predictors` in meiyu.toml."
                )
            if not cells.all():
                self.notes.append(
                    f"{name} never covers {1 - cells.mean():.0%} of the domain, which is masked."
                )
        return covered

    def _too_short(self, years: int) -> MeiyuError:
        return MeiyuError(
            f"The {'reanalysis' if self.sources else 'hindcasts'} and the observed rain share {years} years "
            f"with every predictor, and training needs {FEWEST_SCORED}. `meiyu status` shows what is cached."
        )

    @memoised()
    def years(self, length: int) -> dict[Season, np.ndarray]:
        """The years that have both predictors and rain, for each season that has enough of them."""
        found: dict[Season, np.ndarray] = {}
        if self.sources:
            for season in all_seasons(length):
                found[season] = anomalies.whole(self._reanalysis[season], self.layout.covered).years
        else:
            for season, _, years in self._hindcasts(length):
                found[season] = np.union1d(found.get(season, years), years)
        enough = {season: found[season] for season in sorted(found) if len(found[season]) >= FEWEST_SCORED}
        if not enough and length == self.length:
            raise self._too_short(max(map(len, found.values()), default=0))
        return enough

    def scored_years(self) -> list[int]:
        """The hindcast years where there are hindcasts, else all that predictors and rain share."""
        shared, hindcast = self.years(self.length), set[int]()
        own = Season.parse(self.workspace.settings.season)
        for system in self.systems:
            starts = self.workspace.starts(system)
            for month in {start.month for start in starts}:
                # The season that a start's hindcasts are most sure to hold is the nearest.
                season = min(shared, key=lambda season: (season.first - month - 1) % 12)
                alike = [start for start in starts if start.month == month]
                # From September the nearest season ends in that year, but DJF in the next.
                if own in shared and any(reaches(self.workspace, start, own, (system,)) for start in alike):
                    season = own
                years = [season.year_after(start) for start in alike]
                years = np.intersect1d(years, shared[season]).tolist()
                if len(years) >= self.workspace.settings.training.min_hindcasts:
                    hindcast.update(years)
        if len(hindcast) >= FEWEST_SCORED and self.sources:
            return sorted(hindcast)
        return np.unique(np.concatenate(list(shared.values()))).tolist()

    def table(self, fold: Fold, length: int) -> Table | None:
        """The fold's training rows of that many months; None if the record has no such rows."""
        years = {s: y[fold.trains(Periods.of(s, y))] for s, y in self.years(length).items()}
        if not years:
            return None
        periods = Periods(np.concatenate([Periods.of(*pair).first for pair in years.items()]), length)
        mm = np.concatenate([self.totals[season].sel(year=kept).values for season, kept in years.items()])
        if self.sources:
            fields = np.concatenate([self._reanalysis[season].at(kept) for season, kept in years.items()])
            fields[:, ~self.layout.covered] = np.nan
            scaling = Scaling.fit(fields, periods.season)
            # Season by season, since the whole table at once would need five copies of itself.
            for season in np.unique(periods.season).tolist():
                rows = periods.season == season
                fields[rows] = scaling.apply(fields[rows], season)
        else:
            fields, scaling = self._mean_hindcasts(fold, periods)
        rain_scaling = Scaling.fit(mm, periods.season)
        rain = rain_scaling.apply(mm, periods.season)
        if length == self.length and not (rain.any() and fields.any()):
            what = f"Every predictor ({', '.join(self.predictors)})" if rain.any() else "The observed rain"
            raise MeiyuError(
                f"{what} is the same from year to year, so there is nothing to learn from. Check the values "
                "with `meiyu peek`, and correct them with `meiyu add --replace`."
            )
        return Table(periods, fields, mm, rain, scaling, rain_scaling)

    def _mean_hindcasts(self, fold: Fold, periods: Periods) -> tuple[np.ndarray, Scaling]:
        """One row a period, the mean of all systems and starts, so that each observation counts once."""
        covered = self.layout.covered
        fields = np.zeros((len(periods), *covered.shape), np.float32)
        spread = np.zeros((12, *covered.shape), np.float32)
        row_count, season_count = np.zeros((len(periods), 1, 1, 1)), np.zeros((12, 1, 1, 1))
        for season, summary, hindcasts in self._hindcasts(periods.length):
            base = anomalies.base_years(hindcasts, season, fold)
            if len(base):
                rows = np.isin(periods.first, Periods.of(season, base).first)
                climate = summary.climate(base)
                fields[rows] += anomalies.system_inputs(summary, climate, covered, periods.year[rows])
                spread[season.first - 1] += climate.spread * covered
                row_count[rows] += 1
                season_count[season.first - 1] += 1
        fields /= np.maximum(row_count, 1)
        spread /= np.maximum(season_count, 1)
        return fields, Scaling(np.zeros_like(spread), spread)
