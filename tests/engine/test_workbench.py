import json
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from support.worlds import planted_world

from meiyu.cache.errors import Cancelled, MeiyuError, UsageError
from meiyu.cache.settings import Settings
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench, version
from meiyu.engine.bridge.bridge import Bridge
from meiyu.engine.results.forecast import History
from meiyu.engine.workbench import saved


@pytest.fixture
def bench(small_demo, tmp_path):
    return Workbench(shutil.copytree(small_demo, tmp_path / "demo"))


@pytest.fixture
def computed(monkeypatch):
    """The regions of the forecasts that were really computed."""
    regions, forecast = [], Bridge.forecast
    monkeypatch.setattr(
        Bridge,
        "forecast",
        lambda self, case, **rest: regions.append(case.region) or forecast(self, case, **rest),
    )
    return regions


def test_a_case_defaults_to_the_newest_start_and_the_first_region(small_demo):
    bench = Workbench(small_demo)
    case = bench.case()
    assert (case.start, case.year, case.season, case.region) == ("2026-05", 2026, "JJA", "central-china")
    assert [each.start for each in bench.sibling_starts(case)] == ["2026-04", "2026-05"]
    assert [each.start for each in bench.cases("2026-05, 2026-04,2026-5")] == ["2026-04", "2026-05"]
    other = bench.case(year=2010, season="djf", region="28.0, 33,105,122")
    assert (other.start, other.season, other.region) == (None, "DJF", "28,33,105,122")


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"start": "2026-05", "year": 2026}, UsageError, "not both"),
        ({"start": "May"}, UsageError, "YYYY-MM"),
        ({"year": 97}, UsageError, "four digits"),
        ({"year": 2010, "require": 2}, UsageError, "reanalysis"),
        ({"year": 2010, "systems": "a"}, UsageError, "reanalysis"),
        ({"model": "lstm"}, UsageError, "ridge"),
        ({"start": "2026-09"}, MeiyuError, "not cached.*2026-05.*fetch"),
        ({"systems": "nobody"}, MeiyuError, "nobody"),
        ({"region": "atlantis"}, MeiyuError, "central-china"),
        ({"require": 3}, MeiyuError, "2 of 3 systems"),
    ],
)
def test_a_case_that_cannot_be_had_names_the_cause(small_demo, options, error, cause):
    with pytest.raises(error, match=cause):
        Workbench(small_demo).case(**options)


def test_require_is_met_by_the_systems_that_are_used(small_demo):
    assert Workbench(small_demo).case(require=2).start == "2026-05"


def test_status_leads_from_an_empty_workspace_to_a_forecast(tmp_path, bench):
    empty = Workbench(Workspace.create(tmp_path / "empty", Settings()).root)
    status = empty.status()
    assert (status.cached, status.training, status.next_steps[0].command) == (
        [],
        None,
        "meiyu add FILE --as observed",
    )
    with pytest.raises(MeiyuError, match="meiyu status"):
        empty.case()
    status = bench.status()
    assert (status.starts[0].start, status.years[0]) == ("2026-05", 2025)
    assert status.next_steps[0].command == "meiyu forecast --start 2026-05"
    assert any("lacks the newest start" in sentence for sentence in status.missing)
    bench.workspace.models.pointer.write_text("{")
    assert bench.status().next_steps[0].command == "meiyu doctor"
    bench.workspace.models.pointer.unlink()
    assert bench.status().next_steps[0].command == "meiyu train"


def test_a_result_comes_back_as_it_was_saved(small_demo):
    bench = Workbench(small_demo)
    case = bench.case()
    years = xr.Dataset(
        {"x": (("year", "name"), np.array([[np.nan, np.inf]], np.float32), {"units": "mm"}), "flag": True},
        {
            "year": [2000],
            "name": ["武汉", "=1"],
            "when": np.datetime64("2000-01-01", "ns"),
            "none": np.array([], str),
        },
    )
    result = History(
        case=case, origin=bench.origin(case), point="1", label="武汉", normal_mm=np.nan, years=years
    )
    loaded = saved.load(*saved.dump(result))
    xr.testing.assert_identical(loaded.years, years)
    assert {name: each.dtype for name, each in loaded.years.variables.items()} == {
        name: each.dtype for name, each in years.variables.items()
    }
    assert (loaded.case, loaded.origin, loaded.label) == (case, result.origin, "武汉")
    assert np.isnan(loaded.normal_mm)


def test_a_saved_result_is_used_until_anything_behind_it_changes(bench, computed, monkeypatch, tmp_path):
    def box(east):
        return json.dumps(
            {"type": "Polygon", "coordinates": [[[103, 28], [east, 28], [east, 36], [103, 36]]]}
        )

    def count(bench=bench):
        return bench.forecast(bench.case(region="basin", model="ridge")).regions["basin"].count

    (tmp_path / "basin.json").write_text(box(113))
    bench.add_region("basin", str(tmp_path / "basin.json"))
    wide = count()
    assert (count(Workbench(bench.root)), len(computed)) == (wide, 1)
    next((bench.root / "regions").iterdir()).write_text(box(108))
    assert count() < wide
    settings = bench.root / "meiyu.toml"
    settings.write_text(settings.read_text().replace("[1991, 2020]", "[1981, 2010]"))
    count()
    (tmp_path / "more.csv").write_text("station,lat,lon,year,month,tp\nnew,30,110,2000,1,5\n")
    bench.workspace.add(tmp_path / "more.csv", "observed", source=bench.status().training.observed)
    count()
    monkeypatch.setattr(version, "code_version", lambda: "later")
    count(Workbench(bench.root))
    assert len(computed) == 5


