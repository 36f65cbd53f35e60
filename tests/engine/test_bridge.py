"""The bridging model, through real `add` and `train` on a world whose answer is known."""

import shutil

import numpy as np
import pytest
import torch
from support.worlds import biased_world

from meiyu.cache.errors import Cancelled, MeiyuError
from meiyu.cache.months import Month, Season
from meiyu.cache.workspace import Workspace
from meiyu.engine.bridge.assess import assess
from meiyu.engine.bridge.bridge import Bridge
from meiyu.engine.bridge.training import pretrain
from meiyu.engine.bridge.training.runs import find_runs
from meiyu.engine.bridge.training.train import train
from meiyu.engine.demo import files
from meiyu.engine.results.case import Case

MODELS = ["default", "vit", "ridge", "cca"]
PREDICTORS = ["z500", "u700", "v850"]


def case(year, start=5, **changes):
    start = start and f"{year}-{start:02d}"
    return Case(**{"start": start, "year": year, "season": "JJA", "region": "central-china"} | changes)


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    planted = biased_world(tmp_path_factory.mktemp("world"), years=(1999, 2020), first_hindcast=2003)
    train(planted.workspace)
    return planted


@pytest.fixture(scope="module")
def bridge(world):
    return Bridge(Workspace(world.root))


@pytest.fixture
def copy(world, tmp_path):
    return Workspace(shutil.copytree(world.root, tmp_path / "copy"))


def add_starts(
    workspace, folder, system, starts, *, like="high", change=lambda fields: fields, replace=False
):
    """Adds one system's May starts again, under another name, in other months or with other values."""
    runs = [workspace.read_forecast(like, Month(start.year, 5)) for start in starts]
    fields = {name: np.stack([run[name].values for run in runs], axis=1) for name in runs[0]}
    fields["tp"] = fields["tp"] / 30
    settings = workspace.settings
    path = files.write_starts(folder / f"{system}.nc", change(fields), starts, settings.lats, settings.lons)
    workspace.add([path], "forecast", source=system, replace=replace)


def test_the_planted_rain_is_found_and_default_is_no_worse_than_ridge(bridge):
    for start_month in (None, 5):
        skill = assess(bridge, "JJA", start_month, region="central-china")
        assert skill.models["default"].region_correlation.low > 0.3
        assert skill.models["default"].rpss.value > 0.1
        assert skill.models["ridge"].acc_gap.high > 0
        assert ("raw" in skill.models) == (start_month is not None)


def test_a_large_constant_bias_leaves_the_ensemble_unbiased(bridge):
    hindcasts = bridge.hindcasts(case(2021))
    error = hindcasts["anomaly_std"] - hindcasts["observed_std"]
    assert abs(float(error.mean())) < 0.15
    for system in ("high", "low"):
        inputs = [bridge.inputs(case(year, systems=(system,))) for year in range(2003, 2021)]
        assert abs(np.mean(inputs)) < 0.05


def test_the_ensemble_is_the_mean_of_its_systems(bridge):
    alone = [
        bridge.forecast(case(2021, systems=(system,))).points["anomaly_std"] for system in ("high", "low")
    ]
    assert bridge.forecast(case(2021)).points["anomaly_std"].values == pytest.approx(
        np.mean(alone, 0), abs=1e-5
    )


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("start", [None, 5])
def test_forecast_hindcast_and_target_are_one_model(bridge, model, start):
    one = case(2010, start, model=model)
    forecast, target = bridge.forecast(one), bridge.target(one)
    fields = torch.tensor(bridge.inputs(one).values)
    phi = torch.zeros(len(fields))
    if target.weights is not None:
        phi += (fields * target.weights).sum((1, 2, 3))
    if target.network is not None:
        phi += target.network(fields, torch.full((len(fields),), target.season)) @ target.readout
    assert float(phi.mean()) == pytest.approx(forecast.regions["central-china"].anomaly_std, abs=1e-4)
    scored = bridge.hindcasts(one).sel(year=2010)
    assert scored["anomaly_pct"].values == pytest.approx(forecast.points["anomaly_pct"].values, abs=0.01)


