"""What drives a set of forecasts: reanalysis, or some systems' starts in one calendar month."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

import numpy as np

from ...cache.months import Season
from ..skill.scores import ratio
from .inputs import anomalies
from .inputs.folds import Fold, Periods
from .inputs.rain import FEWEST_NORMAL_YEARS
from .inputs.scaling import Climate, standardise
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
        return {one: self.trained.hindcast_years(one, self.month or 0, self.season) for one in self.systems}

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

    def base(self, system: str, fold: Fold) -> np.ndarray:
        """The years of the system's climatology."""
        return anomalies.base_years(self._hindcasts[system], self.season, fold)

    def _on_normal(self, climate: Climate, fields: anomalies.Yearly, usable: np.ndarray) -> Climate:
        """Centred on those of the usable years that are the normal's, if there are enough.

        A fold's own mean may be of a far longer record. Under a trend, anomalies from that would be read
        as anomalies from the normal, and every recent forecast would lean one way.
        """
        first, last = self.trained.normal(self.season).years
        years = usable[(usable >= first) & (usable <= last)]
        if len(years) < FEWEST_NORMAL_YEARS:
            return climate
        return climate._replace(centre=fields.at(years).mean(0, dtype=float).astype(np.float32))

    def inputs(self, fold: Fold, years: np.ndarray) -> Iterator[Inputs]:
        """From each system, for those of the years that it has."""
        trained, season, reanalysis = self.trained, self.season, self.reanalysis
        covered, seen = (
            trained.layout.covered,
            reanalysis.years[fold.trains(Periods.of(season, reanalysis.years))],
        )
        climate = self._on_normal(trained.climate("reanalysis", fold, season), reanalysis, seen)
        if self.month is None:
            fields = standardise(reanalysis.at(years), *climate) * covered
            no_rain = np.full((len(years), len(trained.card.ids)), np.nan)
            yield Inputs(trained.training.transfer, years, fields, no_rain)
            return
        for system in self.systems:
            summary, base = trained.summary(system, self.month, season), self.base(system, fold)
            own = np.intersect1d(years, trained.whole_years(system, self.month, season))
            if summary is None or not len(base) or not len(own):
                continue
            usual = summary.climate(base)
            if not trained.card.sources:
                usual = self._on_normal(usual, anomalies.Yearly(summary.years, summary.fields), base)
            fields = anomalies.system_inputs(summary, usual, covered, own)
            fields += anomalies.base_shift(reanalysis, base, climate) * covered
            yield Inputs(system, own, fields, summary.rain_anomalies(base, own))

    def run(self, fold: Fold, names: list[str], years: np.ndarray) -> dict[str, np.ndarray]:
        """The multi-model ensemble of each named model, and `raw`, on (year, point).

        A year that the fold trained on is forecast by the inner fit that left it out. Only the network runs
        on each system: for a linear model, the mean forecast is the forecast of the mean.
        """
        trained, season, variant = self.trained, self.season.first - 1, fold.variant_for(years)
        model, shape = trained.model(fold), (len(years), len(trained.card.ids))
        with_network = not all(map(model.is_linear, names))
        fields, count = np.zeros((len(years), *trained.layout.covered.shape)), np.zeros(len(years))
        network, raw, raw_count = np.zeros((3, *shape))
        for one in self.inputs(fold, years):
            rows = np.isin(years, one.years)
            fields[rows] += one.fields
            count[rows] += 1
            raw[rows] += np.nan_to_num(one.rain)
            raw_count[rows] += np.isfinite(one.rain)
            if with_network:
                network[rows] += model.predict(["vit"], one.fields, season, variant[rows])["vit"]
        found = {name: np.full(shape, np.nan) for name in names}
        if (rows := count > 0).any():
            mean = (fields[rows] / count[rows, None, None, None]).astype(np.float32)
            known = {"vit": network[rows] / count[rows, None]}
            for name, rain in model.predict(names, mean, season, variant[rows], known).items():
                found[name][rows] = rain
        return found | {"raw": ratio(raw, raw_count)}
