"""One case's forecast: anomalies, amounts and probabilities, for points and regions."""

import re
from dataclasses import dataclass

import numpy as np

from ...cache.errors import UsageError
from ..regions.region import Region
from ..results.base import number
from ..results.case import Case, Origin
from ..results.forecast import Forecast, RegionForecast
from ..skill.probabilities import Calibration, amount_of, score_of, tercile_bounds
from ..skill.scores import mean, skilful
from .hindcasts import Hindcasts

FEWEST_CALIBRATION_YEARS = 3
QUANTILES = {"mm_low": 0.1, "mm_median": 0.5, "mm_high": 0.9}


@dataclass(frozen=True)
class Threshold:
    value: float
    units: str

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        match = re.fullmatch(r"([-+]?[0-9]+\.?[0-9]*) *(mm|%)?", text.strip().lower())
        if not match or (match[2] != "%" and float(match[1]) < 0):
            raise UsageError(f"'{text}' is not a threshold. Give an amount, 300mm, or an anomaly, -20%.")
        return cls(float(match[1]), match[2] or "mm")

    def __str__(self) -> str:
        return f"{self.value:+g}%" if self.units == "%" else f"{self.value:g}mm"


def make_forecast(
    case: Case,
    origin: Origin,
    hindcasts: Hindcasts,
    regions: dict[str, Region],
    fields: np.ndarray | None,
    threshold: Threshold | None,
) -> Forecast:
    """`fields`, on (system, predictor, lat, lon), stand in for the case's own inputs."""
    driver, trained = hindcasts.driver, hindcasts.driver.trained
    fold, normal = trained.fold_for(case.year), trained.normal(driver.season)
    # The case's own fold comes last, so that it is the one left in memory.
    record = hindcasts.outer([case.model])[case.model]
    past = hindcasts.for_calibration(fold, [case.model])[case.model]
    spread, inputs = trained.spread(fold, driver.season), list(driver.inputs(fold, np.array([case.year])))
    fields = np.concatenate([one.fields for one in inputs]) if fields is None else fields
    by_system = trained.model(fold).predict([case.model], fields, driver.season.first - 1)[case.model]
    anomaly = by_system.mean(0)

    def regional(values: np.ndarray) -> np.ndarray:
        return np.stack([region.mean(values) for region in regions.values()], axis=-1)

    def percent_of(mm: np.ndarray) -> np.ndarray:
        return normal.percent(mm - normal.mm)

    # The normal holds test years, so it only rescales: its distance from the fold's mean would leak them.
    at_points = {
        "anomaly_pct": normal.percent(spread * anomaly),
        "anomaly_std": anomaly,
        "mm": np.maximum(normal.mm + spread * anomaly, 0),
        "normal_mm": normal.mm.copy(),
        "raw_pct": normal.percent(spread * mean(np.concatenate([one.rain for one in inputs]), 0)),
        "observed_pct": percent_of(trained.totals(driver.season).reindex(year=[case.year]).values[0]),
    }
    in_regions = {name: regional(values) for name, values in at_points.items()}
    system_pct = normal.percent(spread * by_system)[: len(driver.systems)]

    # A region's terciles are of its percentage anomaly, or of its amount where it has none.
    has_percent = np.isfinite(in_regions["anomaly_pct"])

    def index(mm: np.ndarray) -> np.ndarray:
        return np.where(has_percent, regional(percent_of(mm)), regional(mm))

    calibration = Calibration.of_points(past.anomaly, past.observed)
    of_regions = Calibration.of_regions(
        regional(past.anomaly), index(past.observed), regional(calibration.correlation)
    )
    mm, pct = np.stack([normal.of_region(region) for region in regions.values()], axis=-1)
    climate = {"mm": normal.climate, "%": percent_of(normal.climate), "terciles": normal.climate}
    at_points |= _chances(calibration, anomaly, climate, threshold)
    climate = {"mm": mm, "%": pct, "terciles": np.where(has_percent, pct, mm)}
    in_regions |= _chances(of_regions, in_regions["anomaly_std"], climate, threshold)
    for name, chance in QUANTILES.items():
        amount = amount_of(of_regions.score_at(in_regions["anomaly_std"], chance), mm)
        in_regions[name] = np.where(np.isfinite(in_regions["p_below"]), np.maximum(amount, 0), np.nan)

    record_mm = normal.mm + hindcasts.spreads() * record.anomaly
    at_points["correlation"], at_points["skilful"] = skilful(record.anomaly, record.observed)
    in_regions["correlation"], in_regions["skilful"] = skilful(index(record_mm), index(record.observed))

    points = trained.points.assign({name: ("point", values) for name, values in at_points.items()})
    points = points.assign(
        in_region=("point", regions[case.region].inside), system_pct=(("system", "point"), system_pct)
    )
    return Forecast(
        case=case,
        origin=origin.model_copy(update={"notes": origin.notes + _gaps(at_points, spread, len(past.years))}),
        points=points.assign_coords(system=np.array(driver.systems, str)).drop_attrs(),
        cell=trained.card.cell,
        regions={
            name: RegionForecast.model_validate(
                {key: number(values[column]) for key, values in in_regions.items()}
                | {
                    "outline": region.outline,
                    "count": int(region.inside.sum()),
                    "system_pct": dict(
                        zip(driver.systems, map(number, region.mean(system_pct)), strict=True)
                    ),
                }
            )
            for column, (name, region) in enumerate(regions.items())
        },
        calibration_years=len(past.years),
        threshold=threshold and str(threshold),
    )


def _chances(
    calibration: Calibration, anomaly: np.ndarray, climate: dict[str, np.ndarray], threshold: Threshold | None
) -> dict[str, np.ndarray]:
    """`climate` is on (year, place): in each of a threshold's units, and in that of the `terciles`."""
    chances = np.where(
        np.isfinite(tercile_bounds(climate["terciles"])[0]), calibration.terciles(anomaly).T, np.nan
    )
    found = dict[str, np.ndarray](zip(("p_below", "p_normal", "p_above"), chances, strict=True))
    if threshold is not None:
        score = score_of(np.full(len(anomaly), threshold.value), climate[threshold.units])
        found["p_exceed"] = 1 - calibration.below(anomaly, score)
    calibrated = calibration.years >= FEWEST_CALIBRATION_YEARS
    return {name: np.where(calibrated, values, np.nan) for name, values in found.items()}


def _gaps(at_points: dict[str, np.ndarray], spread: np.ndarray, years: int) -> list[str]:
    """Why any number is missing."""
    gaps = {
        "have a normal under 10 mm, and so no percentage": np.isnan(at_points["anomaly_pct"]),
        "have rain that never varies or too short a record, and are given their normal": spread == 0,
    }
    if years >= FEWEST_CALIBRATION_YEARS:
        gaps["are dry too often to have terciles, and so no probabilities"] = np.isnan(at_points["p_below"])
    observed = np.isfinite(at_points["normal_mm"])
    counts = {reason: (lacking & observed).sum() for reason, lacking in gaps.items()}
    counts["were never observed in this season, and have no forecast"] = (~observed).sum()
    notes = [f"{count} of {len(spread)} points {reason}." for reason, count in counts.items() if count]
    return notes + [f"There are no probabilities: only {years} hindcasts could calibrate them."] * (
        years < FEWEST_CALIBRATION_YEARS
    )
