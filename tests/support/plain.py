"""The network as one would first write it: eager float32 modules, every token through every block.

It is what the peers run, and the tests' oracle. It shares weights with the product's network, and no code.
"""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional

from meiyu.engine.network.target import Target
from meiyu.engine.network.transformer import Network, Shape

PAPER = Shape(predictors=13, rows=64, columns=96, outputs=512)


class Attention(nn.Module):
    def forward(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        return functional.scaled_dot_product_attention(query, key, value)


class PlainBlock(nn.Module):
    def __init__(self, block: nn.Module, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.qkv, self.mix, self.up, self.down = block.qkv, block.mix, block.up, block.down
        self.modulation = block.modulation
        self.norm = nn.RMSNorm(shape.width, eps=1e-6, elementwise_affine=False)
        self.attention, self.gelu = Attention(), nn.GELU()

    def forward(self, tokens: Tensor, season: Tensor) -> Tensor:
        modulation = self.modulation(functional.silu(season) / self.shape.width**0.5)
        shift, scale, gate, shift2, scale2, gate2 = modulation.chunk(6, dim=-1)
        mixed = self.qkv(self.norm(tokens) * (1 + scale) + shift * self.shape.bias)
        query, key, value = mixed.unflatten(-1, (3, self.shape.heads, -1)).permute(2, 0, 3, 1, 4)
        tokens = tokens + (1 + gate) * self.mix(self.attention(query, key, value).transpose(1, 2).flatten(2))
        hidden = self.gelu(self.up(self.norm(tokens) * (1 + scale2) + shift2 * self.shape.bias))
        return tokens + (1 + gate2) * self.down(hidden)


class Plain(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        network = copy.deepcopy(network)
        shape = self.shape = network.shape
        bottleneck = network.embedding.out_features
        self.embedding = nn.Conv2d(shape.predictors, bottleneck, shape.patch, shape.patch, bias=False)
        self.projection = nn.Conv2d(bottleneck, shape.width, 1, bias=False)
        for ours, theirs in ((network.embedding, self.embedding), (network.projection, self.projection)):
            theirs.weight.data = ours.weight.data.view(theirs.weight.shape)
        self.seasons, self.positions = network.seasons, network.positions
        self.blocks = nn.ModuleList(PlainBlock(block, shape) for block in network.blocks)
        self.norm = nn.RMSNorm(shape.width, eps=1e-6, elementwise_affine=False)
        self.dropout, self.head = network.dropout, network.head

    def forward(self, fields: Tensor, season: Tensor) -> Tensor:
        shape = self.shape
        fields = functional.pad(fields, (0, -shape.columns % shape.patch, 0, -shape.rows % shape.patch))
        patches = self.projection(self.embedding(fields)).flatten(2).mT + self.positions * shape.bias
        embedded = self.seasons(season)[:, None]
        tokens = torch.cat([embedded * shape.bias, patches], dim=1)
        for block in self.blocks:
            tokens = block(tokens, embedded)
        return self.head(self.dropout(self.norm(tokens[:, 0])))


class PlainPhi(nn.Module):
    """A target's Φ through the plain network."""

    def __init__(self, target: Target) -> None:
        super().__init__()
        self.target, self.network = target, Plain(target.network)
        self.eval().requires_grad_(False)

    def forward(self, fields: Tensor) -> Tensor:
        target = self.target
        value = (
            self.network(fields, torch.full((len(fields),), target.season, device=fields.device))
            @ target.readout
        )
        if target.weights is not None:
            value = value + (fields * target.weights).sum((1, 2, 3))
        return value + target.offset
