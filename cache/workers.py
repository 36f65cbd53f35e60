"""The one `map` for work that can be shared out. It runs here, unless a cluster has been put in use."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from itertools import pairwise
from typing import Protocol, TypeVar

from .progress import Progress, Step

T = TypeVar("T")
R = TypeVar("R")
Watch = Callable[[int, Step], None]
"""Takes an item's position and the step that its work has reached. It may raise `Cancelled`."""
# Enough to keep a few dozen workers busy to the end.
MOST_BATCHES = 256


class Workers(Protocol):
    def map(self, work: Callable[[T, Progress], R], items: Sequence[T], watch: Watch) -> Iterator[R]: ...


_in_use = ContextVar[Workers | None]("workers", default=None)


@contextmanager
def using(workers: Workers) -> Iterator[None]:
    """For this thread, within the block."""
    token = _in_use.set(workers)
    try:
        yield
    finally:
        _in_use.reset(token)


def spread(work: Callable[[T, Progress], R], items: Sequence[T], watch: Watch) -> Iterator[R]:
    """Each item's result, in the items' order; the first failure in that order is raised.

    Work, items and results must pickle. An item is begun again if its worker dies, so that must do no harm.
    """
    if (workers := _in_use.get()) and items:
        return workers.map(work, items, watch)
    return (work(item, partial(watch, position)) for position, item in enumerate(items))


def mapped(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`spread` for items so quick that they report nothing."""
    return spread(partial(_silently, function), items, lambda position, step: None)


def _silently(function: Callable[[T], R], item: T, progress: Progress) -> R:
    return function(item)


def batches(items: Sequence[T]) -> list[Sequence[T]]:
    """Runs of neighbouring items, for work with a cost to each task. Here, all are one."""
    count = min(len(items), MOST_BATCHES) if _in_use.get() else 1
    edges = [len(items) * number // max(count, 1) for number in range(count + 1)]
    return [items[begin:end] for begin, end in pairwise(edges)]


def overall(progress: Progress, count: int, begin: float = 0, end: float = 1, total: float = 1) -> Watch:
    """Reports the items together, as the stretch from `begin` to `end` of `total`."""
    shares = [0.0] * count

    def watch(position: int, step: Step) -> None:
        shares[position] = step.done / (step.total or 1)
        progress(Step(step.label, begin + (end - begin) * sum(shares) / count, total))

    return watch
