"""Each step of the ensemble, on arrays small enough to check by hand."""

import numpy as np
import pytest
import xarray as xr
from scipy import ndimage, stats

from meiyu.cache.months import Month, Season
from meiyu.cache.settings.monsoon import MonsoonSettings
from meiyu.engine.monsoon.data.climate import first_mode, monsoon_domain
from meiyu.engine.monsoon.data.fields import coarsened
from meiyu.engine.monsoon.data.indices import Land, index_series
from meiyu.engine.monsoon.ensemble import patches
from meiyu.engine.monsoon.ensemble.members import Sample, all_members, choose
from meiyu.engine.monsoon.ensemble.search import Candidates, wind_share
from meiyu.engine.monsoon.record import Timing
from meiyu.engine.monsoon.skill.alternatives import shrunk
from meiyu.engine.monsoon.skill.picking import pick
from meiyu.engine.monsoon.skill.scoring import score
from meiyu.engine.skill.scores import needed_correlation

LATS, LONS = np.arange(-20.0, 21, 5), np.arange(0.0, 360, 10)


@pytest.mark.parametrize(
    ("lead", "start", "ended"),
    [
        (12, "2019-05", 2018),
        (10, "2019-07", 2018),
        (8, "2019-09", 2019),
        (6, "2019-11", 2019),
        (4, "2020-01", 2019),
    ],
)
def test_leads_are_the_papers(lead, start, ended):
    timing = Timing(Season.parse("MJJAS"), lead)
    assert (timing.start(2020), timing.last_ended(2020)) == (Month.parse(start), ended)


def test_twelve_years_need_the_papers_correlation():
    assert needed_correlation(12, 0.05 / 2) == pytest.approx(0.576, abs=5e-4)


def test_scores_are_those_of_the_years_that_have_a_forecast():
    fcst, obs = np.array([np.nan, 1, 3, 2, 5, 4, 6]), np.arange(7.0)
    found, expected = score(fcst, obs, np.full(7, 3.5), 10), stats.pearsonr(fcst[1:], obs[1:])
    assert (found.cc.low, found.cc.high) == pytest.approx(expected.confidence_interval())
    assert (found.years, found.rmse, found.msss) == pytest.approx((6, 10 * (4 / 6) ** 0.5, 1 - 4 / 17.5))


def test_opening_is_scipys_and_wraps():
    masks = np.random.default_rng(0).random((4, 9, 36)) < 0.7
    for mask, plain, wrapped in zip(
        masks, *(patches.opened(masks, wraps) for wraps in (False, True)), strict=True
    ):
        assert (plain == ndimage.binary_opening(mask)).all()
        assert (wrapped == ndimage.binary_opening(np.tile(mask, 3))[:, 36:72]).all()


def test_patches_join_across_the_seam_but_not_across_maps():
    masks = np.zeros((3, 9, 36), bool)
    masks[0, 6:, [34, 35, 0, 1]] = masks[0, 2, 10:20] = True
    masks[1, :3, :3] = True
    owners, areas = patches.find(masks, LATS, LONS, 0)
    assert owners.tolist() == [0, 1] and np.diff(areas.indptr).tolist() == [8, 5]
    assert areas.sum(axis=1)[1] == pytest.approx(5 * 50 * 111.2**2 * np.cos(np.radians(15)), rel=0.01)
    assert patches.find(masks, LATS, LONS, 3.5e6)[0].tolist() == [0]
    assert patches.find(masks[2:], LATS, LONS, 0)[1].shape == (0, 9 * 36)


def test_the_wind_test_counts_cells_where_either_component_is_significant():
    rng = np.random.default_rng(0)
    series, wind = rng.standard_normal((3, 20)), rng.standard_normal((20, 2, 50))
    wind[:, 0, :10] += 2 * series[0, :, None]
    wind[:, 1, 5:20] -= 2 * series[0, :, None]
    series[1, :5] = series[2, :10] = wind[-1] = np.nan
    shares = wind_share(series, wind, 12, 0.05)
    for each, years in enumerate((slice(0, 19), slice(5, 19))):
        p = stats.pearsonr(series[each, years, None, None], wind[years], axis=0).pvalue
        assert shares[each] == (p < 0.05).any(0).mean()
    assert shares[0] >= 0.4 and np.isnan(shares[2])


def test_there_are_351_members_of_27_bases():
    members = all_members(MonsoonSettings())
    assert len(set(members)) == 351 and sum(not member.added for member in members) == 27


