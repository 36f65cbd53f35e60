"""Pretraining samples, streamed from the cache: each member of each forecast and simulation is one."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import NamedTuple

import numpy as np
import xarray as xr

from ...cache.grids import to_grid
from ...cache.months import Month, Season
from ...cache.progress import Progress, Step
from ...cache.workspace import Workspace
from .ensembles import read_start, seasons_of
from .folds import Fold, Periods
from .layout import Layout
from .scaling import FEWEST_YEARS, floored, standardise, varying

# Samples are shuffled within a pool of this many bytes. An archive that fits in one is read only once.
POOL_BYTES = 350_000_000


class Run(NamedTuple):
    """One file's worth of samples: a forecast's start, or a simulation's member."""

    source: str
    start: Month | None = None
    member: str | None = None

    @property
    def group(self) -> tuple[str, int]:
        """Runs of one group share a climatology."""
        return self.source, self.start.month if self.start else 0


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


@dataclass
class Archive:
    workspace: Workspace
    layout: Layout
    predictors: list[str]
    seasons: list[Season]

    def __post_init__(self) -> None:
        workspace, needed = self.workspace, {*self.predictors, "tp"}
        self.runs: list[Run] = []
        self.notes: list[str] = []
        self._kept: dict[Run, Samples] = {}
        self._room = POOL_BYTES
        for role in ("forecast", "simulation"):
            for source in workspace.sources(role):
                if missing := sorted(needed - set(workspace.variables(role, source))):
                    self.notes.append(f"{source} is not pretrained on: it lacks {', '.join(missing)}.")
                elif role == "simulation":
                    self.runs += [Run(source, member=member) for member in workspace.members(source)]
                else:
                    starts = workspace.starts(source)
                    months, fewest = [s.month for s in starts], workspace.settings.training.min_hindcasts
                    self.runs += [
                        Run(source, start) for start in starts if months.count(start.month) >= fewest
                    ]
        self.runs.sort(key=lambda run: run.group)

    def read(self, run: Run) -> Samples:
        """The run's whole samples, in physical units."""
        if run in self._kept:
            return self._kept[run]
        layout = self.layout
        empty = np.zeros((0, len(layout.point_lats)), np.float32)
        parts = [Samples(np.zeros(0, int), np.zeros((0, *layout.covered.shape), np.float32), empty)]
        for season, years, fields, mm in seasons_of(self._open(run), layout, self.predictors, self.seasons):
            first = np.repeat(Periods.of(season, years).first, fields.shape[1])
            part = Samples(first, *(array.reshape(-1, *array.shape[2:]) for array in (fields, mm)))
            np.copyto(part.fields, 0, where=~layout.covered)
            is_whole = np.isfinite(part.fields.sum(axis=(1, 2, 3))) & np.isfinite(part.rain).any(1)
            parts.append(part if is_whole.all() else part.only(is_whole))
        samples = Samples.join(parts)
        self._room -= samples.fields.nbytes + samples.rain.nbytes
        if self._room > 0:
            self._kept[run] = samples
        else:
            self._kept.clear()
        return samples

    def _open(self, run: Run) -> xr.Dataset:
        if run.start is not None:
            return read_start(self.workspace, run.source, run.start, self.predictors)
        lats, lons = self.layout.lats, self.layout.lons
        box = (lats[0], lats[-1], lons[0], lons[-1])
        read = partial(self.workspace.read, "simulation", source=run.source, member=run.member, box=box)
        arrays = [to_grid(read(name), lats, lons) for name in dict.fromkeys([*self.predictors, "tp"])]
        return xr.merge(arrays, join="inner", compat="override").expand_dims("member")


