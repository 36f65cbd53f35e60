"""The vision transformer that turns a season's circulation into the coefficients of rain's EOFs."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

NORM_EPSILON = 1e-6

Layer = Callable[[Tensor], Tensor]


@dataclass(frozen=True)
class Shape:
    predictors: int
    rows: int
    columns: int
    outputs: int
    patch: int = 8
    width: int = 256
    depth: int = 6
    heads: int = 8
    dropout: float = 0.1
    bias: bool = True
    """False leaves out every added constant, so that relevance is conserved exactly."""

    @property
    def grid(self) -> tuple[int, int]:
        """Patches down and across."""
        return -(-self.rows // self.patch), -(-self.columns // self.patch)


def to_patches(fields: Tensor, shape: Shape) -> Tensor:
    """(batch, predictor, lat, lon) -> (batch, patch, value), padded with climatology to whole patches."""
    (down, across), side = shape.grid, shape.patch
    padding = (0, across * side - shape.columns, 0, down * side - shape.rows)
    if any(padding):
        fields = functional.pad(fields, padding)
    cut = fields.reshape(-1, shape.predictors, down, side, across, side)
    return cut.permute(0, 2, 4, 1, 3, 5).reshape(len(fields), down * across, -1)


def to_fields(patches: Tensor, shape: Shape) -> Tensor:
    """The inverse of `to_patches`."""
    (down, across), side = shape.grid, shape.patch
    cut = patches.reshape(-1, down, across, shape.predictors, side, side).permute(0, 3, 1, 4, 2, 5)
    return cut.reshape(-1, shape.predictors, down * side, across * side)[..., : shape.rows, : shape.columns]


def rms_norm(tokens: Tensor) -> Tensor:
    return functional.rms_norm(tokens, tokens.shape[-1:], eps=NORM_EPSILON)


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, bias = shape.width, shape.bias
        self.heads, self.bias = shape.heads, bias
        self.qkv = nn.Linear(width, 3 * width, bias)
        self.mix = nn.Linear(width, width, bias)
        self.up = nn.Linear(width, 4 * width, bias)
        self.down = nn.Linear(4 * width, width, bias)
        # Starting from no modulation leaves the gates open, so the input reaches the CLS token at once.
        self.modulation = nn.Linear(width, 6 * width, bias=False)
        nn.init.zeros_(self.modulation.weight)

    def conditioned(self, season: Tensor) -> tuple["Modulation", "Modulation"]:
        """The modulation of the attention and of the feed-forward half, from the season's embedding."""
        parts = self.modulation(functional.silu(season) / season.shape[-1] ** 0.5).chunk(6, dim=-1)
        first, second = (
            Modulation(shift * self.bias, 1 + scale, 1 + gate)
            for shift, scale, gate in (parts[:3], parts[3:])
        )
        return first, second

    def forward(self, tokens: Tensor, season: Tensor, last: bool) -> Tensor:
        first, second = self.conditioned(season)
        mixed = self.qkv(torch.addcmul(first.shift, rms_norm(tokens), first.scale))
        query, key, value = mixed.unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if last:
            tokens, query = tokens[:, :1], query[:, :, :1]
        attended = functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)
        tokens = torch.addcmul(tokens, first.gate, self.mix(attended))
        hidden = functional.gelu(self.up(torch.addcmul(second.shift, rms_norm(tokens), second.scale)))
        return torch.addcmul(tokens, second.gate, self.down(hidden))


class Modulation(NamedTuple):
    shift: Tensor
    scale: Tensor
    gate: Tensor


class Network(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        width, bottleneck = shape.width, shape.width // 2
        # A convolution whose stride is its size is one linear map of each patch.
        self.embedding = nn.Linear(shape.predictors * shape.patch**2, bottleneck, bias=False)
        self.projection = nn.Linear(bottleneck, width, bias=False)
        self.seasons = nn.Embedding(12, width)
        self.positions = nn.Parameter(torch.randn(shape.grid[0] * shape.grid[1], width))
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.depth))
        self.dropout = nn.Dropout(shape.dropout)
        self.head = nn.Sequential(
            OrderedDict(
                hidden=nn.Linear(width, width, shape.bias), output=nn.Linear(width, shape.outputs, shape.bias)
            )
        )
        for layer in (self.embedding, self.projection):
            nn.init.normal_(layer.weight, std=layer.in_features**-0.5)
        # Seasons start alike, so what one season teaches holds for the others until the data say otherwise.
        with torch.no_grad():
            self.seasons.weight.mul_(0.05).add_(0.3 * torch.randn(width))

    def features(self, fields: Tensor, season: Tensor) -> Tensor:
        """The CLS token after the last norm, for fields on (batch, predictor, lat, lon)."""
        embedded = self.seasons(season)[:, None]
        patches = self.projection(self.embedding(to_patches(fields, self.shape)))
        tokens = torch.cat([embedded * self.shape.bias, patches + self.positions * self.shape.bias], dim=1)
        for block in self.blocks:
            tokens = block(tokens, embedded, block is self.blocks[-1])
        return rms_norm(tokens[:, 0])

    def forward(self, fields: Tensor, season: Tensor) -> Tensor:
        return self.head(self.dropout(self.features(fields, season)))
