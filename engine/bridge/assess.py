"""Cross-validated skill of every model, in the same folds and years."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import xarray as xr

from ...cache.errors import MeiyuError, UsageError
from ..results.base import number
from ..results.skill import Estimate, ModelSkill, Skill
from ..skill import scores
from ..skill.probabilities import Calibration, observed_tercile, tercile_bounds
from ..skill.scores import bootstrap, estimate, mean, ratio
from .bridge import Bridge
from .hindcasts import Hindcasts

MODELS = ["default", "vit", "ridge", "cca"]
CONSTANTS = (-75.0, -25.0, -10.0, 10.0, 25.0, 75.0)
SHUFFLES = 20


@dataclass
class _Scored:
    """One model's hindcasts against what was observed, on (year, point)."""

    percent: np.ndarray
    observed: np.ndarray
    chances: np.ndarray
    tercile: np.ndarray

    def __post_init__(self) -> None:
        self.acc, self.ps = scores.acc(self.percent, self.observed), scores.ps(self.percent, self.observed)
        self.rps = scores.rps(self.chances, self.tercile)
        self.reference = np.where(np.isfinite(self.rps), scores.rps(np.full(3, 1 / 3), self.tercile), np.nan)

    def rpss(self, axis: int) -> np.ndarray:
        return 1 - ratio(mean(self.rps, axis), mean(self.reference, axis))

    def overall_rpss(self) -> tuple[np.ndarray, np.ndarray]:
        """Over all years and points, and the same for each resampling of the years."""
        own, reference = np.nansum(self.rps, 1), np.nansum(self.reference, 1)
        draws = scores.resamples(len(own))
        return 1 - ratio(own.sum(), reference.sum()), 1 - ratio(own[draws].sum(1), reference[draws].sum(1))

    def events(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The chances of below and of above normal, each with whether it came."""
        known = np.isfinite(self.rps)
        return [(self.chances[known][:, side], self.tercile[known] == side) for side in (0, 2)]

    def shuffled_ps(self) -> np.ndarray:
        shifts = np.random.default_rng(0).permutation(np.arange(1, len(self.ps)))[:SHUFFLES]
        return mean(np.ravel([scores.ps(np.roll(self.percent, shift, 0), self.observed) for shift in shifts]))


def assess(
    bridge: Bridge,
    season: str,
    start_month: int | None = None,
    systems: Sequence[str] | None = None,
    region: str | None = None,
) -> Skill:
    workspace, months, notes = bridge.workspace, bridge.season(season), []
    if start_month is None and not bridge.card.sources:
        starts = [start for system in workspace.sources("forecast") for start in workspace.starts(system)]
        start_month = min(
            {start.month for start in starts}, key=lambda month: (months.first - month - 1) % 12
        )
        notes.append("There is no reanalysis to drive the model, so these are the nearest start's hindcasts.")
    if start_month is None and systems:
        raise UsageError("Without --start-month the scores are driven by reanalysis, which has no --systems.")
    hindcasts, left_out = bridge.driven(months, start_month, None, systems)
    years, normal = hindcasts.driver.scored_years, bridge.normal(months)
    if len(years) < 3:
        raise MeiyuError(
            f"Only {len(years)} scored years have such hindcasts. Add more, and run `meiyu train`."
        )
    chances = _chances(hindcasts, [*MODELS, "raw"])
    records = hindcasts.outer(list(chances))
    records = {name: record for name, record in records.items() if np.isfinite(record.anomaly).any()}
    observed_mm, spreads = records["default"].observed, hindcasts.spreads()
    observed = normal.percent(observed_mm - normal.mm)
    tercile = observed_tercile(observed_mm, tercile_bounds(normal.climate))
    # Deserts are left out of every score, unless there is nothing else.
    tercile = np.where(np.isfinite(observed) | np.isnan(observed).all(), tercile, np.nan)
    scored = {
        name: _Scored(normal.percent(spreads * record.anomaly), observed, chances[name], tercile)
        for name, record in records.items()
    }
    area = None if region is None else bridge.region(region)
    regional = area.mean if area else mean
    constants = [mean(scores.ps(np.array(constant), observed)) for constant in CONSTANTS]
    best = int(np.argmax(constants))

    def stacked(dims: tuple[str, ...], **columns: list[np.ndarray]) -> dict:
        return {name: (("model", *dims), np.stack(values)) for name, values in columns.items()}

    each = list(scored.values())
    correlation, has_skill = zip(
        *(scores.skilful(r.anomaly, observed_mm) for r in records.values()), strict=True
    )
    reliability = np.array([[scores.reliability(*event) for event in one.events()] for one in each])
    yearly = stacked(
        ("year",),
        acc=[one.acc for one in each],
        ps=[one.ps for one in each],
        rpss=[one.rpss(1) for one in each],
        region_pct=[regional(one.percent) for one in each],
    )
    by_point = stacked(
        ("point",), correlation=[*correlation], skilful=[*has_skill], rpss=[one.rpss(0) for one in each]
    )
    by_bin = dict(zip(("probability", "frequency", "count"), np.moveaxis(reliability, 2, 0), strict=True))
    return Skill(
        synthetic=workspace.settings.synthetic or bridge.training.synthetic,
        model_id=bridge.model_id,
        season=str(months),
        start_month=start_month,
        systems=hindcasts.driver.systems,
        left_out=left_out,
        outline=area.outline if area else None,
        models={
            name: _summary(one, scored["default"], regional(one.percent), regional(observed))
            for name, one in scored.items()
        },
        ps_constant=number(constants[best]),
        constant_pct=CONSTANTS[best] if np.isfinite(constants[best]) else None,
        years=xr.Dataset(
            yearly | {"observed_region_pct": ("year", regional(observed))},
            {"model": list(scored), "year": years},
        ),
        points=bridge.points.assign_coords(model=list(scored)).assign(by_point).drop_attrs(),
        cell=bridge.card.cell,
        reliability=xr.Dataset(
            stacked(("tercile", "bin"), **by_bin), {"model": list(scored), "tercile": ["below", "above"]}
        ),
        notes=[*notes, *bridge.outdated(months), *normal.notes, *hindcasts.driver.notes],
    )


def _chances(hindcasts: Hindcasts, names: list[str]) -> dict[str, np.ndarray]:
    """Each year's tercile probabilities, calibrated inside its own fold. Each fold is read once."""
    shape = len(hindcasts.driver.scored_years), len(hindcasts.driver.trained.card.ids), 3
    chances = {name: np.full(shape, np.nan) for name in names}
    for fold, rows in hindcasts.folds():
        tested = hindcasts.tested(fold, rows, names)
        for name, past in hindcasts.for_calibration(fold, names).items():
            found = Calibration.of_points(past.anomaly, past.observed).terciles(tested[name])
            chances[name][rows] = np.where(np.isfinite(tested[name])[..., None], found, np.nan)
    return chances


def _summary(one: _Scored, default: _Scored, region: np.ndarray, observed_region: np.ndarray) -> ModelSkill:
    draws, rpss = scores.resamples(len(region)), one.overall_rpss()
    below, above = (number(scores.roc_area(*event)) for event in one.events())
    gaps: tuple[Estimate | None, Estimate | None] = (None, None)
    if one is not default:
        value, resampled = default.overall_rpss()
        gaps = bootstrap(default.acc - one.acc), estimate(value - rpss[0], resampled - rpss[1])
    return ModelSkill(
        acc=bootstrap(one.acc),
        ps=bootstrap(one.ps),
        rpss=estimate(*rpss),
        roc_below=below,
        roc_above=above,
        ps_shuffled=number(one.shuffled_ps()),
        region_correlation=estimate(
            scores.correlation(region, observed_region),
            scores.correlation(region[draws], observed_region[draws]),
        ),
        acc_gap=gaps[0],
        rpss_gap=gaps[1],
    )
