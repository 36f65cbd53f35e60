"""The arithmetic of the transformer, which training, forecasts and attribution all share."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

from .kernels import rms_norm

Layer = Callable[[Tensor], Tensor]


class Layers(NamedTuple):
    """A block's affine maps, with the season's shift, scale and gate in them."""

    qkv: Callable[[Tensor, slice], Sequence[Tensor]]
    """The queries of a slice of the tokens, already divided by √(a head's width), and all keys and values."""
    mix: Layer
    up: Layer
    down: Layer


class Rules:
    """The steps that are not linear. LRP replaces them with ones of equal value and another gradient."""

    def norm(self, tokens: Tensor) -> Tensor:
        return rms_norm(tokens)

    def attention(self, query: Tensor, key: Tensor) -> Tensor:
        # With so few tokens this is twice as quick on a CPU as the fused kernel.
        return (query @ key.mT).softmax(dim=-1)

    def activation(self, hidden: Tensor) -> Tensor:
        return functional.gelu(hidden)


PLAIN = Rules()


def transform(tokens: Tensor, blocks: Sequence[Layers], heads: int, rules: Rules = PLAIN) -> Tensor:
    """The normed CLS token after all blocks, from tokens on (batch, token, width), CLS first."""
    for number, block in enumerate(blocks, 1):
        kept = slice(1 if number == len(blocks) else None)
        parts = block.qkv(rules.norm(tokens), kept)
        query, key, value = (part.unflatten(-1, (heads, -1)).transpose(1, 2).contiguous() for part in parts)
        tokens = tokens[:, kept] + block.mix((rules.attention(query, key) @ value).transpose(1, 2).flatten(2))
        tokens = tokens + block.down(rules.activation(block.up(rules.norm(tokens))))
    return rules.norm(tokens[:, 0])
