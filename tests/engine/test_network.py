from dataclasses import replace

import pytest
import torch
from support.attribution import SMALL
from support.plain import Plain, PlainPhi
from support.subjects import anomalies, random_target

from meiyu.cache.threads import threads
from meiyu.engine.evidence.attribution.phi import Phi, randomised
from meiyu.engine.network.transformer import Network, to_fields, to_patches

# Wide enough for the products to go through oneDNN.
WIDE = replace(SMALL, width=128, heads=4)


@pytest.mark.parametrize(
    "shape", [SMALL, WIDE, replace(SMALL, bias=False), replace(SMALL, rows=2, columns=2)]
)
def test_network_and_its_gradients_equal_the_plain_network(shape):
    network = random_target(shape).network
    plain = Plain(network)
    fields, seasons = anomalies(12, shape), torch.arange(12)
    ours, theirs = network(fields, seasons), plain(fields, seasons)
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    (ours.square().mean() + theirs.square().mean()).backward()
    for name, weight in network.named_parameters():
        expected = plain.get_parameter(name).grad.view(weight.shape)
        torch.testing.assert_close(weight.grad, expected, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("shape", [SMALL, WIDE, replace(SMALL, bias=False)])
def test_folded_phi_equals_the_plain_one(shape):
    target, fields = random_target(shape, linear=True), anomalies(9, shape)
    phi = Phi(target)
    phi.batch = 4
    torch.testing.assert_close(phi(fields), PlainPhi(target)(fields), atol=1e-5, rtol=1e-4)


def test_patches_go_back_to_their_cells():
    fields = anomalies(2, SMALL)
    assert torch.equal(to_fields(to_patches(fields, SMALL), SMALL), fields)


def test_input_reaches_the_cls_token_before_any_training():
    features = Network(SMALL).features(anomalies(8, SMALL), torch.zeros(8, dtype=torch.long))
    assert features.std(dim=0).mean() > 1e-3


def test_randomising_leaves_the_model_itself_alone():
    target, fields = random_target(SMALL, linear=True), anomalies(3, SMALL)
    before = Phi(target)(fields)
    assert not torch.allclose(Phi(randomised(target))(fields), before, atol=0.01)
    assert torch.equal(Phi(target)(fields), before)


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({}, 8),
        ({"SLURM_CPUS_PER_TASK": "3"}, 3),
        ({"NCPUS": "64"}, 8),
        ({"NCPUS": "4", "OMP_NUM_THREADS": "2"}, 2),
        ({"OMP_NUM_THREADS": "0", "NSLOTS": "many"}, 8),
    ],
)
def test_threads_follow_affinity_and_scheduler(monkeypatch, environment, expected):
    monkeypatch.setattr("os.environ", environment | {"PATH": ""})
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    assert threads() == expected
