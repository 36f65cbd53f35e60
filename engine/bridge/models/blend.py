"""`default`: the members' weights, from each fold's inner cross-validation."""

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


def fit_blend(forecasts: dict[str, np.ndarray], rain: np.ndarray, seasons: float) -> Blend:
    """Non-negative least squares of the rain on the members' out-of-sample forecasts of it.

    A handful of weights rests on every point and season at once, so they are steady where a choice of one
    model would not be. The prior keeps a member alive on a short record.
    """
    from scipy.optimize import nnls

    present = np.array([name in forecasts for name in MEMBERS])
    table = np.stack([forecasts[name] for name in MEMBERS if name in forecasts]).astype(float)
    gram = table @ table.T
    gram += (1e-6 * np.trace(gram) + 1e-12) * np.eye(len(gram))
    root = np.linalg.cholesky(gram)
    fitted = nnls(root.T, np.linalg.solve(root, table @ rain))[0]
    prior = PRIOR[present] / PRIOR[present].sum()
    # The prior mix is shrunk by its own record too, but never to nothing, which would have no pattern.
    prior *= np.clip(prior @ table @ rain / (prior @ gram @ prior), 0.1, 1.5)
    weights = np.zeros(len(MEMBERS))
    weights[present] = (seasons * fitted + PRIOR_SEASONS * prior) / (seasons + PRIOR_SEASONS)
    return Blend(weights)
