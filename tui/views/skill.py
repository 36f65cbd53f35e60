"""Cross-validated skill: models side by side, by start month, by year, on a map, and reliability."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from ..drawing import scales
from ..drawing.charts import Lines, Series
from ..drawing.layers import Points
from ..drawing.maps import Map
from ..drawing.sheet import Cell, Column, Row, Sheet, Whole, anomaly, number, word
from . import words
from .banner import heading, stack
from .words import HELP, SCORES

if TYPE_CHECKING:
    from ...engine.results.skill import Estimate, Skill

_INTERVAL = "Brackets: bootstrap 95% intervals over years."
_CEILING = "Reanalysis knows the season's circulation, so its skill is a ceiling, not a forecast's."


def title(skill: Skill) -> str:
    return f"Cross-validated skill for {skill.season}, driven by {words.driver(skill.start_month)}"


def cautions(skill: Skill) -> list[str]:
    return [words.SYNTHETIC] * skill.synthetic + words.left_out_lines(skill.left_out) + skill.notes


def rival(skill: Skill) -> str:
    """The baseline that a model has to beat."""
    return "raw" if "raw" in skill.models else "cca"


def skill_heading(skill: Skill) -> Text:
    years = skill.years["year"].values.tolist()
    span = f"{words.count(len(years), 'year')}, {words.spans(years)}"
    line = f"{words.systems_line(skill.systems, skill.left_out)} · {span}"
    line += f" · Region r is for {skill.outline.name}" if skill.outline else ""
    return heading(title(skill), line, cautions(skill))


def estimate(score: Estimate | None, spec: str = "z.2f", judged: bool = False) -> Cell:
    """A score with its interval. One that is `judged` is toned when the interval leaves out zero."""
    if score is None:
        return number(None)
    tone = "" if not judged else "good" if score.low > 0 else "bad" if score.high < 0 else ""
    low, high = (words.figure(end, spec.lstrip("+")) for end in (score.low, score.high))
    size = 5 if judged else 4
    return Cell(score.value, f"{words.figure(score.value, spec)} [{low:>{size}},{high:>5}]", tone)


def skill_sheet(skill: Skill) -> Sheet:
    columns = [
        Column("Model", numeric=False),
        Column("ACC", help=HELP["ACC"]),
        Column("RPSS", help=HELP["RPSS"]),
        Column("Ps", help=HELP["Ps"]),
        Column("Shuffled", help="Ps of the same forecasts given to the wrong years.", priority=1),
        Column("Region r", help="The correlation over the years of the region's mean.", priority=3),
        Column("ROC dry", help=HELP["ROC"], priority=2),
        Column("ROC wet", help=HELP["ROC"], priority=2),
    ]
    rows = []
    for name, model in skill.models.items():
        cells = [word(name), estimate(model.acc, judged=True), estimate(model.rpss, judged=True)]
        cells += [estimate(model.ps, ".1f"), number(model.ps_shuffled, ".1f")]
        cells += [
            estimate(model.region_correlation, judged=True),
            number(model.roc_below),
            number(model.roc_above),
        ]
        rows.append(Row(name, cells, name == "default"))
    notes = [_INTERVAL] + [_CEILING] * (skill.start_month is None)
    if skill.ps_constant is not None:
        notes.append(
            f"Ps flatters: a constant {skill.constant_pct or 0:+.0f}% scores {skill.ps_constant:.1f}. "
            "Shuffled is the Ps of the same forecasts given to the wrong years."
        )
    return Sheet("Models", columns, rows, notes).filled()


def gaps_sheet(skill: Skill) -> Sheet:
    columns = [Column("Over", numeric=False), Column("ACC gain"), Column("RPSS gain")]
    rows = [
        Row(
            name,
            [word(name), *(estimate(gap, "+z.2f", judged=True) for gap in (model.acc_gap, model.rpss_gap))],
        )
        for name, model in skill.models.items()
        if name != "default"
    ]
    note = "Paired by year. A gain is clear only when its interval leaves out zero."
    return Sheet("What default gains", columns, rows, [note])


def starts_sheet(skills: list[Skill], model: str = "default") -> Sheet:
    columns = [
        Column("Driven by", numeric=False),
        Column("Years", priority=4),
        Column("ACC", help=HELP["ACC"]),
    ]
    columns += [Column("RPSS", help=HELP["RPSS"]), Column("Ps", help=HELP["Ps"], priority=2)]
    columns += [Column("Raw ACC", help=HELP["Raw"], priority=1), Column("CCA ACC", priority=3)]
    rows = []
    for skill in skills:
        name, ours = words.driver(skill.start_month), skill.models[model]
        cells = [word(name), number(skill.years.sizes["year"], ".0f"), estimate(ours.acc, judged=True)]
        cells += [estimate(ours.rpss, judged=True), number(ours.ps and ours.ps.value, ".1f")]
        for other in (skill.models.get("raw"), skill.models.get("cca")):
            cells.append(number(other and other.acc and other.acc.value, "z.2f"))
        rows.append(Row(name, cells))
    notes = [_INTERVAL] + [_CEILING] * any(skill.start_month is None for skill in skills)
    return Sheet(f"Skill of {model} by start month", columns, rows, notes).filled()


def years_sheet(skill: Skill, model: str = "default") -> Sheet:
    years, ours = skill.years, skill.years.sel(model=model)
    others = [name for name in skill.models if name != model]
    columns = [Column("Year", numeric=False), *(Column(name, help=HELP[name]) for name in SCORES.values())]
    columns += [Column("Region %", priority=1), Column("Obs %", priority=1)]
    columns += [Column(f"{name} ACC", priority=2) for name in others]
    series = [
        [number(value, spec) for value in ours[score].values]
        for score, spec in zip(SCORES, ("z.2f", ".1f", "z.2f"), strict=True)
    ]
    series += [
        list(map(anomaly, array.values)) for array in (ours["region_pct"], years["observed_region_pct"])
    ]
    series += [[number(value, "z.2f") for value in years["acc"].sel(model=name).values] for name in others]
    rows = [
        Row(str(year), [Cell(year, str(year)), *cells])
        for year, *cells in zip(years["year"].values.tolist(), *series, strict=True)
    ]
    return Sheet(f"Skill of {model}, year by year", columns, rows).filled()


def years_chart(skill: Skill, score: str = "acc") -> Lines:
    years, scores = skill.years["year"].values, skill.years[score]
    series = [
        Series(rival(skill), years, scores.sel(model=rival(skill)).values, "dim"),
        Series("default", years, scores.sel(model="default").values, "wet", "o"),
    ]
    return Lines(f"{SCORES[score]} year by year", series, skill.ps_constant if score == "ps" else 0)


def region_chart(skill: Skill, model: str = "default") -> Lines:
    years = skill.years["year"].values
    series = [
        Series("observed", years, skill.years["observed_region_pct"].values, "dim"),
        Series(model, years, skill.years["region_pct"].sel(model=model).values, "wet", "o"),
    ]
    return Lines(f"{skill.outline.name if skill.outline else 'Region'}: anomaly, %", series)


def reliability_chart(skill: Skill, model: str = "default") -> Lines:
    series = [Series("perfect", [0, 100], [0, 100], "dim")]
    for tercile in ("below", "above"):
        bins = skill.reliability.sel(model=model, tercile=tercile)
        used = bins["count"].values > 0
        x, y = (100 * bins[name].values[used] for name in ("probability", "frequency"))
        series.append(Series(tercile, x, y, "dry" if tercile == "below" else "wet", tercile[0].upper()))
    return Lines(
        f"Reliability of {model}: % of times it happened", series, None, x_title="forecast chance, %"
    )


def skill_map(skill: Skill, model: str = "default") -> Map:
    points = skill.points.sel(model=model)
    layer = Points.of(
        points, points["correlation"].values, skill.cell, ~points["skilful"].values.astype(bool)
    )
    return Map(layer, scales.CORRELATION, f"Correlation of {model} with observations", skill.outline)


def page(skill: Skill, details: bool = False) -> RenderableType:
    more = [years_chart(skill), reliability_chart(skill), years_sheet(skill)] if details else []
    return stack(skill_heading(skill), Whole(skill_sheet(skill)), gaps_sheet(skill), skill_map(skill), *more)


def starts_page(skills: list[Skill]) -> RenderableType:
    lines = [
        f"{words.driver(s.start_month)}: {words.systems_line(s.systems, s.left_out)}"
        for s in skills
        if s.systems
    ]
    notes = dict.fromkeys(line for skill in skills for line in cautions(skill))
    return stack(
        heading(f"Cross-validated skill for {skills[0].season}", "\n".join(lines), notes),
        starts_sheet(skills),
    )
