import numpy as np
import pytest
import xarray as xr
from scipy.stats import pearsonr
from support import made_up
from support.worlds import noise_world, planted_world

from meiyu.engine import Workbench
from meiyu.engine.evidence.verdict import model, physical
from meiyu.engine.evidence.verdict.check import TOO_DRY, Check, chance
from meiyu.engine.evidence.verdict.historical import skill
from meiyu.engine.evidence.verdict.summary import overall
from meiyu.engine.skill.scores import needed_correlation

REGIONS = ["central-china", "22,30,97,106", "22,30,108,120", "34,42,97,106", "34,42,108,120"]


def lines(**findings):
    findings = {"skill": "supports", "signal": "supports", **findings}
    return [Check(key, "model", key).found(finding, 0, "", "", "") for key, finding in findings.items()]


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        ({}, "supports"),
        ({"starts": "unchecked", "perturbation": "neutral"}, "supports"),
        ({"signal": "caution"}, "mixed"),
        ({"signal": "unchecked"}, "mixed"),
        ({"perturbation": "against"}, "mixed"),
        ({"skill": "neutral", "record": "supports", "starts": "supports"}, "mixed"),
        ({"skill": "unchecked", "record": "supports"}, "mixed"),
        ({"raw": "caution", "novelty": "caution"}, "mixed"),
        ({"skill": "neutral", "raw": "caution", "novelty": "caution", "signal": "caution"}, "mixed"),
        ({"skill": "neutral", "record": "against", "systems": "against"}, "against"),
        ({"skill": "against", "record": "supports", "starts": "supports"}, "against"),
    ],
)
def test_only_skill_and_a_clear_signal_can_support_and_cautions_never_condemn(findings, expected):
    assert overall(lines(**findings))[0] == expected


def test_the_needed_correlation_has_the_stated_chance():
    x, y = np.random.default_rng(0).normal(size=(2, 24))
    x, y = x - x.mean(), y - y.mean()
    y -= x * (x @ y) / (x @ x)
    r = needed_correlation(24, 0.001)
    mixed = r * x / np.linalg.norm(x) + np.sqrt(1 - r**2) * y / np.linalg.norm(y)
    assert pearsonr(x, mixed, alternative="greater").pvalue == pytest.approx(0.001)


def test_skill_that_rests_on_one_year_or_on_too_few_does_not_support(small_demo):
    bench = Workbench(small_demo)
    forecast = bench.forecast(bench.case())
    hindcast, noise = np.random.default_rng(0).normal(size=(2, 30))
    assert skill(forecast, hindcast, hindcast + 0.5 * noise).finding == "supports"
    assert skill(forecast, hindcast[:9], hindcast[:9]).finding == "unchecked"
    assert skill(forecast, np.zeros(30), noise).finding == "against"
    hindcast[0] = noise[0] = 20
    lucky = skill(forecast, hindcast, noise)
    assert (lucky.finding, lucky.value > 0.9) == ("neutral", True)


def test_the_demos_verdict_quotes_its_own_results(small_demo):
    bench = Workbench(small_demo)
    case = bench.case()
    verdict, region = bench.verdict(case), bench.forecast(case).regions[case.region]
    found = {line.key: line for line in verdict.lines}
    assert found["skill"].value == pytest.approx(region.correlation)
    assert (found["signal"].value, found["raw"].value) == (region.p_below, region.raw_pct)
    assert found["starts"].figure == "2 of 2 dry"
    assert all(line.finding != "supports" for line in verdict.lines if line.group == "model")
    assert "synthetic" in verdict.bulletin[0]
    assert f"{-region.anomaly_pct:.0f}% below normal" in verdict.bulletin[1]
    assert "2 of 3 systems" in verdict.bulletin[1]
    assert verdict.reason in verdict.bulletin


def test_a_year_that_trained_the_model_gets_no_verdict(small_demo):
    bench = Workbench(small_demo)
    verdict = bench.verdict(bench.case(year=1990))
    assert (verdict.origin.sample, verdict.overall, verdict.lines) == ("in-sample", None, [])
    assert "trained on 1990" in verdict.reason


@pytest.mark.slow
@pytest.mark.parametrize("systems", [None, {"a": 2.0, "b": -1.0}])
def test_clear_years_of_a_planted_world_are_supported_and_a_normal_one_is_not(tmp_path, systems):
    world = planted_world(tmp_path / "world", systems=systems, foresight=0.95)
    bench = Workbench(world.root)
    scored = bench.train().scored_years

    def case(year):
        return bench.case(start=f"{year}-05") if systems else bench.case(year=year)

    for year, word in ((world.driest, "below"), (world.wettest, "above")):
        verdict = bench.verdict(case(year))
        assert verdict.overall == "supports", verdict.reason
        assert f"{word} normal" in verdict.bulletin[1]
    quiet = min(scored, key=lambda year: abs(bench.forecast(case(year)).regions["central-china"].anomaly_std))
    assert bench.verdict(case(quiet)).overall == "mixed"


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {"systems": {"a": 0.0}, "reanalysis": False})])
def test_no_verdict_supports_a_forecast_of_noise(tmp_path, seed, options):
    bench = Workbench(noise_world(tmp_path / "world", seed=seed, **options).root)
    years = bench.train().scored_years
    assert [each.start_month for each in bench.skills()] == [5 if options else None]
    verdicts = [
        bench.verdict(bench.case(**{"start": f"{year}-05"} if options else {"year": year}, region=region))
        for region in REGIONS
        for year in years[seed::4]
    ]
    assert {verdict.overall for verdict in verdicts} <= {"mixed", "against"}
    assert sum(verdict.overall == "against" for verdict in verdicts) > len(verdicts) / 3


def test_a_region_too_dry_for_percentages_is_not_said_to_lack_data(small_demo):
    bench = Workbench(small_demo)
    forecast = bench.forecast(bench.case())
    dry = forecast.region.model_copy(update={"anomaly_pct": None, "raw_pct": None, "system_pct": {}})
    forecast = forecast.model_copy(update={"regions": {forecast.case.region: dry}})
    found = [physical.starts(forecast, []), physical.systems(forecast), physical.raw(forecast)]
    assert {line.figure for line in [*found, physical.circulation(None)]} == {TOO_DRY}


def test_the_bulletin_rounds_chances_as_the_tables_do():
    assert [chance(p) for p in (0.004, 0.008, 0.992, 0.996)] == ["under 1%", "1%", "99%", "over 99%"]


def test_a_grid_too_small_for_the_controls_does_not_fail_them():
    test = made_up.perturbation().model_copy(update={"randomised": 0.9})
    own = test.cases[0]
    unlucky = own.model_copy(update={"removal": own.removal.model_copy(update={"p": 0.2})})
    for size, finding in ((2, "unchecked"), (12, "against")):
        mask = xr.DataArray(np.ones((2, size, size), bool))
        sized = test.model_copy(update={"cases": [unlucky], "mask": mask})
        assert [line(sized).finding for line in (model.perturbation, model.weights)] == [finding] * 2
