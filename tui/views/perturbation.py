"""Removal and Retention against their controls."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal

from rich.console import RenderableType

from ...engine.results.perturbation import PERTURBATION_LEVEL, Perturbation
from ..drawing import scales
from ..drawing.charts import Histogram, Lines, Rule, Series
from ..drawing.layers import Field
from ..drawing.maps import Map
from ..drawing.sheet import Cell, Column, Row, Sheet, anomaly, number, word
from . import words
from .banner import banner, stack
from .words import HELP, METHODS

if TYPE_CHECKING:
    from ...engine.results.case import Outline

_MOVED = "The same p against the mask moved to random places and predictors: the harder control."


def summary(test: Perturbation) -> str:
    strongest = f"the strongest {test.fraction * 100:g}% of the {METHODS[test.method]} relevance"
    if not test.cases:
        return f"Testing {strongest}."
    own, years = test.cases[0], words.count(len(test.cases), "year")
    passed = sum(each.removal.p <= PERTURBATION_LEVEL for each in test.cases)
    text = (
        f"Removing {strongest} takes Φ from {own.baseline:+z.2f} to {own.removal.guided:+z.2f}; "
        f"keeping only that gives {own.retention.guided:+z.2f}. "
        f"Against {words.count(test.masks, 'random mask')}, Removal passes in {passed} of {years}."
    )
    if 1 / (test.masks + 1) > PERTURBATION_LEVEL:
        text += " With so few masks p cannot reach 0.05."
    return text + " Φ is too near zero for the test to mean much." * test.near_zero


def _p(value: float) -> Cell:
    cell = number(value, ".3f" if value < 0.005 or 0.045 < value < 0.055 else ".2f")
    return cell._replace(text=f"✓ {cell.text}", tone="good") if value <= PERTURBATION_LEVEL else cell


def perturbation_sheet(test: Perturbation) -> Sheet:
    columns = [
        Column("Year", numeric=False),
        Column("Driver", False, priority=2),
        Column("Φ", help=HELP["Φ"]),
    ]
    for name in ("Removal", "Retention"):
        columns += [Column(name, help=HELP[name]), Column("p", help=HELP["p"])]
        columns.append(Column("moved", help=_MOVED, priority=1))
    columns.append(Column("Masked", help="The part of the input that the grown mask covers.", priority=3))
    rows = []
    for index, year in enumerate(test.years):
        cells = [Cell(year, str(year))]
        if index < len(test.cases):
            done = test.cases[index]
            cells += [word(done.driver, "dim"), anomaly(done.baseline, "+z.2f")]
            for each in (done.removal, done.retention):
                cells += [anomaly(each.guided, "+z.2f"), _p(each.p), _p(each.p_moved)]
            cells.append(number(done.masked_fraction, ".0%"))
        else:
            cells += [Cell(None, "waiting", "dim"), *[Cell(None, "")] * (len(columns) - 2)]
        rows.append(Row(str(year), cells, index == 0))
    notes = ["p: against scattered cells. moved: against the same mask elsewhere. ✓ p ≤ 0.05."]
    if test.skipped:
        notes.append(f"No hindcast or reanalysis drives the analogues {', '.join(map(str, test.skipped))}.")
    if test.randomised is not None and math.isfinite(test.randomised):
        cosine = f"{test.randomised:z.2f}"
        notes.append(f"With the weights shuffled, the relevance keeps a cosine of {cosine} with itself.")
    notes.append("Passing shows that the maps are true to the model, not that the model is right.")
    return Sheet("The case, then its analogues", columns, rows, notes)


def masks_chart(
    perturbation: Perturbation,
    year: int,
    test: Literal["removal", "retention"] = "removal",
    moved: bool = False,
) -> Histogram:
    done = next(each for each in perturbation.cases if each.year == year)
    result = done.removal if test == "removal" else done.retention
    rules = [Rule("unmasked", done.baseline, "", ":"), Rule("guided", result.guided, "warn", "X")]
    label, values = ("moved masks", result.moved) if moved else ("random masks", result.random)
    return Histogram(f"Φ after {test.title()}, {year}", label, values, rules)


def curve_chart(test: Perturbation) -> Lines:
    masked = [100 * point.masked_fraction for point in test.curve]
    series = [
        Series("random cells", masked, [point.random for point in test.curve], "dim", "o"),
        Series("most relevant", masked, [point.guided for point in test.curve], "warn", "X"),
    ]
    return Lines("Φ as more is removed", series, x_title="% of the input removed")


def mask_map(test: Perturbation, predictor: str, outline: Outline | None = None) -> Map:
    assert test.mask is not None, "the mask comes with the first case"
    mask = test.mask.sel(predictor=predictor)
    return Map(Field.of(mask), scales.MASK, f"{predictor}: {float(mask.mean()):.0%} masked", outline)


def page(test: Perturbation) -> RenderableType:
    return stack(
        banner(test.case, test.origin),
        summary(test),
        perturbation_sheet(test),
        masks_chart(test, test.cases[0].year),
        curve_chart(test) if test.curve else None,
    )
