"""How much each predictor counts in the local model, by maximum marginal likelihood."""

import numpy as np

from . import kernels

SELECTING_STEPS = 10
FITTING_STEPS = 3
# While terms are selected, one must explain this much more than chance would, or it fades.
HURDLE = 0.2
SMALLEST_NOISE = 0.05
# A term with less than this share of the signal is taken for chance.
NEGLIGIBLE = 0.02


def learn_variances(samples: list[tuple[np.ndarray, np.ndarray, int]], remote: np.ndarray) -> np.ndarray:
    """The near terms' variances, the remote terms' and the noise's, by MacKay's fixed-point rule.

    Each sample is a group's near kernels, its rain on (row, point) and its weight. Kernels are flat, on
    (predictor, row x row).
    """
    count, rows = len(remote), len(samples[0][1])
    variances = np.r_[np.full(count, 0.35 / count), np.full(count, 0.1 / count), 0.55].astype(np.float32)
    for step in range(SELECTING_STEPS + FITTING_STEPS):
        shared = variances[count:-1] @ remote
        sums = np.zeros((2, len(variances)))
        for near, observed, times in samples:
            inverse = kernels.invert((variances[:count] @ near + shared).reshape(rows, rows), variances[-1])
            dual = inverse @ observed
            pair = np.stack([dual @ dual.T / observed.shape[1], inverse]).astype(np.float32)
            flat = pair.reshape(2, -1)
            sums += times * np.c_[flat @ near.T, flat @ remote.T, np.trace(pair, axis1=1, axis2=2)]
        growth = sums[0] / np.maximum(sums[1], 1e-12)
        if step < SELECTING_STEPS:
            growth[:-1] = (np.maximum(growth[:-1], 0) / (1 + HURDLE)) ** 1.5
        variances *= np.clip(growth, 0, 4)
        variances[-1] = max(variances[-1], SMALLEST_NOISE)
    return _evened(variances)


def _evened(variances: np.ndarray) -> np.ndarray:
    """Of predictors that say much the same, the likelihood backs one; forecasts gain from them all."""
    terms = variances[:-1].reshape(2, -1)
    roots = np.sqrt(terms) * np.minimum(terms / (NEGLIGIBLE * terms.sum()), 1) + 1e-12
    return np.r_[(roots * (terms.sum(1) / roots.sum(1))[:, None]).ravel(), variances[-1]]
