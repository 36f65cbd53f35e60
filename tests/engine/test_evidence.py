"""Analogues, composites and what-ifs on the demo, whose answer is known."""

import numpy as np
import pytest

from meiyu.cache.errors import MeiyuError, UsageError
from meiyu.engine import Workbench
from meiyu.engine.bridge.bridge import Bridge
from meiyu.engine.demo.weather import CYCLONE
from meiyu.engine.results.edit import Edit


@pytest.fixture(scope="module")
def bench(small_demo):
    return Workbench(small_demo)


def phi(forecast):
    return forecast.regions["central-china"].anomaly_std


def test_analogues_are_the_other_scored_years_and_agree_with_the_forecast(bench):
    case = bench.case(start="2015-05")
    analogues, region = bench.analogues(case), bench.forecast(case).regions[case.region]
    assert sorted(row.year for row in analogues.years) == [y for y in range(2008, 2026) if y != 2015]
    assert analogues.kept == [row.year for row in analogues.years[:7]]
    row = analogues.years[0]
    observed = bench.forecast(bench.case(year=row.year)).regions[case.region].observed_pct
    assert row.distance == pytest.approx(abs(observed - region.anomaly_pct))
    in_region = bench.observed("JJA")["anomaly_pct"].sel(year=row.year)[
        bench.forecast(case).points["in_region"].values
    ]
    assert row.dry_coverage == pytest.approx(100 * (in_region.values < 0).mean())
    assert sorted(row.year for row in bench.analogues(case, (1985, 1987)).years) == [1985, 1986, 1987]
    with pytest.raises(MeiyuError, match="--years"):
        bench.analogues(case, (1800, 1850))


def test_conditional_skill_leaves_out_the_year_that_it_judges(bench):
    found = bench.conditional_skill(bench.case(start="2015-05"))
    assert [(each.driver, each.score) for each in found.splits] == [
        (d, s) for d in ("reanalysis", "forecast") for s in ("acc", "ps")
    ]
    for split in found.splits:
        assert list(split.analogue) == found.analogue_years
        assert (len(split.other), len(split.null), 2015 in split.other) == (10, 17, False)
    assert 2015 not in [each.year for each in found.record.years]


def test_a_season_still_to_come_has_reanalysis_driven_scores_too(bench):
    found = bench.conditional_skill(bench.case())
    assert ({each.driver for each in found.splits}, found.notes) == ({"reanalysis", "forecast"}, [])


def test_reanalysis_that_ends_before_the_hindcasts_still_drives_the_years_it_has(bench, monkeypatch):
    def ending_in_2023(self, case, hindcasts=Bridge.hindcasts):
        if case.start is None and case.year > 2023:
            raise MeiyuError("The reanalysis lacks it.")
        return hindcasts(self, case)

    monkeypatch.setattr(Bridge, "hindcasts", ending_in_2023)
    found = bench.conditional_skill(bench.case(region="27,37,103,113"))
    assert ({each.driver for each in found.splits}, found.notes) == ({"reanalysis", "forecast"}, [])


def test_a_winter_belongs_to_the_year_in_which_it_ends(bench):
    composite = bench.composite(bench.case(year=2015, season="DJF"))
    nino4 = bench.workspace.read("index", "nino4", "mock-indices").sel(time=slice("2014-06", "2015-02"))
    assert composite.plume.case == pytest.approx(nino4.values.tolist())
    assert composite.plume.months[composite.plume.season_from :] == ["Dec", "Jan", "Feb"]


