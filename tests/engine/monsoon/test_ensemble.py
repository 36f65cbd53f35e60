"""The whole ensemble, from files to the result: what it finds, what it must not see, and what it refuses."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from support import made_up_monsoon
from support.monsoon import ASIA, FEW, PRECURSOR, SERIALS, add_system, recipe, weather, workspace_of

from meiyu.cache.errors import Cancelled, MeiyuError, UsageError
from meiyu.cache.months import Month
from meiyu.cache.progress import quiet
from meiyu.engine import Workbench
from meiyu.engine.monsoon.data.inputs import gather
from meiyu.engine.monsoon.names import Question
from meiyu.engine.monsoon.run import monsoon
from meiyu.tui.views.documents import document

FIVE = (2009, 2013)
QUICK = FEW | {"fields": ("sst",)}


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return workspace_of(tmp_path_factory.mktemp("planted"), weather(1), **QUICK)


def test_a_planted_precursor_is_found_with_high_nested_skill(tmp_path):
    result = monsoon(workspace_of(tmp_path, weather(1), shuffles=6), Question("SA", 4))
    assert (result.members, result.year, result.hindcast) == (351, 2021, (2009, 2020))
    assert result.skill["nested"].cc.value > 0.75 and result.skill["nested"].msss > 0.6
    assert result.noise_floor.p_nested == 1 / 7
    first = result.predictors[0]
    assert (first.field, first.month) == ("sst", "2020-11")
    assert (first.lat, first.lon) == pytest.approx(PRECURSOR, abs=8)
    assert result.usage.sel(field="sst").sel(lat=-20, lon=0, method="nearest") > 0.9
    assert result.years["picked"].values[:5].tolist() == [351] * 5 and result.years["picked"][5] < 351
    assert result.modes[0].correlations["SA"] > 0.95


def mean_scores(folder, worlds):
    """Nested correlation (standard error 0.075), published correlation, noise floor and nested MSSS."""
    results = [
        monsoon(workspace_of(folder / str(number), world, shuffles=3), Question("SA", 4))
        for number, world in enumerate(worlds)
    ]
    scores = [
        (
            r.skill["nested"].cc.value,
            r.skill["as_published"].cc.value,
            r.noise_floor.cc,
            r.skill["nested"].msss,
        )
        for r in results
    ]
    return np.mean(scores, axis=0)


@pytest.mark.slow
def test_noise_for_predictors_has_no_nested_skill_but_scores_as_published(tmp_path):
    """The rain goes with the wind, as real rain does, so chance patches pass the wind test."""
    nested, published, floor, msss = mean_scores(tmp_path, (weather(1, seed, False) for seed in range(16)))
    assert abs(nested) < 0.2 and msss < 0
    assert published > nested + 0.25 and floor == pytest.approx(published, abs=0.15)


@pytest.mark.slow
def test_noise_in_everything_has_no_nested_skill(tmp_path):
    """Few patches pass, and the trend that is left correlates negatively with the next year, as any does."""
    nested, _, _, msss = mean_scores(tmp_path, (weather(0, seed) for seed in range(16)))
    assert -0.4 < nested < 0.1 and msss < 0


@pytest.mark.parametrize(("lead", "start"), [(4, "2015-01"), (8, "2014-09"), (10, "2014-07")])
def test_nothing_after_the_start_moves_the_nested_forecast(tmp_path, lead, start):
    """The changed months hold part of the normal, of the hindcasts and, at lead 10, of last summer."""
    fields, later, results = weather(0.4), Month.parse(start).serial < SERIALS, []
    changed = {
        name: np.where(later[:, None, None], other, fields[name]) for name, other in weather(1, 7).items()
    }
    changed["tp"][later] *= 3
    changed["tp"][later, 3, 2] = changed["sst"][later, 2] = changed["u850"][later, 5, ::2] = np.nan
    for name, world in (("first", fields), ("second", changed)):
        workspace = workspace_of(tmp_path / name, world, **FEW | {"fields": ("sst", "u850"), "shuffles": 1})
        results.append(monsoon(workspace, Question("SA", lead, hindcast=(2008, 2017), year=2015)))
    first, second = results
    assert first.observed_pct != second.observed_pct and first.forecast["nested"].members < first.members
    for method in first.forecast.keys() - {"as_published"}:
        assert first.forecast[method] == second.forecast[method], method
    earlier = {"model": "nested", "year": slice(None, 2015)}
    assert first.years["anomaly_pct"].sel(earlier).equals(second.years["anomaly_pct"].sel(earlier))
    assert first.predictors == second.predictors and first.climate.equals(second.climate)


def test_the_start_month_itself_is_used(planted):
    seen, unseen = (monsoon(planted, Question("SA", lead, hindcast=FIVE)) for lead in (6, 7))
    assert seen.predictors[0].month == seen.start == "2020-11" and seen.skill["nested"].msss > 0.6
    assert unseen.skill["nested"].msss < 0.3


def test_any_map_gives_the_same_result(planted):
    def far_away(function, tasks):
        for task in tasks[::-1]:
            yield pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(function))(task)))

    question = Question("EA", 4, hindcast=FIVE)
    assert document(monsoon(planted, question, mapper=far_away)) == document(monsoon(planted, question))


def test_it_can_be_cancelled_and_then_remembers(planted):
    def cancel(step):
        if step.label == "Hindcasting" and step.done:
            raise Cancelled("Stop.")

    bench, steps = Workbench(planted.root), []
    with pytest.raises(Cancelled):
        bench.monsoon("scs", 4, FIVE, progress=cancel)
    first = bench.monsoon("scs", 4, FIVE)
    assert document(bench.monsoon("SCS", 4, FIVE, progress=steps.append), True) == document(first, True)
    assert not steps


def test_a_systems_coming_months_are_searched_and_its_rain_is_scored(tmp_path):
    fields = weather(1)
    workspace = workspace_of(tmp_path, fields, **QUICK)
    # From July the precursor of November lies ahead, where only the system can see it.
    add_system(workspace, {"sst": fields["sst"]}, 7)
    add_system(workspace, {"tp": 1 + fields["tp"]}, 4, ASIA, "wet")
    result = monsoon(workspace, Question("SA", 10, hindcast=FIVE, year=2020))
    assert (result.predictors[0].field, result.predictors[0].month) == ("mock sst", "2019-11")
    assert result.skill["nested"].msss > 0.6 and result.systems == {"wet": 1}
    assert result.skill["system:wet"].rmse < 0.01 and "system:wet" not in result.forecast


def test_later_starts_do_not_change_which_system_is_searched(tmp_path):
    fields = weather(1)
    workspace = workspace_of(tmp_path, fields, **QUICK)
    add_system(workspace, {"sst": fields["sst"]}, 1, name="older", years=range(1990, 2011))
    add_system(workspace, {"sst": fields["sst"]}, 1, name="newer", years=range(1995, 2021))
    for year, system in ((2010, "older"), (2020, "newer")):
        assert f"{system} sst" in gather(workspace, Question("SA", 4, year=year), quiet).sources


def test_a_global_system_is_searched_before_a_longer_regional_or_retired_one(tmp_path):
    fields = weather(1)
    workspace = workspace_of(tmp_path, fields, **QUICK)
    add_system(workspace, {"sst": 290 + fields["tp"]}, 1, ASIA, "asia", range(1990, 2021))
    add_system(workspace, {"sst": fields["sst"]}, 1, name="retired", years=range(1982, 2018))
    add_system(workspace, {"sst": fields["sst"]}, 1, name="world", years=range(2000, 2021))
    assert list(gather(workspace, Question("SA", 4), quiet).sources)[-1] == "world sst"


def test_a_forecast_waits_for_the_start_months_reanalysis(tmp_path):
    fields = {name: np.concatenate([values, values]) for name, values in weather(1).items()}
    workspace = workspace_of(tmp_path, weather(1), **QUICK)
    add_system(workspace, {"sst": fields["sst"]}, 5, years=range(2000, 2022))
    assert gather(workspace, Question("SA", 12), quiet).years.target == 2021


def test_a_polygon_is_an_index_too(tmp_path):
    bench = Workbench(workspace_of(tmp_path, weather(1), **QUICK).root)
    ring = [[75, 20], [85, 20], [85, 30], [75, 30], [75, 20]]
    (tmp_path / "basin.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    bench.add_region("basin", str(tmp_path / "basin.geojson"))
    polygon, box = (gather(bench.workspace, Question(index, 4), quiet) for index in ("basin", "20,30,75,85"))
    np.testing.assert_allclose(polygon.record.rain, box.record.rain, rtol=2e-3)


def test_a_users_region_is_not_taken_for_the_papers_index_and_may_be_small(tmp_path):
    bench = Workbench(workspace_of(tmp_path, weather(1), **QUICK).root)
    ring = [[80.01, 20.01], [80.1, 20.01], [80.1, 20.1], [80.01, 20.1]]
    (tmp_path / "farm.json").write_text(json.dumps({"type": "Polygon", "coordinates": [ring]}))
    bench.add_region("ea", tmp_path / "farm.json")
    result = bench.monsoon("ea", 4, FIVE)
    assert (result.name, result.outline.box) == ("ea", (20.01, 20.1, 80.01, 80.1))


@pytest.mark.parametrize(
    ("shuffles", "p", "msss", "standing"),
    [(18, 0.01, 0.5, "untested"), (19, 0.1, 0.5, "luck"), (19, 0.05, 0, "worse"), (19, 0.05, 0.5, "skilful")],
)
def test_skill_is_claimed_only_beyond_both_the_shuffles_and_climatology(shuffles, p, msss, standing):
    result = made_up_monsoon.monsoon(shuffles=shuffles)
    floor = result.noise_floor.model_copy(update={"p_nested": p})
    skill = {"nested": result.skill["nested"].model_copy(update={"msss": msss})}
    assert result.model_copy(update={"noise_floor": floor, "skill": skill}).standing == standing


def test_an_index_of_ones_own_in_another_season(planted):
    result = Workbench(planted.root).monsoon("20,30,75,85", 3, FIVE, season="ndj")
    assert (result.start, result.season, result.outline.box) == ("2020-08", "NDJ", (20, 30, 75, 85))
    assert result.normal_mm == pytest.approx(92, rel=0.03)


def test_without_wind_or_predictors_the_fallback_is_stated(tmp_path):
    fields = {name: values for name, values in weather(1).items() if name in ("sst", "tp")}
    result = monsoon(
        workspace_of(tmp_path, fields, **QUICK | {"floors": (1,)}), Question("SA", 4, hindcast=FIVE)
    )
    notes = " ".join(result.notes)
    assert "No wind test" in notes and "trend alone. Of the 26: 2009 (26)" in notes
    assert not result.predictors and result.fields == {"sst": 0}


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"index": "XY"}, UsageError, "no index 'XY'. Choose one of AF, SA"),
        ({"lead": 13}, UsageError, "from 1 to 12"),
        ({"hindcast": (2018, 2020)}, UsageError, "fewer than 5"),
        ({"hindcast": (1985, 2000)}, MeiyuError, "too short to hindcast 1985-2000.*--hindcast 1992-2020"),
        ({"hindcast": (2015, 2024)}, MeiyuError, "--hindcast 1992-2020"),
        ({"year": 2022}, MeiyuError, "from 1992 to 2021, or add the data up to its start, 2022-01"),
        ({"index": "AF"}, MeiyuError, "covers 0% of the land of AF"),
        ({"index": "-10,0,75,85"}, MeiyuError, "holds no land"),
    ],
)
def test_what_cannot_be_done_is_refused_by_cause(planted, options, error, message):
    with pytest.raises(error, match=message):
        Workbench(planted.root).monsoon(**options)


@pytest.mark.parametrize(
    ("names", "cut", "message"),
    [
        (("sst", "tp"), 27 * 12, "too short: 2 years"),
        (("sst",), 0, "grid of observed rain"),
        (("tp",), 0, "no field to search"),
    ],
)
def test_missing_data_are_named(tmp_path, names, cut, message):
    fields = {name: values for name, values in weather(0).items() if name in names}
    with pytest.raises(MeiyuError, match=message):
        monsoon(workspace_of(tmp_path, fields, cut), Question("SA", 4))


def test_it_needs_no_torch():
    code = "import sys, meiyu.engine.monsoon.run, meiyu.tui.report.monsoon; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.slow
def test_the_real_indices_have_their_known_extremes(real_data, built_once):
    workspace = Workbench(built_once("monsoon", lambda folder: recipe(real_data, folder))).workspace
    south, east = (gather(workspace, Question(index, 4), quiet) for index in ("SA", "EA"))
    # With its sea the box is driest in 2002, 1987 and 1979. Over land, the drought of 2009 comes between.
    assert south.record.years[np.argsort(south.record.rain)[:4]].tolist() == [2002, 1987, 2009, 1979]
    assert east.record.years[np.nanargmax(east.record.rain)] == 1998
    domain = south.climate["domain"]
    places = {"Mumbai": (19, 73), "Niamey": (13.5, 2), "Cairo": (30, 31), "Singapore": (1.3, 104)}
    inside = [name for name, (lat, lon) in places.items() if domain.sel(lat=lat, lon=lon, method="nearest")]
    assert inside == ["Mumbai", "Niamey"]
