"""Removal and Retention tests of a case and its analogues, with the controls that they have to beat."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ....cache.errors import UsageError, if_available
from ....cache.progress import Progress, Step, quiet
from ...results.case import Case
from ...results.explanation import NEAR_ZERO, Method
from ...results.perturbation import CurvePoint, MaskTest, Perturbation, PerturbedCase
from .explain import Subject, attribute, check_method
from .masks import Trials, moved, scattered
from .phi import Phi, randomised

if TYPE_CHECKING:
    from ...bridge.bridge import Bridge

CURVE_FRACTIONS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5)
CURVE_MASKS = 5


def perturb(
    bridge: "Bridge",
    case: Case,
    analogue_years: Sequence[int],
    method: Method = "lrp",
    fraction: float = 0.05,
    masks: int = 100,
    progress: Progress = quiet,
) -> Perturbation:
    """Every step that is reported carries the result so far as its `partial`."""
    check_method(method)
    if not 0 < fraction < 1:
        raise UsageError(f"The fraction must lie between 0 and 1, such as 0.05 for 5%; it is {fraction:g}.")
    if masks < 1:
        raise UsageError(f"The test needs at least one random mask; {masks} were asked for.")
    origin = bridge.origin(case)
    driven = {case.year: case} | _driven(bridge, case, analogue_years)
    years = list(driven)
    progress(Step("Loading the model", 0, len(years)))
    subject = Subject(bridge, case)
    sign = subject.sign
    result = Perturbation(
        case=case,
        origin=origin,
        method=method,
        fraction=fraction,
        masks=masks,
        dry=sign < 0,
        near_zero=abs(subject.value) < NEAR_ZERO,
        years=years,
        skipped=[int(year) for year in analogue_years if year not in driven],
        cases=[],
    )

    def stage(number: int, begin: float, end: float) -> Progress:
        def report(step: Step) -> None:
            done = number + begin + (end - begin) * step.done / step.total
            progress(Step(f"Perturbing {years[number]}", done, len(years), result))

        return report

    for number, (year, this) in enumerate(driven.items()):
        if number:
            subject = Subject(bridge, this)
        # The mask comes from float32 relevance, so that no p-value depends on the processor.
        relevance = attribute(subject.phi, subject.fields, method, stage(number, 0, 0.1), True).mean(axis=0)
        mask = subject.grid.strongest(relevance, sign, fraction)
        trials, covered = Trials(subject.phi, subject.fields), subject.grid.covered
        guided = trials.guided(mask, stage(number, 0.1, 0.1))
        spread = trials.control(guided, scattered(mask, covered), masks, sign, stage(number, 0.1, 0.55))
        shifted = trials.control(guided, moved(mask, covered), masks, sign, stage(number, 0.55, 1))
        removal, retention = (
            MaskTest(
                guided=guided[test],
                random=spread.values[:, test].tolist(),
                p=spread.p[test],
                moved=shifted.values[:, test].tolist(),
                p_moved=shifted.p[test],
            )
            for test in (0, 1)
        )
        tested = PerturbedCase(
            year=year,
            driver="reanalysis" if this.start is None else "hindcast" if number else "forecast",
            baseline=subject.value,
            masked_fraction=mask.sum() / covered.sum(),
            removal=removal,
            retention=retention,
        )
        update: dict[str, object] = {"cases": [*result.cases, tested]}
        if not number:
            shuffled = attribute(
                Phi(randomised(subject.phi.target)), subject.fields, method, stage(0, 1, 1), True
            )
            update["mask"] = subject.labelled(mask)
            update["curve"] = _curve(subject, trials, relevance, stage(0, 1, 1))
            update["randomised"] = subject.grid.cosine(relevance, shuffled.mean(axis=0))
        result = result.model_copy(update=update)
        stage(number, 1, 1)(Step("", 1, 1))
    return result


def _driven(bridge: "Bridge", case: Case, years: Sequence[int]) -> dict[int, Case]:
    """A year is an analogue by its rain, and may have neither hindcasts nor reanalysis."""
    cases = {}
    for year in map(int, years):
        with if_available():
            other = bridge.in_year(case, year)
            bridge.origin(other)
            cases[year] = other
    return cases


def _curve(subject: Subject, trials: Trials, relevance: np.ndarray, progress: Progress) -> list[CurvePoint]:
    points, covered = [], subject.grid.covered
    for fraction in CURVE_FRACTIONS:
        mask = subject.grid.strongest(relevance, subject.sign, fraction)
        random = trials.values(trials.exact, scattered(mask, covered), range(CURVE_MASKS), progress)
        points.append(
            CurvePoint(
                fraction=fraction,
                masked_fraction=mask.sum() / covered.sum(),
                guided=trials.guided(mask, progress)[0],
                random=random[:, 0].mean(),
            )
        )
    return points
