"""Pretraining samples, a file at a time: each member of each forecast and simulation is one."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import xarray as xr

from ....cache.grids import to_grid
from ....cache.months import Month, Season
from ....cache.workspace import Workspace
from ..inputs.ensembles import Seasons, read_start
from ..inputs.layout import Layout
from ..inputs.samples import Samples


class Run(NamedTuple):
    """One file's worth of samples: a forecast's start, or a simulation's member."""

    source: str
    start: Month | None = None
    member: str | None = None

    @property
    def group(self) -> tuple[str, int]:
        """Runs of one group share a climatology."""
        return self.source, self.start.month if self.start else 0


def read_run(
    workspace: Workspace, run: Run, layout: Layout, predictors: Sequence[str], seasons: Sequence[Season]
) -> Samples:
    """The run's whole samples, in physical units."""
    if run.start is not None:
        held = read_start(workspace, layout, run.source, run.start, predictors, seasons)
    else:
        held = Seasons(_open(workspace, run, layout, predictors), layout, predictors)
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


def _open(workspace: Workspace, run: Run, layout: Layout, predictors: Sequence[str]) -> xr.Dataset:
    lats, lons = layout.lats, layout.lons
    box = (lats[0], lats[-1], lons[0], lons[-1])
    read = partial(workspace.read, "simulation", source=run.source, member=run.member, box=box)
    arrays = [to_grid(read(name), lats, lons) for name in dict.fromkeys([*predictors, "tp"])]
    return xr.merge(arrays, join="inner", compat="override").expand_dims("member")
