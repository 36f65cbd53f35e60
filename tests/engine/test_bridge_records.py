"""Training on the records that people really have, and on real data."""

import json

import numpy as np
import pandas as pd
import pytest
from support.worlds import noise_world, planted_world

from meiyu.cache.errors import MeiyuError
from meiyu.cache.months import Month
from meiyu.cache.settings import RegionSpec, Settings
from meiyu.cache.settings.bridge import NetworkSettings, TrainingSettings
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench
from meiyu.engine.bridge.training import archive
from meiyu.engine.demo import files
from meiyu.engine.skill.scores import bootstrap

pytestmark = pytest.mark.slow


def trained(planted):
    bench = Workbench(planted.root)
    bench.train()
    return bench


def test_noise_has_no_skill_and_a_third_for_each_tercile(tmp_path):
    # One world in twenty misses its own 95% interval by chance, so four are scored together.
    benches = [trained(noise_world(tmp_path / str(n), systems={"one": 0}, seed=n)) for n in range(4)]
    for start_month in (None, 5):
        years = [bench.skill(start_month=start_month).years.sel(model="default") for bench in benches]
        acc = bootstrap(np.concatenate([one["acc"] for one in years]))
        assert acc.low < 0 < acc.high
        assert abs(np.mean([one["rpss"] for one in years])) < 0.02
    for bench in benches:
        points = bench.forecast(bench.case()).points
        assert abs(points[["p_below", "p_normal", "p_above"]].to_dataarray() - 1 / 3).mean() < 0.03


@pytest.mark.parametrize(
    ("domain", "stations", "years", "season"),
    [
        ((30, 31, 108, 109), 1, 10, "JJA"),
        ((30, 31, 108, 109), 2, 14, "Jul"),
        ((-4, 4, 174, 186), 3, 12, "NDJFM"),
    ],
)
def test_the_smallest_workspaces_run_every_step(tmp_path, domain, stations, years, season):
    settings = Settings.checked(
        domain=domain,
        predictors=("v850",),
        season=season,
        regions={"all": RegionSpec(box=domain)},
        network=NetworkSettings(width=16, depth=1),
        training=TrainingSettings(epochs=1),
    )
    workspace, generator = Workspace.create(tmp_path / "w", settings), np.random.default_rng(0)
    serials, lats, lons = np.arange(12 * years) + Month(2001, 1).serial, settings.lats, settings.lons
    signal = generator.uniform(-2, 2, (len(serials), 1))
    wind = signal[..., None] + 0.2 * generator.normal(size=(len(serials), len(lats), len(lons)))
    workspace.add(files.write_months(tmp_path / "v.nc", {"v850": wind}, serials, lats, lons), "reanalysis")
    places = pd.DataFrame({"station": list("abc")[:stations], "lat": lats[0], "lon": lons[-stations:]})
    rain = 5 + signal + generator.uniform(-0.5, 0.5, (len(serials), stations))
    workspace.add(files.write_stations(tmp_path / "r.csv", places, rain, serials), "observed")
    bench = trained(workspace)
    assert bench.skill(region="all").models["default"].region_correlation.value > 0.7
    for model in ("default", "vit", "ridge", "cca"):
        case = bench.case(year=2005, model=model)
        anomaly = bench.forecast(case).regions["all"].anomaly_std
        assert bench.explain(case, "all").target == pytest.approx(anomaly, abs=1e-4)
        assert bench.verdict(case).overall in ("supports", "mixed", "against")


def test_hindcasts_alone_train_a_model_of_gridded_rain(tmp_path):
    bench = trained(
        planted_world(tmp_path, reanalysis=False, rain="grid", systems={"a": 1, "b": -1}, foresight=0.95)
    )
    skill = bench.skill(region="central-china")
    assert skill.start_month == 5 and skill.cell == (2, 2)
    assert skill.models["default"].region_correlation.value > 0.4
    with pytest.raises(MeiyuError, match="--start"):
        bench.forecast(bench.case(year=2010))


def test_an_archive_too_large_for_one_pool_is_streamed(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "POOL_BYTES", 300_000)
    bench = trained(planted_world(tmp_path, systems={"a": 0}, training=TrainingSettings(epochs=6)))
    assert bench.skill(region="central-china").models["vit"].region_correlation.value > 0.4


