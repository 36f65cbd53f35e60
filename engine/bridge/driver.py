"""What drives a set of forecasts: reanalysis, or some systems' starts in one calendar month."""

from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ...cache.months import Season
from ..skill.scores import mean
from .inputs import anomalies
from .inputs.folds import Periods
from .inputs.rain import FEWEST_NORMAL_YEARS
from .inputs.scaling import Scaling
from .models.model import FoldModel
from .systems import hindcasts_of
from .trained import Trained


class Inputs(NamedTuple):
    system: str
    years: np.ndarray
    fields: np.ndarray
    """Standardised, on (year, predictor, lat, lon)."""
    rain: np.ndarray
    """The system's own standardised rain on (year, point); NaN where it has none."""


@dataclass
class Driver:
    trained: Trained
    season: Season
    month: int | None
    """None for reanalysis."""
    systems: list[str]

    @cached_property
    def reanalysis(self) -> anomalies.Yearly:
        return anomalies.whole(self.trained.reanalysis_of(self.season), self.trained.layout.covered)

    @cached_property
    def _hindcasts(self) -> dict[str, np.ndarray]:
        month = self.month or 0
        return {system: hindcasts_of(self.trained, system, month, self.season) for system in self.systems}

    @cached_property
    def _scored(self) -> tuple[np.ndarray, list[str]]:
        trained = self.trained
        scored = np.intersect1d(trained.training.scored_years, trained.observed_years(self.season))
        if self.month is None:
            return np.intersect1d(scored, self.reanalysis.years), []
        shared = reduce(np.intersect1d, self._hindcasts.values(), scored)
        if len(shared) >= trained.workspace.settings.training.min_hindcasts or len(self.systems) == 1:
            return shared, []
        note = f"The systems share only {len(shared)} hindcast years, so each year uses those it has."
        return np.intersect1d(scored, np.concatenate(list(self._hindcasts.values()))), [note]

    @property
    def scored_years(self) -> np.ndarray:
        """Those with a hindcast from all the systems and an observation."""
        return self._scored[0]

    @property
    def notes(self) -> list[str]:
        return self._scored[1]

    def base(self, system: str, model: FoldModel) -> np.ndarray:
        """The years of the system's climatology."""
        return anomalies.base_years(self._hindcasts[system], self.season, model.fold)

    def _scaling(self, model: FoldModel) -> Scaling:
        """The reanalysis's, centred on those of the normal's years that the fold may see.

        The fold's own mean may be of a far longer record. Under a trend, anomalies from that would be read
        as anomalies from the normal, and every recent forecast would lean one way.
        """
        scaling, years = self.trained.scaling("reanalysis", model, self.season), self.reanalysis.years
        first, last = self.trained.normal(self.season).years
        rows = (years >= first) & (years <= last) & model.fold.trains(Periods.of(self.season, years))
        if rows.sum() < FEWEST_NORMAL_YEARS:
            return scaling
        centre = self.reanalysis.fields[rows].mean(0, dtype=float).astype(np.float32)
        return Scaling(np.broadcast_to(centre, scaling.centre.shape), scaling.spread)

    def inputs(self, model: FoldModel, years: np.ndarray) -> list[Inputs]:
        """From each system, for those of the years that it has."""
        trained, covered = self.trained, self.trained.layout.covered
        scaling = self._scaling(model)
        if self.month is None:
            fields = scaling.apply(self.reanalysis.at(years), self.season.first - 1) * covered
            no_rain = np.full((len(years), len(trained.card.ids)), np.nan)
            return [Inputs(trained.training.transfer, years, fields, no_rain)]
        found = []
        for system in self.systems:
            summary, base = trained.summary(system, self.month, self.season), self.base(system, model)
            assert summary is not None
            own = np.intersect1d(years, summary.years[~summary.lacks(covered).any(1)])
            if len(base) and len(own):
                fields = anomalies.system_inputs(summary, base, covered, own)
                fields += anomalies.base_shift(self.reanalysis, base, scaling, self.season) * covered
                rain = summary.rain_anomalies(base)[np.isin(summary.years, own)]
                found.append(Inputs(system, own, fields, rain))
        return found

    def run(self, model: FoldModel, names: list[str], years: np.ndarray) -> dict[str, np.ndarray]:
        """The multi-model ensemble of each named model, and `raw`, on (year, point).

        A year that the fold trained on is forecast by the inner fit that left it out.
        """
        inputs = self.inputs(model, years)
        found = {
            name: np.full((len(inputs), len(years), len(self.trained.card.ids)), np.nan)
            for name in [*names, "raw"]
        }
        for index, one in enumerate(inputs):
            forecasts = model.predict(
                names, one.fields, self.season.first - 1, model.fold.variant_for(one.years)
            )
            for name, rain in (forecasts | {"raw": one.rain}).items():
                found[name][index, np.isin(years, one.years)] = rain
        return {name: mean(rain, 0) for name, rain in found.items()}
