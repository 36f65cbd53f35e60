"""More results written down by formula: skill, composites, what-if, verdicts and issued forecasts."""

import numpy as np
import xarray as xr
from support.made_up import (
    CASE,
    KEPT,
    SYSTEMS,
    YEARS,
    forecast,
    hill,
    inputs,
    on_points,
    origin,
    outline,
    wobble,
)

from meiyu.engine.results.composite import Composite, Panel, Plume
from meiyu.engine.results.conditional import ConditionalSkill, DirectRecord, Precedent, SkillSplit
from meiyu.engine.results.issued import Issued, Pending, TrackRecord
from meiyu.engine.results.skill import Estimate, ModelSkill, Skill
from meiyu.engine.results.verdict import Line, Verdict
from meiyu.engine.results.whatif import WhatIf

MODELS = {"default": 0.42, "vit": 0.37, "ridge": 0.33, "cca": 0.21}


def skill(case=CASE, start_month=5):
    def estimate(value, width=0.08):
        return Estimate(value=value, low=value - width, high=value + width)

    def scores(name, acc):
        gap = None if name == "default" else estimate(levels["default"] - acc, 0.04)
        return ModelSkill(
            acc=estimate(acc),
            ps=estimate(70 + 20 * acc, 3),
            rpss=estimate(acc / 4, 0.05),
            roc_below=0.5 + acc / 2,
            roc_above=0.5 + acc / 3,
            ps_shuffled=66,
            region_correlation=estimate(acc + 0.14, 0.2),
            acc_gap=gap,
            rpss_gap=gap,
        )

    levels = {name: acc + (0 if start_month else 0.2) for name, acc in MODELS.items()}
    level = np.array(list(levels.values()))[:, None]
    acc, by_point = level + wobble(12) / 4, level + np.linspace(0.3, -0.4, 8)
    by_year = {"acc": acc, "ps": 70 + 20 * acc, "rpss": acc / 4, "region_pct": 30 * level * wobble(12, 1)}
    chance = np.broadcast_to(np.linspace(0.1, 0.7, 4), (4, 2, 4))
    by_bin = {"probability": chance, "frequency": 0.05 + 0.85 * chance, "count": np.full(chance.shape, 24)}
    by_place = {"correlation": by_point, "rpss": by_point / 4, "skilful": by_point > 0.3}
    return Skill(
        synthetic=True,
        model_id="made-up",
        season=case.season,
        start_month=start_month,
        systems=SYSTEMS if start_month else [],
        left_out=[],
        outline=outline(case.region),
        models={name: scores(name, acc) for name, acc in levels.items()},
        ps_constant=72,
        constant_pct=-25,
        years=xr.Dataset(
            {name: (("model", "year"), values) for name, values in by_year.items()}
            | {"observed_region_pct": ("year", 25 * wobble(12, 1))},
            {"model": list(MODELS), "year": YEARS},
        ),
        points=on_points(
            **{name: (("model", "point"), values) for name, values in by_place.items()}
        ).assign_coords(model=list(MODELS)),
        cell=None,
        reliability=xr.Dataset(
            {name: (("model", "tercile", "bin"), values) for name, values in by_bin.items()},
            {"model": list(MODELS), "tercile": ["below", "above"], "bin": range(4)},
        ),
        notes=[],
    )


def conditional_skill(case=CASE):
    split = SkillSplit(
        driver="forecast",
        score="acc",
        analogue=dict(zip(KEPT, 0.5 + wobble(7) / 5, strict=True)),
        other=dict(zip(YEARS[7:], 0.3 + wobble(5) / 5, strict=True)),
        analogue_median=0.48,
        other_median=0.31,
        gain=0.17,
        null=list(wobble(11) / 6),
        null_median=0.03,
        p=0.08,
    )
    record = DirectRecord(
        dry=True,
        level_pct=-10,
        years=[
            Precedent(year=year, forecast_pct=at - 20, observed_pct=9 * at - 30)
            for at, year in enumerate(KEPT[:5])
        ],
        hits=4,
        base_rate=0.5,
        p=0.12,
        sentence="When the model forecast this dry before, it was dry 4 times of 5.",
    )
    return ConditionalSkill(
        case=case, origin=origin(case), analogue_years=KEPT, splits=[split], record=record, notes=[]
    )


