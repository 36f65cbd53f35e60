import numpy as np
import pytest
import xarray as xr
from scipy.special import ndtr, ndtri

from meiyu.engine.bridge.inputs.rain import normal_of
from meiyu.engine.regions.region import Region
from meiyu.engine.skill import scores
from meiyu.engine.skill.probabilities import (
    Calibration,
    amount_of,
    observed_tercile,
    score_of,
    tercile_bounds,
)


def record(correlation, years, points=200, seed=0):
    fcst, noise = np.random.default_rng(seed).normal(size=(2, years, points))
    return 0.2 * fcst, 100 * np.exp(0.4 * (correlation * fcst + np.sqrt(1 - correlation**2) * noise))


def test_probabilities_are_reliable_on_new_years():
    fcst, obs = record(0.6, 330)
    below = Calibration.of_points(fcst[:30], obs[:30]).terciles(fcst[30:])[..., 0]
    came = observed_tercile(obs[30:], tercile_bounds(obs)) == 0
    probability, frequency, count = scores.reliability(below.ravel(), came.ravel())
    assert (count > 500).sum() >= 8
    assert frequency[count > 500] == pytest.approx(probability[count > 500], abs=0.05)


def test_no_skill_gives_a_third_each():
    fcst, obs = record(0, 30)
    assert abs(Calibration.of_points(fcst, obs).terciles(fcst) - 1 / 3).mean() < 0.01


@pytest.mark.parametrize("seen", [0, 1, 2, 3, 5, 10])
@pytest.mark.parametrize(("correlation", "within"), [(0, 0.1), (0.6, 0.2)])
def test_gauges_that_saw_few_hindcasts_take_the_skill_of_the_rest(seen, correlation, within):
    fcst, obs = record(correlation, 30, points=1000)
    whole = Calibration.of_points(fcst, obs).terciles(fcst[0])
    obs[seen:, :250] = np.nan
    assert Calibration.of_points(fcst, obs).terciles(fcst[0]) == pytest.approx(whole, abs=within)


def test_a_point_that_is_always_given_its_normal_gets_a_third_each():
    fcst, obs = record(0.8, 30)
    fcst[:, 0] = 0
    assert Calibration.of_points(fcst, obs).terciles(fcst[0])[0] == pytest.approx(1 / 3)


def test_a_record_of_being_wrong_is_not_turned_round():
    fcst, obs = record(-0.7, 30)
    assert Calibration.of_points(fcst, obs).terciles(fcst) == pytest.approx(1 / 3)


def test_terciles_are_hazen_quantiles_and_skip_gaps():
    climate = np.random.default_rng(0).gamma(2, size=(30, 4))
    climate[:7, 1] = np.nan
    expected = np.nanquantile(climate, [1 / 3, 2 / 3], axis=0, method="hazen")
    assert tercile_bounds(climate) == pytest.approx(expected)


def test_a_desert_has_no_terciles():
    assert np.isnan(tercile_bounds(np.r_[np.zeros(15), np.arange(15.0)][:, None])).all()


def test_a_threshold_at_a_tercile_has_the_terciles_chance():
    fcst, obs = record(0.6, 30, points=5)
    calibration = Calibration.of_points(fcst, obs)
    chance = calibration.below(fcst[0], score_of(tercile_bounds(obs)[0], obs))
    assert chance == pytest.approx(calibration.terciles(fcst[0])[:, 0], abs=0.002)


def test_dry_years_are_all_below_any_rain():
    climate = np.r_[np.zeros(12), np.linspace(40, 100, 18)][:, None]
    chances = [1 - ndtr(score_of(np.array([mm]), climate))[0] for mm in (0, 1, 39)]
    assert chances == pytest.approx([18 / 30] * 3, abs=0.02)
    assert amount_of(ndtri([0.3]), climate) == 0


def test_amounts_follow_each_columns_own_record():
    climate = np.random.default_rng(0).gamma(2, size=(30, 4))
    climate[:7, 1], climate[:, 2], climate[:, 3] = np.nan, 5, np.nan
    amounts = amount_of(ndtri([0.2] * 4), climate)
    assert amounts[:2] == pytest.approx(np.nanquantile(climate[:, :2], 0.2, axis=0, method="hazen"), rel=0.01)
    assert np.isnan(amounts[2:]).all()
    for score in (-4.0, 0.3, 4.0):
        assert score_of(amount_of(np.full(4, score), climate), climate)[:2] == pytest.approx(score)


def test_neither_a_closed_gauge_nor_a_gap_distorts_a_regions_climate():
    years = np.arange(1961, 2021)
    wetness = np.tile([0.8, 1, 1.2], 20)
    rain = wetness[:, None] * [100, 500, 900]
    rain[years > 1990, 2], rain[years == 2000, 1] = np.nan, np.nan
    normal = normal_of(xr.DataArray(rain, {"year": years}, ("year", "point")), (1991, 2020))
    mm, pct = normal.of_region(Region(None, np.full(3, 1 / 3)))
    assert np.isnan(mm[:30]).all() and np.isnan(pct[:30]).all()
    assert mm[30:] == pytest.approx(500 * wetness[30:], rel=0.01)
    assert normal.of_region(Region(None, np.array([0, 0, 1.0])))[0][:30] == pytest.approx(rain[:30, 2])


def test_the_calibrated_range_holds_eight_in_ten_new_years():
    fcst, obs = record(0.6, 130, points=50)
    calibration = Calibration.of_points(fcst[:30], obs[:30])
    low, high = ([amount_of(calibration.score_at(f, p), obs[:30]) for f in fcst[30:]] for p in (0.1, 0.9))
    assert ((obs[30:] > low) & (obs[30:] < high)).mean() == pytest.approx(0.8, abs=0.04)
    assert calibration.below(fcst[30], score_of(low[0], obs[:30])) == pytest.approx(0.1)
