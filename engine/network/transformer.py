"""The vision transformer that turns a season's circulation into the coefficients of rain's EOFs."""

from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from .blocks import Layer, Layers, transform
from .kernels import linear

# The patch embedding starts faint, so that what it learns soon outweighs its random start, which would
# otherwise give relevance to every predictor alike.
EMBEDDING_START = 0.07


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


class Modulation(NamedTuple):
    """Adaptive layer norm: shift and scale act on a half block's normed input, the gate on its output."""

    shift: Tensor
    scale: Tensor
    gate: Tensor


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, self.bias = shape.width, shape.bias
        self.query_scale = (width // shape.heads) ** -0.5
        self.qkv = nn.Linear(width, 3 * width, shape.bias)
        self.mix = nn.Linear(width, width, shape.bias)
        self.up = nn.Linear(width, 4 * width, shape.bias)
        self.down = nn.Linear(4 * width, width, shape.bias)
        # Heads that start out favouring different patches learn sooner where a signal lies.
        with torch.no_grad():
            self.qkv.weight[: 2 * width] *= 2
        # Starting from no modulation leaves the gates open, so the input reaches the CLS token at once.
        self.modulation = nn.Linear(width, 6 * width, bias=False)
        nn.init.zeros_(self.modulation.weight)

    def modulations(self, season: Tensor) -> tuple[Modulation, Modulation]:
        """Those of the attention and of the feed-forward half, from the season's embedding."""
        parts = self.modulation(functional.silu(season) / season.shape[-1] ** 0.5).chunk(6, dim=-1)
        first, second = (
            Modulation(shift * self.bias, 1 + scale, 1 + gate)
            for shift, scale, gate in (parts[:3], parts[3:])
        )
        return first, second

    def layers(self, season: Tensor, precision: torch.dtype) -> Layers:
        """For a batch of mixed seasons, embedded on (batch, 1, width)."""

        def entering(layer: nn.Linear, by: Modulation) -> Layer:
            return lambda tokens: _through(layer, torch.addcmul(by.shift, tokens, by.scale), precision)

        def leaving(layer: nn.Linear, by: Modulation) -> Layer:
            return lambda hidden: _through(layer, hidden, precision) * by.gate

        def qkv(tokens: Tensor, asking: slice) -> Sequence[Tensor]:
            query, key, value = entering(self.qkv, first)(tokens).chunk(3, dim=-1)
            return query[:, asking] * self.query_scale, key, value

        first, second = self.modulations(season)
        return Layers(qkv, leaving(self.mix, first), entering(self.up, second), leaving(self.down, second))


def _through(layer: nn.Linear, values: Tensor, precision: torch.dtype) -> Tensor:
    bias: Tensor | None = layer.bias
    return linear(values, layer.weight.to(precision), None if bias is None else bias.to(precision))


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
        self.blocks = cast(Sequence[Block], nn.ModuleList(Block(shape) for _ in range(shape.depth)))
        self.dropout = nn.Dropout(shape.dropout)
        self.head = nn.Sequential(
            OrderedDict(
                hidden=nn.Linear(width, width, shape.bias), output=nn.Linear(width, shape.outputs, shape.bias)
            )
        )
        nn.init.normal_(self.embedding.weight, std=EMBEDDING_START * self.embedding.in_features**-0.5)
        nn.init.normal_(self.projection.weight, std=bottleneck**-0.5)
        with torch.no_grad():
            # Seasons start alike, so what one teaches holds for the others until the data say otherwise.
            self.seasons.weight.mul_(0.05).add_(0.3 * torch.randn(width))
            # The first forecast is near climatology, however many modes there are.
            for part in self.head.get_submodule("output").parameters():
                part.mul_(0.5 * shape.outputs**-0.5)

    def features(self, fields: Tensor, season: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
        """The CLS token after the last norm, for fields on (batch, predictor, lat, lon).

        `precision` is that of the matrix products; the tokens add up in float32.
        """
        embedded = self.seasons(season)[:, None]
        patches = _through(self.embedding, to_patches(fields.to(precision), self.shape), precision)
        patches = _through(self.projection, patches, precision) + self.positions * self.shape.bias
        blocks = [block.layers(embedded, precision) for block in self.blocks]
        return transform(torch.cat([embedded * self.shape.bias, patches], dim=1), blocks, self.shape.heads)

    def forward(self, fields: Tensor, season: Tensor, precision: torch.dtype = torch.float32) -> Tensor:
        return self.head(self.dropout(self.features(fields, season, precision)))
