"""A workspace's current model, and the cached data as that model sees them."""

from functools import cached_property, partial

import numpy as np
import xarray as xr

from ...cache.errors import MeiyuError
from ...cache.months import Season
from ...cache.progress import Progress, quiet
from ...cache.workspace import Workspace
from .card import Card
from .fitted import Arrays
from .inputs import anomalies
from .inputs.anomalies import Yearly
from .inputs.ensembles import Summary, summarise
from .inputs.folds import Periods, make_folds
from .inputs.layout import Layout
from .inputs.rain import Normal, normal_of, read_rain, seasonal_rain, well_reported
from .inputs.scaling import Scaling
from .models.model import FoldModel

# On a grid of 20,000 cells one fold takes 220 MB, and hindcasts go through all six.
LOADED_BYTES = 250_000_000


class Trained:
    def __init__(self, workspace: Workspace, progress: Progress = quiet) -> None:
        model = workspace.models.current()
        if model is None:
            raise MeiyuError("There is no model yet. Run `meiyu train` first.")
        self.workspace, self.progress, self.model_id = workspace, progress, model
        self.card = Card.model_validate(workspace.models.card(model))
        self.training = self.card.training
        self._loaded: dict[str, int] = {}
        """The bytes that each fold has read, the one that read longest ago first."""
        self._totals: dict[Season, xr.DataArray] = {}
        self._reanalyses: dict[tuple[Season, str | None], Yearly] = {}
        self._summaries: dict[tuple, Summary | None] = {}
        self._replaced: dict[Season, list[str]] = {}

    def _part(self, fold: str, name: str) -> Arrays:
        loaded = self._loaded
        loaded[fold] = loaded.pop(fold, 0)
        while len(loaded) > 2 and sum(loaded.values()) > LOADED_BYTES:
            self._unload(next(iter(loaded)))
        arrays = self.workspace.models.arrays(self.model_id, f"{fold}-{name}")
        loaded[fold] += sum(array.nbytes for array in arrays.values())
        return arrays

    def _unload(self, fold: str) -> None:
        """A fold's private attributes are its parts, which it reads again when it next needs them."""
        del self._loaded[fold]
        held = vars(next(model for model in self.folds if model.fold.name == fold))
        for name in [name for name in held if name.startswith("_")]:
            del held[name]

    @cached_property
    def layout(self) -> Layout:
        return Layout.load(self.workspace.models.arrays(self.model_id, "layout"))

    @cached_property
    def folds(self) -> list[FoldModel]:
        """The cross-validation folds, and last the final model."""
        training = self.training
        return [
            FoldModel(
                fold, self.layout, training.predictors, self.card.network, partial(self._part, fold.name)
            )
            for fold in make_folds(training.blocks, training.season_length)
        ]

    def fold_for(self, year: int) -> FoldModel:
        """The fold that never saw a scored year; for any other year, the final model."""
        blocks = self.training.blocks
        return self.folds[next((index for index, block in enumerate(blocks) if year in block), -1)]

    @cached_property
    def points(self) -> xr.Dataset:
        places = {"label": self.card.labels, "lat": self.layout.point_lats, "lon": self.layout.point_lons}
        coords = {"point": self.card.ids} | {name: ("point", values) for name, values in places.items()}
        return xr.Dataset(coords=coords, attrs={"cell": self.card.cell} if self.card.cell else {})

    def season(self, name: str) -> Season:
        season = Season.parse(name)
        if season.length != self.training.season_length:
            raise MeiyuError(
                f"The model is for {self.training.season_length}-month seasons, and {season} has "
                f'{season.length}. Set season = "{season}" in meiyu.toml and run `meiyu train`.'
            )
        if str(season) not in self.card.years:
            raise MeiyuError(
                f"The model was fitted for {', '.join(self.card.years)} only. Add predictors and observed "
                f"rain for {season}, and run `meiyu train`."
            )
        return season

    @cached_property
    def _rain(self) -> xr.DataArray:
        lats, lons = self.layout.point_lats, self.layout.point_lons
        box = (lats.min(), lats.max(), lons.min(), lons.max()) if self.card.cell else None
        return read_rain(self.workspace, self.training.observed, box).reindex(point=self.card.ids)

    def totals(self, season: Season) -> xr.DataArray:
        """Observed rain on (year, point), as cached now: it may reach past what the model was fitted on."""
        if season not in self._totals:
            self._totals[season] = seasonal_rain(self._rain, season).astype(float)
        return self._totals[season]

    def observed_years(self, season: Season) -> np.ndarray:
        return well_reported(self.totals(season))["year"].values

    def normal(self, season: Season) -> Normal:
        return normal_of(self.totals(season), self.workspace.settings.climatology)

    def reanalysis_of(self, season: Season, variable: str | None = None) -> Yearly:
        """The predictors, or one variable from whichever source holds it; no years if none does."""
        if (season, variable) not in self._reanalyses:
            sources, layout = self.card.sources, self.layout
            if variable is not None:
                source = sources.get(variable) or self.workspace.source_for("reanalysis", variable)
                sources = {variable: source} if source else {}
            arrays = anomalies.read_reanalysis(self.workspace, sources, layout.lats, layout.lons)
            empty = Yearly(np.zeros(0, int), np.zeros((0, *layout.covered.shape), np.float32))
            self._reanalyses[season, variable] = (
                anomalies.reanalysis_season(arrays, season) if arrays else empty
            )
        return self._reanalyses[season, variable]

    def scaling(self, role: str, model: FoldModel, season: Season) -> Scaling:
        """Of the `observed` rain or the `reanalysis`, good for that season.

        Data replaced since training are scaled on themselves, over the fold's own years: with the old
        scaling, a corrected unit or another product's bias would pass for an anomaly.
        """
        if role in self.replaced(season):
            return self._refitted(role, model, season)
        return model.rain_scaling if role == "observed" else model.field_scaling

    def spread(self, model: FoldModel, season: Season) -> np.ndarray:
        """What turns the fold's standardised anomalies into mm."""
        return self.scaling("observed", model, season).spread[season.first - 1]

    def replaced(self, season: Season) -> list[str]:
        """The roles whose values differ in the years that trained. New months alone change nothing."""
        if season not in self._replaced:
            final, row, found = self.folds[-1], season.first - 1, []
            for role in self.card.changed(self.workspace):
                old = final.rain_scaling if role == "observed" else final.field_scaling
                new = self._refitted(role, final, season)
                moved = abs(new.centre[row] - old.centre[row]) + abs(new.spread[row] - old.spread[row])
                found += [role] * bool((moved > 1e-3 * old.spread[row] + 1e-6 * abs(old.centre[row])).any())
            self._replaced[season] = found
        return self._replaced[season]

    def _refitted(self, role: str, model: FoldModel, season: Season) -> Scaling:
        if role == "observed":
            years, values = self.totals(season)["year"].values, self.totals(season).values
        else:
            years, fields = self.reanalysis_of(season)
            values = np.where(self.layout.covered, fields, np.nan)
        periods = Periods.of(season, years)
        rows = np.isin(years, self.card.years[str(season)]) & model.fold.trains(periods)
        return Scaling.fit(values[rows], periods.season[rows])

    def summary(self, system: str, month: int, season: Season, variable: str | None = None) -> Summary | None:
        """Of the predictors, or of one variable. None where the system's leads do not hold the season."""
        key = system, month, season, variable
        if key not in self._summaries:
            variables = [variable] if variable else self.training.predictors
            found = summarise(self.workspace, self.layout, system, month, variables, [season], self.progress)
            self._summaries[key] = found.get(season)
        return self._summaries[key]
