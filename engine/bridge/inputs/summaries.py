"""What is kept of a system's starts, so that its many files are read only once."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ....cache.months import Month, Season
from ....cache.progress import Progress, Step
from ....cache.seasonal import season_rows
from ....cache.workspace import Workspace
from ...version import key_of
from ..fitted import Arrays, Fitted
from .ensembles import periods_of, read_start
from .layout import Layout
from .scaling import Climate, floored, pooled, standardise


@dataclass(frozen=True)
class Summary(Fitted):
    """One system's starts in one calendar month, for one season: each year's ensemble mean and variance."""

    years: np.ndarray
    fields: np.ndarray
    fields_variance: np.ndarray
    rain: np.ndarray
    rain_variance: np.ndarray

    def lacks(self, covered: np.ndarray) -> np.ndarray:
        """How many of the covered cells are missing, on (year, predictor)."""
        return (np.isnan(self.fields) & covered).sum(axis=(2, 3))

    def whole_years(self, covered: np.ndarray) -> np.ndarray:
        return self.years[~self.lacks(covered).any(1)]

    def climate(self, hindcasts: np.ndarray) -> Climate:
        """The fields' mean over those years, and their spread over years and members."""
        rows = np.isin(self.years, hindcasts)
        centre, spread = pooled(self.fields[rows], self.fields_variance[rows])
        return Climate(centre, floored(spread))

    def rain_anomalies(self, hindcasts: np.ndarray, years: np.ndarray) -> np.ndarray:
        """The system's own rain in those years, standardised likewise; NaN where it has none."""
        rows, rain = np.isin(self.years, hindcasts), self.rain[np.isin(self.years, years)]
        centre, spread = pooled(self.rain[rows], self.rain_variance[rows])
        return np.where(np.isfinite(rain + centre), standardise(rain, centre, spread), np.nan)


def summarise(
    workspace: Workspace,
    layout: Layout,
    system: str,
    month: int,
    variables: Sequence[str],
    seasons: Sequence[Season],
    progress: Progress,
) -> dict[Season, Summary]:
    """For the seasons that some start reaches. They are saved, and only new or changed starts are read."""
    starts = {
        workspace.fingerprint("forecast", system, start): start
        for start in workspace.starts(system)
        if start.month == month
    }
    reached = {mark: _reached(workspace, system, start, variables, seasons) for mark, start in starts.items()}
    # Starts are read over the domain of the settings, which need not be the model's any longer.
    read_on = layout.key, workspace.settings.domain, workspace.settings.resolution
    keys = {season: key_of(system, month, season, variables, read_on) for season in seasons}
    marks = {season: [mark for mark in starts if season in reached[mark]] for season in seasons}
    rows = {season: _saved_rows(workspace, keys[season]) for season in seasons if marks[season]}
    unsaved = [season for season in rows if list(rows[season]) != marks[season]]
    for done, (mark, start) in enumerate(starts.items()):
        if lacking := [season for season in reached[mark] if mark not in rows[season]]:
            progress(Step(f"Reading {system}", done, len(starts)))
            for season, row in _read_rows(workspace, layout, system, start, variables, lacking).items():
                rows[season][mark] = row
    found = {}
    for season in list(rows):
        own = list(map(rows.pop(season).__getitem__, marks[season]))
        found[season] = Summary.load({name: np.stack([row[name] for row in own]) for name in own[0]})
        if season in unsaved:
            workspace.results.put(keys[season], json.dumps(marks[season]), found[season].arrays())
    return found


def _reached(
    workspace: Workspace, system: str, start: Month, variables: Sequence[str], seasons: Sequence[Season]
) -> list[Season]:
    periods = periods_of(workspace, system, start, [*variables, "tp"])
    return [season for season in seasons if season.year_after(start) in season_rows(periods, season)]


def _saved_rows(workspace: Workspace, key: str) -> dict[str, Arrays]:
    """By the fingerprint of the start that each was made from."""
    text, arrays = workspace.results.get(key) or ("[]", {})
    return {mark: {name: arrays[name][row] for name in arrays} for row, mark in enumerate(json.loads(text))}


def _read_rows(
    workspace: Workspace,
    layout: Layout,
    system: str,
    start: Month,
    variables: Sequence[str],
    seasons: list[Season],
) -> dict[Season, Arrays]:
    run, rows = read_start(workspace, layout, system, start, variables, seasons), {}
    fields = np.empty((run.members, len(variables), len(layout.lats), len(layout.lons)), np.float32)
    mm = np.empty((run.members, len(layout.point_lats)), np.float32)
    for season in seasons:
        year = season.year_after(start)
        run.fill(season, year, fields, mm)
        rows[season] = Summary(np.array(year), *_moments(fields, 2), *_moments(mm, 1)).arrays()
    return rows


def _moments(members: np.ndarray, axes: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance over the members that have each field, which fills the last `axes` axes."""
    present = ~np.isnan(members).all(axis=tuple(range(-axes, 0)), keepdims=True)
    count = np.where(present.any(0), present.sum(0), np.nan).astype(np.float32)
    centre = (members.sum(0, where=present, dtype=float) / count).astype(np.float32)
    return centre, ((members - centre) ** 2).sum(0, where=present) / count
