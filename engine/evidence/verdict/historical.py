"""What the model's record says. Only these lines can carry a verdict to `supports`."""

import numpy as np

from ....cache.months import MONTH_NAMES, Month
from ...results.conditional import ConditionalSkill
from ...results.forecast import Forecast
from ...results.verdict import Line
from ...skill.scores import correlation, needed_correlation
from .check import TOO_DRY, Check, chance, is_dry, side, weigh

# Far stricter than the usual 0.05. Forecasters try many regions and starts, and cross-validated
# correlations of noise scatter more widely than Student's t assumes, since the folds share years.
SKILL_LEVEL = 0.001
NO_SKILL_LEVEL = 0.20
FEWEST_YEARS = 10
CLEAR_PROBABILITY = 0.45
RECORD_LEVEL = 0.10
FEWEST_PRECEDENTS = 5
ANALOGUE_LEVEL = 0.10
SOME_ACC = 0.1


def skill(forecast: Forecast, hindcast: np.ndarray, observed: np.ndarray) -> Line:
    """From the regional means of the other years' hindcasts, and what was observed in them."""
    check, case = Check("skill", "historical", "Skill in this region"), forecast.case
    both = np.isfinite(hindcast + observed)
    hindcast, observed, years = hindcast[both], observed[both], int(both.sum())
    if years < FEWEST_YEARS:
        reason = f"only {years} other years have a hindcast and an observed anomaly"
        return check.unchecked(reason, f"needs {FEWEST_YEARS} years")
    # A model that forecasts the same every year has no correlation, and no skill.
    r = float(np.nan_to_num(correlation(hindcast, observed)))
    high, low = needed_correlation(years, SKILL_LEVEL), needed_correlation(years, NO_SKILL_LEVEL)
    # One lucky extreme can make a correlation, so it has to stand without its best year too.
    without_best = np.nan_to_num(correlation(np.where(np.eye(years), np.nan, hindcast), observed)).min()
    finding = weigh(min(r, without_best) >= high, r < low)
    driver = f"{MONTH_NAMES[Month.parse(case.start).month - 1]} starts" if case.start else "reanalysis"
    short = "just short" if f"{high:.2f}" in (f"{r:.2f}", f"{without_best:.2f}") else "short"
    short = short if r < high else f"but without their best year {without_best:z.2f}, {short}"
    meaning = {
        "supports": f"above the {high:z.2f} that rules out chance",
        "neutral": f"{short} of the {high:z.2f} that would rule out chance",
        "against": "no better than chance",
    }
    return check.found(
        finding,
        r,
        f"r = {r:z.2f} in {years} years ({without_best:z.2f} without the best)",
        f"for: both >= {high:.2f}; against: < {low:.2f}",
        f"In {years} other years, cross-validated {case.season} hindcasts from {driver} had a correlation of "
        f"{r:z.2f} with the region's rain, {meaning[finding]}.",
    )


def signal(forecast: Forecast) -> Line:
    check, region = Check("signal", "historical", "Strength of the signal"), forecast.region
    threshold = f"for: >= {CLEAR_PROBABILITY:.0%}; else a caution"
    odds, tercile = (region.p_below, "below") if is_dry(forecast) else (region.p_above, "above")
    if odds is None:
        return check.unchecked("the region has no tercile probabilities", threshold)
    clear = odds >= CLEAR_PROBABILITY
    meaning = "clearly more than" if clear else "too little beside"
    return check.found(
        "supports" if clear else "caution",
        odds,
        f"{side(forecast)} tercile: {chance(odds)} chance",
        threshold,
        f"The chance of {tercile}-normal rain is {chance(odds)}, {meaning} the 33% of any year.",
    )


def record(conditional: ConditionalSkill | None) -> Line:
    check, needs = (
        Check("record", "historical", "Record of such forecasts"),
        f"needs {FEWEST_PRECEDENTS} forecasts",
    )
    if conditional is None:
        return check.unchecked(TOO_DRY, needs)
    past = conditional.record
    count, word = len(past.years), "dry" if past.dry else "wet"
    if past.p is None or count < FEWEST_PRECEDENTS:
        return check.unchecked(f"only {count} other forecasts were {word}", needs)
    return check.found(
        weigh(past.p <= RECORD_LEVEL, past.hits / count < past.base_rate),
        past.hits / count,
        f"{word} {past.hits} of {count}, p = {past.p:.2g}",
        f"for: p <= {RECORD_LEVEL:g}; against: < {past.base_rate:.0%}",
        past.sentence,
    )


def analogue_skill(forecast: Forecast, conditional: ConditionalSkill | None) -> Line:
    check = Check("analogues", "historical", "Skill in analogue years")
    driver = "forecast" if forecast.case.start else "reanalysis"
    splits = conditional.splits if conditional else []
    split = next((each for each in splits if (each.driver, each.score) == (driver, "acc")), None)
    if split is None or split.p is None or split.null_median is None:
        reason = "too few years have an ACC" if conditional else TOO_DRY
        return check.unchecked(reason, "needs 3 years in each group")
    # Analogues resemble the model's own pattern, so some gain comes free; only more than that counts.
    better = split.p <= ANALOGUE_LEVEL and split.analogue_median > max(split.other_median, 0)
    # Where no year's pattern can be forecast, a low ACC in these says nothing about the regional mean.
    worse = split.gain < min(split.null) and split.analogue_median < 0 and split.other_median >= SOME_ACC
    return check.found(
        weigh(better, worse),
        split.gain,
        f"ACC {split.analogue_median:z.2f} vs {split.other_median:z.2f}, p = {split.p:.2g}",
        f"for: p <= {ANALOGUE_LEVEL:g}; against: only these lack skill",
        f"The median ACC was {split.analogue_median:z.2f} in the analogue years of this {side(forecast)} "
        f"forecast and {split.other_median:z.2f} in the others; picking analogues by itself typically gains "
        f"{split.null_median:+z.2f} (p = {split.p:.2g}).",
    )
