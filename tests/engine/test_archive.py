"""What keeps a large archive or a large model within memory must not change a number."""

import gc
import shutil
import weakref

import numpy as np
from support.worlds import biased_world, planted_world

from meiyu.cache.progress import quiet
from meiyu.cache.workspace import Workspace
from meiyu.engine.bridge.bridge import Bridge
from meiyu.engine.bridge.inputs.folds import Periods, make_blocks, make_folds
from meiyu.engine.bridge.inputs.layout import Layout
from meiyu.engine.bridge.inputs.samples import Samples
from meiyu.engine.bridge.inputs.scaling import Scaling
from meiyu.engine.bridge.inputs.table import Table
from meiyu.engine.bridge.models.coarse import Coarse
from meiyu.engine.bridge.models.local import LocalModel
from meiyu.engine.bridge.models.local_fit import fit_local
from meiyu.engine.bridge.models.model import FoldModel
from meiyu.engine.bridge.training import archive, runs
from meiyu.engine.bridge.training.observations import Observations, all_seasons
from meiyu.engine.demo import files
from meiyu.engine.results.case import Case


def test_one_pass_gives_every_fold_a_stream_standardised_on_its_own_years(tmp_path, monkeypatch):
    workspace = biased_world(tmp_path, years=(2003, 2020), first_hindcast=2003).workspace
    record, folds = Observations(workspace, quiet), make_folds(make_blocks(range(2003, 2021)), 3)
    reads, read_run = [], archive.read_run
    monkeypatch.setattr(archive, "read_run", lambda *given: reads.append(given[1]) or read_run(*given))
    monkeypatch.setattr(archive, "POOL_BYTES", 400_000)
    with workspace.models.draft("trial") as draft:
        held = archive.Archive(workspace, record.layout, record.predictors, all_seasons(3), draft)
        held.survey(folds, quiet)
        assert reads == held.runs
        pools = list(archive.Stream(held, folds[2], quiet).pools(np.random.default_rng(0)))
        raw = Samples.join([held.read(run) for run in held.runs if run.source == "high"])
    assert len(pools) > 2
    streamed = Samples.join(pools)
    assert set(1970 + streamed.first // 12) == {*range(2003, 2006), *range(2012, 2022)}
    year, summer = 1970 + raw.first // 12, raw.first % 12 == 5
    climate = raw.fields[summer & ~np.isin(year, (2009, 2010, 2011))].astype(float)
    expected = ((raw.fields[summer & (year == 2015)][0] - climate.mean(0)) / climate.std(0)).ravel()
    found = streamed.fields[streamed.first == (2015 - 1970) * 12 + 5].reshape(-1, expected.size)
    assert abs(found - expected).max(1).min() < 1e-3


def test_a_long_simulation_is_read_in_stretches_that_hold_each_season_once(tmp_path, monkeypatch):
    workspace = planted_world(tmp_path / "w", years=(2009, 2020), predictors=("v850",)).workspace
    settings, serials = workspace.settings, np.arange(-7, 60)
    wind, rain = np.random.default_rng(0).uniform(
        1, 9, (2, len(serials), len(settings.lats), len(settings.lons))
    )
    for member, fields in {"r1": {"v850": wind, "tp": rain}, "r2": {"tp": rain}}.items():
        path = files.write_months(tmp_path / f"{member}.nc", fields, serials, settings.lats, settings.lons)
        workspace.add(path, "simulation", source="long", member=member)
    given, found = (Observations(workspace, quiet).layout, ["v850"], all_seasons(3)), []
    for limit, count in ((10**9, 1), (0, 6)):
        monkeypatch.setattr(runs, "RUN_BYTES", limit)
        stretches, notes = runs.find_runs(workspace, *given)
        assert len(stretches) == count
        assert notes == ["long, member r2, is not pretrained on: no month has rain and every predictor."]
        samples = Samples.join([runs.read_run(workspace, run, *given) for run in stretches])
        found.append(samples.only(np.argsort(samples.first)))
    assert found[1].first.tolist() == serials[:-2].tolist()
    for whole, streamed in zip(*found, strict=True):
        np.testing.assert_array_equal(streamed, whole)


def test_a_large_grids_corrections_forecast_as_its_own_coefficients_would():
    generator, axis, periods = np.random.default_rng(0), np.arange(30.0, 34), Periods(np.arange(360, 600), 1)
    fields = generator.normal(size=(240, 1, 4, 4)).astype(np.float32)
    rain = 50 + 5 * fields[:, :, 1, 1] + generator.uniform(-9, 9, (240, 1))
    variants = make_folds(make_blocks(range(2000, 2020)), 3)[2].variants(periods)
    coarse, variances, found = Coarse.of(axis, axis), np.array([0.3, 0.1, 0.6]), []
    for points in (1, 100):
        mm, places = rain.repeat(points, 1), np.full(points, 31.0)
        table = Table(periods, fields, mm, mm, *(Scaling.fit(one, periods.season) for one in (fields, mm)))
        layout = Layout(axis, axis, places, places, np.ones((1, 4, 4), bool))
        fit = fit_local(coarse, table, table, variants, layout, variances, lambda share: None)
        assert len(fit.coefficients) == (6 if points == 1 else 1)
        model = LocalModel(fit, coarse, 1)
        found.append(model.predict(fields[[0] * 6], np.zeros(6, int), np.arange(6))[:, 0])
    assert np.ptp(found[0]) > 0.02
    np.testing.assert_allclose(found[1], found[0], atol=0.002)


def test_one_fold_is_held_at_a_time_and_none_outlives_its_bridge(small_demo, tmp_path, monkeypatch):
    alive, counts, predict = weakref.WeakValueDictionary(), [], FoldModel.predict

    def counting(self, *given):
        alive[self.fold.name] = self
        counts.append(len(alive))
        return predict(self, *given)

    monkeypatch.setattr(FoldModel, "predict", counting)
    root = shutil.copytree(small_demo, tmp_path / "w", ignore=shutil.ignore_patterns("results"))

    def forecast():
        bridge = Bridge(Workspace(root))
        bridge.forecast(Case(start="2015-05", year=2015, season="JJA", region="central-china"))
        assert list(alive) == [bridge.fold_for(2015).name]
        return weakref.ref(bridge)

    # A first import can leave a cycle that holds the frames of whoever imported it.
    forecast()
    shutil.rmtree(root / "results")
    gc.collect()
    gc.disable()
    try:
        counts.clear()
        assert forecast()() is None and not alive
        assert len(counts) > 6 and max(counts) == 1
    finally:
        gc.enable()
