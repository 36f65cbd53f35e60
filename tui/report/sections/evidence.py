"""The historical, physical and model evidence."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import xarray as xr

from ....cache.errors import MeiyuError
from ....engine.results.analogues import Analogues
from ....engine.results.composite import Composite, Panel
from ....engine.results.explanation import Explanation, Method
from ....engine.results.perturbation import Perturbation
from ...drawing.layers import Contours, Field
from ...drawing.maps import Map
from ...views import analogues as analogues_view
from ...views import composite as composite_view
from ...views import explanation as explanation_view
from ...views import perturbation as perturbation_view
from ...views import words
from ..figures.evidence import curve_figure, perturbation_figure, plume_figure, shares_figure
from ..figures.maps import map_figure, typeset
from ..page import Block, Folded, Note, Picture


def _glossed(*terms: str) -> list[str]:
    return [f"{term}: {words.HELP[term]}" for term in terms]


def analogues(analogues: Analogues, earlier: list[Analogues]) -> Iterator[Block]:
    sheet = analogues_view.analogues_sheet(analogues)
    yield analogues_view.summary(analogues)
    kept = [row._replace(marked=False) for row in sheet.rows if row.marked]
    yield replace(sheet, rows=kept, notes=[*sheet.notes, *_glossed("Coverage", "Distance")])
    yield Folded(replace(sheet, title="Every candidate year"))
    if earlier:
        yield analogues_view.shared_sheet([*earlier, analogues])


def _on_paper(drawn: Map, kind: str) -> Map:
    # Here an arrow has a length, so only the result's own threshold hides any.
    arrows = drawn.arrows and drawn.arrows._replace(least=0)
    quieter = kind == "climatology" and drawn.scale.palette == "heat"
    return replace(
        drawn, arrows=arrows, scale=drawn.scale._replace(palette="amount") if quieter else drawn.scale
    )


def _circulation(composite: Composite, panels: list[Panel]) -> Picture:
    view, maps, keys = composite_view, [], []
    kinds = [kind for kind in view.KINDS if any(kind in view.kinds(panel) for panel in composite.panels)]
    for panel in panels:
        held = {kind: _on_paper(view.panel_map(composite, panel, kind), kind) for kind in view.kinds(panel)}
        maps += map(held.get, kinds)
        arrows = f", with arrows in {typeset(panel.vector_units)}" if panel.vector_units else ""
        contour = f", with the {panel.contour:g} {panel.units} line in purple" if panel.contour else ""
        keys.append(f"{panel.name}: {panel.title}{arrows}{contour}.")
    if years := composite.climatology_years:
        keys.append("The climatology is that of {}–{}.".format(*years))
    if len(maps) > 1:
        keys.append("Mind that the scales differ.")
    if any(each and each.layer.faint is not None and each.layer.faint.any() for each in maps):
        keys.append(view.masks_note(composite).replace("×", "Hatched"))
    title = "Composites of " + ", ".join(panel.name for panel in panels)
    return Picture(title, " ".join(keys), partial(map_figure, maps, len(kinds)))


def composite(composite: Composite) -> Iterator[Block]:
    yield composite_view.summary(composite)
    yield from map(Note, composite.missing)
    if any(panel.correlation is not None for panel in composite.panels):
        yield composite_view.correlations_sheet(composite)
    panels = [panel for panel in composite.panels if composite_view.kinds(panel)]
    step = 3 if len(panels) == 3 else 2
    yield from (_circulation(composite, panels[i : i + step]) for i in range(0, len(panels), step))
    if composite.plume:
        caption = "The season is shaded."
        draw = partial(plume_figure, composite.plume, composite.case.year)
        yield Picture("Niño-4 in this year and in the analogue years", caption, draw)


def relevance(explanation: Explanation) -> Iterator[Block]:
    view, first = explanation_view, next(iter(explanation.methods))
    ranked, side = view.ranked(explanation, first), words.side(explanation.target < 0)
    yield view.summary(explanation)
    caption = (
        f"The relevance that supports a {side} season, smoothed and scaled to the method's peak over all "
        "predictors. Blue contours (dashed below zero) and arrows are the inputs' standardised anomalies."
    )
    if len(ranked) > 3:
        maps = [view.relevance_map(explanation, first, name) for name in ranked]
        draw = partial(map_figure, maps, 3 if len(maps) < 10 else 4)
        yield Picture(f"Each predictor's relevance by {words.METHODS[first]}", caption, draw)
        caption, ranked = "As above, for the two leading predictors.", ranked[:2]
    maps = [each for name in ranked for each in view.method_maps(explanation, name)]
    yield Picture("The methods side by side", caption, partial(map_figure, maps, len(explanation.methods)))
    if len(ranked) > 1:
        yield Picture("Each predictor's share", words.HELP["Share"], partial(shares_figure, explanation))
        yield Folded(view.shares_sheet(explanation))
    yield view.totals_sheet(explanation)
    yield view.agreement_sheet(explanation)


def _mask(mask: xr.DataArray, explanation: Explanation, method: Method) -> Picture:
    sizes = mask.mean(["lat", "lon"]).to_series().nlargest(4)
    maps = [
        replace(
            explanation_view.relevance_map(explanation, method, str(name), overlay=False),
            title=f"{name}: {size:.0%} masked",
            contours=Contours(Field.of(mask.sel(predictor=name)), (0.5,)),
        )
        for name, size in sizes.items()
    ]
    caption = "Purple lines enclose what Removal zeroes and Retention keeps, in the most masked predictors."
    return Picture("The mask over the relevance", caption, partial(map_figure, maps, len(maps)))


def perturbation(test: Perturbation, explanation: Explanation | MeiyuError) -> Iterator[Block]:
    yield perturbation_view.summary(test)
    if test.mask is not None and not isinstance(explanation, MeiyuError):
        yield _mask(test.mask, explanation, test.method)
    controls = "Thick bars hold the middle half of each control, and thin ones all of it."
    caption = " ".join([*_glossed("Removal", "Retention"), controls])
    yield Picture("The case (shaded) and its analogues", caption, partial(perturbation_figure, test))
    yield perturbation_view.perturbation_sheet(test)
    if test.curve:
        yield Picture("Φ as more of the input is removed", "", partial(curve_figure, test))
