"""The arithmetic of the transformer, which training, forecasts and attribution all share."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

NORM_EPSILON = 1e-6

Layer = Callable[[Tensor], Tensor]


class Layers(NamedTuple):
    """A block's four affine maps, with the season's shift, scale and gate in them."""

    qkv: Layer
    mix: Layer
    up: Layer
    down: Layer


class Rules:
    """The steps that are not linear. LRP replaces them with ones of equal value and another gradient."""

    def norm(self, tokens: Tensor) -> Tensor:
        return _Norm.apply(tokens)  # pyright: ignore[reportReturnType]

    def attention(self, query: Tensor, key: Tensor) -> Tensor:
        # With so few tokens this is up to six times quicker on a CPU than the fused kernel.
        return (query * query.shape[-1] ** -0.5 @ key.mT).softmax(dim=-1)

    def activation(self, hidden: Tensor) -> Tensor:
        return functional.gelu(hidden)


PLAIN = Rules()


def transform(tokens: Tensor, blocks: Sequence[Layers], heads: int, rules: Rules = PLAIN) -> Tensor:
    """The normed CLS token after all blocks, from tokens on (batch, token, width), CLS first."""
    for number, block in enumerate(blocks, 1):
        mixed = block.qkv(rules.norm(tokens)).unflatten(-1, (3, heads, -1))
        query, key, value = (part.transpose(1, 2) for part in mixed.unbind(2))
        if number == len(blocks):
            tokens, query = tokens[:, :1], query[:, :, :1]
        tokens = tokens + block.mix((rules.attention(query, key) @ value).transpose(1, 2).flatten(2))
        tokens = tokens + block.down(rules.activation(block.up(rules.norm(tokens))))
    return rules.norm(tokens[:, 0])


def linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """An affine map at the weight's precision, through the quickest kernel that torch has for it."""
    values = values.to(weight.dtype)
    large = values.numel() * len(weight) >= 2**22
    if large and values.is_cpu and values.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        return _OneDnnLinear.apply(values, weight, bias)  # pyright: ignore[reportReturnType]
    return functional.linear(values, weight, bias)


def inverse_rms(tokens: Tensor) -> Tensor:
    length = torch.linalg.vector_norm(tokens, dim=-1, keepdim=True)
    return (length.square() / tokens.shape[-1] + NORM_EPSILON).rsqrt()


class _Norm(torch.autograd.Function):
    """RMS norm. On a CPU torch builds its own from parts, and makes three times as many passes."""

    @staticmethod
    def forward(ctx: Any, tokens: Tensor) -> Tensor:
        factor = inverse_rms(tokens)
        normed = tokens * factor
        ctx.save_for_backward(normed, factor)
        return normed

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Tensor:
        (normed, factor), (gradient,) = ctx.saved_tensors, gradients
        along = (gradient * normed).mean(-1, keepdim=True)
        return torch.addcmul(gradient, normed, -along).mul_(factor)


def _product(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(values, weight, bias, "none", [], "")


class _OneDnnLinear(torch.autograd.Function):
    """torch sends float32 products to MKL, which runs at half of oneDNN's speed on AMD processors."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        ctx.save_for_backward(values if weight.requires_grad else None, weight)
        return _product(values, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (values, weight), (gradient,) = ctx.saved_tensors, gradients
        rows = gradient.flatten(0, -2)
        return (
            _product(gradient, weight.T) if ctx.needs_input_grad[0] else None,
            _product(rows.T, values.flatten(0, -2).T) if ctx.needs_input_grad[1] else None,
            rows.sum(0) if ctx.needs_input_grad[2] else None,
        )