def test_amounts_percentages_and_chances_agree(bridge, world):
    forecast = bridge.forecast(case(world.driest, None), threshold="-200%")
    points, region = forecast.points, forecast.regions["central-china"]
    assert points["mm"].values == pytest.approx(
        (points["normal_mm"] * (1 + points["anomaly_pct"] / 100)).values
    )
    assert (points["p_below"] + points["p_normal"] + points["p_above"]).values == pytest.approx(1)
    assert region.anomaly_pct == pytest.approx(float(points["anomaly_pct"][points["in_region"]].mean()))
    median = bridge.forecast(forecast.case, threshold=f"{region.mm_median:.3f}mm").regions["central-china"]
    assert median.p_exceed == pytest.approx(0.5, abs=0.001)
    assert region.mm_low < region.mm_median < region.mm_high
    assert region.p_below > 0.6 and region.p_exceed > 0.999 and region.skilful


def test_each_year_says_whether_the_model_has_seen_it(bridge):
    origins = [bridge.origin(one) for one in (case(2003), case(2020), case(2000, None), case(2021))]
    expected = [("held-out", 0), ("held-out", 5), ("in-sample", None), ("new", None)]
    assert [(origin.sample, origin.fold) for origin in origins] == expected


def test_scrambling_a_blocks_data_leaves_a_held_out_forecast_alone(bridge, copy, tmp_path):
    """2009 loses its observed rain; 2010, in the same block, its reanalysis and hindcasts too."""
    generator, settings = np.random.default_rng(1), copy.settings
    serials = np.arange(Month(2009, 1).serial, Month(2010, 12).serial + 1)
    stations = bridge.points.to_dataframe().rename_axis("station").reset_index()[["station", "lat", "lon"]]
    rain = generator.uniform(0, 20, (len(serials), len(stations)))
    copy.add(
        files.write_stations(tmp_path / "r.csv", stations, rain, serials),
        "observed",
        source="gauges",
        replace=True,
    )
    older = {name: copy.read("reanalysis", name, "analysis").values[:12] for name in PREDICTORS}
    path = files.write_months(tmp_path / "f.nc", older, serials[12:], settings.lats, settings.lons)
    copy.add(path, "reanalysis", source="analysis", replace=True)

    def mirrored(fields):
        return {name: values[..., ::-1] for name, values in fields.items()}

    add_starts(copy, tmp_path, "high", [Month(2010, 5)], change=mirrored, replace=True)
    train(copy)
    scrambled = Bridge(copy)
    for model in MODELS:
        for start in (None, 5):
            before, after = (
                one.forecast(case(2009, start, model=model)).points for one in (bridge, scrambled)
            )
            for name in ("anomaly_std", "p_below", "p_above"):
                assert after[name].values == pytest.approx(before[name].values, abs=1e-6), (model, name)
    before, after = (one.forecast(case(2015)).points["anomaly_std"] for one in (bridge, scrambled))
    assert abs(before - after).max() > 0.01


def test_a_stopped_training_resumes_and_gives_the_same_model(bridge, copy, monkeypatch):
    shutil.rmtree(copy.root / "models")
    monkeypatch.setattr(pretrain, "CHECKPOINT_SECONDS", 0)

    def stop_in_the_second_epoch_of_the_third_fold(step):
        if step.label.startswith("Training") and step.done > 2.8:
            raise Cancelled("Stopped.")

    with pytest.raises(Cancelled):
        train(copy, progress=stop_in_the_second_epoch_of_the_third_fold)
    assert list(copy.root.glob("models/*/fold2-checkpoint.safetensors"))
    steps = []
    assert train(copy, progress=steps.append).model_id == bridge.model_id
    assert not [step for step in steps if step.label.startswith("Training") and 0 < step.done < 1]
    for model in MODELS:
        for year in (2010, 2021):
            before, after = (one.forecast(case(year, model=model)).points for one in (bridge, Bridge(copy)))
            assert after["anomaly_std"].values.tolist() == before["anomaly_std"].values.tolist()


def test_a_new_system_and_a_new_start_month_need_no_training(bridge, copy, tmp_path):
    add_starts(copy, tmp_path, "newcomer", [Month(year, 4) for year in range(2003, 2022)])
    forecast = Bridge(copy).forecast(case(2021, 4))
    assert forecast.origin.systems == ["newcomer"]
    assert [one.system for one in forecast.origin.left_out] == ["high", "low"]
    assert forecast.calibration_years == 18


