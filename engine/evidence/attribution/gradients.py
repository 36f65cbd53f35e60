"""Integrated Gradients and Guided IG, both from the zero baseline, which is climatology."""

from itertools import product

import numpy as np
import torch
from torch import Tensor

from ....cache.progress import Progress, Step, quiet
from ...network.hardware import side_by_side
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

    def gradients(part: slice) -> Tensor:
        rows, points = pairs[part].T
        along = (codes.detach()[rows] * (nodes[points, None] + 1) / 2).requires_grad_()
        return torch.autograd.grad(phi.decode(along), along, weights[points] / 2)[0]

    parts = phi.batches(len(pairs))
    for part, found in zip(parts, side_by_side(gradients, parts), strict=True):
        # A GPU's `index_add_` sums in no fixed order.
        for pair, gradient in enumerate(found, part.start):
            mean_gradient[pair // steps] += gradient
        progress(Step("Integrating gradients", part.stop, len(pairs)))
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

    def advance(task: tuple[int, slice]) -> int:
        step, rows = task
        before = alphas[rows].copy()
        point = torch.from_numpy(values[rows] * before).to(fields.device).requires_grad_()
        gradients = torch.autograd.grad(phi(point.view(-1, *fields.shape[1:])).sum(), point)[0].cpu().numpy()
        for alpha, size, gradient in zip(alphas[rows], sizes[rows], gradients, strict=True):
            _advance(alpha, size, gradient, (step + 1) / steps, fraction, max_dist)
        integrals[rows] += (alphas[rows] - before) * gradients
        return step

    parts = phi.batches(len(fields))
    # A part's next step comes len(parts) tasks later, so it cannot start before this one is done.
    for step in side_by_side(advance, list(product(range(steps), parts)), at_once=len(parts)):
        progress(Step("Following the guided path", step, steps))
    return fields * torch.from_numpy(integrals).to(fields).view(fields.shape)
