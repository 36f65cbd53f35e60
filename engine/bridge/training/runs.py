"""Pretraining samples, a run at a time: each member of each forecast and simulation is one."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from ....cache.grids import to_grid
from ....cache.months import Month, Season
from ....cache.seasonal import Period
from ....cache.workspace import Workspace
from ..inputs.ensembles import Seasons, read_start, within
from ..inputs.layout import Layout
from ..inputs.samples import Samples

# A simulation's member may span centuries, so it is read in stretches whose samples take this much.
RUN_BYTES = 50_000_000


class Run(NamedTuple):
    """Samples that are read together: a forecast's start, or a stretch of a simulation's member."""

    source: str
    start: Month | None = None
    member: str | None = None
    firsts: range | None = None
    """The months in which a stretch's seasons begin, as `Month.serial`."""

    @property
    def group(self) -> tuple[str, int]:
        """Runs of one group share a climatology."""
        return self.source, self.start.month if self.start else 0


def find_runs(
    workspace: Workspace, layout: Layout, predictors: Sequence[str], seasons: Sequence[Season]
) -> tuple[list[Run], list[str]]:
    """All that can be pretrained on, group by group, and a note on each source or member that cannot."""
    needed, runs, notes = sorted({*predictors, "tp"}), [], []
    for role in ("forecast", "simulation"):
        for source in workspace.sources(role):
            if missing := [name for name in needed if name not in workspace.variables(role, source)]:
                notes.append(f"{source} is not pretrained on: it lacks {', '.join(missing)}.")
            elif role == "forecast":
                runs += _starts(workspace, source, seasons)
            else:
                for member in workspace.members(source):
                    periods = _shared_periods(workspace, source, member, needed)
                    runs += [Run(source, None, member, firsts) for firsts in _stretches(periods, layout)]
                    if not periods:
                        why = "no month has rain and every predictor"
                        notes.append(f"{source}, member {member}, is not pretrained on: {why}.")
    return sorted(runs, key=lambda run: run.group), notes


def _starts(workspace: Workspace, system: str, seasons: Sequence[Season]) -> list[Run]:
    starts, fewest = workspace.starts(system), workspace.settings.training.min_hindcasts
    months = Counter(start.month for start in starts)
    return [
        Run(system, start)
        for start in starts
        if months[start.month] >= fewest
        and within(workspace.periods("forecast", system, "tp", start), seasons)
    ]


def _shared_periods(
    workspace: Workspace, source: str, member: str | None, names: Sequence[str]
) -> set[Period]:
    return set.intersection(*(workspace.periods("simulation", source, name, member) for name in names))


def _stretches(periods: set[Period], layout: Layout) -> list[range]:
    months = max(RUN_BYTES // Samples.row_bytes(layout), 12)
    firsts = sorted(period.first for period in periods)
    begins = sorted({first - (first - firsts[0]) % months for first in firsts})
    return [range(begin, begin + months) for begin in begins]


def read_run(
    workspace: Workspace, run: Run, layout: Layout, predictors: Sequence[str], seasons: Sequence[Season]
) -> Samples:
    """The run's whole samples, in physical units."""
    if run.start is not None:
        held = read_start(workspace, layout, run.source, run.start, predictors, seasons)
    else:
        held = Seasons(_stretch(workspace, run, layout, predictors, seasons[0].length), layout, predictors)
    wanted = [(season, year) for season in seasons for year in held.years(season)]
    samples, masked = Samples.empty(len(wanted) * held.members, layout), ~layout.covered
    is_whole, any_masked = np.empty(len(samples.first), bool), masked.any()
    for position, (season, year) in enumerate(wanted):
        rows = slice(position * held.members, (position + 1) * held.members)
        first, fields, rain = samples.only(rows)
        first[:] = season.months(year)[0].serial
        held.fill(season, year, fields, rain)
        if any_masked:
            np.copyto(fields, 0, where=masked)
        is_whole[rows] = np.isfinite(fields).all(axis=(1, 2, 3)) & np.isfinite(rain).any(1)
    return samples if is_whole.all() else samples.only(is_whole)


def _stretch(
    workspace: Workspace, run: Run, layout: Layout, predictors: Sequence[str], length: int
) -> xr.Dataset:
    """Its months, on to the end of the last season that begins in it."""
    assert run.firsts is not None
    names, (begin, end) = list(dict.fromkeys([*predictors, "tp"])), (run.firsts[0], run.firsts[-1] + length)
    periods = _shared_periods(workspace, run.source, run.member, names)
    periods = {period for period in periods if begin <= period.first <= end - min(period.length, length)}
    read = partial(
        workspace.read, "simulation", source=run.source, member=run.member, periods=periods, box=layout.box
    )
    arrays = {name: to_grid(read(name), layout.lats, layout.lons) for name in names}
    return xr.Dataset(arrays).expand_dims("member")
