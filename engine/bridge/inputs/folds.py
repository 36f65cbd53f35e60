"""Which years each fit may see."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ....cache.months import Season

BLOCKS = 6


@dataclass(frozen=True)
class Periods:
    """Runs of months of one length, one for each row of a table."""

    first: np.ndarray
    """Each run's first month, as `Month.serial`."""
    length: int

    @classmethod
    def of(cls, season: Season, years: Iterable[int]) -> Self:
        return cls(np.array([season.months(int(year))[0].serial for year in years], int), season.length)

    @property
    def season(self) -> np.ndarray:
        """The first calendar month, counted from 0."""
        return self.first % 12

    @property
    def year(self) -> np.ndarray:
        return 1970 + (self.first + self.length - 1) // 12

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, rows: np.ndarray) -> "Periods":
        return Periods(self.first[rows], self.length)


@dataclass(frozen=True)
class Fold:
    blocks: tuple[tuple[int, ...], ...]
    index: int | None
    """The test block; None for the final model, which holds nothing out."""
    season_length: int

    @property
    def name(self) -> str:
        return "final" if self.index is None else f"fold{self.index}"

    @property
    def validation(self) -> tuple[int, ...]:
        return () if self.index is None else self.blocks[self.index - 1]

    @property
    def inner(self) -> list[tuple[int, ...]]:
        """The blocks that inner cross-validation leaves out in turn."""
        return [] if self.index is None else [b for i, b in enumerate(self.blocks) if i != self.index]

    def trains(self, periods: Periods) -> np.ndarray:
        return self.clear_of(periods, () if self.index is None else self.blocks[self.index])

    def clear_of(self, periods: Periods, years: Sequence[int]) -> np.ndarray:
        """Whether each period shares no month with those years, nor with a season that ends in one."""
        january = (np.array(years, int) - 1970) * 12
        first = periods.first[:, None]
        touches = (first + periods.length > january - (self.season_length - 1)) & (first < january + 12)
        return touches.sum(axis=1) == 0

    def variants(self, periods: Periods) -> np.ndarray:
        """The rows of each fit, on (variant, row): all, and then all but each inner block."""
        return np.stack([self.clear_of(periods, block) for block in [(), *self.inner]])

    def variant_for(self, years: np.ndarray) -> np.ndarray:
        """The fit that left each year out, or 0 for a year that is in no inner block."""
        variant = np.zeros(len(years), int)
        for position, block in enumerate(self.inner, start=1):
            variant[np.isin(years, block)] = position
        return variant


def make_blocks(years: Iterable[int]) -> list[list[int]]:
    return [block.tolist() for block in np.array_split(np.array(sorted(years)), BLOCKS)]


def make_folds(blocks: Sequence[Sequence[int]], season_length: int) -> list[Fold]:
    """The cross-validation folds, and last the final model."""
    frozen = tuple(tuple(block) for block in blocks)
    return [Fold(frozen, index, season_length) for index in [*range(len(blocks)), None]]
