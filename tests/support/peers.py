"""Captum, saliency and Zennit, run on the plain network. Each is imported only when it is called."""

import importlib.util
import sys
import types
from collections.abc import Callable
from typing import Any
from unittest import mock

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from meiyu.engine.network.target import Target

from .plain import PlainPhi


def installed(package: str) -> bool:
    return package in sys.modules or importlib.util.find_spec(package) is not None


def _only(name: str) -> Any:
    """One module, without its packages' `__init__`: those want torchvision, scikit-image or TensorFlow."""
    parts = name.split(".")
    for package in (".".join(parts[:end]) for end in range(1, len(parts))):
        if package not in sys.modules:
            sys.modules[package] = importlib.util.module_from_spec(importlib.util.find_spec(package))
    return importlib.import_module(name)


def captum_ig(plain: PlainPhi, fields: Tensor, steps: int = 50, batch: int | None = None) -> Tensor:
    from captum.attr import IntegratedGradients

    return IntegratedGradients(plain).attribute(fields, n_steps=steps, internal_batch_size=batch).float()


def saliency_gig(plain: Callable[[Tensor], Tensor], field: Tensor, **settings: float) -> Tensor:
    guided_ig = _only("saliency.core.guided_ig")

    def gradient(point: np.ndarray) -> np.ndarray:
        inputs = torch.from_numpy(point).to(field)[None].requires_grad_()
        return torch.autograd.grad(plain(inputs).sum(), inputs)[0][0].cpu().numpy()

    # saliency 0.2.1 calls np.quantile by an argument name that NumPy 2.4 no longer knows.
    numpy = types.SimpleNamespace(**vars(np))
    numpy.quantile = lambda values, share, interpolation: np.quantile(values, share, method=interpolation)
    with mock.patch.object(guided_ig, "np", numpy):
        path = guided_ig.guided_ig_impl(field.cpu().numpy(), np.zeros(field.shape), gradient, **settings)
    return torch.from_numpy(path).to(field)


class Applied(nn.Module):
    def __init__(self, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *values: Tensor) -> Tensor:
        return self.function(*values)


def zennit_lrp(target: Target, fields: Tensor, gamma: float = 0.25) -> Tensor:
    """CP-LRP in float64, with one of Zennit's rules at every step. Slow, and independent of ours."""
    rules = _only("zennit.rules")
    network, hooks = PlainPhi(target).network.double(), []
    shape = network.shape

    def under(rule: object, module: nn.Module, values: Tensor) -> Tensor:
        hooks.append((rule, module, rule.register(module)))
        return module(values)

    def epsilon(function: Callable[[Tensor], Tensor], values: Tensor) -> Tensor:
        return under(rules.Epsilon(1e-12), Applied(function), values)

    def through(block: nn.Module, tokens: Tensor) -> Tensor:
        modulation = block.modulation(functional.silu(season) / shape.width**0.5)
        shift, scale, gate, shift2, scale2, gate2 = modulation.chunk(6, dim=-1)

        def heads(normed: Tensor) -> Tensor:
            mixed = block.qkv(normed * (1 + scale) + shift * shape.bias)
            return mixed.unflatten(-1, (3, shape.heads, -1)).permute(2, 0, 3, 1, 4)

        normed = under(rules.Pass(), Applied(block.norm), tokens)
        query, key, _ = heads(normed.detach())
        value = epsilon(lambda x: heads(x)[2], normed)
        attended = epsilon(lambda x: block.attention(query, key, x), value).transpose(1, 2).flatten(2)
        branch = epsilon(lambda x: (1 + gate) * block.mix(x), attended)
        tokens = epsilon(lambda x: x.sum(0), torch.stack([tokens, branch]))
        normed = under(rules.Pass(), Applied(block.norm), tokens)
        hidden = epsilon(lambda x: block.up(x * (1 + scale2) + shift2 * shape.bias), normed)
        branch = epsilon(
            lambda x: (1 + gate2) * block.down(x), under(rules.Pass(), Applied(block.gelu), hidden)
        )
        return epsilon(lambda x: x.sum(0), torch.stack([tokens, branch]))

    inputs = fields.double().requires_grad_()
    season = network.seasons.weight[target.season].expand(len(fields), 1, -1)
    padded = functional.pad(inputs, (0, -shape.columns % shape.patch, 0, -shape.rows % shape.patch))
    embedded = under(rules.Gamma(gamma, 1e-12), network.embedding, padded)
    patches = under(rules.Gamma(gamma, 1e-12), network.projection, embedded).flatten(2).mT
    tokens = torch.cat(
        [season * shape.bias, epsilon(lambda x: x + network.positions * shape.bias, patches)], 1
    )
    for block in network.blocks:
        tokens = through(block, tokens)
    features = under(rules.Pass(), Applied(network.norm), tokens[:, 0])
    outputs = epsilon(network.head.output, epsilon(network.head.hidden, features))
    value = epsilon(lambda x: x @ target.readout.double(), outputs)
    return torch.autograd.grad(value, inputs, value.detach())[0].float()


class QuickLrp:
    """CP-LRP at its quickest in eager torch: one backward pass, with Zennit's γ rule on the convolutions."""

    def __init__(self, target: Target, gamma: float = 0.25) -> None:
        rules = _only("zennit.rules")

        def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
            return (query.detach() * query.shape[-1] ** -0.5 @ key.detach().mT).softmax(-1) @ value

        def weigh(module: nn.Module, inputs: object, output: Tensor) -> Tensor:
            tokens = output.view_as(output)
            tokens.register_hook(lambda gradient: gradient * output.detach())
            return tokens

        self.plain = PlainPhi(target)
        network = self.plain.network
        network.norm = Applied(lambda x: x * (x.detach().square().mean(-1, keepdim=True) + 1e-6).rsqrt())
        for block in network.blocks:
            block.norm, block.attention = network.norm, Applied(attention)
            block.gelu = Applied(lambda x: x * (functional.gelu(x.detach()) / (x.detach() + 1e-10)))
        self.rules = [rules.Gamma(gamma), rules.Gamma(gamma)]
        for rule, layer in zip(self.rules, (network.embedding, network.projection), strict=True):
            rule.register(layer)
        network.projection = nn.Sequential(network.projection)
        network.projection.register_forward_hook(weigh)

    def __call__(self, fields: Tensor) -> Tensor:
        inputs = fields.clone().requires_grad_()
        return torch.autograd.grad(self.plain(inputs).sum(), inputs)[0]
