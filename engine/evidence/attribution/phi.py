"""Φ made quick to evaluate many times: one season, one region, and weights that never change."""

import copy
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor, nn

from ...network import hardware
from ...network.blocks import PLAIN, Layer, Layers, Rules, linear, transform
from ...network.target import Target
from ...network.transformer import Modulation, Network, to_patches

# A narrower network is quick enough in float32.
FAST_WIDTH = 128
# Tokens times width in one batch on a CPU. It keeps a block's work in cache, and a cancel prompt.
BATCH_VALUES = 200_000


class Folded:
    """The network from its embedded patches to one number, with the season folded into the weights."""

    def __init__(self, network: Network, season: int, readout: Tensor, precision: torch.dtype) -> None:
        self.shape, self.precision = network.shape, precision
        place = hardware.device()
        with torch.no_grad():
            embedded = network.seasons.weight[season]
            self.embedding = network.embedding.weight.detach().to(place)
            self.projection = network.projection.weight.detach().to(place)
            self.constants = (torch.cat([embedded[None], network.positions]) * self.shape.bias).to(place)
            self.blocks: list[Layers] = []
            for block in network.blocks:
                first, second = block.modulations(embedded)
                self.blocks.append(
                    Layers(
                        self._entering(block.qkv, first),
                        self._leaving(block.mix, first),
                        self._entering(block.up, second),
                        self._leaving(block.down, second),
                    )
                )
            hidden, output = (network.head.get_parameter(f"{name}.weight") for name in ("hidden", "output"))
            self.readout = (readout @ output @ hidden).to(place)
            self.offset = float(readout @ network.head(torch.zeros_like(embedded)))

    def _layer(self, weight: Tensor, bias: Tensor) -> Layer:
        weight, bias = (part.to(hardware.device(), self.precision) for part in (weight, bias))
        return partial(linear, weight=weight, bias=bias)

    def _entering(self, layer: nn.Linear, by: Modulation) -> Layer:
        return self._layer(layer.weight * by.scale, layer(by.shift))

    def _leaving(self, layer: nn.Linear, by: Modulation) -> Layer:
        bias = layer.bias if self.shape.bias else 0.0
        return self._layer(layer.weight * by.gate[:, None], bias * by.gate)

    def from_tokens(self, patches: Tensor, rules: Rules = PLAIN) -> Tensor:
        tokens = nn.functional.pad(patches, (0, 0, 1, 0)) + self.constants
        return transform(tokens, self.blocks, self.shape.heads, rules) @ self.readout + self.offset


class Phi:
    """Φ = decode(encode(x)), where `encode` is linear and its code is far smaller than x.

    So IG's steps are multiples of one code, and a mask's Removal is the case's code less its Retention's.
    """

    def __init__(self, target: Target, precision: torch.dtype = torch.float32) -> None:
        self.target, self.precision, self.device = target, precision, hardware.device()
        self.weights = None if target.weights is None else target.weights.float().to(self.device)
        self.network, self.batch = None, 64
        if target.network is not None and target.readout is not None:
            self.network = Folded(target.network, target.season, target.readout.float(), precision)
            if self.device.type == "cpu":
                values = BATCH_VALUES * torch.get_num_threads()
                self.batch = min(max(1, values // self.network.constants.numel()), 256)

    def fast(self) -> "Phi":
        """The same function in reduced precision, or this very object where that would gain nothing."""
        if self.network is None or self.network.shape.width < FAST_WIDTH:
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

    def batches(self, rows: Tensor) -> Iterator[Tensor]:
        """The rows in batches of near equal size."""
        return iter(rows.tensor_split(-(-len(rows) // self.batch)))


def randomised(target: Target, seed: int = 0) -> Target:
    """The same model with each of its weight arrays shuffled, so that it knows nothing but their sizes."""
    generator = torch.Generator().manual_seed(seed)

    def shuffled(values: Tensor) -> Tensor:
        return values.flatten()[torch.randperm(values.numel(), generator=generator)].view(values.shape)

    network, weights = copy.deepcopy(target.network), copy.deepcopy(target.weights)
    if network is not None:
        network.load_state_dict({name: shuffled(array) for name, array in network.state_dict().items()})
    if weights is not None:
        weights[target.covered] = shuffled(weights[target.covered])
    return Target(network, target.season, target.readout, weights, target.offset, target.covered)
