from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import stats
from support.attribution import CASE, SMALL, GivenBridge
from support.plain import PlainPhi
from support.subjects import anomalies, random_target

from meiyu.cache.errors import Cancelled, UsageError
from meiyu.engine.evidence.attribution import gradients
from meiyu.engine.evidence.attribution.explain import explain
from meiyu.engine.evidence.attribution.lrp import gamma_rule, lrp
from meiyu.engine.evidence.attribution.phi import Phi
from meiyu.engine.evidence.attribution.relevance import Grid, spearman

ALL = ("lrp", "ig", "gig")


def grid(predictors, lats, lons):
    return Grid(np.array(lats), np.array(lons), np.ones((predictors, len(lats), len(lons)), bool))


@pytest.mark.parametrize("linear", [False, True])
def test_lrp_conserves_relevance_without_biases(linear):
    shape = replace(SMALL, bias=False)
    target, fields = random_target(shape, linear=linear), anomalies(6, shape)
    values = PlainPhi(target)(fields)
    assert values.abs().max() > 0.1
    torch.testing.assert_close(lrp(Phi(target), fields).sum((1, 2, 3)), values, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize("sign", [1, -1])
def test_gamma_rule_boosts_contributions_with_the_outputs_sign(sign):
    # Contributions 3, -2 and 1 become 3.75, -2 and 1.25, which sum to 3.
    inputs, weight = sign * torch.tensor([[-1.0, 2, 1]]), torch.tensor([[-3.0, -1, 1]])
    relevance = gamma_rule(inputs, weight, inputs @ weight.T, torch.tensor([[6.0]]), 0.25)
    assert relevance[0].tolist() == pytest.approx([7.5, -4, 2.5])


def test_ig_adds_steps_until_it_sums_to_the_change(monkeypatch):
    monkeypatch.setattr(gradients, "IG_STEPS", 2)
    phi, fields = Phi(random_target(SMALL)), 6 * anomalies(1, SMALL)
    change = float(phi(fields) - phi(0 * fields))
    assert float(gradients.path_integral(phi, fields, 2).sum()) != pytest.approx(change, rel=0.01)
    assert float(gradients.integrated_gradients(phi, fields).sum()) == pytest.approx(change, rel=0.01)


def test_guided_ig_with_no_slack_is_plain_ig():
    phi, fields = Phi(random_target(SMALL, linear=True)), anomalies(2, SMALL)
    straight = gradients.path_integral(phi, fields, 50)
    assert (gradients.guided_path(phi, fields, max_dist=0) - straight).norm() < 0.01 * straight.norm()


def test_explanation_of_an_ensemble():
    target, fields = random_target(SMALL, linear=True), anomalies(3, SMALL)
    result = explain(GivenBridge(target, {2026: fields}), CASE, ALL)
    assert result.target == pytest.approx(float(PlainPhi(target)(fields).mean()), abs=1e-5)
    change = result.target - result.climatology
    assert result.methods["ig"].total == pytest.approx(change, rel=0.01)
    assert result.methods["gig"].total == pytest.approx(change, abs=0.01)
    assert [(pair.first, pair.second) for pair in result.agreement] == [
        ("lrp", "ig"),
        ("lrp", "gig"),
        ("ig", "gig"),
    ]
    alone = [
        explain(GivenBridge(target, {2026: field[None]}), CASE, ["lrp"]).methods["lrp"] for field in fields
    ]
    together = result.methods["lrp"]
    np.testing.assert_allclose(together.relevance, sum(each.relevance for each in alone) / 3, atol=1e-7)
    assert together.system_shares["s1"] == pytest.approx(alone[1].shares, abs=1e-5)
    assert together.total + together.remainder == pytest.approx(result.target)
    assert sum(together.shares.values()) == pytest.approx(1)
    assert alone[0].system_agreement == []


@pytest.mark.parametrize("sign", [1, -1])
def test_shares_count_only_what_supports_the_forecasts_sign(sign):
    weights = torch.tensor([3.0, 1, -2])[:, None, None].expand(3, 14, 19) / (14 * 19)
    target = replace(random_target(SMALL), network=None, readout=None, weights=weights, offset=0.0)
    result = explain(GivenBridge(target, {2026: sign * np.ones((1, 3, 14, 19))}), CASE, ALL)
    assert result.target == pytest.approx(2 * sign, abs=1e-4)
    for attribution in result.methods.values():
        assert attribution.shares == pytest.approx({"p0": 0.75, "p1": 0.25, "p2": 0})
        assert attribution.patch_edges is None


def test_a_system_is_compared_with_the_others_and_not_with_itself():
    target = replace(random_target(SMALL, linear=True), network=None, readout=None)
    field = anomalies(1, SMALL)
    result = explain(GivenBridge(target, {2026: torch.cat([3 * field, -field])}), CASE, ["lrp"])
    assert [pair.cosine for pair in result.methods["lrp"].system_agreement] == pytest.approx([-1, -1])


def test_climatology_has_nothing_to_explain():
    target = random_target(replace(SMALL, bias=False))
    result = explain(GivenBridge(target, {2026: np.zeros((1, 3, 14, 19))}), CASE, ALL)
    assert result.near_zero
    for attribution in result.methods.values():
        assert not attribution.relevance.any()
        assert set(attribution.shares.values()) == {0}


def test_shares_and_cosine_weigh_by_area():
    cells = grid(2, [0, 60], [0])
    assert cells.shares(np.array([[[1], [0]], [[0], [1]]])) == pytest.approx([2 / 3, 1 / 3])
    assert cells.cosine(np.array([[[1], [1]]]), np.array([[[1], [-1]]])) == pytest.approx(1 / 3)


def test_spearman_shares_ranks_between_ties():
    first, second = np.array([0.1, 0, 0, 0.5, 0.4]), np.array([0.3, 0.1, 0.2, 0.2, 0.2])
    assert spearman(first, second) == pytest.approx(stats.spearmanr(first, second).statistic)


def test_patch_edges_tell_blocks_from_a_ramp():
    ramp = np.add.outer(np.arange(8.0), np.arange(8.0))[None]
    blocks = ramp + 2 * np.add.outer(np.arange(8) // 4, np.arange(8) // 4)
    edges = grid(1, range(8), range(8)).patch_edges(blocks, ramp, 4)
    assert (edges.relevance, edges.support) == (3, 1)


@pytest.mark.parametrize("method", ALL)
def test_every_method_can_be_cancelled(method):
    def cancel(step):
        if step.label != "Loading the model":
            raise Cancelled

    with pytest.raises(Cancelled):
        explain(GivenBridge(random_target(SMALL), {2026: anomalies(1, SMALL)}), CASE, [method], cancel)


def test_unknown_method_is_named():
    with pytest.raises(UsageError, match=r"'shap'.*lrp, ig, gig"):
        explain(GivenBridge(None, {}), CASE, ["shap"])


def test_an_agreement_near_its_threshold_is_redone_in_float32(monkeypatch):
    bridge = GivenBridge(random_target(SMALL), {2026: anomalies(1, SMALL)})

    def cosine():
        return explain(bridge, CASE, ["lrp", "ig"]).agreement[0].cosine

    exact = cosine()
    monkeypatch.setattr(Phi, "fast", lambda phi: Phi(phi.target, torch.bfloat16))
    monkeypatch.setattr("meiyu.engine.evidence.attribution.explain.AGREEING_COSINE", -2)
    rough = cosine()
    assert 0 < abs(rough - exact) < 0.01
    monkeypatch.setattr("meiyu.engine.evidence.attribution.explain.AGREEING_COSINE", (rough + exact) / 2)
    assert cosine() == exact
