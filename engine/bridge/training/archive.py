"""The archive of dynamical models' runs, streamed from the cache in pools of standardised samples."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import groupby

import numpy as np

from ....cache.grids import pick
from ....cache.models import Draft
from ....cache.months import Season
from ....cache.progress import Progress, Step, quiet
from ....cache.workers import overall, spread
from ....cache.workspace import Workspace
from ..fitted import Arrays
from ..inputs.folds import Fold
from ..inputs.layout import Layout
from ..inputs.samples import Samples
from ..inputs.scaling import standardise
from .runs import Run, find_runs, read_run
from .survey import climate_of, survey

# Samples are shuffled within a pool of this many bytes. An archive that fits in one is read only once.
POOL_BYTES = 350_000_000
# The paper's archive has 324 climatologies, which would take 0.8 GB a fold. The rest wait in the draft.
CLIMATES_IN_MEMORY = 16


@dataclass
class Archive:
    workspace: Workspace
    layout: Layout
    predictors: list[str]
    seasons: list[Season]
    draft: Draft

    def __post_init__(self) -> None:
        self.runs, self.notes = find_runs(self.workspace, self.layout, self.predictors, self.seasons)
        self._kept: dict[Run, Samples] = {}
        self._room = POOL_BYTES
        self.groups = [list(runs) for _, runs in groupby(self.runs, key=lambda run: run.group)]

    def read(self, run: Run) -> Samples:
        """The run's whole samples, in physical units."""
        if run in self._kept:
            return self._kept[run]
        samples = read_run(self.workspace, run, self.layout, self.predictors, self.seasons)
        self._room -= samples.fields.nbytes + samples.rain.nbytes
        if self._room > 0:
            self._kept[run] = samples
        else:
            self._kept.clear()
        return samples

    def survey(self, folds: Sequence[Fold], progress: Progress) -> None:
        """Puts in the draft what those folds' streams need to know beforehand."""
        groups = range(len(self.groups))
        list(spread(partial(self._survey, folds), groups, overall(progress, len(groups))))

    def _survey(self, folds: Sequence[Fold], group: int, progress: Progress) -> None:
        def read(runs: list[Run]) -> Iterator[Samples]:
            for done, run in enumerate(runs):
                progress(Step("Reading the archive", done, len(runs)))
                yield self.read(run)

        if lacking := [fold for fold in folds if not self.draft.has(_part(fold, group))]:
            for fold, arrays in zip(lacking, survey(read(self.groups[group]), lacking), strict=True):
                self.draft.put(_part(fold, group), arrays)
        progress(Step("Reading the archive", 1, 1))

    def surveyed(self, fold: Fold, group: int) -> Arrays:
        return self.draft.get(_part(fold, group))[0]

    def drop_survey(self, fold: Fold) -> None:
        for group in range(len(self.groups)):
            self.draft.drop(_part(fold, group))


def _part(fold: Fold, group: int) -> str:
    return f"{fold.name}-survey{group}"


class Stream:
    """One fold's view of the archive, standardised on each group's own training years."""

    def __init__(self, archive: Archive, fold: Fold, progress: Progress) -> None:
        self.archive, self.fold, self._progress = archive, fold, progress
        self._surveyed = lru_cache(CLIMATES_IN_MEMORY)(partial(archive.surveyed, fold))
        self._groups: dict[Run, int] = {}
        self._counts: dict[Run, np.ndarray] = {}
        """On (season, side), where side 0 trains and side 1 validates."""
        for group, runs in enumerate(archive.groups):
            progress(Step("Reading climatologies", group, len(archive.groups)))
            self._groups |= dict.fromkeys(runs, group)
            self._counts |= zip(runs, self._surveyed(group)["counts"], strict=True)
        self.runs = [[run for run in archive.runs if self._counts[run][:, side].any()] for side in (0, 1)]
        self.count = sum(self._count(run, 0) for run in self.runs[0])
        self._whole: Samples | None = None

    def _count(self, run: Run, side: int) -> int:
        return int(self._counts[run][:, side].sum())

    def _fill(self, into: Samples, run: Run, side: int, chosen: np.ndarray) -> None:
        """Standardises the chosen ones of the run's samples on that side, counted season by season."""
        samples, surveyed = self.archive.read(run), self._surveyed(self._groups[run])
        season = samples.first % 12
        rows = np.flatnonzero(samples.sides(self.fold)[side] & (self._counts[run][season, side] > 0))
        rows = rows[np.argsort(season[rows], kind="stable")][chosen]
        into.first[:] = samples.first[rows]
        for index in np.unique(season[rows]).tolist():
            own = season[rows] == index
            for target, array, climate in zip(
                into[1:], samples[1:], climate_of(surveyed, index), strict=True
            ):
                target[own] = standardise(pick(array, rows[own], 0), *climate)

    def _gather(self, side: int, picks: list[tuple[Run, np.ndarray]], progress: Progress = quiet) -> Samples:
        samples, at = Samples.empty(sum(len(chosen) for _, chosen in picks), self.archive.layout), 0
        for run, chosen in picks:
            progress(Step("Drawing samples", 1, 1))
            self._fill(samples.only(slice(at, at + len(chosen))), run, side, chosen)
            at += len(chosen)
        return samples

    def draw(self, count: int, generator: np.random.Generator, validation: bool = False) -> Samples | None:
        """About that many training or validation samples, spread over the runs."""
        side, runs = int(validation), self.runs[validation]
        runs = [runs[index] for index in generator.permutation(len(runs))[: max(count // 8, 1)]]
        picks = [
            (run, generator.permutation(self._count(run, side))[: -(-count // len(runs))]) for run in runs
        ]
        return self._gather(side, picks, self._progress) if picks else None

    def pools(self, generator: np.random.Generator) -> Iterator[Samples]:
        """One pass over the training samples. The next pool is read while this one trains."""
        order = generator.permutation(len(self.runs[0]))
        if self._whole is not None:
            yield self._whole
            return
        sample_bytes = Samples.row_bytes(self.archive.layout)
        shares = np.array_split(order, min(-(-self.count * sample_bytes // POOL_BYTES), len(order)))
        with ThreadPoolExecutor(1) as reader:
            coming = reader.submit(self._pool, shares[0])
            for share in shares[1:]:
                pool = coming.result()
                coming = reader.submit(self._pool, share)
                yield pool
            pool = coming.result()
        self._whole = pool if len(shares) == 1 else None
        yield pool

    def _pool(self, share: np.ndarray) -> Samples:
        runs = [self.runs[0][index] for index in np.sort(share)]
        return self._gather(0, [(run, np.arange(self._count(run, 0))) for run in runs])
