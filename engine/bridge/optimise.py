"""Gradient descent on the network, in epochs that can be saved and taken up again."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from .. import hardware
from .fitted import Arrays
from .network import Network

PAPER_WIDTH = 256
BETAS = (0.9, 0.95)
WEIGHT_DECAY = 0.05
WARM_UP = 0.05


class Batch(NamedTuple):
    fields: np.ndarray
    season: np.ndarray
    coefficients: np.ndarray


def schedule(step: int, steps: int) -> float:
    """The learning rate, as a part of its peak."""
    done = min((step + 0.5) / steps, 1)
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP) + 0.02, 1)


class Optimiser:
    """AdamW on the squared error of the EOF coefficients, warmed up and then decayed over `steps`."""

    def __init__(self, network: Network, learning_rate: float, steps: int) -> None:
        self.network, self.steps, self.step = network.to(hardware.device()), steps, 0
        # Each of a narrow network's sums has fewer terms, so it needs larger steps to move as far.
        self.peak = learning_rate * (PAPER_WIDTH / network.shape.width) ** 0.5
        self.precision = hardware.fast_precision(network.shape.width)
        self.adam = torch.optim.AdamW(
            network.parameters(), betas=BETAS, weight_decay=WEIGHT_DECAY, fused=True
        )

    def _loss(self, batch: Batch) -> Tensor:
        fields, season, coefficients = (torch.from_numpy(array).to(hardware.device()) for array in batch)
        return (self.network(fields, season, self.precision) - coefficients).square().sum(1).mean()

    def descend(self, batches: Iterable[Batch], seed: int) -> Iterator[int]:
        """Takes one step for each batch, and yields the steps taken in all."""
        torch.manual_seed(seed)
        self.network.train()
        for batch in batches:
            for group in self.adam.param_groups:
                group["lr"] = self.peak * schedule(self.step, self.steps)
            self.adam.zero_grad()
            self._loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0, foreach=True)
            self.adam.step()
            self.step += 1
            yield self.step

    def loss(self, batches: Iterable[Batch]) -> float:
        self.network.eval()
        with torch.no_grad():
            losses, counts = np.array([(float(self._loss(batch)), len(batch.season)) for batch in batches]).T
        return float(np.average(losses, weights=counts))

    def weights(self) -> Arrays:
        return {name: array.cpu().numpy().copy() for name, array in self.network.state_dict().items()}

    def state(self) -> Arrays:
        """All that `restore` needs to go on as if nothing had happened."""
        arrays = {f"weight.{name}": array for name, array in self.weights().items()}
        for index, moments in self.adam.state_dict()["state"].items():
            arrays |= {f"adam.{index}.{name}": array.cpu().numpy() for name, array in moments.items()}
        return arrays | {"step": np.array(self.step)}

    def restore(self, arrays: Arrays) -> None:
        weights, moments = {}, {}
        for key, array in arrays.items():
            kind, _, name = key.partition(".")
            if kind == "weight":
                weights[name] = torch.tensor(array)
            elif kind == "adam":
                index, name = name.split(".")
                moments.setdefault(int(index), {})[name] = torch.tensor(array)
        self.network.load_state_dict(weights)
        self.adam.load_state_dict({**self.adam.state_dict(), "state": moments})
        self.step = int(arrays["step"])
