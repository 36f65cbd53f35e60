"""Checks of the model itself. A model fitted to noise passes them all, so none can count for a forecast."""

import math

from ...results.explanation import AGREEING_COSINE, METHOD_NAMES, Explanation
from ...results.perturbation import PERTURBATION_LEVEL, RANDOMISED_COSINE, Perturbation
from ...results.verdict import Line
from ..whatif import FAR_OUTSIDE
from .check import Check, listed

# A mask that covers more than this has hardly any other place to be.
LARGEST_MASK = 0.5
# With fewer cells and predictors the strongest 5% are two or three values, which chance often hits too.
FEWEST_INPUTS = 120
_NEAR_ZERO = "the forecast is too near zero to explain"


def novelty(ratio: float) -> Line:
    far = ratio > FAR_OUTSIDE
    meaning = "far outside" if far else "a little outside" if ratio > 1 else "within"
    return Check("novelty", "model", "Inputs in the training range").found(
        "caution" if far else "neutral",
        ratio,
        f"{ratio:z.2f} x the largest",
        f"caution: > {FAR_OUTSIDE:g}",
        f"The inputs are {ratio:z.2f} times as large as the largest in training: {meaning} its range.",
    )


def methods(explanation: Explanation) -> Line:
    check = Check("methods", "model", "Agreement between attributions")
    threshold = f"against: < {AGREEING_COSINE:g}"
    cosine = min((pair.cosine for pair in explanation.agreement), default=math.nan)
    if explanation.near_zero or math.isnan(cosine):
        return check.unchecked(_NEAR_ZERO, threshold)
    if cosine > 1 - 1e-6:
        return check.unchecked("the model is linear, so all methods coincide", threshold)
    names = listed([METHOD_NAMES[method] for method in explanation.methods])
    agree = cosine >= AGREEING_COSINE
    return check.found(
        "neutral" if agree else "against",
        cosine,
        f"cosine {cosine:z.2f}",
        threshold,
        f"{names} {'agree' if agree else 'disagree'} on what drives the forecast (cosine {cosine:z.2f}).",
    )


def _too_few_inputs(test: Perturbation) -> bool:
    return test.mask is not None and test.mask.size < FEWEST_INPUTS


def perturbation(test: Perturbation) -> Line:
    check = Check("perturbation", "model", "Removal and Retention")
    threshold, own = f"against: p > {PERTURBATION_LEVEL:g}", test.cases[0]
    if test.near_zero:
        return check.unchecked(_NEAR_ZERO, threshold)
    if own.masked_fraction > LARGEST_MASK or _too_few_inputs(test):
        return check.unchecked("the grid is too small for random masks", threshold)
    p = max(own.removal.p, own.retention.p)
    passed = p <= PERTURBATION_LEVEL
    return check.found(
        "neutral" if passed else "against",
        p,
        f"p = {own.removal.p:.2g} and {own.retention.p:.2g}",
        threshold,
        f"Removing the most relevant inputs moves the standardised forecast from {own.baseline:+z.2f} to "
        f"{own.removal.guided:+z.2f}, and keeping only them gives {own.retention.guided:+z.2f}: "
        f"{'both beat' if passed else 'at least one fails to beat'} random masks (p = {p:.2g}).",
    )


def weights(test: Perturbation) -> Line:
    check = Check("weights", "model", "Shuffled weights")
    threshold = f"against: >= {RANDOMISED_COSINE:g}"
    if test.near_zero or test.randomised is None or math.isnan(test.randomised):
        return check.unchecked(_NEAR_ZERO, threshold)
    if _too_few_inputs(test):
        return check.unchecked("the grid is too small for shuffling to change the map", threshold)
    cosine = abs(test.randomised)
    learnt = cosine < RANDOMISED_COSINE
    meaning = "changes, so it shows what was learnt" if learnt else "stays, so it mostly mirrors the inputs"
    return check.found(
        "neutral" if learnt else "against",
        cosine,
        f"cosine {cosine:z.2f}",
        threshold,
        f"With the model's weights shuffled the relevance {meaning} (cosine {cosine:z.2f}).",
    )