class Stream:
    """One fold's view of the archive, standardised on each group's own training years."""

    def __init__(self, archive: Archive, fold: Fold, progress: Progress) -> None:
        self.archive, self.fold = archive, fold
        self._climates: dict[tuple[tuple[str, int], int], list[tuple[np.ndarray, np.ndarray]]] = {}
        counts: dict[tuple[Run, int], tuple[int, int]] = {}
        done = 0
        for group, runs in groupby(archive.runs, key=lambda run: run.group):
            sums: dict[int, _Sums] = {}
            for run in runs:
                progress(Step("Reading the archive", done, len(archive.runs)))
                samples, done = archive.read(run), done + 1
                training, validation = self._split(samples)
                for season in np.unique(samples.first[training | validation] % 12).tolist():
                    own = samples.first % 12 == season
                    sums.setdefault(season, _Sums()).add(samples.only(own & (training | validation)))
                    counts[run, season] = (own & training).sum(), (own & validation).sum()
            for season, found in sums.items():
                if len(found.periods) >= FEWEST_YEARS:
                    self._climates[group, season] = found.climates()
        usable = {key: count for key, count in counts.items() if (key[0].group, key[1]) in self._climates}
        self.count = int(sum(count[0] for count in usable.values()))
        self.runs = [list(dict.fromkeys(run for (run, _), n in usable.items() if n[side])) for side in (0, 1)]
        self._whole: Samples | None = None

    def _split(self, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
        fold, periods = self.fold, Periods(samples.first, self.fold.season_length)
        trains = fold.trains(periods)
        return trains & fold.clear_of(periods, fold.validation), trains & np.isin(
            periods.year, fold.validation
        )

    def _standardised(self, run: Run, side: int) -> Iterator[Samples]:
        samples = self.archive.read(run)
        wanted = self._split(samples)[side]
        for season in np.unique(samples.first[wanted] % 12).tolist():
            if climates := self._climates.get((run.group, season)):
                part = samples.only(wanted & (samples.first % 12 == season))
                scaled = (standardise(a, *climate) for a, climate in zip(part[1:], climates, strict=True))
                yield Samples(part.first, *scaled)

    def draw(self, count: int, generator: np.random.Generator, validation: bool = False) -> Samples | None:
        """About that many training or validation samples, spread over the runs."""
        runs = self.runs[validation]
        chosen = generator.permutation(len(runs))[: max(count // 8, 1)]
        parts = []
        for index in chosen:
            samples = Samples.join(list(self._standardised(runs[index], validation)))
            parts.append(samples.only(generator.permutation(len(samples.first))[: -(-count // len(chosen))]))
        return Samples.join(parts) if parts else None

    def pools(self, generator: np.random.Generator) -> Iterator[Samples]:
        """One pass over the training samples. The next pool is read while this one trains."""
        if self._whole is not None:
            generator.permutation(len(self.runs[0]))
            yield self._whole
            return
        order = generator.permutation(len(self.runs[0]))
        sample_bytes = 4 * (self.archive.layout.covered.size + len(self.archive.layout.point_lats))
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
        return Samples.join(
            [p for index in np.sort(share) for p in self._standardised(self.runs[0][index], 0)]
        )


class _Sums:
    """Running moments, about the first sample so that float32 keeps the digits that matter."""

    def __init__(self) -> None:
        self.periods: set[int] = set()
        self.count, self.origins, self.sums = 0, list[np.ndarray](), list[np.ndarray]()

    def add(self, samples: Samples) -> None:
        if not self.count:
            self.origins = [np.nan_to_num(array[0]) for array in samples[1:]]
            self.sums = [np.zeros((2, *origin.shape)) for origin in self.origins]
        for array, origin, sums in zip(samples[1:], self.origins, self.sums, strict=True):
            away = array - origin
            sums += away.sum(0), np.einsum("i...,i...->...", away, away)
        self.periods.update(samples.first.tolist())
        self.count += len(samples.first)

    def climates(self) -> list[tuple[np.ndarray, np.ndarray]]:
        found = []
        for origin, sums in zip(self.origins, self.sums, strict=True):
            away, square = sums / self.count
            centre = (origin + away).astype(np.float32)
            spread = varying(centre, square - away**2)
            found.append((centre, floored(spread) if spread.ndim > 1 else spread))
        return found
