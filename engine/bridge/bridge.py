"""The trained model, asked about cases. The evidence is built on these methods."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from ...cache.errors import MeiyuError, Obstacle
from ...cache.months import Month, Season
from ..regions.region import Region, all_regions, resolve
from ..regions.shapes import lost_shapes
from ..results.case import Case, LeftOut, Origin
from ..results.forecast import Forecast, History
from ..skill.probabilities import tercile_bounds
from ..skill.scores import ratio
from .card import DATA_NAMES
from .driver import Driver
from .forecast import Threshold, make_forecast
from .hindcasts import Hindcasts
from .inputs.folds import Periods
from .inputs.points import unmodelled
from .memo import memoised
from .physical import physical_anomalies
from .systems import check_reanalysis, choose
from .trained import Trained

if TYPE_CHECKING:
    from ..network.target import Target


class Bridge(Trained):
    def driven(
        self, season: Season, month: int | None, year: int | None, asked: Sequence[str] | None
    ) -> tuple[Hindcasts, list[LeftOut]]:
        """The hindcasts of the systems that can forecast that year or, with no year, be scored."""
        if month is None:
            return Hindcasts(Driver(self, season, None, [])), []
        systems, left_out = self._chosen(month, season, year, tuple(asked or ()))
        return Hindcasts(Driver(self, season, month, list(systems))), list(left_out)

    @memoised()
    def _chosen(
        self, month: int, season: Season, year: int | None, asked: tuple[str, ...]
    ) -> tuple[list[str], list[LeftOut]]:
        return choose(self, month, season, year, asked)

    def _driven(self, case: Case) -> tuple[Hindcasts, list[LeftOut]]:
        season = self.season(case.season)
        if case.start is None:
            check_reanalysis(self, season, case.year)
        return self.driven(
            season, Month.parse(case.start).month if case.start else None, case.year, case.systems
        )

    def outdated(self, season: Season) -> list[str]:
        """What the workspace now says that the model was not trained on."""
        replaced = [
            f"The {DATA_NAMES[role]} that trained the model has since been corrected or replaced."
            for role in self.replaced(season)
        ]
        return [f"{one} Run `meiyu train` to use it." for one in self.card.edited(self.workspace) + replaced]

    def origin(self, case: Case) -> Origin:
        hindcasts, left_out = self._driven(case)
        season, fold = hindcasts.driver.season, self.fold_for(case.year)
        normal, sample = self.normal(season), "held-out"
        if fold.index is None:
            own = Periods.of(season, [case.year]).first
            seen = [Periods.of(Season.parse(name), years).first for name, years in self.card.years.items()]
            sample = "in-sample" if (abs(np.concatenate(seen) - own) < season.length).any() else "new"
        masked = [note for note in self.training.notes if note.endswith("masked.")]
        return Origin(
            synthetic=self.workspace.settings.synthetic or self.training.synthetic,
            systems=hindcasts.driver.systems,
            left_out=left_out,
            sample=sample,
            fold=fold.index,
            model_id=self.model_id,
            normal_years=normal.years,
            notes=[*self.outdated(season), *masked, *normal.notes, *hindcasts.driver.notes, *self._lost],
        )

    def _on_grid(self, values: np.ndarray, **leading: Sequence | np.ndarray) -> xr.DataArray:
        coords = {**leading, "lat": self.layout.lats, "lon": self.layout.lons}
        return xr.DataArray(values, coords, list(coords))

    def inputs(self, case: Case) -> xr.DataArray:
        """Standardised, on (system, predictor, lat, lon). Reanalysis counts as one system."""
        inputs = list(self._driven(case)[0].driver.inputs(self.fold_for(case.year), np.array([case.year])))
        fields = np.concatenate([one.fields for one in inputs])
        return self._on_grid(
            fields, system=[one.system for one in inputs], predictor=self.training.predictors
        )

    @cached_property
    def _regions(self) -> dict[str, Region]:
        return all_regions(self.workspace, self.points)

    @cached_property
    def _lost(self) -> list[str]:
        return lost_shapes(self.workspace)

    @memoised()
    def region(self, name: str) -> Region:
        return resolve(self.workspace, name, self.points)

    def target(self, case: Case) -> Target:
        season, weights = self.season(case.season).first - 1, self.region(case.region).weights
        return self.model(self.fold_for(case.year)).target(case.model, season, weights)

    def in_year(self, case: Case, year: int) -> Case:
        """The same case in another year: by its systems' hindcasts of that month, else by reanalysis."""
        if case.start is None:
            return case.model_copy(update={"year": year})
        start = self.season(case.season).start_for(year, Month.parse(case.start).month)
        systems = tuple(self._driven(case)[0].driver.systems)
        other = case.model_copy(update={"year": year, "start": str(start), "systems": systems})
        try:
            self._driven(other)
        except MeiyuError as error:
            if isinstance(error, Obstacle) or not self.card.sources:
                raise
            return other.model_copy(update={"start": None, "systems": None})
        return other

    def forecast(
        self, case: Case, inputs: xr.DataArray | None = None, threshold: str | None = None
    ) -> Forecast:
        """`inputs` stand in for the case's own."""
        limit = None if threshold is None else Threshold.parse(threshold)
        season = self.season(case.season)
        normal = self.normal(season).mm
        regions = {case.region: self.region(case.region)} | self._regions
        # Gauges that are read only in the rainy season have no normal in the others.
        regions = {name: region for name, region in regions.items() if np.isfinite(region.mean(normal))}
        if case.region not in regions:
            raise MeiyuError(
                f"No point in '{case.region}' has a whole {case.season} of observed rain. "
                "Choose another region or season."
            )
        fields = None if inputs is None else inputs.values.astype(np.float32) * self.layout.covered
        origin = self.origin(case)
        origin = origin.model_copy(update={"notes": origin.notes + self._unmodelled(tuple(regions), season)})
        return make_forecast(case, origin, self._driven(case)[0], regions, fields, limit)

    @memoised()
    def _unmodelled(self, regions: tuple[str, ...], season: Season) -> list[str]:
        if self.card.cell is None:
            return []
        return unmodelled(self.workspace, self.training.observed, self.card.ids, regions, season)

    def observed(self, season: str) -> xr.Dataset:
        """Every observed year's mm and anomaly_pct, with the normal and its terciles."""
        totals, normal = self.totals(Season.parse(season)), self.normal(Season.parse(season))
        lower, upper = tercile_bounds(normal.climate)
        yearly = {"mm": totals.values.copy(), "anomaly_pct": normal.percent(totals.values - normal.mm)}
        usual = {"normal_mm": normal.mm.copy(), "lower_mm": lower, "upper_mm": upper}
        return self._by_year(totals["year"].values, yearly).assign(
            {k: ("point", v) for k, v in usual.items()}
        )

    def _by_year(self, years: np.ndarray, arrays: dict[str, np.ndarray]) -> xr.Dataset:
        variables = {name: (("year", "point"), values) for name, values in arrays.items()}
        return self.points.assign_coords(year=years).assign(variables)

    def hindcasts(self, case: Case) -> xr.Dataset:
        """Cross-validated forecasts driven like the case, and what was observed, on (year, point)."""
        hindcasts = self._driven(case)[0]
        record, normal = hindcasts.outer([case.model])[case.model], self.normal(hindcasts.driver.season)
        spreads, observed = hindcasts.spreads(), record.observed - normal.mm
        arrays = {
            "anomaly_pct": normal.percent(spreads * record.anomaly),
            "anomaly_std": record.anomaly,
            "observed_pct": normal.percent(observed),
            "observed_std": ratio(observed, spreads),
        }
        return self._by_year(record.years, arrays)

    def history(self, case: Case, point: str) -> History:
        if point not in self.card.ids:
            raise MeiyuError(f"There is no point '{point}'. `meiyu forecast --json` lists the IDs.")
        observed, hindcasts = (
            self.observed(case.season).sel(point=point),
            self.hindcasts(case).sel(point=point),
        )
        years = {"observed_mm": observed["mm"], "observed_pct": observed["anomaly_pct"]}
        years["hindcast_pct"] = hindcasts["anomaly_pct"].reindex(year=observed["year"])
        return History(
            case=case,
            origin=self.origin(case),
            point=point,
            label=str(observed["label"].item()),
            normal_mm=float(observed["normal_mm"]),
            years=xr.Dataset(years).reset_coords(drop=True),
        )

    def reanalysis(self, variable: str, season: str) -> xr.DataArray | None:
        """Physical values on (year, lat, lon)."""
        years, fields = self.reanalysis_of(Season.parse(season), variable)
        present = np.isfinite(fields[:, 0]).any(axis=(1, 2))
        return self._on_grid(fields[present, 0], year=years[present]) if present.any() else None

    def anomalies(self, case: Case, variable: str) -> xr.DataArray | None:
        """In physical units on (system, lat, lon), from the reanalysis's mean over the normal's years."""
        found = physical_anomalies(self._driven(case)[0].driver, case.year, variable)
        return self._on_grid(np.stack(list(found.values())), system=list(found)) if found else None

    def novelty(self, case: Case) -> float:
        """The size of the case's inputs over the largest among the years that the model was fitted on."""
        driver, fold = self._driven(case)[0].driver, self.fold_for(case.year)
        if self.card.sources:
            driver = self.driven(driver.season, None, None, None)[0].driver
        years = np.intersect1d(
            self.card.years[str(driver.season)],
            driver.reanalysis.years if self.card.sources else driver.scored_years,
        )
        years = years[fold.trains(Periods.of(driver.season, years))]
        seen = driver.inputs(fold, years)
        largest = max(np.square(one.fields).mean(axis=(1, 2, 3)).max() for one in seen)
        return float(np.sqrt(np.square(self.inputs(case).values).mean(axis=(1, 2, 3)).mean() / largest))
