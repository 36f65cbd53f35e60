"""A workspace's current model, and the cached data as that model sees them."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import xarray as xr

from ...cache.errors import MeiyuError
from ...cache.months import Season
from ...cache.progress import Progress, quiet
from ...cache.workspace import Workspace
from .card import Card
from .inputs import anomalies
from .inputs.anomalies import Yearly
from .inputs.folds import Fold, Periods, make_folds
from .inputs.layout import Layout
from .inputs.rain import Normal, normal_of, read_rain, seasonal_rain, well_reported
from .inputs.scaling import Climate, Scaling
from .inputs.summaries import Summary, summarise
from .memo import memoised
from .models.model import FoldModel

SCALING_PARTS = {"observed": "rain", "reanalysis": "fields"}


class Trained:
    """Nothing that it holds refers back to it, so its memory is free as soon as it is dropped."""

    def __init__(self, workspace: Workspace, progress: Progress = quiet) -> None:
        model = workspace.models.current()
        if model is None:
            raise MeiyuError("There is no model yet. Run `meiyu train` first.")
        self.workspace, self.progress, self.model_id = workspace, progress, model
        self.card = Card.model_validate(workspace.models.card(model))
        self.training = self.card.training
        self.folds = make_folds(self.training.blocks, self.training.season_length)
        """The cross-validation folds, and last the final model."""
        self._part = partial(workspace.models.arrays, model)

    @cached_property
    def layout(self) -> Layout:
        return Layout.load(self._part("layout"))

    def fold_for(self, year: int) -> Fold:
        """The fold that never saw a scored year; for any other year, the final model."""
        blocks = self.training.blocks
        return self.folds[next((index for index, block in enumerate(blocks) if year in block), -1)]

    @memoised(most=1)
    def model(self, fold: Fold) -> FoldModel:
        """One at a time: each takes some 100 MB, and hindcasts go through all six."""
        part, network = self._part, self.card.network
        return FoldModel(
            fold, self.layout, self.training.predictors, network, lambda name: part(f"{fold.name}-{name}")
        )

    @cached_property
    def points(self) -> xr.Dataset:
        places = {"label": self.card.labels, "lat": self.layout.point_lats, "lon": self.layout.point_lons}
        coords = {"point": self.card.ids} | {name: ("point", values) for name, values in places.items()}
        return xr.Dataset(coords=coords, attrs={"cell": self.card.cell} if self.card.cell else {})

    def season(self, name: str) -> Season:
        season = Season.parse(name)
        if season.length != self.training.season_length:
            is_set = Season.parse(self.workspace.settings.season).length == season.length
            step = "Run" if is_set else f'Set season = "{season}" in meiyu.toml and run'
            raise MeiyuError(
                f"The model is for {self.training.season_length}-month seasons, and {season} has "
                f"{season.length}. {step} `meiyu train`."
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

    @memoised()
    def totals(self, season: Season) -> xr.DataArray:
        """Observed rain on (year, point), as cached now: it may reach past what the model was fitted on."""
        return seasonal_rain(self._rain, season).astype(float)

    @memoised()
    def observed_years(self, season: Season) -> np.ndarray:
        return well_reported(self.totals(season))["year"].values

    @memoised()
    def normal(self, season: Season) -> Normal:
        return normal_of(self.totals(season), self.workspace.settings.climatology)

    @memoised()
    def reanalysis_of(self, season: Season, variable: str | None = None) -> Yearly:
        """The predictors, or one variable from whichever source holds it; no years if none does."""
        sources, layout = self.card.sources, self.layout
        if variable is not None:
            source = sources.get(variable) or self.workspace.source_for("reanalysis", variable)
            sources = {variable: source} if source else {}
        if not sources:
            return Yearly(np.zeros(0, int), np.zeros((0, *layout.covered.shape), np.float32))
        return anomalies.read_reanalysis(self.workspace, sources, layout, [season])[season]

    @memoised()
    def climate(self, role: str, fold: Fold, season: Season) -> Climate:
        """What the fold standardises the `observed` rain or the `reanalysis` by.

        Data replaced since training are scaled on themselves, over the fold's own years: with the old
        scaling, a corrected unit or another product's bias would pass for an anomaly.
        """
        return (self._refitted if role in self.replaced(season) else self._stored)(role, fold, season)

    def spread(self, fold: Fold, season: Season) -> np.ndarray:
        """What turns the fold's standardised anomalies into mm."""
        return self.climate("observed", fold, season).spread

    @memoised()
    def replaced(self, season: Season) -> list[str]:
        """The roles whose values differ in the years that trained. New months alone change nothing."""

        def moved(role: str) -> bool:
            old, new = (of(role, self.folds[-1], season) for of in (self._stored, self._refitted))
            distance = abs(new.centre - old.centre) + abs(new.spread - old.spread)
            return bool((distance > 1e-3 * old.spread + 1e-6 * abs(old.centre)).any())

        return [role for role in self.card.changed(self.workspace) if moved(role)]

    def _stored(self, role: str, fold: Fold, season: Season) -> Climate:
        return Scaling.load(self._part(f"{fold.name}-{SCALING_PARTS[role]}")).of(season)

    def _refitted(self, role: str, fold: Fold, season: Season) -> Climate:
        if role == "observed":
            years, values = self.totals(season)["year"].values, self.totals(season).values
        else:
            years, fields = self.reanalysis_of(season)
            values = np.where(self.layout.covered, fields, np.nan)
        periods = Periods.of(season, years)
        rows = np.isin(years, self.card.years[str(season)]) & fold.trains(periods)
        return Scaling.fit(values[rows], periods.season[rows]).of(season)

    @memoised(most=3)
    def held(self, month: int | None, season: Season) -> dict[Any, Any]:
        """Room for the large things that are known about one start month, or about reanalysis."""
        return {}

    def summary(self, system: str, month: int, season: Season, variable: str | None = None) -> Summary | None:
        """Of the predictors, or of one variable. None where the system's leads do not hold the season."""
        held = self.held(month, season)
        if (system, variable) not in held:
            variables = [variable] if variable else self.training.predictors
            found = summarise(self.workspace, self.layout, system, month, variables, [season], self.progress)
            held[system, variable] = found.get(season)
        return held[system, variable]

    @memoised()
    def whole_years(self, system: str, month: int, season: Season) -> np.ndarray:
        """Those that the system's starts in that month can forecast."""
        summary = self.summary(system, month, season)
        return np.zeros(0, int) if summary is None else summary.whole_years(self.layout.covered)

    def hindcast_years(self, system: str, month: int, season: Season) -> np.ndarray:
        """A system's hindcasts are its starts whose season has been observed."""
        return np.intersect1d(self.whole_years(system, month, season), self.observed_years(season))
