import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from meiyu.engine.skill import scores

NAN = np.nan


def test_acc_by_hand():
    # Centred: (-10, 0, 10) and (-20, 30, -10); 100 / sqrt(200 * 1400).
    assert scores.acc([0, 10, 20, NAN, 5], [0, 50, 10, 7, NAN]) == pytest.approx(100 / np.sqrt(280_000))


def test_a_forecast_with_no_pattern_has_no_acc():
    assert np.isnan(scores.acc([0.1] * 7, np.arange(7)))


def test_ps_by_hand():
    fcst = [10, 25, -60, 60, 30, -5, NAN]
    obs = [5, 40, -55, 30, 120, 10, 10]
    # N = 6, N0 = 5, N1 = 1 (25 and 40), N2 = 1 (-60 and -55), M = 1 (30 against 120).
    assert scores.ps(fcst, obs) == pytest.approx(100 * (10 + 2 + 4) / (6 + 5 + 2 + 4 + 1))


@pytest.mark.parametrize(
    ("fcst", "obs", "expected"),
    [
        (20, 20, 100 * 4 / 5),
        (19.9, 20, 100 * 2 / 3),
        (50, 50, 100 * 6 / 7),
        (49, 100, 50),
        (50, 100, 600 / 7),
    ],
)
def test_ps_levels_begin_at_their_edges(fcst, obs, expected):
    assert scores.ps([fcst, -1], [obs, 1]) == pytest.approx(expected)


def test_rps_by_hand():
    chances = np.array([[0.5, 0.3, 0.2]] * 4)
    assert scores.rps(chances, np.array([0, 1, 2, NAN])) == pytest.approx(
        [0.29, 0.29, 0.89, NAN], nan_ok=True
    )


def test_roc_area_by_hand():
    # Of the four pairs of an event and a non-event, three are ordered rightly and one is tied.
    assert scores.roc_area(np.array([0.2, 0.5, 0.5, 0.9]), np.array([False, False, True, True])) == 3.5 / 4


def test_reliability_by_hand():
    probability, frequency, count = scores.reliability(np.array([0.1, 0.3, 1.0]), np.array([0, 1, 1]), bins=2)
    assert (probability.tolist(), frequency.tolist(), count.tolist()) == ([0.2, 1.0], [0.5, 1.0], [2, 1])


def test_the_interval_of_a_mean_is_about_two_standard_errors_wide():
    values = np.random.default_rng(1).normal(size=100)
    found = scores.bootstrap(values)
    assert found.value == pytest.approx(values.mean())
    assert found.high - found.low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.1)


def test_skill_needs_the_tabulated_correlation():
    assert scores.correlation_p(np.array(0.306), np.array(30)) == pytest.approx(0.05, abs=0.001)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(3, 40), st.floats(0.1, 10), st.floats(-50, 50))
def test_scores_keep_their_ranges_and_symmetries(seed, size, scale, shift):
    generator = np.random.default_rng(seed)
    fcst, obs = generator.normal(0, 60, (2, size))
    order = generator.permutation(size)
    assert scores.acc(fcst, obs) == pytest.approx(np.corrcoef(fcst, obs)[0, 1])
    assert scores.acc(fcst * scale + shift, obs) == pytest.approx(scores.acc(obs[order], fcst[order]))
    assert 0 <= scores.ps(fcst, obs) == scores.ps(fcst[order], obs[order]) <= 100
    assert (scores.ps(obs, obs), scores.ps(-obs, obs)) == (100, 0)
