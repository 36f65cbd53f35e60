"""The monsoon ensemble's tables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...drawing import degrees
from ...drawing.sheet import Cell, Column, Row, Sheet, anomaly, number, word
from .. import words
from ..skill import estimate
from .sentences import method_name, skilful_line

if TYPE_CHECKING:
    from ....engine.results.monsoon import Monsoon

_FLOOR = "The noise floor is what the published protocol scores on shuffled years, at the median."
_MSSS = "1 less the mean squared error over climatology's: above 0 beats climatology."


def skill_sheet(result: Monsoon) -> Sheet:
    columns = [
        Column("Method", numeric=False),
        Column("Correlation", help="Between hindcast and observed, with its 95% interval."),
        Column("RMSE %", help="The root mean square error, in percent of the normal."),
        Column("MSSS", help=_MSSS, priority=1),
        Column("Years", priority=2),
    ]
    rows, floor = [], result.noise_floor
    for method, score in result.skill.items():
        # A good tone would vouch for a figure that is picked, or for the drift of a running mean.
        cc = estimate(score.cc, judged=True)
        cc = cc._replace(tone="") if method in ("as_published", "climatology") else cc
        cells = [
            word(method_name(result, method)),
            cc,
            number(score.rmse, ".1f"),
        ]
        rows.append(Row(method, [*cells, number(score.msss, "+z.2f"), number(score.years, ".0f")], not rows))
        if method == "as_published":
            name = word(f"Noise floor, {words.count(len(floor.as_published), 'shuffle')}")
            cells = [
                name,
                number(floor.cc, "z.2f"),
                number(floor.rmse, ".1f"),
                number(None),
                number(score.years, ".0f"),
            ]
            rows.append(Row("noise_floor", cells))
    notes = [
        f"Trust nested. As published picks its members on the years that it scores. {_FLOOR} Brackets: 95%"
        " intervals. MSSS is above 0 for a method that beats climatology."
    ]
    return Sheet("Hindcast skill, {}–{}".format(*result.hindcast), columns, rows, notes)


def forecast_sheet(result: Monsoon) -> Sheet:
    columns = [
        Column("Method", numeric=False),
        Column("Anomaly %", help=words.HELP["Anomaly"]),
        Column("mm", priority=3),
        Column("80% range", help="From the method's own errors in earlier hindcasts."),
        Column("Members", priority=1),
        Column("Spread", help="The members' standard deviation, in percent of the normal.", priority=2),
    ]
    rows = []
    for method, made in result.forecast.items():
        low, high = made.low_pct, made.high_pct
        span = number(None) if low is None else Cell(low, f"{low:+z.0f} to {high:+z.0f}")
        cells = [word(method_name(result, method)), anomaly(made.anomaly_pct), number(made.mm, ".0f"), span]
        rows.append(
            Row(method, [*cells, number(made.members, ".0f"), number(made.spread_pct, ".1f")], not rows)
        )
    notes = [
        "Shrunk is the mean of all members, drawn towards climatology: the safer figure where no skill is"
        f" shown. Best so far takes {method_name(result, result.best).lower()}. {skilful_line(result)}"
    ]
    return Sheet(f"Forecast of {result.season} {result.year}", columns, rows, notes)


def years_sheet(result: Monsoon) -> Sheet:
    years = result.years
    columns = [Column("Year", numeric=False), Column("Obs %"), Column("Nested %"), Column("Published %")]
    series = [years["observed_pct"], *years["anomaly_pct"].sel(model=["nested", "as_published"])]
    cells = [list(map(anomaly, each.values)) for each in series]
    counts = {
        Column("Picked", help="Members in the nested mean.", priority=1): years["picked"],
        Column("Found", help="Patches of the longest window that passed the wind test.", priority=2): years[
            "candidates"
        ],
    }
    for extremes in years["extremes"].transpose("threshold", ...):
        meaning = f"Those of them at {extremes['threshold'].item():g} standard deviations or more."
        counts[Column(f"{extremes['threshold'].item():g} sd", help=meaning, priority=3)] = extremes
    cells += [[number(count, ".0f") for count in each.values] for each in counts.values()]
    rows = [
        Row(str(year), [Cell(year, str(year)), *own], year == result.year)
        for year, *own in zip(years["year"].values.tolist(), *cells, strict=True)
    ]
    return Sheet("Year by year", [*columns, *counts], rows)


def members_sheet(result: Monsoon) -> Sheet:
    columns = [Column(name) for name in ("Member", "Window")]
    columns += [Column("Cap", priority=2), Column("Floor", priority=2), Column("Extremes", priority=1)]
    columns += [Column("r"), Column("RMSE %"), Column("Forecast %"), Column("Is", numeric=False)]
    ensemble, rows = result.ensemble.sortby("rmse"), []
    names = "member window cap floor threshold added cc rmse anomaly_pct skilful picked".split()  # noqa: SIM905
    for values in zip(*(ensemble[name].values.tolist() for name in names), strict=True):
        member, window, cap, floor, threshold, added, cc, rmse, forecast, skilful, picked = values
        extremes = Cell(threshold, f"{added} at {threshold:g}") if added else number(None)
        standing = ", ".join(["skilful"] * skilful + ["used"] * picked)
        cells = [number(member, ".0f"), number(window, ".0f"), number(cap), number(floor), extremes]
        cells += [number(cc, "z.2f"), number(rmse, ".1f"), anomaly(forecast), word(standing or None)]
        rows.append(Row(str(member), cells, skilful))
    note = (
        f"{skilful_line(result)} Used: in the nested forecast. The best of so many look good by luck alone."
    )
    return Sheet("Members, the least error first", columns, rows, [note])


def predictors_sheet(result: Monsoon, most: int | None = None) -> Sheet:
    columns = [Column(name, numeric=False) for name in ("Field", "Month", "Centre")]
    columns += [Column("Mkm2", help="The patch's area in millions of square kilometres.", priority=2)]
    columns += [Column("Years", priority=1), Column("r", help="With the index, in the years that picked it.")]
    columns += [Column("Now, sd", help="This year's anomaly, in standard deviations."), Column("Members")]
    rows = []
    for place, each in enumerate(result.predictors[:most]):
        cells = [word(each.field), word(each.month), word(degrees.place(round(each.lat), round(each.lon)))]
        cells += [
            number(each.area_km2 / 1e6, ".1f"),
            number(each.window, ".0f"),
            number(each.correlation, "+.2f"),
        ]
        rows.append(Row(str(place), [*cells, number(each.anomaly_std, "+z.1f"), number(each.members, ".0f")]))
    shown = (
        ""
        if len(rows) == len(result.predictors)
        else f": the {len(rows)} most used of {len(result.predictors)}"
    )
    note = "r is from the years that the patch was picked on, so it is no measure of skill."
    return Sheet(f"Predictors for {result.year}{shown}", columns, rows, [note])


def modes_sheet(result: Monsoon) -> Sheet:
    columns = [
        Column("Sub-region", numeric=False),
        Column("Variance"),
        Column("Index", numeric=False),
        Column("r"),
    ]
    rows = [
        Row(
            index,
            [word(mode.name), number(mode.variance, ".0%"), word(index), number(r, "+z.2f")],
            index == result.index,
        )
        for mode in result.modes
        for index, r in mode.correlations.items()
    ]
    return Sheet("First EOF of summer rain, and its correlation with the index", columns, rows)
