"""Networks and inputs for the attribution benchmarks and tests. All of it is synthetic."""

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from meiyu.engine.network.target import Target
from meiyu.engine.network.transformer import Network, Shape


def anomalies(count: int, shape: Shape, seed: int = 0) -> Tensor:
    """Smooth fields of unit variance, on (count, predictor, lat, lon)."""
    noise = np.random.default_rng(seed).standard_normal((count, shape.predictors, shape.rows, shape.columns))
    smooth = ndimage.gaussian_filter(noise.astype(np.float32), (0, 0, 3, 3), mode="wrap", truncate=2)
    return torch.from_numpy(smooth / smooth.std())


def random_target(shape: Shape, seed: int = 0, linear: bool = False) -> Target:
    """Every weight is drawn at full strength. An untrained network is nearly linear, which is too easy."""
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = Network(shape).eval()
        for name, weight in network.named_parameters():
            plain = name in ("positions", "seasons.weight")
            spread = 1 if plain else 0.1 if weight.ndim == 1 else weight.shape[1] ** -0.5
            weight.data.normal_(std=spread * (4 if "modulation" in name else 1))
        cells = (shape.predictors, shape.rows, shape.columns)
        weights = torch.randn(cells) * 0.3 / np.prod(cells) ** 0.5 if linear else None
        readout = torch.randn(shape.outputs) / shape.outputs**0.5
    return Target(network, 5, readout, weights, 0.1 * shape.bias, torch.ones(cells, dtype=torch.bool))
