"""The rank-sum table."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from rich.console import RenderableType

from ..drawing.sheet import Cell, Column, Row, Sheet, anomaly, number, word
from . import words
from .banner import banner, stack
from .words import HELP

if TYPE_CHECKING:
    from ...engine.results.analogues import Analogues


def summary(analogues: Analogues) -> str:
    size, years = words.pct(analogues.forecast_pct), ", ".join(map(str, analogues.kept))
    return f"The years whose observed rain was closest to this forecast of {size}: {years}."


def _ranked(cell: Cell, rank: int) -> Cell:
    return cell._replace(text=f"{cell.text} {f'({rank})':>4}")


def analogues_sheet(analogues: Analogues) -> Sheet:
    columns = [
        Column("Year", numeric=False),
        Column("Rank sum", help=HELP["Rank sum"]),
        Column("ACC all", help=HELP["ACC"], priority=2),
        Column("ACC region", help=HELP["ACC"], priority=3),
        Column(f"{words.side(analogues.dry).title()} cover %", help=HELP["Coverage"], priority=4),
        Column("Distance", help=HELP["Distance"], priority=5),
        Column("Obs %", help="The region's observed anomaly.", priority=6),
    ]
    rows = []
    for year in analogues.years:
        coverage = year.dry_coverage if analogues.dry else year.wet_coverage
        measures = [number(year.acc_all, "z.2f"), number(year.acc_region, "z.2f")]
        measures += [number(coverage, ".0f"), number(year.distance, ".1f")]
        name = Cell(year.year, f"{year.year} •" if year.kept else str(year.year))
        cells = [
            name,
            number(year.rank_sum, ".0f"),
            *map(_ranked, measures, year.ranks),
            anomaly(year.observed_pct),
        ]
        rows.append(Row(str(year.year), cells, year.kept))
    return Sheet(
        "Analogue years", columns, rows, ["• kept as an analogue. Ranks are in brackets; 1 is the closest."]
    )


def shared_years(several: list[Analogues]) -> list[int]:
    return [year for year in several[-1].kept if all(year in each.kept for each in several)]


def shared_sheet(several: list[Analogues]) -> Sheet:
    """Each year that any start kept, with its place among that start's analogues."""
    places = [{year: place for place, year in enumerate(each.kept, 1)} for each in several]
    observed = {row.year: row.observed_pct for each in several for row in each.years}
    held = {year: [each[year] for each in places if year in each] for year in observed}
    rows = []
    for year in sorted(filter(held.get, held), key=lambda year: (-len(held[year]), sum(held[year]))):
        cells = [word(year), *(number(each.get(year), ".0f") for each in places), anomaly(observed[year])]
        rows.append(Row(str(year), cells, len(held[year]) == len(several)))
    columns = [Column("Year", numeric=False), *(Column(words.start_name(each.case)) for each in several)]
    shared = ", ".join(map(str, shared_years(several))) or "none"
    return Sheet(
        "Each start's analogues, by place", [*columns, Column("Obs %")], rows, [f"Kept by all: {shared}."]
    )


def page(analogues: Analogues) -> RenderableType:
    return stack(banner(analogues.case, analogues.origin), summary(analogues), analogues_sheet(analogues))


def starts_page(several: list[Analogues]) -> RenderableType:
    parts: list[RenderableType] = []
    for each in several:
        sheet = analogues_sheet(each)
        kept = replace(sheet, title="", rows=[row for row in sheet.rows if row.marked], notes=[])
        parts += [banner(each.case, each.origin), kept]
    return stack(*parts, shared_sheet(several))