def composite(case=CASE):
    def anomalies(lon, size, winds):
        value = hill(25, lon, size) - hill(45, 95, size / 2)
        maps = {"value": value, "robust": abs(value) > abs(size) / 10}
        if winds:
            u, v = hill(15, lon, 3) - hill(35, lon, 3), hill(25, lon + 15, 3) - hill(25, lon - 15, 3)
            return xr.Dataset(maps | {"u": u, "v": v, "arrows": abs(u) + abs(v) > 0.5})
        return xr.Dataset(maps | {"total": heights + value})

    def panel(name, title, units, size, normal):
        winds = name == "q700"
        climatology = anomalies(120, size, winds).assign(value=normal, robust=normal > 0)
        return Panel(
            name=name,
            title=title,
            units=units,
            vector_units="m s-1" if winds else None,
            contour=None if winds else 5880,
            climatology=climatology,
            analogues=anomalies(125, size, winds),
            forecast=anomalies(130, size * 0.8, winds),
            correlation=0.87,
            vector_correlation=0.74 if winds else None,
        )

    heights = 5800 + hill(25, 150, 130)
    months = ["Dec", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug"]
    rising = np.linspace(0, 0.8, 9)
    return Composite(
        case=case,
        origin=origin(case),
        outline=outline(case.region),
        analogue_years=KEPT,
        climatology_years=(1991, 2020),
        significance=0.2,
        agreement=(2, 2) if case.start else None,
        panels=[
            panel("z500", "500 hPa height", "gpm", -14, heights),
            panel("q700", "700 hPa humidity and wind", "g kg-1", 0.6, 2 + hill(15, 95, 8)),
        ],
        plume=Plume(
            months=months,
            season_from=6,
            case=[*(rising[:5] + 0.2), None, None, None, None],
            analogues={year: list(rising + (year - 2017) / 8) for year in KEPT},
            mean=list(rising),
        ),
        missing=["u200 is not cached, so the jet is not shown."],
    )


def whatif(case, edits):
    shift = 6.25 * len(edits)
    return WhatIf(
        case=case,
        origin=origin(case),
        edits=edits,
        before=forecast(case),
        after=forecast(case, shift),
        change_pct=on_points(change=("point", np.full(8, shift))).change,
        region_change_pct={"central-china": shift, "south-china": shift},
        inputs=inputs() / (1 + len(edits)),
        swapped_from={edit.year: "hindcast" for edit in edits if edit.year},
        notes=[],
    )


def verdict(case=CASE):
    rows = [
        ("skill", "historical", "Skill in the region", "supports", "r = 0.56 in 12 years", "above 0.50"),
        ("record", "historical", "Direct record", "neutral", "dry 4 times of 5", "p of 0.05 or less"),
        ("raw", "physical", "The systems' own rain", "caution", "+3%", "the same sign"),
        ("circulation", "physical", "Circulation", "unchecked", "no winds cached", "correlation above 0"),
        ("perturbation", "model", "Perturbation", "neutral", "p = 0.01", "0.05 or less"),
    ]
    names = ("key", "group", "title", "finding", "figure", "threshold")
    lines = [
        Line(**dict(zip(names, row, strict=True)), value=None, sentence=f"{row[2]}: {row[4]}.")
        for row in rows
    ]
    reason = "The model has skill here, but the systems' own rain has the other sign."
    bulletin = [f"{case.season} {case.year} is forecast to be dry in {case.region}.", reason]
    return Verdict(
        case=case, origin=origin(case), overall="mixed", reason=reason, bulletin=bulletin, lines=lines
    )


def issued(case=CASE, version=1, note=None):
    return Issued(
        name=f"{case.season}-{case.year}_from-{case.start}",
        version=version,
        issued_at="2026-05-15T09:00:00+00:00",
        note=note,
        case=case,
        origin=origin(case),
        verdict=verdict(case),
        regions={},
        points=[],
        cell=None,
        observed_source="stations",
        provenance={},
    )


def track_record(records=()):
    pending = [
        Pending(
            name=record.name,
            version=record.version,
            issued_at=record.issued_at,
            case=record.case,
            overall="mixed",
            issued_pct=-21.5,
            reason="The season has not been observed yet.",
        )
        for record in records
    ]
    return TrackRecord(synthetic=True, verified=[], pending=pending, tallies=[], notes=[])
