"""What runs on a worker for each item."""

import pickle
import socket
import threading
import time
from collections.abc import Callable
from contextlib import chdir
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from distributed import get_worker
from threadpoolctl import threadpool_limits

from ...cache.errors import Cancelled, MeiyuError
from ...cache.progress import Progress, Step
from ...cache.threads import threads
from ..version import code_version

REPORT_SECONDS = 0.5
# torch's random numbers and the current folder belong to the process, so its threads take turns.
_ALONE = threading.Lock()


class Origin(NamedTuple):
    """What a worker must share with the process that sent the work."""

    code: str
    root: Path
    folder: Path
    topic: str
    """Where steps are reported."""


def run(origin: Origin, work: bytes, position: int, item: bytes) -> bytes:
    """Arguments and result stay bytes on the way, so that Dask neither looks into them nor rebuilds them."""
    _check(origin)
    report = _Reporter(origin.topic, position)
    with _ALONE, chdir(origin.folder), threadpool_limits(threads()):
        report.stop_if_unwanted()
        try:
            result = _loaded(origin.topic, work)(pickle.loads(item), report)
        finally:
            report.send()
    return pickle.dumps(result)


@lru_cache(maxsize=1)
def _loaded(topic: str, work: bytes) -> Callable[[Any, Progress], Any]:
    """Kept for the same map's next item, with all that it has read."""
    return pickle.loads(work)


def _check(origin: Origin) -> None:
    host = socket.gethostname()
    if origin.code != code_version():
        raise MeiyuError(
            f"The worker on {host} runs another version of meiyu. Start the workers from this installation."
        )
    for folder in (origin.root, origin.folder):
        if not folder.is_dir():
            raise MeiyuError(
                f"The worker on {host} cannot see {folder}. The workspace and the current folder must be on "
                "a file system that all nodes share."
            )


class _Reporter:
    def __init__(self, topic: str, position: int) -> None:
        self._worker, self._topic, self._position = get_worker(), topic, position
        self._key = self._worker.get_current_task()
        self._step: Step | None = None
        self._sent = 0.0

    def __call__(self, step: Step) -> None:
        self._step = step
        self.stop_if_unwanted()
        if time.monotonic() - self._sent > REPORT_SECONDS:
            self.send()

    def stop_if_unwanted(self) -> None:
        """Dask never interrupts a task, and one whose sender has gone must not go on writing."""
        task = self._worker.state.tasks.get(self._key)
        if task is None or task.state == "cancelled":
            raise Cancelled("The work is no longer wanted.")

    def send(self) -> None:
        if step := self._step:
            self._worker.log_event(
                self._topic, [self._position, step.label, float(step.done), float(step.total)]
            )
        self._step, self._sent = None, time.monotonic()
