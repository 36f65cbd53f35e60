"""One season's forecasts from several starts, side by side."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from ...drawing import scales
from ...drawing.layers import Points
from ...drawing.maps import Gallery, Map
from ...drawing.sheet import Column, Row, Sheet, anomaly, number, word
from .. import words
from ..banner import heading, stack
from .maps import forecast_map
from .tables import NO_SKILL, crossed, points_sheet, regions_sheet

if TYPE_CHECKING:
    from ....engine.results.forecast import Comparison


def starts_sheet(comparison: Comparison) -> Sheet:
    forecasts = comparison.forecasts
    columns = [Column("Region", numeric=False), *(Column(words.start_name(each.case)) for each in forecasts)]
    columns.append(Column("Range", help="The largest anomaly less the smallest, in percentage points."))
    rows, unskilled = [], False
    for name in forecasts[-1].regions:
        cells = []
        for region in (each.regions[name] for each in forecasts):
            cells.append(crossed(anomaly(region.anomaly_pct), region.skilful))
            unskilled |= not region.skilful
        spread = number(comparison.region_range_pct.get(name), ".1f")
        rows.append(Row(name, [word(name), *cells, spread], name == forecasts[-1].case.region))
    return Sheet("Each start: anomaly, %", columns, rows, [NO_SKILL] * unskilled)


def start_maps(comparison: Comparison) -> list[Map]:
    """Each start on one scale, then their range."""
    forecasts = comparison.forecasts
    scale = scales.rain(np.array([each.points["anomaly_pct"].values for each in forecasts]))
    maps = [
        replace(forecast_map(each), scale=scale, title=f"From {words.start_name(each.case)}")
        for each in forecasts
    ]
    if len(forecasts) > 1:
        spread, newest = comparison.range_pct.values, forecasts[-1]
        layer = Points.of(newest.points, spread, newest.cell)
        maps.append(Map(layer, scales.rising(spread, "%", "heat"), "Range between starts", maps[-1].outline))
    return maps


def starts_page(
    comparison: Comparison, maps: list[str] | None = None, points: bool = False
) -> RenderableType:
    newest = comparison.forecasts[-1]
    title = words.starts_title([each.case for each in comparison.forecasts])
    lines = [
        f"{words.start_name(each.case)}: {words.origin_line(each.origin)}" for each in comparison.forecasts
    ]
    cautions = dict.fromkeys(line for each in comparison.forecasts for line in words.cautions(each.origin))
    return stack(
        heading(title, "\n".join(lines), cautions),
        starts_sheet(comparison),
        Gallery(start_maps(comparison)),
        replace(regions_sheet(newest), title=f"Regions, from {words.start_name(newest.case)}"),
        Gallery([forecast_map(newest, field) for field in maps], least_width=60) if maps else None,
        points_sheet(newest) if points else None,
    )
