"""The members of one window: which predictors each takes, and what it forecasts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from ....cache.settings.monsoon import MonsoonSettings
from .regression import fit_predict
from .search import Candidates


class Member(NamedTuple):
    window: int
    cap: float
    floor: float
    threshold: float
    """Standard deviations from which it adds extreme predictors; 0 for a base member."""
    added: int


class Fit(NamedTuple):
    order: int
    predictors: tuple[int, ...]


class Sample(NamedTuple):
    """What a window's regressions are made from."""

    years: np.ndarray
    """The window's, and then the target."""
    rain: np.ndarray
    """On (order, the window's years)."""
    series: np.ndarray
    """On (candidate, year), and zero, which is the mean, before a field's record begins."""

    def problem(self, fits: list[Fit], split: int) -> tuple[np.ndarray, ...]:
        """The arguments of `fit_predict` for fits of one size that train on the first `split` years."""
        rain = self.rain[[fit.order for fit in fits], :split]
        x = self.series[np.array([fit.predictors for fit in fits], int)]
        # As anomalies: Prophet scales by the largest value, so totals would let the trend bend to any noise.
        y = rain - rain.mean(-1, keepdims=True)
        return self.years[:split], y, x[..., :split], self.years[split:], x[..., split:]

    def predict(self, fits: Iterable[Fit], split: int) -> dict[Fit, np.ndarray]:
        """Rain in the years from `split` on. Many members share a set, which is fitted once."""
        means, forecasts = self.rain[:, :split].mean(-1), {}
        for alike in by_size(fits):
            rain = fit_predict(*self.problem(alike, split)) + means[[fit.order for fit in alike], None]
            forecasts.update(zip(alike, rain, strict=True))
        return forecasts


def by_size(fits: Iterable[Fit]) -> list[list[Fit]]:
    groups = defaultdict(list)
    for fit in dict.fromkeys(fits):
        groups[len(fit.predictors)].append(fit)
    return list(groups.values())


def _extensions(settings: MonsoonSettings) -> list[tuple[float, int]]:
    return [(0.0, 0), *product(settings.extremes, range(1, settings.most_extremes + 1))]


def all_members(settings: MonsoonSettings) -> list[Member]:
    """In the order of every array on `member`."""
    recipes = product(settings.windows, settings.caps, settings.floors, _extensions(settings))
    return [Member(window, cap, floor, *extension) for window, cap, floor, extension in recipes]


def choose(settings: MonsoonSettings, found: Candidates, sample: Sample) -> list[list[Fit]]:
    """On (order, member of this window): the set that each member forecasts with."""
    count = len(sample.years) - 1
    split = count - min(settings.test_years, count // 3)
    # The trend takes two of the training years' degrees of freedom, and two are left for the noise.
    most = min(settings.most_predictors, split - 4)
    # A correlation over fewer years is weaker evidence.
    strength = np.abs(found.correlation) * np.sqrt(np.isfinite(found.series[:, :-1]).sum(-1))
    ranked = np.argsort(-strength, kind="stable")
    ranked = ranked[found.passed[ranked]]

    bases = []
    for order in range(len(sample.rain)):
        own = ranked[found.order[ranked] == order]
        likeness = _likeness(found.series[own, :-1])
        for cap, floor in product(settings.caps, settings.floors):
            eligible = np.abs(found.correlation[own]) >= floor
            chain = tuple(own[_independent(likeness, cap, eligible, most)].tolist())
            options = [Fit(order, chain[:size]) for size in range(1, len(chain) + 1)] or [Fit(order, ())]
            bases.append((own[eligible], options))

    tested = sample.predict((fit for _, options in bases if options[1:] for fit in options), split)
    errors = {
        fit: np.square(rain[:-1] - sample.rain[fit.order, split:]).sum() for fit, rain in tested.items()
    }
    chosen: list[list[Fit]] = [[] for _ in sample.rain]
    for pool, options in bases:
        best = min(options, key=lambda fit: errors.get(fit, 0))
        chosen[best.order] += _extended(settings, best, pool, np.abs(found.series[pool, -1]))
    return chosen


def _likeness(series: np.ndarray) -> Callable[[int], np.ndarray]:
    """The size of one candidate's correlation with each of the others, over the years that both have.

    Few are ever taken, and the whole table would grow with the square of the number of fields.
    """
    filled, present = np.nan_to_num(series), np.isfinite(series).astype(float)
    squares = filled**2

    @cache
    def to(one: int) -> np.ndarray:
        power = (squares @ present[one]) * (present @ squares[one])
        return np.abs(filled @ filled[one]) / np.sqrt(np.maximum(power, 1e-300))

    return to


def _independent(
    likeness: Callable[[int], np.ndarray], cap: float, eligible: np.ndarray, most: int
) -> list[int]:
    """From the strongest down, each candidate that is within the cap of all those taken before it."""
    taken: list[int] = []
    free = eligible.copy()
    while len(taken) < most and free.any():
        taken.append(int(free.argmax()))
        free &= likeness(taken[-1]) <= cap
        free[taken[-1]] = False
    return taken


def _extended(settings: MonsoonSettings, base: Fit, pool: np.ndarray, sizes: np.ndarray) -> Iterator[Fit]:
    """The base member, and it with the strongest of the pool's predictors that are extreme this year."""
    needed = len(base.predictors) + settings.most_extremes
    extreme = {
        threshold: [
            each for each in pool[sizes >= threshold][:needed].tolist() if each not in base.predictors
        ]
        for threshold in (0.0, *settings.extremes)
    }
    for threshold, added in _extensions(settings):
        yield Fit(base.order, (*base.predictors, *extreme[threshold][:added]))
