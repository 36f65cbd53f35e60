"""One pass over a group of runs gives every fold its climatology of the group, and its count of samples."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..fitted import Arrays
from ..inputs.folds import Fold
from ..inputs.samples import Samples
from ..inputs.scaling import FEWEST_YEARS, floored, varying


def survey(runs: Iterable[Samples], folds: Sequence[Fold]) -> list[Arrays]:
    """For each fold: `counts` on (run, season, training or validation), and what `climate_of` reads."""
    sums: list[dict[int, _Sums]] = [{} for _ in folds]
    counts: list[list[np.ndarray]] = [[] for _ in folds]
    for samples in runs:
        season, sides = samples.first % 12, [samples.sides(fold) for fold in folds]
        for own, pair in zip(counts, sides, strict=True):
            own.append(np.stack([np.bincount(season[side], minlength=12) for side in pair], axis=1))
        for index in np.unique(season).tolist():
            # Most folds take the same rows about the same origin, and so share the arithmetic.
            shared: dict[tuple, list[np.ndarray]] = {}
            for own, (training, validation) in zip(sums, sides, strict=True):
                if len(rows := np.flatnonzero((season == index) & (training | validation))):
                    if index not in own:
                        own[index] = _Sums(samples.only(rows[:1]))
                    own[index].add(samples, rows, shared)
    return [_arrays(np.stack(counted), summed) for counted, summed in zip(counts, sums, strict=True)]


def _arrays(counts: np.ndarray, sums: dict[int, "_Sums"]) -> Arrays:
    usable = {season: one for season, one in sums.items() if len(one.periods) >= FEWEST_YEARS}
    arrays = {"counts": counts * np.isin(np.arange(12), list(usable))[:, None]}
    for season, one in usable.items():
        arrays[f"{season}.fields"], arrays[f"{season}.rain"] = one.climates()
    return arrays


def climate_of(surveyed: Arrays, season: int) -> tuple[np.ndarray, np.ndarray]:
    """Of the fields and of rain: each the centre and then the spread."""
    return surveyed[f"{season}.fields"], surveyed[f"{season}.rain"]


class _Sums:
    """Running moments, about the first sample so that float32 keeps the digits that matter."""

    def __init__(self, first: Samples) -> None:
        self.origins = [np.nan_to_num(array[0]) for array in first[1:]]
        self.sums = [np.zeros((2, *origin.shape)) for origin in self.origins]
        self.origin_key = b"".join(origin.tobytes() for origin in self.origins)
        self.periods: set[int] = set()
        self.count = 0

    def add(self, samples: Samples, rows: np.ndarray, shared: dict[tuple, list[np.ndarray]]) -> None:
        key = self.origin_key, rows.tobytes()
        if key not in shared:
            shared[key] = []
            for array, origin in zip(samples[1:], self.origins, strict=True):
                away = array[rows]
                away -= origin
                shared[key].append(np.stack([away.sum(0), np.einsum("i...,i...->...", away, away)]))
        for sums, more in zip(self.sums, shared[key], strict=True):
            sums += more
        self.periods.update(samples.first[rows].tolist())
        self.count += len(rows)

    def climates(self) -> list[np.ndarray]:
        found = []
        for origin, sums in zip(self.origins, self.sums, strict=True):
            away, square = sums / self.count
            centre = (origin + away).astype(np.float32)
            spread = varying(centre, square - away**2)
            found.append(np.stack([centre, floored(spread) if spread.ndim > 1 else spread]))
        return found
