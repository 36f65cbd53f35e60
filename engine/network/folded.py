"""A trained network made quick to run many times: one season, one readout, and weights that never change."""

from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor, nn

from . import hardware
from .blocks import PLAIN, Layer, Layers, Rules, transform
from .kernels import linear
from .transformer import Block, Network


class Folded:
    """The network from its patches to one number, with the season's modulation folded into the weights."""

    @torch.no_grad()
    def __init__(self, network: Network, season: int, readout: Tensor, precision: torch.dtype) -> None:
        self.shape, self.precision = network.shape, precision
        place, embedded = hardware.device(), network.seasons.weight[season]
        self.embedding = network.embedding.weight.detach().to(place)
        self.projection = network.projection.weight.detach().to(place)
        self.constants = (torch.cat([embedded[None], network.positions]) * self.shape.bias).to(place)
        self.blocks = [self._layers(block, embedded) for block in network.blocks]
        hidden, output = (network.head.get_parameter(f"{name}.weight") for name in ("hidden", "output"))
        self.readout = (readout.to(output) @ output @ hidden).to(place)
        self.offset = float(readout.to(output) @ network.head(torch.zeros_like(embedded)))

    def _frozen(self, weight: Tensor, bias: Tensor) -> Layer:
        weight, bias = (part.to(hardware.device(), self.precision) for part in (weight, bias))
        return partial(linear, weight=weight, bias=bias)

    def _layers(self, block: Block, season: Tensor) -> Layers:
        def gated(layer: nn.Linear, gate: Tensor) -> Layer:
            return self._frozen(layer.weight * gate[:, None], (layer.bias if block.bias else 0.0) * gate)

        first, second = block.modulations(season)
        # Three maps, so that no work is done for a query or a gradient that is not wanted.
        parts = zip(block.qkv.weight.chunk(3), block.qkv(first.shift).chunk(3), strict=True)
        query, key, value = (
            self._frozen(weight * (first.scale * factor), bias * factor)
            for (weight, bias), factor in zip(parts, (block.query_scale, 1, 1), strict=True)
        )
        precision = self.precision

        def qkv(tokens: Tensor, asking: slice) -> Sequence[Tensor]:
            tokens = tokens.to(precision)
            return query(tokens[:, asking]), key(tokens), value(tokens)

        up = self._frozen(block.up.weight * second.scale, block.up(second.shift))
        return Layers(qkv, gated(block.mix, first.gate), up, gated(block.down, second.gate))

    def from_tokens(self, patches: Tensor, rules: Rules = PLAIN) -> Tensor:
        tokens = nn.functional.pad(patches, (0, 0, 1, 0)) + self.constants
        return transform(tokens, self.blocks, self.shape.heads, rules) @ self.readout + self.offset
