"""Skill in the analogue years against the others (Wang et al. 2026, Fig. 2), and the direct record."""

from __future__ import annotations

from math import comb
from typing import TYPE_CHECKING, Literal

import numpy as np
import xarray as xr

from ...cache.errors import if_available
from ..regions.region import Region
from ..results.analogues import Analogues
from ..results.case import Case
from ..results.conditional import ConditionalSkill, DirectRecord, Precedent, SkillSplit
from ..skill.scores import acc, ps
from .analogues import KEPT, likeness, well_observed

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge

Driver = Literal["reanalysis", "forecast"]
# The direct record of an extreme forecast is widened until it holds this many hindcasts.
PRECEDENTS = 7


def other_hindcasts(bridge: Bridge, case: Case) -> xr.Dataset:
    """Hindcasts like the case, without its own year: evidence must not hold the outcome that it judges."""
    hindcasts = bridge.hindcasts(case)
    return hindcasts.isel(year=hindcasts["year"].values != case.year)


def conditional_skill(bridge: Bridge, analogues: Analogues) -> ConditionalSkill:
    case = analogues.case
    region = bridge.region(case.region)
    own = other_hindcasts(bridge, case)
    drivers: dict[Driver, xr.Dataset] = {"forecast" if case.start else "reanalysis": own}
    notes = []
    if case.start and (past := _by_reanalysis(bridge, case, own["year"].values.tolist())) is not None:
        drivers = {"reanalysis": past, **drivers}
    elif case.start:
        notes.append("Reanalysis cannot drive these years, so there are no reanalysis-driven scores.")
    record = bridge.observed(case.season)["anomaly_pct"].sel(year=sorted(row.year for row in analogues.years))
    picks = other_picks(own["anomaly_pct"], record, region)
    splits = []
    for driver, hindcasts in drivers.items():
        for name in ("acc", "ps"):
            score = acc if name == "acc" else ps
            values = score(hindcasts["anomaly_pct"].values, hindcasts["observed_pct"].values)
            scores = {
                int(y): float(v)
                for y, v in zip(hindcasts["year"].values, values, strict=True)
                if np.isfinite(v)
            }
            if found := split(driver, name, scores, analogues.kept, picks):
                splits.append(found)
    if not splits:
        notes.append("Too few years have hindcasts to compare the analogue years with the others.")
    years = own["year"].values
    usable = well_observed(own["observed_pct"].values, region)
    forecast, observed = (region.mean(own[name].values)[usable] for name in ("anomaly_pct", "observed_pct"))
    return ConditionalSkill(
        case=case,
        origin=analogues.origin,
        analogue_years=analogues.kept,
        splits=splits,
        record=direct_record(analogues.forecast_pct, years[usable], forecast, observed),
        notes=notes,
    )


def _by_reanalysis(bridge: Bridge, case: Case, years: list[int]) -> xr.Dataset | None:
    """The reanalysis may not reach the case's own season, so its hindcasts are asked for through any year."""
    for year in years:
        with if_available():
            past = bridge.hindcasts(case.model_copy(update={"start": None, "systems": None, "year": year}))
            return past.drop_sel(year=case.year, errors="ignore")
    return None


def other_picks(hindcasts: xr.DataArray, record: xr.DataArray, region: Region) -> dict[int, list[int]]:
    """The analogues that each year's hindcast would have been given."""
    years, observed = record["year"].values, record.values
    picks = {}
    for year, forecast in zip(hindcasts["year"].values, hindcasts.values, strict=True):
        others = years != year
        if others.any() and np.isfinite(region.mean(forecast)):
            order = likeness(forecast, observed[others], region).order()
            picks[int(year)] = years[others][order[:KEPT]].tolist()
    return picks


def split(
    driver: Driver,
    score: Literal["acc", "ps"],
    scores: dict[int, float],
    kept: list[int],
    picks: dict[int, list[int]],
) -> SkillSplit | None:
    """None when either group has under three years."""

    def groups(chosen: list[int], without: int | None = None) -> tuple[dict[int, float], dict[int, float]]:
        rest = {year: value for year, value in scores.items() if year not in chosen and year != without}
        return {year: scores[year] for year in chosen if year in scores}, rest

    def median(group: dict[int, float]) -> float:
        return float(np.median(list(group.values())))

    analogue, other = groups(kept)
    if min(len(analogue), len(other)) < 3:
        return None
    gain = median(analogue) - median(other)
    pairs = (groups(chosen, year) for year, chosen in picks.items())
    null = [median(chosen) - median(rest) for chosen, rest in pairs if min(len(chosen), len(rest)) >= 3]
    return SkillSplit(
        driver=driver,
        score=score,
        analogue=analogue,
        other=other,
        analogue_median=median(analogue),
        other_median=median(other),
        gain=gain,
        null=null,
        null_median=float(np.median(null)) if null else None,
        p=(sum(value >= gain for value in null) + 1) / (len(null) + 1) if null else None,
    )


def direct_record(
    level: float, years: np.ndarray, forecast: np.ndarray, observed: np.ndarray
) -> DirectRecord:
    """From the regional percentage anomalies of the case (`level`) and of each hindcast year."""
    sign, word = (-1, "dry") if level < 0 else (1, "wet")
    strength, came_true = sign * forecast, sign * observed > 0
    same_side = [i for i in np.argsort(-strength) if strength[i] > 0]
    as_strong = int((strength >= sign * level).sum())
    chosen = same_side[: max(as_strong, PRECEDENTS)]
    count, hits, possible = len(chosen), int(came_true[chosen].sum()), int(came_true.sum())
    widened = count > as_strong
    level = float(forecast[chosen[-1]]) if widened else level
    base_rate = possible / max(len(years), 1)
    # The upper tail of the hypergeometric distribution.
    ways = sum(comb(possible, k) * comb(len(years) - possible, count - k) for k in range(hits, count + 1))
    side = "drier" if sign < 0 else "wetter"
    how = f"{level:+z.0f}% or {side}" if widened else f"this {word}"
    sentence = (
        f"When the model forecast {how} in other years, it was {word} {hits} time{'s' * (hits != 1)} of "
        f"{count}; {base_rate:.0%} of all years were {word}."
    )
    return DirectRecord(
        dry=sign < 0,
        level_pct=level,
        years=[
            Precedent(year=int(years[i]), forecast_pct=float(forecast[i]), observed_pct=float(observed[i]))
            for i in chosen
        ],
        hits=hits,
        base_rate=base_rate,
        p=ways / comb(len(years), count) if count else None,
        sentence=sentence if count else f"The model forecast a {word} season in no other year.",
    )
