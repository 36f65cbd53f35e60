"""What keeps a large archive or a large model within memory must not change a number."""

import shutil

import numpy as np
from support.worlds import biased_world

from meiyu.cache.progress import quiet
from meiyu.cache.workspace import Workspace
from meiyu.engine.bridge import trained
from meiyu.engine.bridge.bridge import Bridge
from meiyu.engine.bridge.inputs.folds import make_blocks, make_folds
from meiyu.engine.bridge.training import archive
from meiyu.engine.bridge.training.record import Record, all_seasons
from meiyu.engine.results.case import Case


def test_one_pass_gives_every_fold_a_stream_standardised_on_its_own_years(tmp_path, monkeypatch):
    workspace = biased_world(tmp_path, years=(2003, 2020), first_hindcast=2003).workspace
    record, folds = Record(workspace, quiet), make_folds(make_blocks(range(2003, 2021)), 3)
    reads, read_run = [], archive.read_run
    monkeypatch.setattr(archive, "read_run", lambda *given: reads.append(given[1]) or read_run(*given))
    monkeypatch.setattr(archive, "POOL_BYTES", 400_000)
    with workspace.models.draft("trial") as draft:
        held = archive.Archive(workspace, record.layout, record.predictors, all_seasons(3), draft)
        held.survey(folds, quiet)
        assert reads == held.runs
        pools = list(archive.Stream(held, folds[2], quiet).pools(np.random.default_rng(0)))
        raw = archive.Samples.join([held.read(run) for run in held.runs if run.source == "high"])
    assert len(pools) > 2
    streamed = archive.Samples.join(pools)
    assert set(1970 + streamed.first // 12) == {*range(2003, 2006), *range(2012, 2022)}
    year, summer = 1970 + raw.first // 12, raw.first % 12 == 5
    climate = raw.fields[summer & ~np.isin(year, (2009, 2010, 2011))].astype(float)
    expected = ((raw.fields[summer & (year == 2015)][0] - climate.mean(0)) / climate.std(0)).ravel()
    found = streamed.fields[streamed.first == (2015 - 1970) * 12 + 5].reshape(-1, expected.size)
    assert abs(found - expected).max(1).min() < 1e-3


def test_folds_that_are_dropped_from_memory_give_the_same_hindcasts(small_demo, tmp_path, monkeypatch):
    case, found = Case(start=None, year=2015, season="JJA", region="central-china"), []
    for limit in (10**12, 0):
        monkeypatch.setattr(trained, "LOADED_BYTES", limit)
        root = shutil.copytree(small_demo, tmp_path / str(limit), ignore=shutil.ignore_patterns("results"))
        bridge = Bridge(Workspace(root))
        found.append(bridge.forecast(case).points)
        assert sum("_local" in vars(fold) for fold in bridge.folds) <= (6 if limit else 2)
    assert found[0].equals(found[1])
