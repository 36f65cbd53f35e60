"""Conservative layer-wise relevance propagation (CP-LRP).

With attention weights, norm divisors and GELU's ratio held constant, the network is linear in its tokens.
Gradient times value is then the ε rule as ε goes to zero, so one backward pass does all the blocks.
"""

import torch
from torch import Tensor

from ....cache.progress import Progress, Step, quiet
from ...network.blocks import Rules
from ...network.folded import Folded
from ...network.kernels import inverse_rms, linear
from ...network.transformer import to_fields, to_patches
from .phi import Phi

GAMMA = 0.25


class Conservative(Rules):
    def norm(self, tokens: Tensor) -> Tensor:
        return tokens * inverse_rms(tokens.detach())

    def attention(self, query: Tensor, key: Tensor) -> Tensor:
        return super().attention(query.detach(), key.detach())

    def activation(self, hidden: Tensor) -> Tensor:
        fixed = hidden.detach()
        return hidden * super().activation(fixed).div_(fixed).nan_to_num_(0.5)


def gamma_rule(inputs: Tensor, weight: Tensor, outputs: Tensor, relevance: Tensor, gamma: float) -> Tensor:
    """The relevance of a bias-free layer's inputs: contributions of the output's sign count 1 + γ times.

    Such a contribution c becomes (1 + γ/2) c + (γ/2) sign(output) |c|, whatever its own sign.
    """
    boost, sizes, weight_sizes = gamma / (2 + gamma) * outputs.sign(), inputs.abs(), weight.abs()
    total = torch.addcmul(outputs, boost, linear(sizes, weight_sizes))
    share = torch.where(total == 0, 0, relevance / total)
    return linear(share, weight.T).mul_(inputs).addcmul_(sizes, linear(boost * share, weight_sizes.T))


def _through_network(network: Folded, fields: Tensor, gamma: float) -> Tensor:
    patches = to_patches(fields, network.shape)
    embedded = linear(patches, network.embedding)
    tokens = linear(embedded, network.projection).requires_grad_()
    (gradient,) = torch.autograd.grad(network.from_tokens(tokens, Conservative()).sum(), tokens)
    tokens = tokens.detach()
    relevance = gamma_rule(embedded, network.projection, tokens, gradient * tokens, gamma)
    return to_fields(gamma_rule(patches, network.embedding, embedded, relevance, gamma), network.shape)


def lrp(phi: Phi, fields: Tensor, progress: Progress = quiet, gamma: float = GAMMA) -> Tensor:
    """The relevance of each value of the fields, which are on (batch, predictor, lat, lon)."""
    relevance = torch.zeros_like(fields) if phi.weights is None else fields * phi.weights
    if phi.network is not None:
        done = 0
        for part in phi.batches(fields):
            progress(Step("Propagating relevance", done, len(fields)))
            relevance[done : done + len(part)] += _through_network(phi.network, part, gamma)
            done += len(part)
    return relevance
