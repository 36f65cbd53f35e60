"""`default`: the members' weights, from each fold's inner cross-validation."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from ..fitted import Fitted

# `pooled` is `local` averaged over neighbours, and `direct` is a rain predictor taken as it is.
MEMBERS = ("local", "pooled", "ridge", "vit", "direct")
# The weights with no evidence, and how many independent seasons that opinion is worth.
PRIOR = np.array([0.3, 0.3, 0.1, 0.2, 0.5])
PRIOR_SEASONS = 10


@dataclass(frozen=True)
class Blend(Fitted):
    weights: np.ndarray
    """In the order of `MEMBERS`."""

    @property
    def members(self) -> dict[str, float]:
        return {name: float(weight) for name, weight in zip(MEMBERS, self.weights, strict=True) if weight > 0}


def fit_blend(names: Collection[str], parts: Iterable[np.ndarray], seasons: float) -> Blend:
    """Non-negative least squares of the rain on the members' out-of-sample forecasts of it.

    Each part has a row for each named member, in the order of `MEMBERS`, and last one for the rain.
    A handful of weights rests on every point and season at once, so they are steady where a choice of one
    model would not be. The prior keeps a member alive on a short record.
    """
    from scipy.optimize import nnls

    present = np.array([name in names for name in MEMBERS])
    products = np.sum([part @ part.T for part in parts], axis=0)
    gram, with_rain = products[:-1, :-1], products[:-1, -1]
    gram += (1e-6 * np.trace(gram) + 1e-12) * np.eye(len(gram))
    root = np.linalg.cholesky(gram)
    fitted = nnls(root.T, np.linalg.solve(root, with_rain))[0]
    prior = PRIOR[present] / PRIOR[present].sum()
    # The prior mix is shrunk by its own record too, but never to nothing, which would have no pattern.
    prior *= np.clip(prior @ with_rain / (prior @ gram @ prior), 0.1, 1.5)
    weights = np.zeros(len(MEMBERS))
    weights[present] = (seasons * fitted + PRIOR_SEASONS * prior) / (seasons + PRIOR_SEASONS)
    return Blend(weights)