def test_awkward_stations_and_a_season_across_the_new_year(tmp_path):
    planted = planted_world(tmp_path / "w", season="DJF", regions={"odd": RegionSpec(box=(15, 17, 90, 136))})
    workspace, serials = planted.workspace, np.arange(Month(1985, 1).serial, Month(2020, 12).serial + 1)
    stations = pd.DataFrame(
        {"station": ["dry", "fixed", "gappy", "new"], "lat": 16, "lon": [100, 105, 110, 115]}
    )
    rain = np.random.default_rng(0).uniform(1, 9, (len(serials), 4))
    days = np.array([Month.from_serial(serial).days for serial in serials])
    rain[:, 0], rain[:, 1], rain[::7, 2], rain[:-40, 3] = 0, 50 / days, np.nan, np.nan
    workspace.add(
        files.write_stations(tmp_path / "odd.csv", stations, rain, serials), "observed", source="gauges"
    )
    bench = Workbench(planted.root)
    assert "1 points with under 10 years are left out: new." in bench.train().notes
    forecast = bench.forecast(bench.case(year=2000))
    points = forecast.points
    assert points["mm"].sel(point=["dry", "fixed"]).values.tolist() == [0, 150]
    assert np.isfinite(points[["anomaly_std", "mm", "normal_mm"]].to_dataarray()).all()
    assert points["point"][points["anomaly_pct"].isnull()].values.tolist() == ["dry"]
    assert points["point"][points["p_below"].isnull()].values.tolist() == ["dry", "fixed"]
    assert len([note for note in forecast.origin.notes if " points " in note]) == 3
    winter = (
        workspace.read("observed", "tp", "gauges").sel(station="s00", time=slice("1999-12", "2000-02")).sum()
    )
    first = points.sel(point="s00")
    assert float(first["normal_mm"] * (1 + first["observed_pct"] / 100)) == pytest.approx(float(winter))


def test_a_network_that_shrank_keeps_its_recent_years_and_each_gauge_its_own_normal(tmp_path):
    settings = Settings.checked(
        domain=(30, 31, 108, 109),
        predictors=("v850",),
        regions={"open": RegionSpec(stations=("a", "b")), "winter": RegionSpec(stations=("h",))},
        network=NetworkSettings(width=16, depth=1),
        training=TrainingSettings(epochs=1),
    )
    workspace, generator = Workspace.create(tmp_path / "w", settings), np.random.default_rng(0)
    serials = np.arange(Month(1951, 1).serial, Month(2020, 12).serial + 1)
    wind = {"v850": generator.normal(size=(len(serials), 2, 2))}
    workspace.add(
        files.write_months(tmp_path / "v.nc", wind, serials, settings.lats, settings.lons), "reanalysis"
    )
    rain = generator.uniform(1, 9, (70, 12, 12))
    # Nine gauges close in 1990, one is never read in July, and in 2000 only one reports.
    rain[40:, :, 3:], rain[:, 6, 7], rain[49, :, 1:] = np.nan, np.nan, np.nan
    stations = pd.DataFrame({"station": list("abcdefghijkl"), "lat": 30, "lon": np.linspace(108, 109, 12)})
    workspace.add(
        files.write_stations(tmp_path / "r.csv", stations, rain.reshape(-1, 12), serials), "observed"
    )
    bench = trained(workspace)
    assert set(range(1951, 2021)) - set(bench.skill().years["year"].values) == {2000}
    forecast = bench.forecast(bench.case(year=2010))
    normal = (rain[40:, 5:8, 0] @ [30, 31, 31]).mean()
    assert float(forecast.points["normal_mm"].sel(point="a")) == pytest.approx(normal, abs=0.1)
    assert list(forecast.regions) == ["open"]
    assert "1 of 12 points were never observed in this season, and have no forecast." in forecast.origin.notes
    with pytest.raises(MeiyuError, match="No point in 'winter' has a whole JJA"):
        bench.forecast(bench.case(year=2010, region="winter"))


