"""Φ, the number that attribution and perturbation are about."""

from dataclasses import dataclass

import torch

from .transformer import Network


@dataclass(frozen=True)
class Target:
    """The regional mean of the standardised anomaly, for one fold, season, region and model.

    Φ(x) = network(x, season) · readout + Σ weights x + offset. Every model has this form: `vit` has no
    weights, `ridge` and `cca` have no network, and `default` may have both.
    """

    network: Network | None
    season: int
    """The season's first month, counted from 0."""
    readout: torch.Tensor | None
    """One weight for each of the network's outputs."""
    weights: torch.Tensor | None
    """On (predictor, lat, lon)."""
    offset: float
    covered: torch.Tensor
    """False on (predictor, lat, lon) where the model has no input; such cells are always zero."""
