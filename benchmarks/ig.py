"""Integrated Gradients of one case in 50 steps, against Captum."""

from support.peers import captum_ig
from support.plain import PlainPhi

from meiyu.engine.evidence.attribution.gradients import integrated_gradients
from meiyu.engine.evidence.attribution.phi import Phi

from .pairs import least_cosine, require, row, subject, timed


def measure() -> list[dict]:
    target, fields = subject(1)
    plain = PlainPhi(target)
    ours = timed(lambda: integrated_gradients(Phi(target), fields), 5)
    runs = [timed(lambda batch=batch: captum_ig(plain, fields, batch=batch), 2) for batch in (10, 50)]
    peer = min(runs, key=lambda run: run.seconds)
    cosine = least_cosine(ours.result, peer.result)
    require(cosine >= 0.99, f"cosine {cosine}")
    change = float(plain(fields) - plain(0 * fields))
    return [row("ig", ours, peer, cosine=cosine, sum_error=abs(float(ours.result.sum()) / change - 1))]


if __name__ == "__main__":
    print(measure())
