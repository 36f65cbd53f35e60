"""Matrix products and the norm, through the quickest kernels that torch has for them."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

NORM_EPSILON = 1e-6
# Below this many multiplications, calling oneDNN costs more than it saves.
LARGE_PRODUCT = 2**22


def linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """An affine map at the weight's precision."""
    values = values.to(weight.dtype)
    large = values.numel() * len(weight) >= LARGE_PRODUCT
    if large and values.is_cpu and values.dtype == torch.float32 and torch.backends.mkldnn.is_available():
        return _OneDnnLinear.apply(values, weight, bias)  # pyright: ignore[reportReturnType]
    return functional.linear(values, weight, bias)


def inverse_rms(tokens: Tensor) -> Tensor:
    length = torch.linalg.vector_norm(tokens, dim=-1, keepdim=True)
    return length.square_().div_(tokens.shape[-1]).add_(NORM_EPSILON).rsqrt_()


def rms_norm(tokens: Tensor) -> Tensor:
    """On a CPU torch builds its own from parts, and makes three times as many passes."""
    return _Norm.apply(tokens)  # pyright: ignore[reportReturnType]


class _Norm(torch.autograd.Function):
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
        return torch.addcmul(gradient, normed, along, value=-1).mul_(factor)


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
