"""Training to the same validation loss, against a plain eager float32 loop.

Both start from the same weights and see the same batches on the same schedule. The peer runs the schedule
once. We run it, and then go on until our loss is within `TOLERANCE` of the peer's.
"""

import copy
from collections.abc import Iterator
from itertools import count, islice

import numpy as np
import torch
from support.plain import PAPER, Plain
from support.subjects import anomalies

from meiyu.engine.bridge.training.optimise import BETAS, WEIGHT_DECAY, Batch, Optimiser, schedule
from meiyu.engine.network import hardware
from meiyu.engine.network.transformer import Network

from .pairs import require, row, timed

SAMPLES, HELD_OUT, BATCH, STEPS, RATE, TOLERANCE = 1024, 128, 32, 48, 3e-4, 0.02


def synthetic() -> Batch:
    """Weather, plus four modes that each have a pattern in the fields and drive one EOF of noisy rain."""
    random, fields = np.random.default_rng(0), anomalies(SAMPLES + HELD_OUT, PAPER).numpy()
    modes = random.standard_normal((len(fields), 4), np.float32)
    fields += 0.3 * np.tensordot(modes, anomalies(4, PAPER, seed=1).numpy(), 1)
    coefficients = 0.02 * random.standard_normal((len(fields), PAPER.outputs), np.float32)
    coefficients[:, :4] += 0.5 * modes
    return Batch(fields, random.integers(12, size=len(fields)), coefficients)


def batches(data: Batch) -> Iterator[Batch]:
    for epoch in count():
        for rows in np.random.default_rng(epoch).permutation(SAMPLES).reshape(-1, BATCH):
            yield Batch(*(array[rows] for array in data))


def loss(network: torch.nn.Module, batch: Batch) -> torch.Tensor:
    fields, season, coefficients = (torch.from_numpy(array).to(hardware.device()) for array in batch)
    return (network(fields, season) - coefficients).square().sum(1).mean()


def measure() -> list[dict]:
    torch.manual_seed(0)
    data, start = synthetic(), Network(PAPER).to(hardware.device())
    held_out = Batch(*(array[SAMPLES:] for array in data))

    @torch.no_grad()
    def score(network: torch.nn.Module) -> float:
        return float(loss(network.eval(), held_out))

    def plain_loop(plain: Plain, adam: torch.optim.AdamW) -> None:
        torch.manual_seed(0)
        for step, batch in enumerate(islice(batches(data), STEPS)):
            adam.param_groups[0]["lr"] = RATE * schedule(step, STEPS)
            adam.zero_grad()
            loss(plain, batch).backward()
            torch.nn.utils.clip_grad_norm_(plain.parameters(), 1.0)
            adam.step()

    # Both load their kernels before the clock starts.
    loss(Plain(start), next(batches(data))).backward()
    list(Optimiser(copy.deepcopy(start), RATE, STEPS).descend(islice(batches(data), 1), 0))
    plain = Plain(start)
    adam = torch.optim.AdamW(plain.parameters(), betas=BETAS, weight_decay=WEIGHT_DECAY, fused=True)
    peer = timed(lambda: plain_loop(plain, adam))
    goal, optimiser, stream = score(plain), Optimiser(copy.deepcopy(start), RATE, STEPS), batches(data)
    climatology = float(np.square(held_out.coefficients).sum(1).mean())
    require(goal < 0.7 * climatology, "the peer learnt too little for equal losses to mean anything")

    ours = timed(lambda: list(optimiser.descend(islice(stream, STEPS), 0)))
    while (reached := score(copy.deepcopy(optimiser.network))) > goal * (1 + TOLERANCE):
        require(optimiser.step < 2 * STEPS, f"validation loss {reached} against {goal}")
        more = timed(lambda: list(optimiser.descend(islice(stream, 8), optimiser.step)))
        ours = ours._replace(
            seconds=ours.seconds + more.seconds, cpu_seconds=ours.cpu_seconds + more.cpu_seconds
        )
    rates = {"ours_per_s": optimiser.step * BATCH / ours.seconds, "peer_per_s": STEPS * BATCH / peer.seconds}
    return [
        row(
            "train",
            ours,
            peer,
            ours_loss=reached,
            peer_loss=goal,
            no_skill=climatology,
            steps=optimiser.step,
            **rates,
        )
    ]


if __name__ == "__main__":
    print(measure())
