from dataclasses import replace

import numpy as np
import pytest
import torch
from support.attribution import SMALL
from support.subjects import anomalies

from meiyu.engine.bridge.training.optimise import BETAS, WEIGHT_DECAY, Batch, Optimiser, schedule
from meiyu.engine.network.transformer import Network


def samples(count, seed):
    fields = anomalies(count, SMALL, seed).numpy()
    coefficients = np.zeros((count, SMALL.outputs), np.float32)
    coefficients[:, 0] = 2 * fields[:, 1].mean(axis=(1, 2))
    return Batch(fields, np.arange(count) % 12, coefficients)


def started(shape, steps, **options):
    torch.manual_seed(0)
    return Optimiser(Network(shape), 1e-3, steps, **options)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_a_few_steps_learn_a_simple_signal(precision):
    optimiser, held_out = started(SMALL, 50), samples(64, 99)
    optimiser.precision = precision
    list(optimiser.descend((samples(32, step) for step in range(50)), 0))
    assert optimiser.loss([held_out]) < 0.2 * held_out.coefficients[:, 0].var()


def test_a_step_is_torchs_own_clipped_adamw():
    shape, batch = replace(SMALL, dropout=0), samples(16, 0)
    batch.coefficients[:] *= 20
    ours, theirs = started(shape, 3), started(shape, 3)
    list(ours.descend([batch] * 3, 0))
    adam = torch.optim.AdamW(theirs.network.parameters(), betas=BETAS, weight_decay=WEIGHT_DECAY)
    for step in range(3):
        adam.param_groups[0]["lr"] = theirs.peak * schedule(step, 3)
        adam.zero_grad()
        theirs._loss(batch).backward()
        assert torch.nn.utils.clip_grad_norm_(theirs.network.parameters(), 1) > 1
        adam.step()
    for name in ("embedding.weight", "blocks.0.up.weight", "head.output.bias"):
        np.testing.assert_allclose(ours.weights()[name], theirs.weights()[name], atol=1e-5)


def test_a_short_record_shrinks_the_predictors_that_carry_nothing():
    batch = samples(64, 0)
    batch.coefficients[:, 0] += 0.2 * np.random.default_rng(0).standard_normal(64)

    def idle_share(**options):
        optimiser = started(SMALL, 40, **options)
        list(optimiser.descend([batch] * 40, 0))
        sizes = np.square(optimiser.weights()["embedding.weight"].reshape(-1, 3, 16)).sum(axis=(0, 2))
        return 1 - sizes[1] / sizes.sum()

    assert idle_share(samples=64) < 0.5 * idle_share()


@pytest.mark.parametrize("width", [32, 128])
def test_same_seed_gives_the_same_weights_also_after_a_restore(width):
    shape, batch = replace(SMALL, width=width), [samples(16, 0)] * 2
    whole, first, second = (started(shape, 4) for _ in range(3))
    list(whole.descend(batch, 1)), list(whole.descend(batch, 2)), list(first.descend(batch, 1))
    second.restore(first.state())
    list(second.descend(batch, 2))
    for name, weight in whole.weights().items():
        np.testing.assert_array_equal(second.weights()[name], weight)
    assert not np.array_equal(first.weights()["positions"], whole.weights()["positions"])
