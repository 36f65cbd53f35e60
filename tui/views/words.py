"""The wording that the commands, the app and the report share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ...cache.months import MONTH_NAMES
from ..drawing.sheet import MISSING

if TYPE_CHECKING:
    from ...engine.results.case import Case, LeftOut, Origin

SYNTHETIC = "SYNTHETIC DATA: a generated world, not real weather."
IN_SAMPLE = "IN-SAMPLE: the model was trained on this year, so this is no test of it."
METHODS = {"lrp": "LRP", "ig": "IG", "gig": "Guided IG"}
SCORES = {"acc": "ACC", "ps": "Ps", "rpss": "RPSS"}
HELP = {
    "Anomaly": "The season's rain above (+) or below (-) the normal, as a percentage of the normal.",
    "Std": "The anomaly in standard deviations of the season's rain.",
    "Terciles": "The chances of rain in the driest, middle and wettest third of the normal years.",
    "MME": "The multi-model ensemble: the mean of the forecasts driven by each system.",
    "Raw": "The dynamical systems' own rain, with no bridging model.",
    "ACC": "The correlation across points between forecast and observed anomalies: 1 is perfect, 0 no skill.",
    "Ps": "CMA's score for the sign and level of anomalies, up to 100. It flatters: compare its floors.",
    "RPSS": "How much better the tercile chances were than a third each: 1 is perfect, 0 or less no skill.",
    "ROC": "How often a year in a tercile got a higher chance of it than one outside: 0.5 is no skill.",
    "Skill": "The correlation over the years between hindcasts like this case and what was observed.",
    "Coverage": "The percentage of the region's points that were on the forecast's side of normal.",
    "Distance": "How far a year's regional anomaly was from the forecast's, in percentage points.",
    "Rank sum": "The sum of a year's four ranks. The seven lowest are the analogues.",
    "Φ": "The regional mean of the standardised anomaly: what attribution and perturbation are about.",
    "Share": "A predictor's part of all the relevance that supports the forecast's sign.",
    "Removal": "Φ with the most relevant inputs set to climatology. It should lose the forecast's signal.",
    "Retention": "Φ with only the most relevant inputs kept. It should keep the forecast's signal.",
    "p": "The share of random masks that did at least as well as the relevance's: 0.05 or less passes.",
}


def figure(value: float | None, spec: str = ".2f") -> str:
    return MISSING if value is None or math.isnan(value) else format(value, spec)


def pct(value: float | None) -> str:
    return MISSING if value is None or math.isnan(value) else f"{value:+z.1f}%"


def chance(probability: float | None) -> str:
    """Rounding never makes a certainty."""
    return {"100%": ">99%", "0%": "<1%"}.get(text := figure(probability, ".0%"), text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def spans(years: Iterable[int]) -> str:
    """1993, 1994, 1995 and 1999 as "1993–1995, 1999"."""
    runs: list[list[int]] = []
    for year in sorted(set(years)):
        if runs and runs[-1][1] == year - 1:
            runs[-1][1] = year
        else:
            runs.append([year, year])
    return ", ".join(str(first) if first == last else f"{first}–{last}" for first, last in runs)


def driver(start_month: int | None) -> str:
    return "reanalysis" if start_month is None else f"{MONTH_NAMES[start_month - 1]} starts"


def start_name(case: Case) -> str:
    return case.start or "reanalysis"


def case_title(case: Case) -> str:
    source = f"the {case.start} start" if case.start else "reanalysis"
    model = "" if case.model == "default" else f", {case.model} model"
    return f"{case.season} {case.year} from {source}, {case.region}{model}"


def systems_line(systems: list[str], left_out: list[LeftOut]) -> str:
    if not systems:
        return "Driven by reanalysis"
    total = len(systems) + len(left_out)
    return f"{len(systems)} of {count(total, 'system')}: {', '.join(systems)}"


def origin_line(origin: Origin) -> str:
    sample = {
        "held-out": "year held out of training",
        "new": "year outside training",
        "in-sample": "in-sample year",
    }
    first, last = origin.normal_years
    return (
        f"{systems_line(origin.systems, origin.left_out)} · {sample[origin.sample]} · normal {first}–{last}"
    )


def left_out_lines(left_out: list[LeftOut]) -> list[str]:
    return [f"Left out {each.system}: {each.reason.rstrip('.')}." for each in left_out]


def labels(origin: Origin) -> list[str]:
    return [SYNTHETIC] * origin.synthetic + [IN_SAMPLE] * (origin.sample == "in-sample")


def cautions(origin: Origin) -> list[str]:
    """What a reader must see beside the numbers."""
    return [*labels(origin), *left_out_lines(origin.left_out), *origin.notes]


def starts_title(cases: list[Case]) -> str:
    newest = cases[-1]
    return f"{newest.season} {newest.year} from {count(len(cases), 'start')}, {newest.region}"


def side(dry: bool) -> str:
    return "dry" if dry else "wet"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
