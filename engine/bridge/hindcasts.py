"""Out-of-sample forecasts of the scored years, which all skill and all probabilities rest on."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...cache.progress import Step
from ..version import key_of
from .driver import Driver
from .inputs.folds import Fold


class Hindcast(NamedTuple):
    years: np.ndarray
    anomaly: np.ndarray
    """Standardised, on (year, point)."""
    observed: np.ndarray
    """In mm."""


@dataclass
class Hindcasts:
    driver: Driver

    def _run(self, fold: Fold, names: list[str], years: np.ndarray) -> dict[str, np.ndarray]:
        """`Driver.run`, remembered: every case with this start month needs the same hindcasts."""
        driver, trained = self.driver, self.driver.trained
        workspace, held = trained.workspace, trained.held(driver.month, driver.season)
        settings = workspace.settings.model_dump(include={"climatology", "domain", "resolution"})
        made_from = workspace.fingerprint(), trained.model_id, settings, fold.name
        asked = driver.season, driver.month, driver.systems, years.tolist()
        keys = {name: key_of(made_from, asked, name) for name in names}
        for key in keys.values():
            if key not in held and (saved := workspace.results.get(key)):
                held[key] = saved[1]["anomaly"]
        if missing := [name for name, key in keys.items() if key not in held]:
            found = driver.run(fold, [name for name in missing if name != "raw"], years)
            for name in missing:
                held[keys[name]] = found[name].astype(np.float32)
                workspace.results.put(keys[name], "", {"anomaly": held[keys[name]]})
        return {name: held[key].astype(float) for name, key in keys.items()}

    def _hindcast(self, years: np.ndarray, anomaly: np.ndarray) -> Hindcast:
        return Hindcast(years, anomaly, self.driver.trained.totals(self.driver.season).sel(year=years).values)

    def folds(self) -> Iterator[tuple[Fold, np.ndarray]]:
        """Each fold that tests on some of the scored years, and which those are."""
        trained, blocks = self.driver.trained, self.driver.trained.training.blocks
        for done, block in enumerate(blocks):
            trained.progress(Step("Running hindcasts", done, len(blocks)))
            if (rows := np.isin(self.driver.scored_years, block)).any():
                yield trained.folds[done], rows

    def tested(self, fold: Fold, rows: np.ndarray, names: list[str]) -> dict[str, np.ndarray]:
        """The anomalies for one pair from `folds`."""
        return self._run(fold, names, self.driver.scored_years[rows])

    def outer(self, names: list[str]) -> dict[str, Hindcast]:
        """Every scored year, by the fold that never saw it."""
        years = self.driver.scored_years
        found = {name: np.full((len(years), len(self.driver.trained.card.ids)), np.nan) for name in names}
        for fold, rows in self.folds():
            for name, anomaly in self.tested(fold, rows, names).items():
                found[name][rows] = anomaly
        return {name: self._hindcast(years, anomaly) for name, anomaly in found.items()}

    def spreads(self) -> np.ndarray:
        """What turns `outer`'s anomalies into mm: each year's own fold's spread."""
        trained, season = self.driver.trained, self.driver.season
        spreads = [trained.spread(trained.fold_for(year), season) for year in self.driver.scored_years]
        return np.reshape(spreads, (len(spreads), len(trained.card.ids)))

    def for_calibration(self, fold: Fold, names: list[str]) -> dict[str, Hindcast]:
        """For a fold, its own inner cross-validation, which never meets its test years."""
        scored = self.driver.scored_years
        if fold.index is None:
            return self.outer(names)
        years, found = scored[fold.variant_for(scored) > 0], {}
        for name, anomaly in self._run(fold, names, years).items():
            # With nothing to pretrain on, the network has learnt all the other years' rain.
            learnt = name == "vit" and not self.driver.trained.training.pretraining_samples
            rows = np.isin(years, fold.validation if learnt else years)
            found[name] = self._hindcast(years[rows], anomaly[rows])
        return found
