"""Trains one fold's network: on dynamical models' samples, or on the observed record if there are none."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch

from ....cache.settings.bridge import TrainingSettings
from ...network.transformer import Network, Shape
from ..fitted import Arrays
from ..inputs.samples import Samples
from ..inputs.scaling import Eofs
from .optimise import Batch, Optimiser

# A short record is passed over several times an epoch, in new mixtures.
SHORTEST_EPOCH = 1024
# Below this many samples the network would learn them by heart, so it sees mixtures of pairs.
MIXED_BELOW = 20_000
CHECKPOINT_SECONDS = 60


@dataclass
class Pretraining:
    shape: Shape
    eofs: Eofs
    settings: TrainingSettings
    seed: tuple[int, ...]
    count: int
    pools: Callable[[np.random.Generator], Iterator[Samples]]
    """One pass over the `count` training samples."""
    validation: Samples | None
    gain: np.ndarray
    """A factor on each predictor, which ends up in the patch embedding."""

    def run(
        self,
        stop_at: int | None,
        saved: Arrays | None,
        save: Callable[[Arrays], None],
        advance: Callable[[float], None],
    ) -> tuple[Arrays, int]:
        """The weights at the epoch with the lowest validation loss (else the last), and that epoch.

        Each epoch is seeded on its own, so a run taken up from `saved` ends as an unbroken one does.
        """
        torch.manual_seed(int(np.random.default_rng(self.seed).integers(2**31)))
        size = self.settings.batch
        steps = max(self.count, SHORTEST_EPOCH) // size + 1
        planned = self.settings.epochs or _usual_epochs(self.count)
        epochs, schedule = min(stop_at or planned, planned), (self.settings.learning_rate, steps * planned)
        optimiser = Optimiser(Network(self.shape), *schedule, samples=self.count)
        best, lowest, best_epoch, saved_at = optimiser.weights(), np.inf, 0, time.monotonic()
        if saved is not None:
            optimiser.restore(saved)
            best, (lowest, best_epoch) = {name: saved[f"best.{name}"] for name in best}, saved["record"]
        for epoch in range(optimiser.step // steps + 1, epochs + 1):
            generator = np.random.default_rng([*self.seed, epoch])
            for step in optimiser.descend(
                islice(self._batches(generator), steps), int(generator.integers(2**31))
            ):
                advance(step / (steps * epochs))
            loss = -epoch if self.validation is None else optimiser.loss(self._in_order(self.validation))
            if loss < lowest:
                best, lowest, best_epoch = optimiser.weights(), loss, epoch
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                kept = {f"best.{name}": array for name, array in best.items()}
                save(optimiser.state() | kept | {"record": np.array([lowest, best_epoch], float)})
                saved_at = time.monotonic()
        best["embedding.weight"] = best["embedding.weight"] * np.repeat(self.gain, self.shape.patch**2)
        return best, int(best_epoch)

    def _batch(self, samples: Samples) -> Batch:
        fields = samples.fields if (self.gain == 1).all() else samples.fields * self.gain[:, None, None]
        return Batch(fields, samples.first % 12, self.eofs.coefficients(samples.rain))

    def _in_order(self, samples: Samples) -> Iterator[Batch]:
        size = self.settings.batch
        return (self._batch(samples.only(slice(at, at + size))) for at in range(0, len(samples.first), size))

    def _batches(self, generator: np.random.Generator) -> Iterator[Batch]:
        size = self.settings.batch
        while True:
            for pool in self.pools(generator):
                order = generator.permutation(len(pool.first))
                # Whole batches, the last one filled from the first, keep every step the same size.
                for rows in np.resize(order, (-(-len(order) // size), size)):
                    samples = pool.only(rows)
                    yield self._batch(_mixed(samples, generator) if self.count < MIXED_BELOW else samples)


def _usual_epochs(count: int) -> int:
    """A larger archive needs more steps, but fewer passes."""
    return max(round(30 * min(SHORTEST_EPOCH / count, 1) ** 0.6), 2)


def _mixed(samples: Samples, generator: np.random.Generator) -> Samples:
    """Anomalies add, so a cos + b sin of two samples from near seasons is a new one of the same variance."""
    order = np.argsort(samples.first % 12, kind="stable")
    partner = np.empty_like(order)
    partner[order] = np.roll(order, 1)
    angle = generator.uniform(0, 2 * np.pi, len(order))
    apart = (samples.first - samples.first[partner] + 1) % 12 > 2
    angle[apart] = np.pi * np.round(angle[apart] / np.pi)

    def mix(values: np.ndarray) -> np.ndarray:
        own, other = (
            f(angle).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1)) for f in (np.cos, np.sin)
        )
        return own * values + other * values[partner]

    return Samples(samples.first, mix(samples.fields), mix(samples.rain))