def test_editing_a_result_in_place_changes_no_later_one(bench):
    case = bench.case(region="30,34,105,110")
    rain, first = bench.observed("JJA"), bench.forecast(case)
    before = rain.copy(deep=True)
    rain["mm"] /= 92
    for points in (first.points, bench.forecast(case).points, bench.whatif(case, []).after.points):
        points["lat"] -= 90
    xr.testing.assert_identical(bench.observed("JJA"), before)


def test_a_result_that_a_change_overtook_is_not_saved(bench, computed):
    settings, case = bench.root / "meiyu.toml", bench.case(region="30,34,105,110")
    bench.forecast(case, progress=lambda step: settings.write_text(settings.read_text() + "\n"))
    bench.forecast(case)
    bench.forecast(case)
    assert len(computed) == 2


def test_changes_are_reported_once_and_a_pinned_block_sees_none(bench):
    assert not bench.changed()
    with bench.pinned():
        Workbench(bench.root).add_region("coast", "20,25,110,120")
        assert "coast" not in bench.status().regions
    assert "coast" in bench.status().regions
    assert [bench.changed(), bench.changed()] == [True, False]


def test_cancelling_saves_nothing_and_leaves_the_workbench_usable(bench):
    def cancel(step):
        raise Cancelled

    case = bench.case(region="30,34,105,110")
    with pytest.raises(Cancelled):
        bench.analogues(case, progress=cancel)
    assert len(bench.analogues(case).kept) == 7


def test_threads_that_share_a_workbench_get_their_own_answers(bench):
    cases = [bench.case(year=year, model="ridge") for year in (2009, 2015, 2021)] * 2
    with ThreadPoolExecutor(3) as pool:
        forecasts = list(pool.map(bench.forecast, cases))
    alone = Bridge(bench.workspace)
    for case, forecast in zip(cases, forecasts, strict=True):
        xr.testing.assert_allclose(forecast.points, alone.forecast(case).points)


@pytest.mark.slow
def test_results_are_never_mixed_while_another_process_trains(tmp_path):
    bench = Workbench(planted_world(tmp_path / "world", predictors=("v850",), years=(1995, 2018)).root)
    cases = [bench.case(year=year, model="vit") for year in range(1995, 2019, 4)]

    def truth():
        bridge = Bridge(bench.workspace)
        return {(bridge.model_id, case): bridge.forecast(case).points["anomaly_std"].values for case in cases}

    bench.train(seed=0)
    expected, seen = truth(), []
    script = f"from meiyu.engine import Workbench; Workbench({str(bench.root)!r}).train(seed=1)"
    with subprocess.Popen([sys.executable, "-c", script]) as trainer:
        while trainer.poll() is None:
            # A new threshold each time, so that the model is really run.
            seen += [bench.forecast(case, f"{len(seen)}mm") for case in cases]
    assert trainer.returncode == 0
    seen += [bench.forecast(case, "0mm") for case in cases]
    expected |= truth()
    assert (len(expected), seen[-1].origin.model_id) == (2 * len(cases), bench.status().training.model_id)
    for forecast in seen:
        np.testing.assert_array_equal(
            forecast.points["anomaly_std"], expected[forecast.origin.model_id, forecast.case]
        )


def test_a_model_that_is_replaced_under_a_call_is_picked_up(bench):
    models, case = bench.workspace.models, bench.case(year=2015, region="30,34,105,110")
    old = models.current()

    def retrain(step):
        if models.current() == old:
            card = models.card(old)
            card["training"]["model_id"] = "newer"
            with models.draft("newer") as draft:
                for file in (models.folder / old).glob("*.safetensors"):
                    draft.put(file.stem, models.arrays(old, file.stem))
                draft.publish(card)

    assert bench.forecast(case, progress=retrain).origin.model_id == "newer"


def test_saved_results_load_little(small_demo):
    script = f"""
import sys
from meiyu.engine import Workbench
bench = Workbench({str(small_demo)!r})
case = bench.case(require=1)
bench.status(), bench.analogues(case), bench.conditional_skill(case), bench.verdict(case)
light = {{"torch", "xarray", "scipy"}} & set(sys.modules)
bench.forecast(case), bench.composite(case)
bench.explain(case, "lrp,ig"), bench.perturb(case, analogues=False)
heavy = {{"torch", "netCDF4", "dask.array", "meiyu.engine.bridge.bridge"}} & set(sys.modules)
"""
    exec(script, {})
    done = subprocess.run(
        [sys.executable, "-c", script + "print(light, heavy)"], capture_output=True, text=True
    )
    assert done.stdout == "set() set()\n", done.stderr


def test_the_manuals_example_runs(bench, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    monkeypatch.chdir(bench.root.parent)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "below normal" in capsys.readouterr().out
    assert xr.load_dataset("forecast.nc")["anomaly_pct"].notnull().any()
