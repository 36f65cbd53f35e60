"""Guided IG of one case of 7 systems in 200 steps, against `saliency`."""

import torch
from support.peers import saliency_gig
from support.plain import PlainPhi

from meiyu.engine.evidence.attribution.gradients import guided_path
from meiyu.engine.evidence.attribution.phi import Phi

from .pairs import least_cosine, require, row, subject, timed


def measure() -> list[dict]:
    target, fields = subject(7)
    plain = PlainPhi(target)
    guided_path(Phi(target).fast(), fields, steps=2)  # as the peer, which comes second, finds torch warm
    ours = timed(lambda: guided_path(Phi(target).fast(), fields))
    peer = timed(lambda: torch.stack([saliency_gig(plain, field) for field in fields]))
    cosine = least_cosine(ours.result, peer.result)
    require(cosine >= 0.99, f"cosine {cosine}")
    return [row("gig", ours, peer, cosine=cosine)]


if __name__ == "__main__":
    print(measure())
