import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

from meiyu.cache.atomic import PARTIAL
from meiyu.cache.errors import Cancelled, MeiyuError, UsageError
from meiyu.cache.months import Month, Season
from meiyu.cache.seasonal import by_season
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench
from meiyu.engine.demo import SIZES, build_demo
from meiyu.engine.demo.world import SYSTEMS, World

JJA = Season.parse("JJA")
CENTRAL = {"lat": slice(28, 36), "lon": slice(103, 113)}


@pytest.fixture(scope="module")
def workspace(small_demo):
    return Workspace.open(small_demo)


def summers(workspace, name):
    return by_season(workspace.read("reanalysis", name, "mock-reanalysis"), JJA)


def central_rain(workspace):
    rain = by_season(workspace.read("observed", "tp", "mock-gauges"), JJA)
    inside = (abs(rain.lat - 32) <= 4) & (abs(rain.lon - 108) <= 5)
    return (rain / rain.mean("year")).isel(station=inside.values).mean("station").values


def test_the_summer_has_a_jet_a_subtropical_high_and_a_monsoon(workspace):
    jet = summers(workspace, "u200").mean(["year", "lon"])
    assert 36 < jet.idxmax("lat") < 45
    assert 22 < jet.max() < 35
    high = summers(workspace, "z500").mean("year").sel(lat=27, method="nearest")
    assert high.sel(lon=145, method="nearest") > 5880 > high.sel(lon=105, method="nearest")
    assert summers(workspace, "u850").mean("year").sel(lat=11, lon=70, method="nearest") > 8
    assert summers(workspace, "q850").min() > 0


def test_rain_follows_the_wind_and_nothing_else_adds_to_it(workspace):
    rain = central_rain(workspace)
    box = {
        name: summers(workspace, name).sel(CENTRAL).mean(["lat", "lon"]).values
        for name in workspace.settings.predictors
    }
    wind = box["v700"] + box["v850"]
    assert np.corrcoef(rain, wind)[0, 1] > 0.8
    rest = rain - np.polyval(np.polyfit(wind, rain, 1), wind)
    for name in set(box) - {"v700", "v850"}:
        assert abs(np.corrcoef(box[name], wind)[0, 1]) < 0.8, name
        assert abs(np.corrcoef(box[name], rest)[0, 1]) < 0.45, name


def test_warm_nino4_summers_are_dry(workspace):
    nino4 = by_season(workspace.read("index", "nino4", "mock-indices"), JJA).values
    assert np.corrcoef(nino4, central_rain(workspace))[0, 1] < -0.5


def test_a_warm_indian_ocean_comes_before_a_wet_india_and_not_a_wet_africa(workspace):
    sst = by_season(workspace.read("reanalysis", "sst", "mock-global"), Season.parse("NDJ"))
    rain = by_season(workspace.read("observed", "tp", "mock-grid"), Season.parse("MJJAS"))
    patch = sst.sel(lat=slice(-30, -10), lon=slice(60, 100)).mean(["lat", "lon"])
    india = rain.sel(lat=slice(10, 35), lon=slice(70, 85)).mean(["lat", "lon"])
    africa = rain.sel(lat=slice(3, 16), lon=slice(0, 40)).mean(["lat", "lon"])
    assert 0.75 < xr.corr(patch, india) < 0.95
    assert abs(xr.corr(patch, africa)) < 0.3


def test_one_seed_is_one_world_on_any_grid():
    months = np.arange(300, 303)
    fine = World(3, np.arange(10.0, 41), np.arange(100.0, 131)).truth(months)
    coarse = World(3, np.arange(10.0, 41, 5), np.arange(100.0, 131, 5)).truth(months)
    other = World(4, np.arange(10.0, 41, 5), np.arange(100.0, 131, 5)).truth(months)
    np.testing.assert_allclose(fine["v850"][:, ::5, ::5], coarse["v850"], atol=1e-4)
    assert np.abs(other["v850"] - coarse["v850"]).mean() > 0.5


def test_systems_are_biased():
    world, starts = (
        World(0, np.arange(20.0, 41, 5), np.arange(100.0, 121, 5)),
        [Month(y, 5) for y in range(1990, 2020)],
    )
    truth = world.truth(np.array([start.serial for start in starts]))
    for system in SYSTEMS:
        error = world.forecast(system, starts, 4)["z500"][:, :, 0].mean((0, 1)) - truth["z500"].mean(0)
        assert np.abs(error).max() > 2, system.name


def test_the_newest_summer_is_dry_and_one_system_is_late(small_demo):
    bench = Workbench(small_demo)
    forecast = bench.forecast(bench.case())
    assert (forecast.case.start, forecast.origin.synthetic) == ("2026-05", True)
    assert [each.system for each in forecast.origin.left_out] == ["mock-ibis"]
    assert forecast.regions["central-china"].anomaly_pct < -8


def test_the_paper_size_is_the_papers_grid():
    settings = SIZES["paper"].settings()
    assert (len(settings.predictors), settings.lats.size, settings.lons.size) == (13, 64, 96)


def test_a_users_folder_is_never_touched(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for root in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(MeiyuError, match="new or empty folder"):
            build_demo(root)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("notes.txt", "mine")]


def test_an_unknown_size_is_refused(tmp_path):
    with pytest.raises(UsageError, match="small, default, paper"):
        build_demo(tmp_path / "demo", size="huge")


def test_a_finished_demo_is_left_as_it_is(small_demo):
    steps = []
    build_demo(small_demo, steps.append, size="small")
    assert steps == []
    with pytest.raises(MeiyuError, match="another size"):
        build_demo(small_demo, size="paper")


def test_a_cancelled_build_resumes_to_the_same_data(tmp_path, workspace):
    def cancel(step):
        if step.done == 5:
            raise Cancelled("stop")

    with pytest.raises(Cancelled):
        build_demo(tmp_path, cancel, size="small", train=False)
    steps = []
    resumed = Workspace.open(build_demo(tmp_path, steps.append, size="small", train=False))
    assert steps[0].done == 5
    assert resumed.holdings() == workspace.holdings()
    start = Month(2026, 5)
    assert resumed.read_forecast("mock-heron", start).equals(workspace.read_forecast("mock-heron", start))
    assert not list(tmp_path.glob(".demo*/files"))


KILLED = """
import os, signal, sys
from meiyu.engine.demo import build_demo

left = iter(range(int(sys.argv[2]), -1, -1))
os.fsync = lambda file: next(left) or os.kill(os.getpid(), signal.SIGKILL)
build_demo(sys.argv[1], size="small", train=False)
"""


@pytest.mark.slow
def test_a_build_that_is_killed_again_and_again_ends_whole(tmp_path, workspace):
    for files_written in (0, 1, 2, 3, 7, 15, 30):
        killed = subprocess.run([sys.executable, "-c", KILLED, tmp_path, str(files_written)], check=False)
        assert killed.returncode == -9
    assert Workspace.open(build_demo(tmp_path, size="small", train=False)).holdings() == workspace.holdings()
    assert not [*tmp_path.rglob(f"{PARTIAL}*"), *tmp_path.glob(".demo*/files")]
