"""Φ made quick to evaluate many times."""

import copy
from functools import cached_property

import torch
from torch import Tensor

from ...network import hardware
from ...network.folded import Folded
from ...network.kernels import linear
from ...network.target import Target
from ...network.transformer import to_patches

# A narrower network is quick enough in float32.
FAST_WIDTH = 128
# Tokens times width in one batch, for each thread. It keeps a block's work in cache, and a cancel prompt.
BATCH_VALUES = 200_000
LARGEST_BATCH = 256


class Phi:
    """Φ = decode(encode(x)), where `encode` is linear and its code is far smaller than x.

    So IG's steps are multiples of one code, and a mask's Removal is the case's code less its Retention's.
    """

    def __init__(self, target: Target, precision: torch.dtype = torch.float32) -> None:
        self.target, self.precision, self.device = target, precision, hardware.device()
        self.weights = None if target.weights is None else target.weights.float().to(self.device)
        self.batch = 64
        if target.network is not None and self.device.type == "cpu":
            fitting = BATCH_VALUES * torch.get_num_threads() // target.network.positions.numel()
            self.batch = min(max(1, fitting), LARGEST_BATCH)

    @cached_property
    def network(self) -> Folded | None:
        target = self.target
        if target.network is None or target.readout is None:
            return None
        return Folded(target.network, target.season, target.readout, self.precision)

    def fast(self) -> "Phi":
        """The same function in reduced precision, or this very object where that would gain nothing."""
        if self.target.network is None or self.target.network.shape.width < FAST_WIDTH:
            return self
        precision = hardware.fast_precision()
        return self if precision == self.precision else Phi(self.target, precision)

    def encode(self, fields: Tensor) -> Tensor:
        """(batch, code): the embedded patches, and last the linear part's sum."""
        if self.weights is None:
            direct = fields.new_zeros(len(fields), 1)
        else:
            direct = fields.flatten(1) @ self.weights.reshape(-1, 1)
        if self.network is None:
            return direct
        patches = linear(to_patches(fields, self.network.shape), self.network.embedding)
        return torch.cat([patches.flatten(1), direct], dim=1)

    def decode(self, codes: Tensor) -> Tensor:
        value = codes[:, -1] + self.target.offset
        if self.network is None:
            return value
        projection = self.network.projection.to(self.precision)
        patches = codes[:, :-1].unflatten(1, (-1, projection.shape[1]))
        return value + self.network.from_tokens(linear(patches, projection))

    def __call__(self, fields: Tensor) -> Tensor:
        """Φ of each of the fields, which are on (batch, predictor, lat, lon)."""
        return torch.cat([self.decode(self.encode(part)) for part in self.batches(fields)])

    def batches(self, rows: Tensor) -> tuple[Tensor, ...]:
        """The rows in batches of near equal size."""
        return rows.tensor_split(-(-len(rows) // self.batch))


def randomised(target: Target, seed: int = 0) -> Target:
    """The same model with each of its weight arrays shuffled, so that it knows nothing but their sizes."""
    generator = torch.Generator().manual_seed(seed)

    def shuffled(values: Tensor) -> Tensor:
        return values.flatten()[torch.randperm(values.numel(), generator=generator)].view(values.shape)

    network, weights = copy.deepcopy(target.network), copy.deepcopy(target.weights)
    if network is not None:
        network.load_state_dict({name: shuffled(array) for name, array in network.state_dict().items()})
    if weights is not None:
        # Shuffling keeps their mean, and with one predictor a shared sign can be most of what was learnt.
        signs = 2 * torch.randint(2, (int(target.covered.sum()),), generator=generator) - 1
        weights[target.covered] = shuffled(weights[target.covered]) * signs.to(weights)
    return Target(network, target.season, target.readout, weights, target.offset, target.covered)
