"""Gradient descent on the network, in epochs that can be saved and taken up again."""

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

# The function, since the class of that name imports the compiler, which takes seconds.
from torch.optim.adamw import adamw

from ...network import hardware
from ...network.transformer import Network
from ..fitted import Arrays

PAPER_WIDTH = 256
# In a narrower network the matrix products are too small a part of a step for bfloat16 to pay.
FAST_WIDTH = 64
BETAS = (0.9, 0.95)
WEIGHT_DECAY = 0.05
WARM_UP = 0.05
# The pull on a weak predictor, in units of the gradient that chance alone gives among the samples.
SHRINKAGE = 0.8


class Batch(NamedTuple):
    fields: np.ndarray
    season: np.ndarray
    coefficients: np.ndarray


def schedule(step: int, steps: int) -> float:
    """The learning rate, as a part of its peak."""
    done = min((step + 0.5) / steps, 1)
    return min(done / WARM_UP, (1 - done) / (1 - WARM_UP) + 0.02, 1)


class Optimiser:
    """AdamW on the squared error of the EOF coefficients, warmed up and then decayed over `steps`.

    The fewer the training `samples`, the harder weak predictors are shrunk.
    """

    def __init__(self, network: Network, learning_rate: float, steps: int, samples: float = math.inf) -> None:
        self.network, self.steps, self.step = network.to(hardware.device()), steps, 0
        self.samples, width = samples, network.shape.width
        # Each of a narrow network's sums has fewer terms, so it needs larger steps to move as far.
        self.peak = learning_rate * (PAPER_WIDTH / width) ** 0.5
        self.precision = hardware.fast_precision() if width >= FAST_WIDTH else torch.float32
        self.parameters = dict(network.named_parameters())
        self.moments = {
            kind: {name: torch.zeros_like(weight) for name, weight in self.parameters.items()}
            for kind in ("mean", "square")
        }

    def _loss(self, batch: Batch) -> Tensor:
        fields, season, coefficients = (torch.from_numpy(array).to(hardware.device()) for array in batch)
        return (self.network(fields, season, self.precision) - coefficients).square().sum(1).mean()

    def descend(self, batches: Iterable[Batch], seed: int) -> Iterator[int]:
        """Takes one step for each batch, and yields the steps taken in all."""
        torch.manual_seed(seed)
        self.network.train()
        for batch in batches:
            rate = self.peak * schedule(self.step, self.steps)
            gradients = torch.autograd.grad(self._loss(batch), list(self.parameters.values()))
            with torch.no_grad():
                self._update([gradient.contiguous() for gradient in gradients], rate)
                self._shrink(rate * SHRINKAGE * min(len(batch.season) / self.samples, 0.25) ** 0.5)
            self.step += 1
            yield self.step

    def _update(self, gradients: list[Tensor], rate: float) -> None:
        counts = torch.full((len(gradients),), float(self.step), device=hardware.device())
        adamw(
            list(self.parameters.values()),
            gradients,
            list(self.moments["mean"].values()),
            list(self.moments["square"].values()),
            [],
            list(counts.unbind()),
            fused=True,
            # Dividing by this clips the gradient to a length of 1.
            grad_scale=torch.nn.utils.get_total_norm(gradients, foreach=True).clamp(min=1),
            amsgrad=False,
            beta1=BETAS[0],
            beta2=BETAS[1],
            lr=rate,
            weight_decay=WEIGHT_DECAY,
            eps=1e-8,
            maximize=False,
        )

    def _shrink(self, pull: float) -> None:
        """A group lasso on each predictor's part of the patch embedding, which spares the strongest.

        Without it a short record's chance correlations give every predictor a share of the forecast.
        """
        shape = self.network.shape
        groups = self.network.embedding.weight.view(-1, shape.predictors, shape.patch**2)
        size = groups.square().mean(dim=(0, 2), keepdim=True).sqrt().clamp(min=1e-9)
        groups *= (1 - pull * (1 / size - 1 / size.max())).clamp(min=0.5)

    def loss(self, batches: Iterable[Batch]) -> float:
        self.network.eval()
        with torch.no_grad():
            losses, counts = np.array([(float(self._loss(batch)), len(batch.season)) for batch in batches]).T
        return float(np.average(losses, weights=counts))

    def weights(self) -> Arrays:
        return {name: array.cpu().numpy().copy() for name, array in self.network.state_dict().items()}

    def _tensors(self) -> dict[str, Tensor]:
        kinds = {"weight": self.parameters, **self.moments}
        return {f"{kind}.{name}": each.detach() for kind in kinds for name, each in kinds[kind].items()}

    def state(self) -> Arrays:
        """All that `restore` needs to go on as if nothing had happened."""
        arrays = {name: tensor.cpu().numpy().copy() for name, tensor in self._tensors().items()}
        return arrays | {"step": np.array(self.step)}

    def restore(self, arrays: Arrays) -> None:
        for name, tensor in self._tensors().items():
            tensor.copy_(torch.tensor(arrays[name]))
        self.step = int(arrays["step"].item())
