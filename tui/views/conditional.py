"""Skill in the analogue years against the others, and the direct record."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import RenderableType

from ..drawing.charts import Histogram, Lines, Rule, Series
from ..drawing.sheet import Cell, Column, Row, Sheet, anomaly, number, word
from . import words
from .banner import banner, stack

if TYPE_CHECKING:
    from ...engine.results.conditional import ConditionalSkill, SkillSplit


def summary(conditional: ConditionalSkill) -> str:
    return conditional.record.sentence


def splits_sheet(conditional: ConditionalSkill) -> Sheet:
    columns = [
        Column("Driven by", numeric=False),
        Column("Score", numeric=False),
        Column("Analogues", help="The median score of the analogue years."),
        Column("Others", help="The median score of the other years."),
        Column("Gain"),
        Column("By picking", help="The median gain when analogues are picked for other years' forecasts."),
        Column("p", help="How often picking alone gains as much."),
    ]
    rows = []
    for split in conditional.splits:
        spec = "z.2f" if split.score == "acc" else "z.1f"
        cells = [word(split.driver), word(words.SCORES[split.score])]
        cells += [number(split.analogue_median, spec), number(split.other_median, spec)]
        cells += [number(split.gain, f"+{spec}"), number(split.null_median, f"+{spec}"), number(split.p)]
        rows.append(Row(f"{split.driver} {split.score}", cells))
    note = (
        "Picking years that resemble a forecast raises the score by itself. Only a gain beyond that counts."
    )
    return Sheet(
        "Median skill in the analogue years and the others", columns, rows, [note, *conditional.notes]
    )


def record_sheet(conditional: ConditionalSkill) -> Sheet:
    record = conditional.record
    side, rows = words.side(record.dry), []
    for each in record.years:
        hit = each.observed_pct < 0 if record.dry else each.observed_pct > 0
        cells = [
            anomaly(each.forecast_pct),
            anomaly(each.observed_pct),
            word("yes", "good") if hit else word("no", "bad"),
        ]
        rows.append(Row(str(each.year), [Cell(each.year, str(each.year)), *cells]))
    columns = [
        Column("Year", numeric=False),
        Column("Hindcast %"),
        Column("Obs %"),
        Column(f"Was {side}", False),
    ]
    return Sheet(
        f"When the model forecast {words.pct(record.level_pct)} or {'drier' if record.dry else 'wetter'}",
        columns,
        rows,
    )


def split_chart(split: SkillSplit) -> Lines:
    series = [
        Series("other years", list(split.other), list(split.other.values()), "dim", "o", joined=False),
        Series("analogues", list(split.analogue), list(split.analogue.values()), "warn", "X", joined=False),
    ]
    return Lines(
        f"{words.SCORES[split.score]}, {split.driver}-driven", series, 0 if split.score == "acc" else None
    )


def null_chart(split: SkillSplit) -> Histogram:
    rule = Rule("this case", split.gain, "warn", "X")
    return Histogram(
        f"Gain in {words.SCORES[split.score]}, {split.driver}-driven", "other forecasts", split.null, [rule]
    )


def page(conditional: ConditionalSkill) -> RenderableType:
    # The forecast-driven split, where there is one, is the last.
    shown = [split for split in conditional.splits if split.score == "acc"][-1:]
    return stack(
        banner(conditional.case, conditional.origin),
        summary(conditional),
        record_sheet(conditional) if conditional.record.years else None,
        splits_sheet(conditional),
        *map(split_chart, shown),
        *(null_chart(split) for split in shown if split.null),
    )
