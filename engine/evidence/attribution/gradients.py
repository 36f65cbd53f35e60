"""Integrated Gradients and Guided IG, both from the zero baseline, which is climatology."""

import numpy as np
import torch
from torch import Tensor

from ....cache.progress import Progress, Step, quiet
from .phi import Phi

IG_STEPS = 50
# IG's sum may miss the change in Φ by this part of it.
COMPLETENESS = 0.01


def path_integral(phi: Phi, fields: Tensor, steps: int, progress: Progress = quiet) -> Tensor:
    """IG by Gauss-Legendre quadrature, for fields on (batch, predictor, lat, lon)."""
    nodes, weights = (torch.from_numpy(part).to(fields) for part in np.polynomial.legendre.leggauss(steps))
    inputs = fields.detach().requires_grad_()
    codes = phi.encode(inputs)
    mean_gradient = torch.zeros_like(codes)
    pairs = torch.cartesian_prod(torch.arange(len(fields)), torch.arange(steps)).to(fields.device)
    for part in phi.batches(pairs):
        rows, points = part.T
        progress(Step("Integrating gradients", int(rows[0] * steps + points[0]), len(pairs)))
        along = (codes.detach()[rows] * (nodes[points, None] + 1) / 2).requires_grad_()
        (gradient,) = torch.autograd.grad(phi.decode(along), along, weights[points] / 2)
        # A GPU's `index_add_` sums in no fixed order.
        for row, one in zip(rows.tolist(), gradient, strict=True):
            mean_gradient[row] += one
    return fields * torch.autograd.grad(codes, inputs, mean_gradient)[0]


def integrated_gradients(phi: Phi, fields: Tensor, progress: Progress = quiet, exact: bool = False) -> Tensor:
    """IG, redone in float32 and then with more steps until it sums to the batch's change in Φ."""
    values = phi(torch.cat([torch.zeros_like(fields[:1]), fields]))
    change = float((values[1:] - values[0]).sum())
    first = phi if exact else phi.fast()
    relevance = path_integral(first, fields, IG_STEPS, progress)
    for steps in (IG_STEPS * 2**doubling for doubling in range(first is phi, 5)):
        if abs(float(relevance.sum()) - change) <= COMPLETENESS * abs(change) + 1e-6 * len(fields):
            break
        relevance = path_integral(phi, fields, steps, progress)
    return relevance


def _advance(
    alpha: np.ndarray, size: np.ndarray, gradient: np.ndarray, goal: float, fraction: float, slack: float
) -> None:
    """Move one input along its path, the values of least gradient first, until it is `goal` of the way.

    `alpha` is how far each value has come, and stays within `slack` of the goal; `size` sums to 1.
    """
    ceiling = np.float32(min(goal + slack, 1))
    np.maximum(alpha, np.float32(max(goal - slack, 0)), out=alpha)
    need = goal - float(size @ alpha)
    rank = int(fraction * (len(alpha) - 1))
    steepness = np.abs(gradient)
    while need > 1e-7:
        room = ceiling - alpha
        # Adding a huge number keeps finished values last, far quicker than a masked assignment.
        order = steepness + (room * size <= 0) * np.float32(1e30)
        room *= order <= np.partition(order, rank)[rank]
        available = float(size @ room)
        if available > need:
            alpha += room * np.float32(need / available)
        else:
            np.maximum(alpha, (room > 0) * ceiling, out=alpha)
        need = need - available if available > 0 else 0


def guided_path(
    phi: Phi,
    fields: Tensor,
    progress: Progress = quiet,
    steps: int = 200,
    fraction: float = 0.25,
    max_dist: float = 0.02,
) -> Tensor:
    """Guided IG (Kapishnikov et al. 2021), with the whole batch advancing together."""
    values = fields.flatten(1).cpu().numpy()
    sizes = np.abs(values)
    sizes /= np.maximum(sizes.sum(axis=1, keepdims=True), np.float32(1e-30))
    alphas, integrals = np.zeros_like(values), np.zeros_like(values)
    for step in range(steps):
        for rows in phi.batches(torch.arange(len(fields))):
            progress(Step("Following the guided path", step, steps))
            span = slice(int(rows[0]), int(rows[-1]) + 1)
            point = torch.from_numpy(values[span] * alphas[span]).to(fields.device).requires_grad_()
            (gradients,) = torch.autograd.grad(phi(point.view(-1, *fields.shape[1:])).sum(), point)
            for row, gradient in zip(rows.tolist(), gradients.cpu().numpy(), strict=True):
                before = alphas[row].copy()
                _advance(alphas[row], sizes[row], gradient, (step + 1) / steps, fraction, max_dist)
                integrals[row] += (alphas[row] - before) * gradient
    return fields * torch.from_numpy(integrals).to(fields).view(fields.shape)