def test_the_composite_shows_the_planted_cyclone_and_its_northerlies(bench):
    composite = bench.composite(bench.case())
    panels = {panel.name: panel for panel in composite.panels}
    assert (list(panels), composite.missing, composite.agreement) == (
        ["u200", "z500", "q700", "ivt"],
        [],
        (2, 2),
    )
    region = {"lat": slice(28, 36), "lon": slice(103, 113)}
    for kind in ("analogues", "forecast"):
        wind, transport = getattr(panels["q700"], kind), getattr(panels["ivt"], kind)
        vorticity = wind["v"].differentiate("lon") - wind["u"].differentiate("lat")
        centre = vorticity.isel(vorticity.argmax(...))
        assert (centre["lat"].item(), centre["lon"].item()) == pytest.approx(CYCLONE, abs=7)
        assert wind["v"].sel(region).mean() < 0 and transport["v"].sel(region).mean() < 0
        assert (np.hypot(transport["u"], transport["v"]).values[transport["arrows"].values] >= 6).all()
    assert panels["q700"].vector_correlation > 0.4
    height = panels["z500"]
    np.testing.assert_allclose(
        height.forecast["total"], height.climatology["value"] + height.forecast["value"]
    )
    plume = composite.plume
    assert (plume.months[0], plume.months[plume.season_from], plume.months[-1]) == ("Dec", "Jun", "Aug")
    assert plume.case[-1] is None and plume.mean[-1] > 0


def test_a_reanalysis_case_is_composited_from_that_years_own_anomaly(bench):
    composite = bench.composite(bench.case(year=2015))
    with bench.pinned() as snapshot:
        jet = snapshot.bridge.reanalysis("u200", "JJA").astype(float)
    anomalies = jet - jet.sel(year=slice(1991, 2020)).mean("year")
    np.testing.assert_allclose(composite.panels[0].forecast["value"], anomalies.sel(year=2015), atol=1e-5)
    mean = anomalies.sel(year=composite.analogue_years).mean("year")
    np.testing.assert_allclose(composite.panels[0].analogues["value"], mean, atol=1e-5)
    assert (composite.agreement, composite.climatology_years) == (None, (1991, 2020))


def test_edits_of_a_linear_model_add_up(bench):
    case = bench.case(model="ridge")

    def after(*edits):
        return phi(bench.whatif(case, edits).after)

    normal, own = after(Edit(action="zero")), phi(bench.forecast(case))
    assert after() == pytest.approx(own)
    assert after(Edit(action="scale", factor=-2)) - normal == pytest.approx(-2 * (own - normal), abs=1e-4)
    explanation = bench.explain(case)
    share = float(explanation.methods["lrp"].relevance.sel(predictor="v700", lat=slice(20, 40)).sum())
    assert own - after(Edit(action="zero", predictor="v700", box=(20, 40, 0, 360))) == pytest.approx(
        share, abs=1e-4
    )


def test_a_swap_changes_only_its_predictor_and_box(bench):
    case = bench.case()
    for year, driver in ((2015, "hindcast"), (1990, "reanalysis")):
        result = bench.whatif(
            case, [Edit(action="swap", year=year, predictor="v850", box=(20, 30, 110, 120))]
        )
        other = (
            bench.case(start="2015-05", systems=result.origin.systems)
            if year == 2015
            else bench.case(year=year)
        )
        expected, part = (
            bench.inputs(case),
            {"predictor": "v850", "lat": slice(20, 30), "lon": slice(110, 120)},
        )
        expected.loc[part] = bench.inputs(other).loc[part]
        np.testing.assert_allclose(result.inputs, expected, atol=1e-6)
        assert result.swapped_from == {year: driver}
    np.testing.assert_allclose(
        result.change_pct, result.after.points["anomaly_pct"] - result.before.points["anomaly_pct"]
    )


@pytest.mark.parametrize(
    ("edit", "error", "cause"),
    [
        (Edit(action="scale"), UsageError, "factor"),
        (Edit(action="scale", factor=np.nan), UsageError, "factor"),
        (Edit(action="swap"), UsageError, "year"),
        (Edit(action="zero", box=(30, 20, 0, 9)), UsageError, "S,N,W,E"),
        (Edit(action="zero", box=(20, 30, 120, 110)), UsageError, "west to east"),
        (Edit(action="zero", predictor="sst"), MeiyuError, "v850"),
        (Edit(action="zero", box=(70, 80, 0, 9)), MeiyuError, "no grid point"),
        (Edit(action="swap", year=1900), MeiyuError, "1900"),
    ],
)
def test_a_bad_edit_is_refused(bench, edit, error, cause):
    with pytest.raises(error, match=cause):
        bench.whatif(bench.case(), [edit])
