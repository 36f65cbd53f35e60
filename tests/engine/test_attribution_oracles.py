"""Our three methods against the libraries that define them. Errors are relative, in the L2 norm."""

from dataclasses import replace

import pytest
from support import peers
from support.attribution import SMALL
from support.plain import PlainPhi
from support.subjects import anomalies, random_target

from meiyu.engine.evidence.attribution.gradients import guided_path, integrated_gradients
from meiyu.engine.evidence.attribution.lrp import lrp
from meiyu.engine.evidence.attribution.phi import Phi

pytestmark = pytest.mark.slow

WIDE = replace(SMALL, width=128, heads=4, depth=6)


def need(package):
    if not peers.installed(package):
        pytest.skip(f"{package} is not installed; see benchmarks/requirements-no-deps.txt")


def error(ours, theirs):
    return float((ours - theirs).norm() / theirs.norm())


@pytest.mark.parametrize(("exact", "tolerance"), [(True, 1e-4), (False, 2e-2)])
def test_ig_matches_captum(exact, tolerance):
    need("captum")
    target, fields = random_target(WIDE, linear=True), anomalies(3, WIDE)
    ours = integrated_gradients(Phi(target), fields, exact=exact)
    assert error(ours, peers.captum_ig(PlainPhi(target), fields)) < tolerance


@pytest.mark.parametrize("settings", [{}, {"steps": 30, "fraction": 0.1, "max_dist": 0.3}, {"max_dist": 0}])
def test_guided_ig_matches_saliency(settings):
    need("saliency")
    target, fields = random_target(SMALL, linear=True), anomalies(2, SMALL)
    fields[1, 0, :9] = 0
    for ours, field in zip(guided_path(Phi(target), fields, **settings), fields, strict=True):
        assert error(ours, peers.saliency_gig(PlainPhi(target), field, **settings)) < 1e-2


@pytest.mark.parametrize("gamma", [0, 0.25, 2])
@pytest.mark.parametrize("shape", [SMALL, WIDE, replace(SMALL, bias=False)])
def test_gamma_and_epsilon_rules_match_zennit(shape, gamma):
    need("zennit")
    target, fields = random_target(shape), anomalies(3, shape)
    assert error(lrp(Phi(target), fields, gamma=gamma), peers.zennit_lrp(target, fields, gamma)) < 1e-4
