"""A forecast before and after its inputs were edited."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from ..drawing import scales
from ..drawing.layers import Field, Points
from ..drawing.maps import Gallery, Map
from ..drawing.sheet import Cell, Column, Row, Sheet, anomaly, number, word
from . import words
from .banner import banner, stack
from .forecast.maps import forecast_map
from .forecast.page import size

if TYPE_CHECKING:
    import xarray as xr

    from ...engine.results.case import Outline
    from ...engine.results.whatif import WhatIf

_CHANGE_COLUMNS = [
    Column("Before %"),
    Column("After %"),
    Column("Change", help="In percentage points."),
    Column("Below", help="The chance of the dry tercile, before and after.", priority=1),
    Column("Above", help="The chance of the wet tercile, before and after.", priority=1),
]


def summary(whatif: WhatIf) -> str:
    region = whatif.case.region
    before, after = (size(each.regions[region]) for each in (whatif.before, whatif.after))
    return (
        f"With {' and '.join(map(str, whatif.edits)) or 'no edit'}, {region} goes from {before} to {after}."
    )


def _change(whatif: WhatIf, region: str) -> list[Cell]:
    before, after = whatif.before.regions[region], whatif.after.regions[region]
    cells = [
        anomaly(before.anomaly_pct),
        anomaly(after.anomaly_pct),
        anomaly(whatif.region_change_pct[region]),
    ]
    for old, new in ((before.p_below, after.p_below), (before.p_above, after.p_above)):
        cells.append(
            number(None) if new is None else Cell(new, f"{words.chance(old)} → {words.chance(new):>4}")
        )
    return cells


def changes_sheet(whatif: WhatIf) -> Sheet:
    rows = [
        Row(name, [word(name), *_change(whatif, name)], name == whatif.case.region)
        for name in whatif.before.regions
    ]
    return Sheet("Regions", [Column("Region", numeric=False), *_CHANGE_COLUMNS], rows, whatif.notes).filled()


def change_map(whatif: WhatIf) -> Map:
    values, before = whatif.change_pct.values, whatif.before
    layer = Points.of(before.points, values, before.cell)
    return Map(layer, scales.rain(values), "Change, percentage points", before.region.outline)


def whatif_maps(whatif: WhatIf) -> list[Map]:
    """Before and after on one scale, then the change."""
    pair = {"Before": whatif.before, "After": whatif.after}
    scale = scales.rain(np.array([each.points["anomaly_pct"].values for each in pair.values()]))
    return [
        *(replace(forecast_map(each), title=title, scale=scale) for title, each in pair.items()),
        change_map(whatif),
    ]


def inputs_map(inputs: xr.DataArray, predictor: str, outline: Outline | None = None) -> Map:
    """On a fixed scale, so that an edit shows as a change of colour."""
    return Map(
        Field.of(inputs.sel(predictor=predictor)), scales.STANDARDISED, f"{predictor} anomaly", outline
    )


def page(whatif: WhatIf) -> RenderableType:
    return stack(
        banner(whatif.case, whatif.origin),
        summary(whatif),
        changes_sheet(whatif),
        Gallery(whatif_maps(whatif)),
    )


def in_turn_page(several: list[WhatIf]) -> RenderableType:
    """One edit to a row, the largest change first."""
    case = several[0].case
    ordered = sorted(several, key=lambda each: -abs(each.region_change_pct[case.region] or 0))
    rows = [Row(str(each.edits[0]), [word(each.edits[0]), *_change(each, case.region)]) for each in ordered]
    notes = [*several[0].notes, "Make edits of your own with --zero, --scale and --swap."]
    sheet = Sheet(
        f"{case.region}, one edit at a time", [Column("Edit", numeric=False), *_CHANGE_COLUMNS], rows, notes
    )
    return stack(banner(case, several[0].origin), sheet.filled())
