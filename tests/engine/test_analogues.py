import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import hypergeom, rankdata

from meiyu.engine.evidence.analogues import best_first, likeness, rank, well_observed
from meiyu.engine.evidence.conditional import direct_record, split
from meiyu.engine.regions.region import Region
from meiyu.engine.results.case import Outline

seeded = settings(derandomize=True, max_examples=60, deadline=None)
# The first three of four points.
REGION = Region(Outline(name="r", box=(0, 1, 0, 1), rings=[]), np.array([1, 1, 1, 0]) / 3)
FORECAST = np.array([-30.0, -20, -10, 20])
OBSERVED = np.array(
    [
        [10.0, 20, 30, -20],  # mean +20, no point dry, the regional pattern alike
        [-60, -40, -20, 40],  # the forecast doubled
        [-10, -20, -30, 20],  # the right mean, the regional pattern reversed
        [-40, 10, -15, 5],  # mean -15, two points dry
    ]
)


def test_a_case_worked_by_hand():
    found = likeness(FORECAST, OBSERVED, REGION)
    # Centred, the forecast is (-20, -10, 0, 30) over all points and (-10, 0, 10) in the region.
    assert found.acc_all == pytest.approx([-1000 / 1400, 1, 1000 / 1400, 850 / np.sqrt(1400 * 1550)])
    assert found.acc_region == pytest.approx([1, 1, -1, 0.5])
    assert found.coverage == pytest.approx([0, 100, 100, 200 / 3])
    assert found.distance == pytest.approx([40, 20, 0, 5])
    assert found.ranks().T.tolist() == [[4, 1, 4, 4], [1, 1, 1, 3], [2, 4, 1, 1], [3, 3, 3, 2]]
    assert found.order().tolist() == [1, 2, 3, 0]


def test_a_wet_forecast_is_the_mirror_of_a_dry_one():
    wet, dry = likeness(-FORECAST, -OBSERVED, REGION), likeness(FORECAST, OBSERVED, REGION)
    assert wet.ranks().tolist() == dry.ranks().tolist()


def test_distance_is_between_regional_means_not_between_points():
    assert likeness(FORECAST, np.array([[-80.0, 40, -20, 0]]), REGION).distance == pytest.approx([0])


# Wang et al. (2026), Supplementary Table 1: year, ACC over all, ACC in the region, distance, rank sum.
MARCH = [
    (1997, 0.47, 0.86, 1.5, 4),
    (2006, 0.38, 0.57, 10.3, 9),
    (2001, 0.30, 0.59, 16.0, 12),
    (2015, 0.18, 0.51, 19.4, 21),
    (2022, 0.15, 0.42, 15.5, 25),
    (2011, 0.20, 0.37, 19.0, 25),
    (1994, 0.11, 0.54, 19.7, 26),
]
APRIL = [
    (1997, 0.51, 0.88, 6.4, 5),
    (2006, 0.35, 0.49, 5.4, 12),
    (2001, 0.38, 0.58, 11.1, 12),
    (2015, 0.22, 0.59, 14.5, 17),
    (1994, 0.18, 0.50, 14.8, 23),
    (2002, 0.27, 0.50, 18.4, 24),
    (2011, 0.09, 0.35, 14.1, 30),
]


@pytest.mark.parametrize("table", [MARCH, APRIL])
def test_the_papers_two_ties_fall_as_published(table):
    years, acc_all, acc_region, distance, sums = np.array(sorted(table)).T
    assert years[best_first(sums, distance, acc_region, acc_all)].tolist() == [row[0] for row in table]


def test_later_ties_go_to_the_regional_and_then_the_overall_acc():
    same = np.ones(3)
    assert best_first(same, same, np.array([0.1, 0.5, 0.5]), np.array([0.9, 0.1, 0.2])).tolist() == [2, 1, 0]


@seeded
@given(st.lists(st.one_of(st.integers(-5, 5), st.just(np.nan)), min_size=1, max_size=40))
def test_equal_values_share_the_lowest_rank_and_missing_ones_come_last(values):
    values = np.array(values, float)
    assert rank(values).tolist() == rankdata(np.nan_to_num(values, nan=99), method="min").tolist()


@seeded
@given(st.integers(0, 2**32))
def test_ranks_ignore_the_order_of_years_and_a_perfect_match_comes_first(seed):
    rng = np.random.default_rng(seed)
    forecast, observed = rng.uniform(-50, -1, 4), rng.normal(0, 30, (12, 4))
    observed[5], shuffle = forecast, rng.permutation(12)
    plain, shuffled = likeness(forecast, observed, REGION), likeness(forecast, observed[shuffle], REGION)
    assert (plain.ranks()[:, shuffle] == shuffled.ranks()).all()
    assert plain.order().tolist() == shuffle[shuffled.order()].tolist()
    assert (plain.order()[0], plain.ranks()[:, 5].sum()) == (5, 4)
    assert (np.diff(plain.ranks().sum(axis=0)[plain.order()]) >= 0).all()


def test_a_region_of_one_point_has_no_regional_acc_and_still_ranks():
    found = likeness(FORECAST, OBSERVED, Region(REGION.outline, np.array([1.0, 0, 0, 0])))
    assert found.ranks()[1].tolist() == [1, 1, 1, 1]
    assert found.distance == pytest.approx([40, 30, 20, 10])


def test_a_year_with_most_of_the_region_missing_is_no_candidate():
    observed = OBSERVED.copy()
    observed[0, :2] = observed[1, 0] = observed[2, 3] = np.nan
    assert well_observed(observed, REGION).tolist() == [False, True, True, True]
    assert likeness(FORECAST, observed[1:2], REGION).coverage == pytest.approx([100])


def test_the_null_of_conditional_skill_by_hand():
    scores = dict(enumerate([0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]))
    found = split("forecast", "acc", scores, [4, 5, 6], {0: [5, 6, 7], 1: [2, 3, 4], 7: [0, 1, 2]})
    assert (found.analogue_median, found.other_median) == (0.5, 0.2)
    # Each year that picks is left out of its own two groups.
    assert found.null == pytest.approx([0.6 - 0.25, 0.3 - 0.55, 0.1 - 0.45])
    assert found.p == 2 / 4
    assert split("forecast", "acc", scores, [4, 5], {}) is None


YEARS = np.arange(2000, 2012)
HINDCAST = np.array([-40.0, -35, -30, -25, -20, -15, -10, -8, -2, 10, 20, 30])
FELL = np.array([-30.0, -5, 12, -9, -20, -1, -3, 4, 6, -2, 25, 8])


def test_the_direct_record_counts_forecasts_at_least_as_dry():
    record = direct_record(-5, YEARS, HINDCAST, FELL)
    assert ([each.year for each in record.years], record.hits) == (list(range(2000, 2008)), 6)
    assert record.p == pytest.approx(hypergeom.sf(5, 12, 7, 8))
    assert "this dry in other years, it was dry 6 times of 8; 58%" in record.sentence


def test_an_extreme_forecast_widens_its_record_and_says_so():
    record = direct_record(-60, YEARS, HINDCAST, FELL)
    assert (record.level_pct, len(record.years), record.hits) == (-10, 7, 6)
    assert "-10% or drier" in record.sentence
    wet = direct_record(25, YEARS, HINDCAST, FELL)
    assert ([each.year for each in wet.years], wet.hits) == ([2011, 2010, 2009], 2)
    assert direct_record(5, YEARS[:9], HINDCAST[:9], FELL[:9]).p is None
