"""CCA and the scores against other people's implementations."""

import numpy as np
import pytest
import xarray as xr

from meiyu.engine.bridge.inputs.scaling import principal
from meiyu.engine.bridge.models import kernels
from meiyu.engine.bridge.models.baselines import cca_coefficients
from meiyu.engine.skill import scores


def test_leaving_rows_out_equals_fitting_without_them():
    generator = np.random.default_rng(0)
    x, y, kept = generator.normal(size=(20, 50)), generator.normal(size=(20, 3)), np.arange(20) % 4 > 0
    dual = kernels.solve(kernels.invert(x @ x.T, 2.0), y, np.stack([np.ones(20, bool), kept]))[1]
    primal = np.linalg.solve(x[kept].T @ x[kept] + 2 * np.eye(50), x[kept].T @ y[kept])
    assert x.T @ dual == pytest.approx(primal, abs=1e-5)


def test_corrections_give_each_variant_from_the_full_fit():
    generator = np.random.default_rng(0)
    x, y, new = (generator.normal(size=shape) for shape in ((20, 50), (20, 3), (4, 50)))
    left_out = np.array([np.isin(np.arange(20), rows) for rows in ([], range(7), range(5, 9))])
    inverse, variant = kernels.invert(x @ x.T, 2.0), np.array([2, 0, 1, 2])
    likeness = kernels.corrected(new @ x.T, kernels.corrections(inverse, left_out), left_out, variant)
    for case, found, out in zip(new, likeness @ inverse @ y, left_out[variant], strict=True):
        primal = np.linalg.solve(x[~out].T @ x[~out] + 2 * np.eye(50), x[~out].T @ y[~out])
        assert found == pytest.approx(case @ primal, abs=1e-5)


def test_the_eofs_of_a_large_grid_are_numpys():
    rows = np.random.default_rng(0).normal(size=(6, 9000)).astype(np.float32)
    series, sizes, patterns = principal(rows, 6)
    assert sizes == pytest.approx(np.linalg.svd(rows.astype(float), compute_uv=False))
    np.testing.assert_allclose(series * sizes @ patterns, rows, atol=1e-9)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_cca_matches_xeofs():
    xeofs = pytest.importorskip("xeofs")
    generator = np.random.default_rng(0)
    shared = generator.normal(size=(35, 4))
    x, y = (shared @ generator.normal(size=(4, n)) + generator.normal(size=(35, n)) for n in (20, 12))
    x, y = x - x[:30].mean(0), y - y[:30].mean(0)
    ours = x[30:] @ x[:30].T @ cca_coefficients(principal(x[:30], 6), principal(y[:30], 5), 6, 5, 3)

    def array(values, name):
        return xr.DataArray(values, {"time": np.arange(len(values)), name: np.arange(values.shape[1])})

    # Its PCA is a randomised one that draws on the global generator, whatever `random_state` is.
    np.random.seed(0)
    model = xeofs.cross.CCA(n_modes=3, use_pca=True, n_pca_modes=[6, 5], solver="full", random_state=0)
    model.fit(array(x[:30], "cell"), array(y[:30], "point"), "time")
    theirs = model.inverse_transform(Y=model.predict(array(x[30:], "cell")))
    assert ours == pytest.approx(theirs.transpose("time", "point").values, abs=1e-6)


@pytest.mark.slow
def test_scores_match_xskillscore():
    peer = pytest.importorskip("xskillscore")
    generator = np.random.default_rng(0)
    fcst, noise = generator.normal(size=(2, 200))
    obs = fcst + noise
    chances, tercile = generator.dirichlet([2, 2, 2], 200).round(1), np.digitize(obs, [-0.6, 0.6])
    chances[:, 1] = 1 - chances[:, 0] - chances[:, 2]

    def array(values):
        return xr.DataArray(values, dims=("point", "category")[: np.ndim(values)])

    assert scores.acc(fcst, obs) == pytest.approx(float(peer.pearson_r(array(fcst), array(obs))))
    weak = scores.acc(fcst[:20], noise[:20] + fcst[:20] / 2)
    two_sided = peer.pearson_r_p_value(array(fcst[:20]), array(noise[:20] + fcst[:20] / 2))
    assert scores.correlation_p(weak, np.array(20)) == pytest.approx(float(two_sided) / 2)
    theirs = peer.rps(array(np.eye(3)[tercile]), array(chances), None, "point", input_distributions="p")
    assert scores.rps(chances, tercile).mean() == pytest.approx(float(theirs))
    area = peer.roc(array((tercile == 0) * 1.0), array(chances[:, 0]), dim="point")
    assert scores.roc_area(chances[:, 0], tercile == 0) == pytest.approx(float(area))
