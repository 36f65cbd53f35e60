"""Circulation and rain side by side, one season of one member or of the record in each row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .folds import Fold, Periods
from .layout import Layout


class Samples(NamedTuple):
    first: np.ndarray
    """Each sample's first month, as `Month.serial`."""
    fields: np.ndarray
    rain: np.ndarray

    def only(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(*(column[rows] for column in self))

    @staticmethod
    def join(parts: Sequence["Samples"]) -> "Samples":
        return Samples(*map(np.concatenate, zip(*parts, strict=True)))

    @staticmethod
    def empty(count: int, layout: Layout) -> "Samples":
        shapes = layout.covered.shape, layout.point_lats.shape
        return Samples(np.empty(count, int), *(np.empty((count, *shape), np.float32) for shape in shapes))

    @staticmethod
    def row_bytes(layout: Layout) -> int:
        return 4 * (layout.covered.size + len(layout.point_lats))

    def sides(self, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
        """Which of them train in that fold, and which validate."""
        periods = Periods(self.first, fold.season_length)
        trains, validates = fold.trains(periods), np.isin(periods.year, fold.validation)
        return trains & fold.clear_of(periods, fold.validation), trains & validates