def test_after_training_a_forecast_reads_only_the_starts_that_are_new(copy, tmp_path, monkeypatch):
    read, original = [], Workspace.read_forecast

    def counting(self, system, start, *given, **options):
        read.append((system, start.year))
        return original(self, system, start, *given, **options)

    add_starts(copy, tmp_path, "high", [Month(2010, 5)], like="low", replace=True)
    monkeypatch.setattr(Workspace, "read_forecast", counting)
    patched = Bridge(copy).inputs(case(2021))
    assert read == [("high", 2010)]
    shutil.rmtree(copy.root / "results")
    assert Bridge(copy).inputs(case(2021)).equals(patched) and len(read) == 1 + 2 * 19


def test_a_start_that_holds_only_another_variable_is_passed_over(bridge, copy, tmp_path):
    settings, start = copy.settings, Month(2002, 5)
    warmth = {"t2m": np.full((1, 1, 6, len(settings.lats), len(settings.lons)), 290.0)}
    path = files.write_starts(tmp_path / "t.nc", warmth, [start], settings.lats, settings.lons)
    copy.add(path, "forecast", source="high")
    assert Bridge(copy).inputs(case(2021)).equals(bridge.inputs(case(2021)))
    assert start not in [run.start for run in find_runs(copy, bridge.layout, PREDICTORS, [Season(6, 3)])[0]]


def test_a_domain_that_was_edited_and_put_back_leaves_nothing_behind(bridge, copy):
    shutil.rmtree(copy.root / "results")
    copy.settings = copy.settings.model_copy(update={"domain": (20.0, 40.0, 100.0, 120.0)})
    with pytest.raises(MeiyuError, match=r"cells of z500.*`domain` in meiyu.toml has changed"):
        Bridge(copy).inputs(case(2021))
    assert Bridge(Workspace(copy.root)).inputs(case(2021)).equals(bridge.inputs(case(2021)))


def test_a_system_that_cannot_be_used_is_left_out_by_name(bridge, copy, tmp_path):
    starts = [Month(year, 5) for year in range(2003, 2022)]

    def holed(fields):
        fields["z500"][:, -1, :, :2, :3] = np.nan
        return fields

    add_starts(copy, tmp_path, "young", starts[-4:])
    add_starts(
        copy, tmp_path, "windless", starts, change=lambda f: {k: v for k, v in f.items() if k != "v850"}
    )
    add_starts(copy, tmp_path, "holed", starts, change=holed)
    forecast = Bridge(copy).forecast(case(2021))
    assert {one.system: one.reason for one in forecast.origin.left_out} == {
        "holed": "it lacks 6 cells of z500",
        "windless": "it lacks v850",
        "young": "it has 3 hindcasts for that start month, and 10 are needed",
    }
    assert forecast.points["anomaly_std"].equals(bridge.forecast(case(2021)).points["anomaly_std"])
    with pytest.raises(MeiyuError, match="young: it has 3 hindcasts"):
        Bridge(copy).forecast(case(2021, systems=("young",)))


def test_a_centre_has_one_vote_unless_its_versions_are_named(copy, tmp_path):
    for system in ("cmcc-35", "cmcc-4"):
        add_starts(copy, tmp_path, system, [Month(year, 5) for year in range(2003, 2022)])
    assert Bridge(copy).origin(case(2021)).systems == ["cmcc-4", "high", "low"]
    assert Bridge(copy).origin(case(2021, systems=("cmcc-35", "cmcc-4"))).systems == ["cmcc-35", "cmcc-4"]


@pytest.mark.parametrize(
    ("one", "message"),
    [
        (case(2021, None), "reanalysis of JJA 2021 lacks z500, u700, v850"),
        (case(2021, season="JJAS"), "for 3-month seasons"),
        (case(2021, season="OND"), "leads do not reach over OND"),
        (case(2021, 3), "2021-03 start is not cached"),
    ],
)
def test_a_case_that_cannot_be_run_names_the_cause(bridge, one, message):
    with pytest.raises(MeiyuError, match=message):
        bridge.forecast(one)
