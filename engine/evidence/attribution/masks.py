"""Φ under masks: the guided one, and the random ones that it has to beat."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ....cache.progress import Progress, Step, quiet
from .phi import Phi

# A control's masks by number. Each comes from its own seed, so none has to be kept.
Draw = Callable[[int], np.ndarray]

# Masks that run at both precisions, to measure the error of the reduced one.
PROBES = 2
# A value within this many of the largest measured error from the guided one is redone in float32.
MARGIN = 6
# Values closer than float32 can tell apart are ties, and a tie counts against the guided mask.
TIE = 1e-6


def scattered(mask: np.ndarray, covered: np.ndarray) -> Draw:
    """As many elements as the mask has, anywhere that the model has input."""
    places, count = np.flatnonzero(covered), int(mask.sum())

    def draw(number: int) -> np.ndarray:
        drawn = np.zeros(mask.size, bool)
        drawn[np.random.default_rng([0, number]).choice(places, count, replace=False, shuffle=False)] = True
        return drawn.reshape(mask.shape)

    return draw


def moved(mask: np.ndarray, covered: np.ndarray) -> Draw:
    """The mask's own shapes, dealt to other predictors and shifted round the domain."""
    count = int(mask.sum())

    def draw(number: int) -> np.ndarray:
        random = np.random.default_rng([1, number])
        shift = tuple(random.integers(mask.shape[1:]).tolist())
        drawn = np.roll(mask[random.permutation(len(mask))], shift, axis=(1, 2)) & covered
        # What fell where the model has no input is scattered elsewhere, or the control would be weaker.
        if lost := count - int(drawn.sum()):
            drawn.flat[random.choice(np.flatnonzero(covered & ~drawn), lost, replace=False)] = True
        return drawn

    return draw


class Control(NamedTuple):
    values: np.ndarray
    """Φ on (mask, test): Removal, then Retention."""
    p: np.ndarray
    """One-sided, for each test."""


class Trials:
    """Removal and Retention for one case. A mask applies to every system, and Φ is their mean."""

    def __init__(self, phi: Phi, fields: Tensor) -> None:
        self.exact, self.fast, self.fields = phi, phi.fast(), fields
        self.whole = phi.encode(fields)

    def values(self, phi: Phi, draw: Draw, numbers: Sequence[int], progress: Progress = quiet) -> np.ndarray:
        """Φ on (mask, test)."""
        values = np.empty((len(numbers), 2))
        size = max(1, phi.batch // (2 * len(self.fields)))
        for first in range(0, len(numbers), size):
            masks = np.stack([draw(number) for number in numbers[first : first + size]]).astype(np.float32)
            masked = torch.from_numpy(masks).to(phi.device)[:, None] * self.fields
            kept = phi.encode(masked.flatten(0, 1)).unflatten(0, masked.shape[:2])
            decoded = []
            for codes in phi.batches(torch.stack([self.whole - kept, kept], dim=1).flatten(0, 2)):
                progress(Step("Masking", first, len(numbers)))
                decoded.append(phi.decode(codes))
            values[first : first + size] = torch.cat(decoded).view(len(masks), 2, -1).mean(-1).cpu().numpy()
        return values

    def guided(self, mask: np.ndarray, progress: Progress = quiet) -> np.ndarray:
        """Φ after Removal and after Retention, in float32."""
        return self.values(self.exact, lambda _: mask, [0], progress)[0]

    def control(
        self, guided: np.ndarray, draw: Draw, count: int, sign: int, progress: Progress = quiet
    ) -> Control:
        values = self.values(self.fast, draw, range(count), progress)
        if self.fast is not self.exact:

            def finishing(step: Step) -> None:
                progress(step._replace(done=count, total=count))

            probes = self.values(self.exact, draw, range(min(PROBES, count)), finishing)
            margin = MARGIN * np.abs(probes - values[:PROBES]).max() + TIE
            close = np.flatnonzero((np.abs(values - guided) <= margin).any(axis=1))
            values[close] = self.values(self.exact, draw, close.tolist(), finishing)
        # Removal does well by taking the forecast's sign away, Retention by keeping it.
        as_good = (values - guided) * [-sign, sign] >= -TIE
        return Control(values, (as_good.sum(axis=0) + 1) / (count + 1))
