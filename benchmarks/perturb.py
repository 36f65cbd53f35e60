"""Removal and Retention of 8 cases under 101 masks each, against the batched eager float32 network.

Our time includes drawing the masks; the peer is handed them.
"""

import numpy as np
import torch
from support.plain import PAPER, PlainPhi

from meiyu.engine.evidence.attribution.lrp import lrp
from meiyu.engine.evidence.attribution.masks import Trials, scattered
from meiyu.engine.evidence.attribution.phi import Phi
from meiyu.engine.evidence.attribution.relevance import Grid

from .pairs import in_turns, require, row, subject

MASKS = 100


def measure() -> list[dict]:
    target, fields = subject(8)
    plain, covered = PlainPhi(target), target.covered.numpy()
    grid = Grid(np.arange(PAPER.rows) - 3.5, np.arange(PAPER.columns) + 64.5, covered)
    guides = [grid.strongest(field, -1, 0.05) for field in lrp(Phi(target), fields).cpu().numpy()]
    every = [[mask, *map(scattered(mask, covered), range(MASKS))] for mask in guides]
    drawn = torch.tensor(np.array(every), device=fields.device)

    def our_case(field: torch.Tensor, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        trials = Trials(Phi(target), field[None])
        guided = trials.guided(mask)
        control = trials.control(guided, scattered(mask, covered), MASKS, -1)
        return np.vstack([guided, control.values]), control.p

    @torch.inference_mode()
    def their_case(field: torch.Tensor, masks: torch.Tensor, batch: int) -> np.ndarray:
        tests = [torch.cat([plain(field * part) for part in kept.split(batch)]) for kept in (~masks, masks)]
        return torch.stack(tests, dim=1).cpu().numpy()

    ours, peer = in_turns(
        lambda: [our_case(*case) for case in zip(fields, guides, strict=True)],
        lambda batch: np.stack([their_case(*case, batch) for case in zip(fields, drawn, strict=True)]),
        batches=(16, 51),
        rounds=3,
    )
    values, p = map(np.stack, zip(*ours.result, strict=True))
    their_p = (((peer.result[:, 1:] - peer.result[:, :1]) * [1, -1] >= 0).sum(axis=1) + 1) / (MASKS + 1)
    require(np.array_equal(p, their_p), f"p-values {p} and {their_p}")
    error = float(np.abs(values - peer.result).max())
    require(error < 0.2 * peer.result.std(), f"largest error in Φ {error}")
    return [row("perturb", ours, peer, largest_error=error, spread=float(peer.result.std()))]


if __name__ == "__main__":
    print(measure())
