from dataclasses import replace

import numpy as np
import pytest
import torch
from support.attribution import SMALL
from support.subjects import anomalies

from meiyu.engine.bridge.network import Network
from meiyu.engine.bridge.optimise import Batch, Optimiser


def samples(count, seed):
    fields = anomalies(count, SMALL, seed).numpy()
    coefficients = np.zeros((count, SMALL.outputs), np.float32)
    coefficients[:, 0] = 2 * fields[:, 1].mean(axis=(1, 2))
    return Batch(fields, np.arange(count) % 12, coefficients)


def started(shape, steps):
    torch.manual_seed(0)
    return Optimiser(Network(shape), 1e-3, steps)


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_a_few_steps_learn_a_simple_signal(precision):
    optimiser, held_out = started(SMALL, 50), samples(64, 99)
    optimiser.precision = precision
    list(optimiser.descend((samples(32, step) for step in range(50)), 0))
    assert optimiser.loss([held_out]) < 0.2 * held_out.coefficients[:, 0].var()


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
