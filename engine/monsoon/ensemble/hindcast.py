"""One year's ensemble, made from scratch with what was known at its start."""

from typing import NamedTuple

import numpy as np

from ..record import Record
from .members import Fit, Sample, choose
from .search import Candidates, search


class Task(NamedTuple):
    year: int
    shuffles: tuple[int, ...]
    """0 is history. Several go together because they share the fields' anomalies; each is on its own."""
    last: int
    """The newest summer that is shuffled."""


class Patch(NamedTuple):
    layer: int
    window: int
    cells: np.ndarray
    areas: np.ndarray
    correlation: float
    anomaly_std: float
    members: np.ndarray


class Choices(NamedTuple):
    """What history's members used."""

    patches: list[Patch]
    candidates: int
    """Of the longest window, like `extremes`: those that passed the wind test."""
    extremes: list[int]
    """How many of them reach each threshold."""
    trend_only: int
    """Members for which no predictor survived."""
    untested: bool


class Outcome(NamedTuple):
    task: Task
    members: np.ndarray
    """Rain in mm on (shuffle, member)."""
    choices: Choices | None


class Window(NamedTuple):
    found: Candidates
    sample: Sample
    fits: list[list[Fit]]


def prepare(record: Record, task: Task, window: int) -> Window:
    orders = np.stack([record.order(shuffle, task.last) for shuffle in task.shuffles])
    rows = record.known(task.year)[-window:]
    found = search(record, task.year, window, orders)
    years = np.append(record.years[rows], task.year)
    sample = Sample(years, record.rain[orders[:, rows]], np.nan_to_num(found.series))
    return Window(found, sample, choose(record.settings, found, sample))


def run_task(record: Record, task: Task) -> Outcome:
    """Pure and picklable, so that any `map` can run it."""
    windows = [prepare(record, task, window) for window in record.settings.windows]
    forecasts = []
    for _, sample, fits in windows:
        rain = sample.predict((fit for own in fits for fit in own), len(sample.years) - 1)
        forecasts.append([[rain[fit][0] for fit in own] for own in fits])
    choices = _choices(record, windows, task.shuffles.index(0)) if 0 in task.shuffles else None
    return Outcome(task, np.concatenate(forecasts, axis=1).clip(0), choices)


def _choices(record: Record, windows: list[Window], order: int) -> Choices:
    settings, patches, untested = record.settings, [], False
    for number, (found, sample, fits) in enumerate(windows):
        users: dict[int, list[int]] = {}
        for member, fit in enumerate(fits[order], number * len(fits[order])):
            for candidate in fit.predictors:
                users.setdefault(candidate, []).append(member)
        untested |= bool(found.untested[list(users)].any())
        patches += [
            Patch(
                int(found.layer[each]),
                len(sample.years) - 1,
                *found.cells(each),
                float(found.correlation[each]),
                float(found.series[each, -1]),
                np.array(members),
            )
            for each, members in users.items()
        ]
    longest = windows[int(np.argmax(settings.windows))].found
    sizes = np.abs(longest.series[longest.passed & (longest.order == order), -1])
    return Choices(
        patches,
        len(sizes),
        [int((sizes >= threshold).sum()) for threshold in settings.extremes],
        sum(not fit.predictors for window in windows for fit in window.fits[order]),
        untested,
    )
