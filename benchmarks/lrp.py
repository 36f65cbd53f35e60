"""CP-LRP of 8 cases of 7 systems, against one eager backward pass with Zennit's γ rule."""

import torch
from support.peers import QuickLrp

from meiyu.engine.evidence.attribution.lrp import lrp
from meiyu.engine.evidence.attribution.phi import Phi

from .pairs import least_cosine, require, row, subject, timed


def measure() -> list[dict]:
    target, fields = subject(8 * 7)
    zennit = QuickLrp(target)
    ours = timed(lambda: torch.cat([lrp(Phi(target).fast(), case) for case in fields.split(7)]), 3)
    runs = [
        timed(lambda batch=batch: torch.cat([zennit(part) for part in fields.split(batch)]), 2)
        for batch in (7, 28, 56)
    ]
    peer = min(runs, key=lambda run: run.seconds)
    cosine = least_cosine(ours.result, peer.result)
    require(cosine >= 0.99, f"cosine {cosine}")
    return [row("lrp", ours, peer, cosine=cosine)]


if __name__ == "__main__":
    print(measure())
