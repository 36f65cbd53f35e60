"""`vit`: the trained network, with its last two layers set by ridge on the observed record."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch

from ...network import hardware
from ...network.transformer import Network, Shape
from ..fitted import Arrays, Fitted
from ..inputs.scaling import Eofs
from ..inputs.table import Inner, Table
from .kernels import apply

PENALTIES = 10.0 ** np.arange(-2, 4.1, 0.5)
BATCH = 32


def load_network(shape: Shape, weights: Arrays) -> Network:
    # The random start is thrown away, and must not move the seed of a training.
    with torch.random.fork_rng(devices=[]):
        network = Network(shape)
    network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()}, assign=True)
    return network.eval().requires_grad_(False)


def features(network: Network, fields: np.ndarray, season: np.ndarray) -> np.ndarray:
    place = hardware.device()
    batches = zip(torch.tensor(fields).split(BATCH), torch.tensor(season).split(BATCH), strict=True)
    with torch.no_grad():
        found = [network.to(place).features(x.to(place), index.to(place)) for x, index in batches]
    return torch.cat(found).cpu().numpy()


@dataclass(frozen=True)
class Head(Fitted):
    """The first layer takes off the season's mean features; the second maps the rest to the EOFs."""

    centre: np.ndarray
    """On (variant, season, feature)."""
    matrix: np.ndarray
    """On (variant, feature, mode)."""
    settings: np.ndarray
    """The penalty."""

    def coefficients(self, found: np.ndarray, season: np.ndarray, variant: np.ndarray) -> np.ndarray:
        return apply(found - self.centre[variant, season], self.matrix, variant)

    @classmethod
    def fit(
        cls, network: Network, eofs: Eofs, table: Table, inner: Inner, settings: np.ndarray | None
    ) -> Self:
        """Ridge that shrinks towards a multiple of the pretrained layers, so a short record loses nothing."""
        season = table.periods.season
        found, rain = features(network, table.fields, season).astype(float), eofs.coefficients(table.rain)
        hidden, output = (network.head.get_parameter(f"{name}.weight").cpu() for name in ("hidden", "output"))
        pretrained = (output @ hidden).T.numpy()
        centre, parts = np.zeros((len(inner.variants), 12, found.shape[1])), []
        for own, kept in zip(centre, inner.variants, strict=True):
            for index in np.unique(season[kept]):
                own[index] = found[kept & (season == index)].mean(0)
            rows = (found - own[season])[kept]
            guess = rows @ pretrained
            share = np.clip((guess * rain[kept]).sum() / max((guess**2).sum(), 1e-12), 0, 2)
            power, vectors = np.linalg.eigh(rows.T @ rows)
            pull = vectors.T @ rows.T @ (rain[kept] - share * guess)
            parts.append((share * pretrained, vectors, power[:, None], pull, max(power.mean(), 1e-9)))

        def head(penalty: float) -> Self:
            matrix = [
                prior + v @ (pull / (power + penalty * usual)) for prior, v, power, pull, usual in parts
            ]
            return cls(centre.astype(np.float32), np.array(matrix, np.float32), np.array([penalty]))

        def error(one: Self) -> float:
            fitted = one.coefficients(found[inner.rows], season[inner.rows], inner.variant)
            return ((fitted - rain[inner.rows]) ** 2).sum()

        return min(map(head, PENALTIES[::-1]), key=error) if settings is None else head(settings[0])


class VitModel:
    def __init__(self, shape: Shape, weights: Arrays, head: Head, eofs: Eofs) -> None:
        self.shape, self.stored, self.head, self.eofs = shape, weights, head, eofs
        self.network = load_network(shape, weights)

    def predict(self, fields: np.ndarray, season: np.ndarray, variant: np.ndarray) -> np.ndarray:
        return self.eofs.rain(self.head.coefficients(features(self.network, fields, season), season, variant))

    def for_season(self, season: int) -> Network:
        """A network whose own last two layers give the season's coefficients."""
        layers = {
            "head.hidden.weight": np.eye(self.shape.width, dtype=np.float32),
            "head.hidden.bias": -self.head.centre[0, season],
            "head.output.weight": np.ascontiguousarray(self.head.matrix[0].T),
            "head.output.bias": np.zeros(self.shape.outputs, np.float32),
        }
        return load_network(self.shape, self.stored | layers)
