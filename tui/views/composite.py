"""The analogue years' circulation beside the forecast's, and the Niño-4 plume."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from rich.console import Group, RenderableType

from ..drawing import scales
from ..drawing.charts import Lines, Series
from ..drawing.layers import Arrows, Contours, Field
from ..drawing.maps import Gallery, Map
from ..drawing.sheet import Column, Row, Sheet, number, word
from .banner import banner, heading, stack

if TYPE_CHECKING:
    from ...engine.results.composite import Composite, Panel, Plume

KINDS = {"climatology": "Climatology", "analogues": "Analogue years", "forecast": "This case"}


def summary(composite: Composite) -> str:
    years = ", ".join(map(str, sorted(composite.analogue_years)))
    alike = [
        f"{panel.name} {panel.correlation:z.2f}"
        for panel in composite.panels
        if panel.correlation is not None
    ]
    if not any(panel.analogues is not None for panel in composite.panels):
        return "There is no composite: the reanalysis holds none of these fields in the analogue years."
    text = f"The composite is of {years}."
    return text + f" Its pattern correlation with this case: {', '.join(alike)}." * bool(alike)


def masks_note(composite: Composite) -> str:
    notes = []
    if any(panel.analogues is not None for panel in composite.panels):
        notes.append(
            f"× for the analogue years: their mean fails a t-test at p < {composite.significance:g}."
        )
    if composite.agreement and composite.agreement[1] > 1:
        notes.append(
            "× for this case: fewer than {} of the {} systems share the sign.".format(*composite.agreement)
        )
    return " ".join(notes)


def correlations_sheet(composite: Composite) -> Sheet:
    about = "The area-weighted pattern correlation between the analogue composite and this case."
    columns = [
        Column("Field", numeric=False),
        Column("Pattern r", help=about),
        Column("Vectors r", help=about, priority=1),
    ]
    rows = [
        Row(
            panel.name,
            [word(panel.title), number(panel.correlation, "z.2f"), number(panel.vector_correlation, "z.2f")],
        )
        for panel in composite.panels
    ]
    return Sheet("Analogue composite against this case", columns, rows).filled()


def kinds(panel: Panel) -> list[str]:
    """Those of KINDS that the panel has."""
    return [kind for kind in KINDS if getattr(panel, kind) is not None]


def _scale(panel: Panel, kind: str) -> scales.Scale:
    """Each map has its own: a mean of seven years and an ensemble mean differ severalfold in size."""
    values = getattr(panel, kind)["value"].values
    if kind == "climatology" and panel.name != "ivt":
        return scales.spanning(values, panel.units)
    moist = panel.name == "tp" or panel.name.startswith("q")
    return scales.signed(values, panel.units, "rain" if moist else "signed")


def panel_map(composite: Composite, panel: Panel, kind: str) -> Map:
    data = getattr(panel, kind)
    contours = arrows = None
    if panel.contour is not None and "total" in data:
        contours = Contours(Field.of(data["total"]), (panel.contour,), f"{panel.contour:g} {panel.units}")
    if panel.vector_units and "u" in data:
        u, v = (Field.of(data[part].where(data["arrows"])) for part in "uv")
        speeds = np.hypot(u.values, v.values)
        strongest = f"up to {np.nanmax(speeds):.3g} {panel.vector_units}" if np.isfinite(speeds).any() else ""
        # A character cannot show an arrow's length, so the weakest are hidden instead.
        arrows = Arrows(u, v, float(np.nanmax(speeds)) / 4, strongest) if strongest else None
    faint = None if kind == "climatology" else ~data["robust"].astype(bool)
    title = f"{panel.name}{'' if kind == 'climatology' else ' anomaly'}: {KINDS[kind].lower()}"
    label = "not significant" if kind == "analogues" else "systems differ"
    layer = Field.of(data["value"], faint)
    return Map(
        layer,
        _scale(panel, kind),
        title,
        composite.outline,
        contours=contours,
        arrows=arrows,
        faint_label=label,
    )


def panel_maps(composite: Composite, panel: Panel, climatology: bool = True) -> list[Map]:
    shown = [kind for kind in kinds(panel) if climatology or kind != "climatology"]
    return [panel_map(composite, panel, kind) for kind in shown or kinds(panel)]


def plume_chart(plume: Plume) -> Lines:
    months = np.arange(len(plume.months))
    series = [
        Series("" if index else "each analogue", months, values, "dim")
        for index, values in enumerate(plume.analogues.values())
    ]
    series += [
        Series("their mean", months, plume.mean, "wet", "o"),
        Series("this case", months, plume.case, "warn", "X"),
    ]
    return Lines("Niño-4 anomaly, K", series, x_labels=plume.months)


def page(composite: Composite, fields: list[str] | None = None, climatology: bool = False) -> RenderableType:
    parts: list[RenderableType] = []
    compared = any(panel.correlation is not None for panel in composite.panels)
    for panel in composite.panels:
        if not fields or panel.name in fields:
            parts.append(Group(heading(panel.title), Gallery(panel_maps(composite, panel, climatology))))
    return stack(
        banner(composite.case, composite.origin),
        summary(composite),
        *parts,
        masks_note(composite) if parts else None,
        plume_chart(composite.plume) if composite.plume else None,
        correlations_sheet(composite) if compared else None,
        heading("Not shown", "\n".join(composite.missing)) if composite.missing else None,
    )
