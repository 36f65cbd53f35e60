"""`ridge` and `cca`: linear maps from the whole domain to rain's EOFs, kept in dual form."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..fitted import Fitted
from ..inputs.samples import Samples
from ..inputs.scaling import FEWEST_YEARS, Eofs, principal
from ..inputs.table import Inner, Table
from . import kernels
from .coarse import Coarse

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
# How much a dynamical model's sample counts beside an observed one.
PRETRAINING_WEIGHTS = (0.1, 1.0)
# EOFs of the predictors, EOFs of rain, and canonical modes: the range that CPT searches by default.
CCA_SIZES = [
    (x, y, modes) for x, y, modes in product((3, 5, 8), (3, 5, 8), (1, 2, 3, 5)) if modes <= min(x, y)
]


@dataclass(frozen=True)
class Dual(Fitted):
    fields: np.ndarray
    """The training rows on the coarse grid, flat and weighted by area."""
    season: np.ndarray
    likeness: np.ndarray
    """How much a row of one season tells about another, on (season, season)."""
    coefficients: np.ndarray
    """On (variant, row, mode)."""
    settings: np.ndarray
    """What inner cross-validation chose."""


class DualModel:
    def __init__(self, fit: Dual, coarse: Coarse, eofs: Eofs) -> None:
        self.fit, self.coarse, self.eofs = fit, coarse, eofs

    @cached_property
    def _training(self) -> np.ndarray:
        return self.fit.fields.astype(np.float32)

    def predict(self, fields: np.ndarray, season: np.ndarray, variant: np.ndarray) -> np.ndarray:
        likeness = (
            _flat(self.coarse, fields) @ self._training.T * self.fit.likeness[season][:, self.fit.season]
        )
        return self.eofs.rain(kernels.apply(likeness, self.fit.coefficients, variant))

    def weights(self, point_weights: np.ndarray, season: int) -> np.ndarray:
        fit, coarse = self.fit, self.coarse
        rows = fit.coefficients[0] @ (self.eofs.patterns @ point_weights) * fit.likeness[season, fit.season]
        flat = (rows.astype(np.float32) @ self._training).reshape(-1, coarse.area.size)
        return coarse.spread((flat * np.sqrt(coarse.area / len(flat))).reshape(-1, *coarse.lats.shape))


def _flat(coarse: Coarse, fields: np.ndarray) -> np.ndarray:
    reduced = coarse.reduce(fields).reshape(*fields.shape[:2], -1)
    return (reduced * np.sqrt(coarse.area / fields.shape[1])).reshape(len(fields), -1)


def fit_ridge(
    coarse: Coarse, eofs: Eofs, table: Table, inner: Inner, extra: Samples | None, settings: np.ndarray | None
) -> Dual:
    """Ridge on all seasons, and on dynamical models' samples if they help.

    The settings are the penalty, whether near seasons count more, and the weight of the models' samples.
    """
    observed = len(table.periods)
    samples = Samples(table.periods.first, table.fields, table.rain)
    parts = [samples] if extra is None else [samples, extra]
    stored = np.concatenate([_flat(coarse, part.fields) for part in parts]).astype(np.float16)
    fields, season = stored.astype(np.float32), np.concatenate([part.first for part in parts]) % 12
    rain = eofs.coefficients(np.concatenate([part.rain for part in parts]))
    gram, months = (fields @ fields.T).astype(float), np.arange(12)

    def fit(settings: np.ndarray) -> tuple[float, Dual]:
        penalty, seasonal, weight = settings
        rows = len(fields) if weight else observed
        likeness = 1 - seasonal + seasonal * kernels.season_likeness(months, months)
        kernel = gram[:rows, :rows] * likeness[season[:rows]][:, season[:rows]]
        noise = penalty / np.where(np.arange(rows) < observed, 1, weight)
        variants = np.pad(inner.variants, ((0, 0), (0, rows - observed)), constant_values=True)
        coefficients = kernels.solve(kernels.invert(kernel, noise), rain[:rows], variants)
        error = kernels.apply(kernel[inner.rows], coefficients, inner.variant) - rain[inner.rows]
        return (error**2).sum(), Dual(stored[:rows], season[:rows], likeness, coefficients, settings)

    def best(candidates: list[tuple[float, float, float]]) -> Dual:
        return min((fit(np.array(one)) for one in candidates), key=lambda found: found[0])[1]

    if settings is not None:
        return fit(settings)[1]
    chosen = best([(penalty, seasonal, 0) for penalty in PENALTIES for seasonal in (0, 1)])
    penalty, seasonal, _ = chosen.settings
    return chosen if extra is None else best([(penalty, seasonal, w) for w in (0, *PRETRAINING_WEIGHTS)])


def cca_coefficients(
    x: tuple[np.ndarray, ...], y: tuple[np.ndarray, ...], x_modes: int, y_modes: int, modes: int
) -> np.ndarray:
    """EOF-filtered CCA (Barnett and Preisendorfer 1987) from each side's `principal`.

    A forecast is (its predictors · each training row's) @ the result.
    """
    (x_series, x_sizes, _), (y_series, y_sizes, y_patterns) = x, y
    x_series, y_series = x_series[:, :x_modes], y_series[:, :y_modes]
    left, correlations, right = np.linalg.svd(x_series.T @ y_series, full_matrices=False)
    linked = (left * correlations)[:, :modes] @ right[:modes]
    return x_series / x_sizes[:x_modes] ** 2 @ linked * y_sizes[:y_modes] @ y_patterns[:y_modes]


def fit_cca(coarse: Coarse, eofs: Eofs, table: Table, inner: Inner, settings: np.ndarray | None) -> Dual:
    """Each season on its own, as in CPT. The settings are each season's row of `CCA_SIZES`."""
    stored = _flat(coarse, table.fields).astype(np.float16)
    rain, season = eofs.coefficients(table.rain), table.periods.season
    coefficients = np.zeros((len(inner.variants), *rain.shape), np.float32)
    chosen = np.zeros((12, 3), int)

    def fits(rows: np.ndarray, gram: np.ndarray, sizes: np.ndarray) -> Iterator[np.ndarray]:
        # Any table with the rows' own products has their EOF time series, and this one is small.
        power, vectors = np.linalg.eigh(gram)
        fields, sides = vectors * np.sqrt(np.maximum(power, 0)), []
        for kept in inner.variants[:, rows]:
            enough = kept.sum() >= FEWEST_YEARS - 2
            pair = (fields[kept], rain[rows[kept]])
            sides.append([principal(a - a.mean(0), kept.sum() - 2) for a in pair] if enough else None)
        for size in sizes:
            found = np.zeros((len(sides), len(rows), rain.shape[1]), np.float32)
            for one, kept, side in zip(found, inner.variants[:, rows], sides, strict=True):
                if side is not None:
                    one[kept] = cca_coefficients(*side, *size)
            yield found

    for index in np.unique(season):
        rows = np.flatnonzero(season == index)
        fields = stored[rows].astype(float)
        gram, scored = fields @ fields.T, np.isin(inner.rows, rows)
        local = np.searchsorted(rows, inner.rows[scored])
        sizes = np.array(CCA_SIZES) if settings is None else settings[[index]].astype(int)
        candidates = list(fits(rows, gram, sizes))
        # By correlation, as CPT chooses. CCA does not shrink, so the least error would be the fewest modes.
        forecasts = [kernels.apply(gram[local], one, inner.variant[scored]) for one in candidates]
        best = np.argmax([(f * rain[rows[local]]).sum() / (np.linalg.norm(f) + 1e-12) for f in forecasts])
        coefficients[:, rows], chosen[index] = candidates[best], sizes[best]
    return Dual(stored, season, np.eye(12, dtype=np.float32), coefficients, chosen)
