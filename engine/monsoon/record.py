"""All that the ensemble reads, as plain arrays by year, and what of it was known at a start."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...cache.months import Month, Season
from ...cache.settings.monsoon import MonsoonSettings


class Timing(NamedTuple):
    season: Season
    lead: int
    """Months from the start, which is the last month of data, to the season's first month."""

    def start(self, year: int) -> Month:
        return self.season.months(year)[0].plus(-self.lead)

    def last_ended(self, year: int) -> int:
        """The newest season that had ended by the start for this one."""
        return year + (1 - self.lead - self.season.length) // 12


class Layer(NamedTuple):
    """One field in one month, counted from each year's start."""

    variable: str
    system: str
    """Empty for reanalysis."""
    offset: int
    lats: np.ndarray
    lons: np.ndarray
    values: np.ndarray
    """On (year, lat, lon); NaN in the years that are not cached."""
    held: np.ndarray
    """Whether each year has any value."""

    @property
    def field(self) -> str:
        return f"{self.system} {self.variable}".strip()


@dataclass(frozen=True)
class Record:
    timing: Timing
    settings: MonsoonSettings
    years: np.ndarray
    """Consecutive. They are the first axis of every array here."""
    rain: np.ndarray
    """The index in mm; NaN where the season was not observed."""
    layers: list[Layer]
    wind: np.ndarray | None
    """The summer's 850 hPa wind, on (year, component, cell)."""

    def row(self, year: int) -> int:
        return year - int(self.years[0])

    def known(self, year: int) -> np.ndarray:
        """The rows of the observed seasons that had ended by the year's start. Nothing else may train."""
        return np.flatnonzero(np.isfinite(self.rain) & (self.years <= self.timing.last_ended(year)))

    def takes_part(self, layer: Layer, year: int, window: int) -> bool:
        rows = self.known(year)[-window:]
        return bool(layer.held[self.row(year)] and layer.held[rows].sum() >= self.least_years(window))

    def least_years(self, window: int) -> int:
        return min(self.settings.least_years, window)

    def can_forecast(self, year: int) -> bool:
        """Whether a field with enough years has reached the start month.

        A system's start comes weeks before the month's reanalysis, and counts only where none is cached.
        """
        leading = [layer for layer in self.layers if layer.offset == 0] or self.layers
        return self.years[0] <= year <= self.years[-1] and any(
            layer.offset >= 0 and self.takes_part(layer, year, max(self.settings.windows))
            for layer in leading
        )

    def order(self, shuffle: int, last: int) -> np.ndarray:
        """Which row's summer each row gets. Shuffle 0 is history; the rest mix the summers up to `last`."""
        rows = np.arange(len(self.years))
        if shuffle:
            mixed = np.flatnonzero(np.isfinite(self.rain) & (self.years <= last))
            rows[mixed] = np.random.default_rng(shuffle).permutation(mixed)
        return rows
