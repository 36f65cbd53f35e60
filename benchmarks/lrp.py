"""CP-LRP of 8 cases of 7 systems, against one eager backward pass with Zennit's γ rule."""

import torch
from support.peers import QuickLrp

from meiyu.engine.evidence.attribution.lrp import lrp
from meiyu.engine.evidence.attribution.phi import Phi

from .pairs import in_turns, least_cosine, require, row, subject


def measure() -> list[dict]:
    target, fields = subject(8 * 7)
    zennit = QuickLrp(target)
    ours, peer = in_turns(
        lambda: torch.cat([lrp(Phi(target).fast(), case) for case in fields.split(7)]),
        lambda batch: torch.cat([zennit(part) for part in fields.split(batch)]),
        batches=(7, 28, 56),
        rounds=7,
    )
    cosine = least_cosine(ours.result, peer.result)
    require(cosine >= 0.99, f"cosine {cosine}")
    return [row("lrp", ours, peer, cosine=cosine)]


if __name__ == "__main__":
    print(measure())
