"""From every year's members to the result."""

import numpy as np
import xarray as xr

from ..results.base import number
from ..results.monsoon import Monsoon, Outlook
from .data.inputs import Inputs
from .ensemble.hindcast import Choices
from .ensemble.members import Member, all_members
from .names import INDICES, LEAST_HINDCASTS
from .skill.alternatives import alternatives
from .skill.picking import earlier, means, protocols
from .skill.scoring import half_range, noise_floor, score
from .usage import predictors, usage


def summarise(
    inputs: Inputs,
    members: np.ndarray,
    choices: list[Choices],
    systems: dict[str, tuple[int, np.ndarray]],
    shuffles: list[tuple[float, ...]],
) -> Monsoon:
    """`members` is history's rain on (year, member). `systems` has each one's lead and rain by year."""
    record, years, question = inputs.record, inputs.years, inputs.question
    settings, scored, now = record.settings, years.scored, years.place
    observed, normal = record.rain[years.all - record.years[0]], float(record.rain[years.normal].mean())

    def pct(mm: np.ndarray | float) -> np.ndarray:
        return 100 * (np.asarray(mm) / normal - 1)

    picked = protocols(record, years.all, scored, members, observed)
    made = means(members, picked)
    others, taken = alternatives(record, years.all, scored, members, made["nested"])
    made |= others | {f"system:{name}": rain for name, (_, rain) in systems.items()}
    made = {name: mm for name, mm in made.items() if np.isfinite(mm[scored]).sum() >= LEAST_HINDCASTS}
    skill = {
        name: score(mm[scored], observed[scored], made["climatology"][scored], normal)
        for name, mm in made.items()
    }

    verified = earlier(record, years.all, scored)[now]
    averaged = {
        "nested": picked.nested[now],
        "as_published": picked.published.used,
        "all_members": slice(None),
    }
    # A system that starts later than the ensemble is scored, but it is no forecast from this start.
    later = [f"system:{name}" for name, (lead, _) in systems.items() if lead < question.lead]
    forecast = {}
    for name, mm in made.items():
        if np.isfinite(mm[now]) and name not in later:
            # Members picked on the years that they are scored on have errors too small to give a range.
            half = (
                np.nan
                if name == "as_published"
                else half_range((mm - observed)[verified], settings.picking_years)
            )
            own = pct(members[now, averaged[name]]) if name in averaged else None
            forecast[name] = Outlook(
                anomaly_pct=float(pct(mm[now])),
                mm=float(mm[now]),
                low_pct=number(np.maximum(pct(mm[now] - half), -100)),
                high_pct=number(pct(mm[now] + half)),
                members=None if own is None else len(own),
                spread_pct=None if own is None else float(own.std()),
            )

    rain = np.array(list(made.values()))
    by_year = {
        "observed_mm": ("year", observed),
        "observed_pct": ("year", pct(observed)),
        "mm": (("model", "year"), rain),
        "anomaly_pct": (("model", "year"), pct(rain)),
        "picked": ("year", picked.nested.sum(-1)),
        "candidates": ("year", [each.candidates for each in choices]),
        "trend_only": ("year", [each.trend_only for each in choices]),
        "extremes": (("year", "threshold"), [each.extremes for each in choices]),
    }
    by_member = dict(zip(Member._fields, zip(*all_members(settings), strict=True), strict=True)) | {
        "cc": picked.published.cc,
        "rmse": 100 * picked.published.rmse / normal,
        "skilful": picked.published.skilful,
        "picked": picked.nested[now],
        "anomaly_pct": pct(members[now]),
    }
    fields, places = usage(record, choices, members.shape[1])
    return Monsoon(
        synthetic=inputs.synthetic,
        index=question.index,
        name=INDICES[question.index].name if question.index in INDICES else question.index,
        outline=inputs.land.outline,
        season=question.season,
        lead=question.lead,
        year=years.target,
        start=str(record.timing.start(years.target)),
        hindcast=tuple(years.all[scored][[0, -1]].tolist()),
        normal_mm=normal,
        normal_years=tuple(record.years[years.normal[[0, -1]]].tolist()),
        observed_pct=number(pct(observed[now])),
        members=members.shape[1],
        skilful=int(picked.published.skilful.sum()),
        forecast=forecast,
        skill=skill,
        noise_floor=noise_floor(shuffles, skill, normal),
        best=taken[now],
        systems={name: lead for name, (lead, _) in systems.items() if f"system:{name}" in made},
        years=xr.Dataset(
            by_year, {"year": years.all, "model": list(made), "threshold": list(settings.extremes)}
        ),
        ensemble=xr.Dataset(
            {name: ("member", np.array(values)) for name, values in by_member.items()},
            {"member": np.arange(1, members.shape[1] + 1)},
        ),
        predictors=predictors(record, years.target, choices[now]),
        fields=fields,
        usage=places,
        modes=inputs.modes,
        climate=inputs.climate,
        sources=inputs.sources,
        notes=[
            *inputs.notes,
            *_fallbacks(inputs, choices, members.shape[1], not picked.published.skilful.any()),
        ],
    )


def _spelled(years: list[int]) -> str:
    if len(years) > 2 and years[-1] - years[0] == len(years) - 1:
        return f"{years[0]}-{years[-1]}"
    return ", ".join(map(str, years))


def _fallbacks(inputs: Inputs, choices: list[Choices], members: int, none_skilful: bool) -> list[str]:
    """Each place where the method had to do something other than the usual."""
    record, years, notes = inputs.record, inputs.years, []
    by_year = dict(zip(years.all.tolist(), choices, strict=True))
    if bare := [f"{year} ({each.trend_only})" for year, each in by_year.items() if each.trend_only]:
        notes.append(
            f"Where no predictor survived, a member forecasts the trend alone."
            f" Of the {members}: {', '.join(bare)}."
        )
    if record.wind is not None and (
        untested := [str(year) for year, each in by_year.items() if each.untested]
    ):
        notes.append(f"Too few summers have a wind, so predictors went untested in {', '.join(untested)}.")
    window, absent = max(record.settings.windows), {}
    for field in dict.fromkeys(layer.field for layer in record.layers):
        own = [layer for layer in record.layers if layer.field == field]
        out = [year for year in by_year if not all(record.takes_part(layer, year, window) for layer in own)]
        absent.setdefault(_spelled(out), []).append(field)
    notes += [
        f"Not searched in full for {when}, for lack of months or of earlier years: {', '.join(fields)}."
        for when, fields in absent.items()
        if when
    ]
    if none_skilful:
        notes.append(
            "No member is skilful, so as published averages the best two by correlation and by error."
        )
    return notes