@pytest.mark.parametrize("role", ["reanalysis", "forecast"])
def test_a_trend_does_not_bias_forecasts_against_a_recent_normal(tmp_path, role):
    domain = (30, 33, 106, 109)
    settings = Settings.checked(
        domain=domain,
        predictors=("v850",),
        network=NetworkSettings(width=16, depth=1),
        training=TrainingSettings(epochs=1),
    )
    workspace, generator = Workspace.create(tmp_path / "w", settings), np.random.default_rng(0)
    serials, lats, lons = np.arange(720) + Month(1961, 1).serial, settings.lats, settings.lons
    signal = generator.uniform(-1, 1, (720, 1)) + np.linspace(-2, 2, 720)[:, None]
    wind = signal[..., None] + 0.2 * generator.normal(size=(720, 4, 4))
    if role == "reanalysis":
        path = files.write_months(tmp_path / "v.nc", {"v850": wind}, serials, lats, lons)
    else:
        starts, leads = (
            [Month(year, 5) for year in range(1961, 2021)],
            wind.reshape(1, 60, 12, 4, 4)[:, :, 4:8],
        )
        path = files.write_starts(tmp_path / "v.nc", {"v850": leads}, starts, lats, lons)
    workspace.add(path, role, source="a")
    places = pd.DataFrame({"station": list("abcd"), "lat": lats, "lon": lons})
    rain = 5 + signal + generator.uniform(-0.5, 0.5, (720, 4))
    workspace.add(files.write_stations(tmp_path / "r.csv", places, rain, serials), "observed")
    years = trained(workspace).skill(region="central-china").years.sel(year=slice(1991, 2020))
    # Centred on the whole record, the forecasts would be 17% too wet.
    assert abs((years["region_pct"].sel(model="default") - years["observed_region_pct"]).mean()) < 2


def test_a_region_past_the_domain_is_noted_until_training_takes_in_its_cells(tmp_path):
    settings = Settings.checked(
        domain=(30, 31, 108, 109),
        predictors=("v850",),
        network=NetworkSettings(width=16, depth=1),
        training=TrainingSettings(epochs=1),
        regions={"all": RegionSpec(box=(30, 31, 108, 109))},
    )
    workspace, generator = Workspace.create(tmp_path / "w", settings), np.random.default_rng(0)
    serials, lats = np.arange(144) + Month(2001, 1).serial, settings.lats
    wind, rain = {"v850": generator.normal(size=(144, 2, 2))}, {"tp": generator.uniform(1, 9, (144, 2, 12))}
    workspace.add(files.write_months(tmp_path / "v.nc", wind, serials, lats, settings.lons), "reanalysis")
    workspace.add(
        files.write_months(tmp_path / "r.nc", rain, serials, lats, np.arange(104.0, 116)), "observed"
    )
    bench, basin = trained(workspace), tmp_path / "basin.geojson"
    ring = [[108.5, 29], [112.5, 29], [112.5, 32], [108.5, 32], [108.5, 29]]
    basin.write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    bench.add_region("basin", str(basin))
    before = bench.forecast(bench.case(year=2005))
    assert before.regions["basin"].count == 2 and "lacks 6 cells of 'basin'" in str(before.origin.notes)
    after = trained(workspace).forecast(before.case)
    assert after.regions["basin"].count == 8 and "lacks" not in str(after.origin.notes)


def test_too_short_a_record_is_refused(tmp_path):
    with pytest.raises(MeiyuError, match="needs 10 years"):
        trained(planted_world(tmp_path, years=(2013, 2020)))


def test_china_beats_its_baselines(china):
    bench = Workbench(china)
    models = bench.skill().models
    assert models["default"].acc.value > 0.22 and models["default"].rpss.low > 0
    assert models["ridge"].acc_gap.low > 0
    # The baselines are no straw men: simple versions of them score 0.17 and 0.14.
    assert models["ridge"].acc.high > 0.17 and models["cca"].acc.high > 0.14
    assert (
        "msl never covers 37% of the domain, which is masked."
        in bench.forecast(bench.case(year=1997)).origin.notes
    )


def test_nile_forecasts_from_real_hindcasts(real_data, tmp_path):
    settings = Settings.checked(
        domain=(10.5, 39.5, 10.5, 39.5),
        predictors=("tp",),
        regions={"ethiopia": RegionSpec(box=(10, 15, 35, 40))},
        climatology=(1993, 2016),
        training=TrainingSettings(epochs=3),
    )
    workspace = Workspace.create(tmp_path, settings)
    workspace.add(sorted((real_data / "nile").glob("*_*cast_*.grib")), "forecast")
    workspace.add(real_data / "nile" / "era5_tp_jja.grib", "observed")
    bench = trained(workspace)
    forecast = bench.forecast(bench.case(start="2025-05"))
    assert forecast.origin.systems == ["ecmwf-51"]
    assert [one.system for one in forecast.origin.left_out] == ["ukmo-604"]
    skill, past = bench.skill(start_month=5), bench.case(start="2009-05")
    assert skill.models["raw"].rpss_gap.high > 0
    bench.issue(past)
    verified, scored = bench.verify(past), skill.years.sel(model="default", year=2009)
    for score in ("acc", "ps", "rpss"):
        assert getattr(verified, score) == pytest.approx(float(scored[score]), abs=1e-5)
