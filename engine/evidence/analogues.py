"""Past years ranked by their likeness to a forecast (Wang et al. 2026, Methods 3)."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...cache.errors import MeiyuError
from ..regions.region import Region
from ..results.analogues import Analogues, AnalogueYear
from ..results.base import number
from ..results.forecast import Forecast
from ..skill.scores import acc

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge

KEPT = 7


@dataclass(frozen=True)
class Likeness:
    """The four measures, one value for each candidate year."""

    acc_all: np.ndarray
    acc_region: np.ndarray
    coverage: np.ndarray
    distance: np.ndarray

    def ranks(self) -> np.ndarray:
        """On (measure, year)."""
        return np.stack(
            [rank(key) for key in (-self.acc_all, -self.acc_region, -self.coverage, self.distance)]
        )

    def order(self) -> np.ndarray:
        """The years' positions, best first."""
        return best_first(self.ranks().sum(axis=0), self.distance, self.acc_region, self.acc_all)


def rank(values: np.ndarray) -> np.ndarray:
    """1 for the smallest. Equal values share the lowest rank, and missing ones come last."""
    # Rounded, so that the order of a sum cannot part two values that are equal.
    values = np.round(values, 9)
    return np.searchsorted(np.sort(values), values) + 1


def best_first(
    sums: np.ndarray, distance: np.ndarray, acc_region: np.ndarray, acc_all: np.ndarray
) -> np.ndarray:
    """By rank sum; ties go to the smaller distance, then the higher regional ACC, then overall ACC."""
    return np.lexsort((rank(-acc_all), rank(-acc_region), rank(distance), sums))


def likeness(forecast: np.ndarray, observed: np.ndarray, region: Region) -> Likeness:
    """Of percentage anomalies: the forecast's on (point), the observed on (year, point)."""
    forecast, observed = np.broadcast_arrays(forecast.astype(float), observed.astype(float))
    mean = region.mean(forecast[0])
    return Likeness(
        acc_all=acc(forecast, observed),
        acc_region=acc(forecast[:, region.inside], observed[:, region.inside]),
        coverage=coverage(observed, region, dry=bool(mean < 0)),
        distance=np.abs(region.mean(observed) - mean),
    )


def coverage(observed: np.ndarray, region: Region, *, dry: bool) -> np.ndarray:
    """The percentage of the region's observed points that were below normal, or above it."""
    values = observed[:, region.inside]
    return 100 * (values < 0 if dry else values > 0).sum(axis=1) / np.isfinite(values).sum(axis=1)


def well_observed(observed: np.ndarray, region: Region) -> np.ndarray:
    """The years with at least half as many of the region's points as the best one has.

    A year with two stations left would have a regional ACC of ±1 and a coverage of 0, 50 or 100.
    """
    counts = np.isfinite(observed[:, region.inside]).sum(axis=1)
    return counts >= max(counts.max(initial=0) / 2, 1)


def analogues(bridge: Bridge, forecast: Forecast, span: tuple[int, int] | None = None) -> Analogues:
    case = forecast.case
    forecast_pct = forecast.region.anomaly_pct
    if forecast_pct is None:
        raise MeiyuError(
            f"The region '{case.region}' is too dry in {case.season} to have percentage anomalies, so its "
            "years cannot be ranked. Choose a wetter region or season."
        )
    region = bridge.region(case.region)
    record = bridge.observed(case.season)["anomaly_pct"]
    years, observed = record["year"].values, record.values.astype(float)
    wanted = (span[0] <= years) & (years <= span[1]) if span else np.isin(years, bridge.training.scored_years)
    candidates = wanted & (years != case.year) & well_observed(observed, region)
    if not candidates.any():
        raise MeiyuError(
            f"No other {case.season} was observed in '{case.region}' in those years. The record runs from "
            f"{years[0]} to {years[-1]}: choose from it with --years."
        )
    years, observed = years[candidates], observed[candidates]
    measures = likeness(forecast.points["anomaly_pct"].values, observed, region)
    ranks, means = measures.ranks(), region.mean(observed)
    dry, wet = coverage(observed, region, dry=True), coverage(observed, region, dry=False)
    rows = [
        AnalogueYear(
            year=int(years[i]),
            acc_all=number(measures.acc_all[i]),
            acc_region=number(measures.acc_region[i]),
            dry_coverage=float(dry[i]),
            wet_coverage=float(wet[i]),
            distance=float(measures.distance[i]),
            ranks=ranks[:, i].tolist(),
            rank_sum=int(ranks[:, i].sum()),
            observed_pct=float(means[i]),
            kept=place < KEPT,
        )
        for place, i in enumerate(measures.order())
    ]
    return Analogues(
        case=case, origin=forecast.origin, forecast_pct=forecast_pct, dry=forecast_pct < 0, years=rows
    )
