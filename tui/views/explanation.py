"""Relevance: a map for each predictor, their shares, and how far methods and systems agree."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from ..drawing import scales
from ..drawing.charts import Bars
from ..drawing.layers import Arrows, Contours, Field
from ..drawing.maps import Gallery, Map
from ..drawing.sheet import Column, Row, Sheet, number, word
from . import words
from .banner import Beside, banner, stack
from .words import HELP, METHODS

if TYPE_CHECKING:
    import xarray as xr

    from ...engine.results.explanation import Explanation, Method


def ranked(explanation: Explanation, method: Method) -> list[str]:
    shares = explanation.methods[method].shares
    return sorted(shares, key=lambda name: -shares[name])


def summary(explanation: Explanation) -> str:
    method = next(iter(explanation.methods))
    shares, target = explanation.methods[method].shares, explanation.target
    text = f"Φ, the region's standardised anomaly, is {target:+z.2f}"
    if explanation.near_zero:
        return f"{text}: too near zero to have a sign worth explaining. Read little into these maps."
    leaders = ", ".join(f"{name} {shares[name]:.0%}" for name in ranked(explanation, method)[:3])
    return f"{text}. Leading support for a {words.side(target < 0)} season, by {METHODS[method]}: {leaders}."


def anomaly_overlay(inputs: xr.DataArray, predictor: str) -> Contours | Arrows:
    """A wind's anomaly as arrows when both its components are inputs; any other as contours."""
    names, height = inputs["predictor"].values.tolist(), predictor[1:]
    # Masked cells are exactly zero, and their edge is no contour.
    inputs = inputs.where(inputs != 0)
    if predictor[0] in "uv" and {f"u{height}", f"v{height}"} <= set(names):
        u, v = (Field.of(inputs.sel(predictor=part + height)) for part in "uv")
        return Arrows(u, v, scales.reach(np.hypot(u.values, v.values), 70), "wind anomaly")
    field = Field.of(inputs.sel(predictor=predictor))
    level = scales.round_step(scales.reach(field.values, 70), (1, 1.5, 2, 3, 5, 7, 10))
    return Contours(field, (-level, level), f"±{level:g} std")


def relevance_map(explanation: Explanation, method: Method, predictor: str, overlay: bool = True) -> Map:
    """All of a method's predictors share one scale, so that a weak one looks weak."""
    attribution = explanation.methods[method]
    peak = float(attribution.support.max()) or 1.0
    layer = Field.of(attribution.support.sel(predictor=predictor) * (100 / peak))
    title = f"{predictor}: {attribution.shares[predictor]:.0%} by {METHODS[method]}"
    drawn = Map(layer, scales.RELEVANCE, title, explanation.outline)
    if not overlay:
        return drawn
    over = anomaly_overlay(explanation.inputs, predictor)
    return replace(drawn, arrows=over) if isinstance(over, Arrows) else replace(drawn, contours=over)


def method_maps(explanation: Explanation, predictor: str, overlay: bool = True) -> list[Map]:
    return [relevance_map(explanation, method, predictor, overlay) for method in explanation.methods]


def shares_chart(explanation: Explanation, method: Method) -> Bars:
    names, shares = ranked(explanation, method), explanation.methods[method].shares
    tone = "dry" if explanation.target < 0 else "wet"
    return Bars(f"Shares by {METHODS[method]}", names, [100 * shares[name] for name in names], tone)


def shares_sheet(explanation: Explanation) -> Sheet:
    methods = explanation.methods
    rows = [
        Row(name, [word(name), *(number(each.shares[name], ".1%") for each in methods.values())])
        for name in ranked(explanation, next(iter(methods)))
    ]
    columns = [
        Column("Predictor", numeric=False),
        *(Column(METHODS[name], help=HELP["Share"]) for name in methods),
    ]
    return Sheet("Share of the supporting relevance", columns, rows)


def totals_sheet(explanation: Explanation) -> Sheet:
    columns = [
        Column("Method", numeric=False),
        Column("Φ", help=HELP["Φ"]),
        Column("To inputs", help="The sum of the relevance over all inputs."),
        Column("Remainder", help="The part of Φ that no input received: the model's constant terms."),
        Column(
            "Patch edges",
            help="How strongly the network's patch grid shows in the maps: 1 is not at all.",
            priority=1,
        ),
    ]
    rows = []
    for name, each in explanation.methods.items():
        sums = [number(value, "+z.3f") for value in (explanation.target, each.total, each.remainder)]
        rows.append(
            Row(name, [word(METHODS[name]), *sums, number(each.patch_edges and each.patch_edges.support)])
        )
    return Sheet("What the relevance adds up to", columns, rows).filled()


def agreement_sheet(explanation: Explanation, method: Method | None = None) -> Sheet:
    """Each pair of methods, then each system against the others by one method."""
    method = method or next(iter(explanation.methods))
    pairs = [(f"{METHODS[each.first]} and {METHODS[each.second]}", each) for each in explanation.agreement]
    pairs += [
        (f"{each.first} and the other systems", each) for each in explanation.methods[method].system_agreement
    ]
    columns = [
        Column("Between", numeric=False),
        Column("Shares", help="The rank correlation of the predictors' shares: 1 is the same order."),
        Column("Fields", help="The cosine similarity of the relevance fields: 1 is the same pattern."),
    ]
    rows = [Row(name, [word(name), number(each.spearman), number(each.cosine)]) for name, each in pairs]
    note = "Shares: Spearman correlation. Fields: cosine similarity. Agreement is no sign of skill."
    return Sheet("Agreement", columns, rows, [note])


def page(explanation: Explanation, predictors: list[str] | None = None) -> RenderableType:
    first, several = next(iter(explanation.methods)), len(explanation.methods) > 1
    predictors = predictors or ranked(explanation, first)[: 1 if several else 4]
    agreement = agreement_sheet(explanation)
    return stack(
        banner(explanation.case, explanation.origin),
        summary(explanation),
        None if several else shares_chart(explanation, first),
        Gallery([each for name in predictors for each in method_maps(explanation, name)]),
        Beside(
            shares_sheet(explanation) if several else None,
            totals_sheet(explanation),
            agreement if agreement.rows else None,
        ),
    )
