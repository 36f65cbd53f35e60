"""Out-of-sample forecasts of the scored years, which all skill and all probabilities rest on."""

from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from ...cache.progress import Step
from ..version import code_version
from .driver import Driver
from .models.model import FoldModel


class Hindcast(NamedTuple):
    years: np.ndarray
    anomaly: np.ndarray
    """Standardised, on (year, point)."""
    observed: np.ndarray
    """In mm."""


@dataclass
class Hindcasts:
    driver: Driver

    def __post_init__(self) -> None:
        self._runs: dict[str, np.ndarray] = {}

    def _run(self, model: FoldModel, names: list[str], years: np.ndarray) -> dict[str, np.ndarray]:
        """`Driver.run`, remembered: every case with this start month needs the same hindcasts."""
        driver, trained = self.driver, self.driver.trained
        results, data = trained.workspace.results, (code_version(), trained.workspace.fingerprint())
        made_from = (data, trained.model_id, model.fold.name, driver.season, driver.month, driver.systems)
        made_from += (trained.workspace.settings.climatology,)
        keys = {name: sha256(repr((made_from, years.tolist(), name)).encode()).hexdigest() for name in names}
        for key in keys.values():
            if key not in self._runs and (saved := results.get(key)):
                self._runs[key] = saved[1]["anomaly"]
        if missing := [name for name, key in keys.items() if key not in self._runs]:
            found = driver.run(model, [name for name in missing if name != "raw"], years)
            for name in missing:
                self._runs[keys[name]] = found[name].astype(np.float32)
                results.put(keys[name], "", {"anomaly": self._runs[keys[name]]})
        return {name: self._runs[key].astype(float) for name, key in keys.items()}

    def _hindcast(self, years: np.ndarray, anomaly: np.ndarray) -> Hindcast:
        return Hindcast(years, anomaly, self.driver.trained.totals(self.driver.season).sel(year=years).values)

    def outer(self, names: list[str]) -> dict[str, Hindcast]:
        """Every scored year, by the fold that never saw it."""
        trained, years = self.driver.trained, self.driver.scored_years
        found = {name: np.full((len(years), len(trained.card.ids)), np.nan) for name in names}
        for done, block in enumerate(trained.training.blocks):
            trained.progress(Step("Running hindcasts", done, len(trained.training.blocks)))
            if (rows := np.isin(years, block)).any():
                for name, anomaly in self._run(trained.folds[done], names, years[rows]).items():
                    found[name][rows] = anomaly
        return {name: self._hindcast(years, anomaly) for name, anomaly in found.items()}

    def spreads(self) -> np.ndarray:
        """What turns `outer`'s anomalies into mm: each year's own fold's spread."""
        trained, season = self.driver.trained, self.driver.season
        spreads = [trained.spread(trained.fold_for(year), season) for year in self.driver.scored_years]
        return np.reshape(spreads, (len(spreads), len(trained.card.ids)))

    def for_calibration(self, model: FoldModel, names: list[str]) -> dict[str, Hindcast]:
        """For a fold, its own inner cross-validation, which never meets its test years."""
        fold, scored = model.fold, self.driver.scored_years
        if fold.index is None:
            return self.outer(names)
        years, found = scored[fold.variant_for(scored) > 0], {}
        for name, anomaly in self._run(model, names, years).items():
            # With nothing to pretrain on, the network has learnt all the other years' rain.
            learnt = name == "vit" and not self.driver.trained.training.pretraining_samples
            rows = np.isin(years, fold.validation if learnt else years)
            found[name] = self._hindcast(years[rows], anomaly[rows])
        return found
