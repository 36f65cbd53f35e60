"""Timing ours and a peer side by side."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import torch
from support.plain import PAPER
from support.subjects import anomalies, random_target

from meiyu.engine.network import hardware
from meiyu.engine.network.target import Target


class Timed(NamedTuple):
    result: Any
    seconds: float
    cpu_seconds: float


class Pair(NamedTuple):
    ours: Timed
    peer: Timed


def subject(count: int) -> tuple[Target, torch.Tensor]:
    """The paper-size network and that many inputs, on the GPU if there is one."""
    target, place = random_target(PAPER), hardware.device()
    assert target.network is not None and target.readout is not None
    target = replace(target, network=target.network.to(place), readout=target.readout.to(place))
    return target, anomalies(count, PAPER).to(place)


def timed(work: Callable[[], Any]) -> Timed:
    hardware.device()
    wall, cpu = time.perf_counter(), time.process_time()
    result = work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return Timed(result, time.perf_counter() - wall, time.process_time() - cpu)


def in_turns(
    ours: Callable[[], Any], peer: Callable[[int], Any], batches: Sequence[int], rounds: int
) -> Pair:
    """The quickest run of each, the peer at its best batch size. Taking turns evens out a machine's drift."""
    best = min(batches, key=lambda batch: min(timed(partial(peer, batch)).seconds for _ in range(2)))
    runs = [(timed(ours), timed(partial(peer, best))) for _ in range(rounds)]
    return Pair(*(min(side, key=lambda run: run.seconds) for side in zip(*runs, strict=True)))


def row(name: str, ours: Timed, peer: Timed, **details: Any) -> dict:
    """`cpu_ratio` is the figure to trust on a busy machine, with OMP_NUM_THREADS=1."""
    return {
        "name": name,
        "ours_s": ours.seconds,
        "peer_s": peer.seconds,
        "ratio": peer.seconds / ours.seconds,
        "cpu_ratio": peer.cpu_seconds / ours.cpu_seconds,
        "threads": torch.get_num_threads(),
        "device": hardware.device().type,
        **details,
    }


def least_cosine(first: torch.Tensor, second: torch.Tensor) -> float:
    """The worst agreement between two batches of attributions."""
    return float(torch.cosine_similarity(first.flatten(1).double(), second.flatten(1).double()).min())


def require(agreed: bool, message: str) -> None:
    if not agreed:
        raise AssertionError(f"The results differ: {message}")
