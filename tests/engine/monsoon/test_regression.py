"""The batched solver against the posterior that it maximises, and against Prophet."""

import numpy as np
import pytest
from scipy.optimize import minimize
from support.monsoon import recipe
from support.prophet_peer import gaps, member_problems, prophet_forecast, some_members

from meiyu.cache.workspace import Workspace
from meiyu.engine.monsoon.ensemble.regression import fit_predict
from meiyu.engine.monsoon.names import Question

YEARS, NEXT = np.arange(1991, 2021), np.array([2021])


def problems(count, regressors=2):
    """From a straight trend to one with a sharp bend."""
    rng = np.random.default_rng(0)
    x = rng.standard_normal((count, regressors, 31))
    bend = np.linspace(0, 0.6, count)[:, None] * np.abs(YEARS - 2003)
    y = (
        np.linspace(0, 20, count)[:, None]
        + x[:, :, :30].sum(1)
        + bend
        + 0.5 * rng.standard_normal((count, 30))
    )
    return YEARS, y, x[..., :30], NEXT, x[..., 30:]


def by_optimiser(y, x, new_x):
    """Prophet's posterior, written out. Each bend is a rise less a fall, which makes it smooth."""
    times = np.arange(31) / 29
    regressors = (np.hstack([x, new_x]) - x.mean(1, keepdims=True)) / x.std(1, ddof=1, keepdims=True)
    hinges = np.maximum(times - times[1:24, None], 0)
    design, scale = np.vstack([times, np.ones(31), regressors, hinges, -hinges]), np.abs(y).max()
    precision = np.array([1 / 25] * 2 + [1 / 100] * len(x) + [0] * 46)
    penalty = 20.0 * (precision == 0)

    def cost(values):
        weights, variance = values[:-1], np.exp(2 * values[-1])
        errors = y / scale - weights @ design[:, :30]
        value = 30 * values[-1] + errors @ errors / variance / 2 + 2 * variance
        slopes = precision * weights + penalty - design[:, :30] @ errors / variance
        value += precision @ weights**2 / 2 + penalty @ weights
        return value, np.append(slopes, 30 - errors @ errors / variance + 4 * variance)

    bounds = [(0 if each else None, None) for each in penalty] + [(-8, 1)]
    options = {"ftol": 1e-13, "maxiter": 1000}
    best = minimize(cost, np.zeros(len(bounds)), jac=True, method="SLSQP", bounds=bounds, options=options).x
    return best[:-1] @ design[:, 30] * scale, np.abs(best[-47:-1]).max() > 0


def test_it_finds_the_posterior_mode_with_bends_and_without():
    _, y, x, _, new_x = batch = problems(6)
    expected, bent = zip(*map(by_optimiser, y, x, new_x), strict=True)
    assert any(bent) and not all(bent)
    np.testing.assert_allclose(fit_predict(*batch)[:, 0], expected, atol=2e-3)


def test_a_fit_does_not_depend_on_its_batch():
    years, y, x, new_years, new_x = batch = problems(20)
    alone = [fit_predict(years, y[[i]], x[[i]], new_years, new_x[[i]])[0] for i in range(20)]
    np.testing.assert_allclose(fit_predict(*batch), alone, rtol=1e-12)


def test_with_no_regressor_a_line_is_carried_on_across_a_gap():
    years = np.array([*range(2000, 2010), *range(2013, 2018)])
    y = 3.0 * (years - 2008)[None]
    forecast = fit_predict(years, y, np.empty((1, 0, 15)), np.array([2019]), np.empty((1, 0, 1)))
    assert forecast[0, 0] == pytest.approx(33, abs=1e-4)


def test_constant_and_repeated_regressors_and_constant_rain_do_no_harm():
    years, y, x, new_years, new_x = problems(1, regressors=1)
    more, new_more = (np.concatenate([each, each, 0 * each + 0.1], axis=1) for each in (x, new_x))
    plain = fit_predict(years, y, x, new_years, new_x)
    np.testing.assert_allclose(fit_predict(years, y, more, new_years, new_more), plain, atol=1e-3)
    assert fit_predict(years, 0 * y, x, new_years, new_x)[0, 0] == 0


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:::prophet")
def test_real_members_agree_with_prophet(real_data, built_once):
    pytest.importorskip("prophet")
    workspace = Workspace.open(built_once("monsoon", lambda folder: recipe(real_data, folder)))
    batches = member_problems(workspace, Question("EA", 10, hindcast=(2005, 2016)))
    members = some_members(batches, 100)
    ours = [fit_predict(*problem) for problem, _ in batches]
    theirs = [prophet_forecast(batches[batch][0], fit) for batch, fit in members]
    median, high = np.percentile(gaps(batches, members, ours, theirs), [50, 95])
    assert median < 0.01 and high < 0.05
