"""Paired circulation and rain, standardised by one fold."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .folds import Fold, Periods
from .scaling import Scaling


@dataclass(frozen=True)
class Table:
    periods: Periods
    fields: np.ndarray
    """Standardised, on (row, predictor, lat, lon)."""
    mm: np.ndarray
    """On (row, point), with gaps."""
    rain: np.ndarray
    """Standardised, with climatology in the gaps."""
    field_scaling: Scaling
    rain_scaling: Scaling


@dataclass(frozen=True)
class Inner:
    """Cross-validation inside a fold, which makes all of the fold's choices."""

    variants: np.ndarray
    """The table's rows in each fit, on (variant, row)."""
    rows: np.ndarray
    """The rows that some fit left out; none for the final model."""
    variant: np.ndarray
    """For each of those rows, that fit."""

    @classmethod
    def of(cls, fold: Fold, periods: Periods) -> Self:
        variant = fold.variant_for(periods.year)
        return cls(fold.variants(periods), np.flatnonzero(variant), variant[variant > 0])

    def only(self, wanted: np.ndarray) -> "Inner":
        return Inner(self.variants, self.rows[wanted], self.variant[wanted])
