import numpy as np
import pytest
from scipy.stats import ttest_1samp

from meiyu.engine.evidence.moisture import divergence, vapour_transport
from meiyu.engine.evidence.patterns import agreeing, pattern_correlation, significant

RADIUS, G = 6.371e6, 9.80665


def sphere(step):
    lats, lons = np.arange(-3.5, 60, step), np.arange(64.5, 160, step)
    return lats, lons, *np.radians(np.meshgrid(lats, lons, indexing="ij"))


def error(step):
    """q falls linearly with height and the wind does not change, so the integral is q(675 hPa) V Δp / g."""
    lats, lons, phi, lam = sphere(step)
    u, v = 10 * np.cos(phi) * np.sin(3 * lam), 5 * np.sin(2 * phi) * np.cos(lam)
    fields = {}
    for level in (850, 700, 500):
        fields |= {f"q{level}": np.full(u.shape, 2e-5 * (level - 400)), f"u{level}": u, f"v{level}": v}
    column = 2e-5 * (675 - 400) * 35000 / G
    east, north = vapour_transport(fields)
    np.testing.assert_allclose([east, north], [column * u, column * v], rtol=1e-12)
    # (1 / cos φ) ∂(sin 2φ cos φ)/∂φ = 2 cos 2φ - 2 sin² φ
    exact = 30 * np.cos(3 * lam) + 5 * np.cos(lam) * (2 * np.cos(2 * phi) - 2 * np.sin(phi) ** 2)
    exact *= column / RADIUS
    return np.abs(divergence(east, north, lats, lons) - exact).max() / np.abs(exact).max()


def test_transport_and_divergence_match_an_analytic_field_to_second_order():
    assert error(1.0) < 2e-3
    assert error(1.0) / error(0.5) == pytest.approx(4, rel=0.1)


def test_rotation_about_a_tilted_axis_has_no_divergence():
    lats, lons, phi, lam = sphere(1.0)
    u, v = 100 * np.sin(phi) * np.cos(lam), -100 * np.sin(lam)
    # Flat geometry would leave v tan φ / a, which reaches 1.7 of this scale.
    assert np.abs(divergence(u, v, lats, lons)).max() < 1e-3 * 100 / RADIUS


def test_a_pole_has_no_divergence_and_a_two_by_two_grid_has():
    found = divergence(np.ones((2, 2)), np.ones((2, 2)), np.array([89.0, 90]), np.array([0.0, 1]))
    assert np.isfinite(found).tolist() == [[True, True], [False, False]]
    assert np.isnan(divergence(np.ones((1, 2)), np.ones((1, 2)), np.array([0.0]), np.array([0.0, 1]))).all()


def test_the_mask_is_a_two_sided_t_test():
    samples = np.random.default_rng(0).normal(0.2, 1, (7, 30, 30))
    assert (significant(samples) == (ttest_1samp(samples, 0).pvalue < 0.20)).all()
    assert not significant(np.zeros((7, 2, 2))).any()


def test_six_of_seven_systems_must_share_the_sign_of_the_mean():
    columns = [[1] * 6 + [-1], [1] * 5 + [-1] * 2, [-1] * 7, [1] * 6 + [-9]]
    assert agreeing(np.array(columns, float).T).tolist() == [True, False, True, False]


def test_pattern_correlation_is_centred_weighted_by_area_and_skips_gaps():
    lats, a = np.array([0.0, 60]), np.array([[[1, -1, np.nan], [1, -1, 5]]])
    b = np.array([[[1, -1, 3], [-1, 1, np.nan]]])
    assert pattern_correlation(a, b + 100, lats) == pytest.approx((2 - 1) / (2 + 1))
    assert pattern_correlation(a, np.ones_like(a), lats) is None
