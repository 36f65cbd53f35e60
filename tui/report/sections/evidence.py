"""The historical, physical and model evidence."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ....engine.results.analogues import Analogues
from ....engine.results.composite import Composite, Panel
from ....engine.results.explanation import Explanation
from ....engine.results.perturbation import Perturbation
from ...views import analogues as analogues_view
from ...views import composite as composite_view
from ...views import explanation as explanation_view
from ...views import perturbation as perturbation_view
from ...views import words
from ...views.maps import Map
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
    keys.append("Mind that the scales differ. " + view.masks_note(composite).replace("×", "Hatched where"))
    title = "Composites of " + ", ".join(panel.name for panel in panels)
    return Picture(title, " ".join(keys), partial(map_figure, maps, len(kinds)))


def composite(composite: Composite) -> Iterator[Block]:
    yield composite_view.summary(composite)
    yield from map(Note, composite.missing)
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
    maps = [view.relevance_map(explanation, first, name) for name in ranked]
    overlays = "Contours (dashed below zero) and arrows are the inputs' standardised anomalies."
    caption = f"The relevance that supports a {side} season, smoothed, on one scale. {overlays}"
    columns = min(len(maps), 3 if len(maps) < 10 else 4)
    yield Picture(
        f"Where {words.METHODS[first]} finds the signal", caption, partial(map_figure, maps, columns)
    )
    maps = [each for name in ranked[:2] for each in view.method_maps(explanation, name)]
    draw = partial(map_figure, maps, len(explanation.methods))
    yield Picture("The methods side by side", "Each is scaled to its own peak over all predictors.", draw)
    yield Picture("Each predictor's share", words.HELP["Share"], partial(shares_figure, explanation))
    yield Folded(view.shares_sheet(explanation))
    yield view.totals_sheet(explanation)
    yield view.agreement_sheet(explanation)


def perturbation(test: Perturbation) -> Iterator[Block]:
    yield perturbation_view.summary(test)
    controls = "Thick bars hold the middle half of each control, and thin ones all of it."
    caption = " ".join([*_glossed("Removal", "Retention"), controls])
    yield Picture("The case (shaded) and its analogues", caption, partial(perturbation_figure, test))
    yield perturbation_view.perturbation_sheet(test)
    if test.curve:
        yield Picture("Φ as more of the input is removed", "", partial(curve_figure, test))
