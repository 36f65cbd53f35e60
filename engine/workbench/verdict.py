"""Collects the evidence through the workbench, so that a verdict quotes the results that the panes show."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...cache.errors import if_available
from ...cache.progress import Progress, Step
from ..evidence.analogues import well_observed
from ..evidence.conditional import other_hindcasts
from ..evidence.verdict import historical, model, physical
from ..evidence.verdict.summary import in_sample, summed_up
from ..results.case import Case
from ..results.verdict import Verdict
from .cases import siblings

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge
    from .workbench import Workbench

STAGES = 5


def verdict(bench: Workbench, bridge: Bridge, case: Case, progress: Progress) -> Verdict:
    def stage(number: int, label: str) -> Progress:
        progress(Step(label, number, STAGES))
        return lambda step: progress(Step(label, number + step.done / max(step.total, 1), STAGES))

    forecast = bench.forecast(case, progress=stage(0, "Forecasting"))
    if forecast.origin.sample == "in-sample":
        return in_sample(forecast)
    # Later starts were not known when this one was made.
    starts = [each for each in siblings(bench.workspace, case) if (each.start or "") < (case.start or "")]
    earlier = []
    for each in starts:
        with if_available():
            earlier.append(bench.forecast(each, progress=stage(0, "Forecasting")))
    conditional = composite = None
    unit = "std" if forecast.region.anomaly_pct is None else "pct"
    if unit == "pct":
        conditional = bench.conditional_skill(case, progress=stage(1, "Scoring the record"))
        composite = bench.composite(case, progress=stage(2, "Compositing"))
    explanation = bench.explain(case, "lrp,ig", progress=stage(3, "Attributing"))
    test = bench.perturb(case, analogues=False, progress=stage(4, "Perturbing"))
    region, hindcasts = bridge.region(case.region), other_hindcasts(bridge, case)
    hindcast, observed = hindcasts[f"anomaly_{unit}"].values, hindcasts[f"observed_{unit}"].values
    usable = well_observed(observed, region)
    lines = [
        historical.skill(forecast, region.mean(hindcast[usable]), region.mean(observed[usable])),
        historical.signal(forecast),
        historical.record(conditional),
        historical.analogue_skill(forecast, conditional),
        physical.starts(forecast, earlier),
        physical.systems(forecast),
        physical.raw(forecast),
        physical.circulation(composite),
        model.novelty(bridge.novelty(case)),
        model.methods(explanation),
        model.perturbation(test),
        model.weights(test),
    ]
    return summed_up(forecast, lines, explanation)
