"""Integrated Gradients of one case in 50 steps, against Captum."""

from support.peers import captum_ig
from support.plain import PlainPhi

from meiyu.engine.evidence.attribution.gradients import integrated_gradients
from meiyu.engine.evidence.attribution.phi import Phi

from .pairs import in_turns, least_cosine, require, row, subject


def measure() -> list[dict]:
    target, fields = subject(1)
    plain = PlainPhi(target)
    ours, peer = in_turns(
        lambda: integrated_gradients(Phi(target), fields),
        lambda batch: captum_ig(plain, fields, batch=batch),
        batches=(10, 25, 50),
        rounds=7,
    )
    cosine = least_cosine(ours.result, peer.result)
    require(cosine >= 0.99, f"cosine {cosine}")
    change = float(plain(fields) - plain(0 * fields))
    return [row("ig", ours, peer, cosine=cosine, sum_error=abs(float(ours.result.sum()) / change - 1))]


if __name__ == "__main__":
    print(measure())
