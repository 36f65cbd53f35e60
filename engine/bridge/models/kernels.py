"""Ridge regression in its dual form, which the linear models share: there are far fewer rows than inputs."""

import numpy as np

# Two seasons' maps from circulation to rain are alike over about this many months, and always a little.
SEASON_MONTHS = 2.0
SEASON_FLOOR = 0.2


def season_likeness(season: np.ndarray, other: np.ndarray) -> np.ndarray:
    """On (season, other), for seasons given as months from January, whole or not."""
    turn = np.cos((season[:, None] - other) * np.pi / 6)
    near = np.exp((turn - 1) / (SEASON_MONTHS * np.pi / 6) ** 2)
    return (SEASON_FLOOR + (1 - SEASON_FLOOR) * near).astype(np.float32)


def solve(inverse: np.ndarray, rain: np.ndarray, variants: np.ndarray) -> np.ndarray:
    """Dual coefficients on (variant, row, column); zero for the rows that a variant leaves out.

    One inverse serves all variants: leaving rows out is a low-rank correction of the full solution.
    """
    full = inverse @ rain
    coefficients = np.zeros((len(variants), *rain.shape), np.float32)
    for index, kept in enumerate(variants):
        coefficients[index, kept] = (full - _correction(inverse, ~kept, full[~kept]))[kept]
    return coefficients


def corrections(inverse: np.ndarray, left_out: np.ndarray) -> np.ndarray:
    """Those corrections for any rain, on (row, each variant's left-out rows in turn)."""
    return np.hstack([_correction(inverse, out, np.eye(out.sum(), dtype=inverse.dtype)) for out in left_out])


def corrected(
    likeness: np.ndarray, corrections: np.ndarray, left_out: np.ndarray, variant: np.ndarray
) -> np.ndarray:
    """The likeness with which the full fit's coefficients give each case its own variant's forecast."""
    likeness = likeness.copy()
    ends = np.cumsum(left_out.sum(1))
    for index in np.unique(variant):
        cases, rows = np.flatnonzero(variant == index), np.flatnonzero(left_out[index])
        own = corrections[:, ends[index] - len(rows) : ends[index]].astype(np.float32)
        likeness[np.ix_(cases, rows)] -= likeness[cases] @ own
    return likeness


def _correction(inverse: np.ndarray, out: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    return inverse[:, out] @ np.linalg.solve(inverse[np.ix_(out, out)], coefficients)


def invert(kernel: np.ndarray, noise: np.ndarray | float) -> np.ndarray:
    """(kernel + noise I)⁻¹, by Cholesky, in the kernel's own precision."""
    from scipy.linalg import cholesky, get_lapack_funcs

    system = kernel.copy()
    system[np.diag_indices_from(system)] += noise
    (from_factor,) = get_lapack_funcs(["potri"], [system])
    lower = from_factor(cholesky(system.T, lower=True, overwrite_a=True, check_finite=False), lower=True)[0]
    return lower + np.tril(lower, -1).T


def apply(likeness: np.ndarray, coefficients: np.ndarray, variant: np.ndarray) -> np.ndarray:
    """Each case's likeness to the training rows, times the coefficients of its own variant."""
    found = np.empty((len(likeness), coefficients.shape[-1]), np.float32)
    for index in np.unique(variant):
        found[variant == index] = likeness[variant == index] @ coefficients[index].astype(
            np.float32, copy=False
        )
    return found
