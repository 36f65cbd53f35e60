"""Prophet's model with seasonality off, fitted by MAP for many members at once.

With the noise held still the posterior's mode is a small lasso, and with the weights held still the noise has
a closed form. The two take turns, from Prophet's own starting point of unit noise and a straight trend.
"""

import numpy as np

CHANGEPOINTS, CHANGEPOINT_RANGE = 25, 0.8
# The scales of Prophet's priors. The first is a Laplace distribution's, and the rest are normal.
BEND_PRIOR, TREND_PRIOR, REGRESSOR_PRIOR, NOISE_PRIOR = 0.05, 5.0, 10.0, 0.5
# A trend that can pass through every year makes the posterior unbounded as the noise goes to zero.
_LEAST_VARIANCE = 1e-10
_TOLERANCE, _MOST_STEPS = 1e-5, 400


def fit_predict(
    years: np.ndarray, y: np.ndarray, x: np.ndarray, new_years: np.ndarray, new_x: np.ndarray
) -> np.ndarray:
    """Forecasts on (fit, new year), from `y` on (fit, year) and regressors on (fit, regressor, year)."""
    count = len(years)
    times = (np.concatenate([years, new_years]) - years[0]) / (years[-1] - years[0])
    scale = np.abs(y).max(-1, keepdims=True)
    y = y / np.where(scale > 0, scale, 1)

    design = np.empty((len(y), x.shape[1] + 2, len(times)))
    design[:, 0], design[:, 1] = times, 1
    design[:, 2:, :count], design[:, 2:, count:] = x, new_x
    regressors = design[:, 2:]
    regressors -= x.mean(-1, keepdims=True)
    past = regressors[..., :count]
    spread = np.sqrt(np.einsum("frt,frt->fr", past, past) / (count - 1))
    regressors /= np.where(spread > 1e-12, spread, np.inf)[..., None]
    precision = np.array([TREND_PRIOR] * 2 + [REGRESSOR_PRIOR] * x.shape[1]) ** -2

    # Most fits never bend their trend, and those need no room for the changepoints.
    weights, variance = _descend(design[..., :count], y, precision, np.ones(len(y)))
    fitted = np.einsum("fc,fct->ft", weights, design)
    hinges = _hinges(times, count)
    pull = np.abs(np.einsum("ft,ct->fc", y - fitted[:, :count], hinges[:, :count]))
    bent = np.flatnonzero((pull > variance[:, None] / BEND_PRIOR).any(-1))
    if bent.size:
        design = np.concatenate([design[bent], np.broadcast_to(hinges, (len(bent), *hinges.shape))], axis=1)
        weights, _ = _descend(design[..., :count], y[bent], precision, variance[bent])
        fitted[bent] = np.einsum("fc,fct->ft", weights, design)
    return fitted[:, count:] * scale


def _hinges(times: np.ndarray, count: int) -> np.ndarray:
    """The time since each changepoint."""
    early = int(count * CHANGEPOINT_RANGE)
    places = np.linspace(0, early - 1, min(CHANGEPOINTS, early - 1) + 1).round().astype(int)[1:]
    return np.maximum(times - times[places, None], 0)


def _noise(residuals: np.ndarray) -> np.ndarray:
    """The variance v at the mode: the root of v^2 / prior^2 + n v = the sum of squares."""
    count, squares = residuals.shape[-1], np.einsum("ft,ft->f", residuals, residuals)
    variance = 2 * squares / (count + np.sqrt(count**2 + 4 * squares / NOISE_PRIOR**2))
    return np.maximum(variance, _LEAST_VARIANCE)


def _descend(
    design: np.ndarray, y: np.ndarray, precision: np.ndarray, variance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights and noise variance, by an active-set search. Columns beyond `precision` are changepoints.

    Each fit stops by itself, so its answer does not depend on which others share the batch.
    """
    fits, columns, _ = design.shape
    normal, diagonal = len(precision), np.arange(columns)
    gram, moment = design @ design.swapaxes(1, 2), np.einsum("fct,ft->fc", design, y)
    # A trace of ridge keeps the system regular when there are more bends than years.
    precision = np.pad(precision, (0, columns - normal), constant_values=1e-3)
    weights, signs, variance = np.zeros((fits, columns)), np.zeros((fits, columns)), variance.copy()
    live = np.arange(fits)
    for _ in range(_MOST_STEPS):
        now, sign, noise, system = weights[live], signs[live], variance[live, None], gram[live]
        system[:, diagonal, diagonal] += noise * precision
        wanted = moment[live] - noise / BEND_PRIOR * sign
        if columns > normal:
            idle = (sign == 0) & (diagonal >= normal)
            system[idle[:, :, None] | idle[:, None, :]] = 0
            system[:, diagonal, diagonal] += idle
            wanted[idle] = 0
        goal = np.linalg.solve(system, wanted[..., None])[..., 0]

        # A bend that would change its sign stops the step at zero, and leaves.
        reach = np.divide(now, now - goal, out=np.ones_like(now), where=goal * sign < 0)
        step = reach.min(-1, keepdims=True)
        leaving = (reach == step) & (step < 1)
        now = np.where(leaving, 0, now + step * (goal - now))
        sign[leaving] = 0
        own = design[live]
        residuals = y[live] - np.einsum("fc,fct->ft", now, own)
        updated = _noise(residuals)
        going = (step[:, 0] < 1) | (np.abs(updated / noise[:, 0] - 1) > _TOLERANCE)

        if columns > normal:
            pull = np.einsum("fct,ft->fc", own, residuals) * ((sign == 0) & (diagonal >= normal))
            each, strongest = np.arange(len(live)), np.abs(pull).argmax(-1)
            entering = (step[:, 0] == 1) & (np.abs(pull[each, strongest]) > updated / BEND_PRIOR * (1 + 1e-9))
            sign[each[entering], strongest[entering]] = np.sign(pull[each, strongest])[entering]
            going |= entering
        weights[live], signs[live], variance[live] = now, sign, updated
        if not (live := live[going]).size:
            break
    return weights, variance