def test_members_obey_the_cap_the_floor_the_wind_test_and_the_thresholds():
    rng = np.random.default_rng(1)
    a, b, c, noise = (
        np.linalg.qr(np.column_stack([np.ones(20), rng.standard_normal((20, 4))]))[0].T[1:] * 19**0.5
    )
    # The strongest fails the wind test, the third repeats the second, and the last is too weak for one floor.
    past, now = np.array([a, a, a, b, c]), [3, 0.1, -2.5, 0.2, 1.2]
    correlations, passed = np.array([0.9, 0.75, 0.74, 0.55, 0.35]), np.arange(5) > 0
    found = Candidates(
        np.zeros(5, int), np.zeros(5, int), np.column_stack([past, now]), correlations, passed, ~passed, []
    )
    sample = Sample(np.arange(2000, 2021), 500 + (30 * a + 22 * b + 14 * c + noise)[None], found.series)
    settings = MonsoonSettings(
        windows=(20,), caps=(0.2,), floors=(0.95, 0.5, 0.3), extremes=(1, 3), most_extremes=1
    )
    sets = [fit.predictors for fit in choose(settings, found, sample)[0]]
    assert sets == [(), (), (), (1, 3), (1, 3, 2), (1, 3), (1, 3, 4), (1, 3, 4, 2), (1, 3, 4)]


def test_skilful_members_need_both_correlation_and_a_small_error():
    observed = np.sin(np.arange(12.0))
    members = np.column_stack([observed + bias for bias in np.linspace(0.1, 4, 40)])
    assert np.flatnonzero(pick(members, observed, 0.05).skilful).tolist() == [0, 1]
    members[:, 38:] = -0.01 * observed[:, None]
    members[:, :38] += 5 + np.arange(38) * np.cos(np.arange(12.0) * 2)[:, None] / 40
    picked = pick(members, observed, 0.05)
    assert not picked.skilful.any() and np.flatnonzero(picked.used).tolist() == [0, 1, 38, 39]


def test_shrinkage_starts_at_a_quarter_and_learns_only_from_verified_years():
    signal = np.tile([10.0, -10.0], 7)
    forecast = shrunk(100 + signal, np.full(14, 100.0), 100 + signal, np.tri(14, k=-1, dtype=bool))
    assert forecast[[0, 12]].tolist() == [102.5, 106.25]


def test_a_gap_in_a_wet_cell_is_no_drought_and_a_large_gap_is_no_year():
    rain = xr.DataArray([[[100, 100, 1000]], [[100, 100, np.nan]], [[np.nan, 100, 5000]]])
    series, _ = index_series(rain, np.array([[0.45, 0.45, 0.1]]))
    np.testing.assert_allclose(series, [190, 190, np.nan])


def test_land_is_shared_among_cells_whichever_way_longitudes_are_counted():
    grid = xr.DataArray(np.zeros((2, 2)), {"lat": [0, 60], "lon": [340, 350]})
    land = Land(None, np.array([0, 0, 60, 0]), np.array([-19, -11, -9, 10]))
    np.testing.assert_allclose(land.shares(grid) * 3.5, [[1, 1], [0, 0.5]])


def test_the_domain_needs_a_wet_local_summer():
    months = np.arange("2000-01", "2003-01", dtype="datetime64[M]")
    north = np.isin(months.astype(int) % 12 + 1, (5, 6, 7, 8, 9))[:, None]
    # A monsoon; too little rain for one; and a wet summer that is too small a part of the year.
    columns = np.where(north, [100, 50, 400], [10, 1, 300])
    coords = {"time": months.astype("datetime64[s]"), "lat": [-10, 10], "lon": [0, 1, 2]}
    rain = xr.DataArray(np.stack([columns, columns], 1).astype(float), coords, name="tp")
    assert monsoon_domain(rain, np.array([2001, 2002])).tolist() == [[0, 0, 0], [1, 0, 0]]
    assert monsoon_domain(rain.roll(time=6), np.array([2001, 2002])).tolist() == [[1, 0, 0], [0, 0, 0]]


def test_the_first_mode_is_that_of_the_area_weighted_anomalies():
    rain, areas = np.random.default_rng(0).gamma(2, size=(15, 8)), np.linspace(0.2, 1, 8)
    left, sizes, _ = np.linalg.svd((rain - rain.mean(0)) * areas**0.5)
    series, variance = first_mode(rain, areas)
    assert abs(series @ left[:, 0]) == pytest.approx(1)
    assert variance == pytest.approx(sizes[0] ** 2 / (sizes**2).sum())


def test_blocks_are_means_of_the_cells_that_have_a_value():
    values = np.array([[[1, 3, np.nan, np.nan, 7], [5, np.nan, np.nan, np.nan, 9]]], np.float32)
    coarse = coarsened(xr.DataArray(values, {"year": [2000], "lat": [0, 1], "lon": range(5)}), 2.5)
    np.testing.assert_array_equal(coarse.values, [[[3, np.nan, 8]]])
    assert coarse["lon"].values.tolist() == [0.5, 2.5, 4]
