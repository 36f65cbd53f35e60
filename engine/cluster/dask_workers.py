"""`map` on a Dask cluster, whether meiyu starts it or joins it."""

import json
import logging
import pickle
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import dask.config
from distributed import Client, Future, KilledWorker
from distributed.client import FutureCancelledError
from distributed.comm.core import CommClosedError
from distributed.utils import silence_logging_cmgr

from ...cache.errors import MeiyuError, UsageError
from ...cache.progress import Progress, Step
from ...cache.workers import Watch
from ...cache.workspace import Workspace
from ..version import code_version
from . import task
from .jobs import QUEUES, Jobs, submitting

T = TypeVar("T")
R = TypeVar("R")
TICK_SECONDS = 0.25
CONNECT_SECONDS = 20
FETCH_SECONDS = 60
# The work travels in the graph on purpose: scattered data would be lost with the worker that held it.
_CONFIG = {"distributed.admin.large-graph-warning-threshold": "2GB"}


class DaskWorkers:
    def __init__(self, workspace: Workspace, where: str, progress: Progress) -> None:
        self._workspace, self._progress, self._stack = workspace, progress, ExitStack()
        self._where = where.lower() if where.lower() in QUEUES else where
        self._file = Path(where).expanduser()
        if not (self._where in QUEUES or where.startswith(("tls://", "tcp://")) or self._file.is_file()):
            raise UsageError(
                f"'{where}' is not a cluster. Give slurm, pbs, a scheduler's address such as "
                "tls://node12:8786, or its scheduler file."
            )
        self._jobs: Jobs | None = None

    def close(self) -> None:
        self._stack.close()

    @cached_property
    def _client(self) -> Client:
        enter = self._stack.enter_context
        enter(silence_logging_cmgr(logging.CRITICAL + 1))
        enter(dask.config.set(_CONFIG))
        if self._where in QUEUES:
            self._jobs = enter(submitting(self._workspace, self._where))
            return enter(Client(self._jobs.cluster, set_as_default=False))
        try:
            address = (
                self._where if "://" in self._where else str(json.loads(self._file.read_bytes())["address"])
            )
            return enter(Client(address, timeout=CONNECT_SECONDS, set_as_default=False))
        except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
            raise MeiyuError(
                f"Cannot join the Dask scheduler at {self._where}: {error}. Check that it is running and, "
                "for TLS, that Dask's configuration names your keys."
            ) from error

    def map(self, work: Callable[[T, Progress], R], items: Sequence[T], watch: Watch) -> Iterator[R]:
        client, topic, steps = self._client, f"meiyu-{secrets.token_hex(8)}", deque[list]()
        origin = task.Origin(code_version(), self._workspace.root, Path.cwd(), topic)
        client.subscribe_topic(topic, lambda event: steps.append(event[1]))
        shared = client.submit(bytes, pickle.dumps(work), key=f"work-{topic}")
        futures = deque(
            client.submit(task.run, origin, shared, at, pickle.dumps(item), key=(topic, at), priority=-at)
            for at, item in enumerate(items)
        )

        def report() -> None:
            while steps:
                position, *step = steps.popleft()
                watch(position, Step(*step))

        try:
            while futures:
                self._wait(futures, report)
                try:
                    result = futures[0].result(FETCH_SECONDS)
                except TimeoutError:
                    if futures[0].status == "error":
                        raise
                    # Its worker died with the result, and a new job may be needed to make it again.
                    continue
                futures.popleft()
                yield pickle.loads(result)
        except KilledWorker as error:
            raise MeiyuError(
                "Worker after worker died on the same task, probably for lack of memory or time. Give them "
                "more (`memory_gb` and `walltime` in meiyu.toml) and run it again."
            ) from error
        except (FutureCancelledError, CommClosedError) as error:
            raise MeiyuError("The Dask scheduler has gone. Run the same command again.") from error
        finally:
            # Whatever went wrong may have taken the scheduler with it.
            with suppress(Exception):
                client.unsubscribe_topic(topic)
                client.cancel([*futures, shared])

    def _wait(self, futures: Sequence[Future], report: Callable[[], None]) -> None:
        """Until the first is done."""
        patience, seen = self._workspace.settings.cluster.wait_minutes, time.monotonic()
        while not futures[0].done():
            if self._jobs:
                self._jobs.keep(sum(not future.done() for future in futures))
            with suppress(TimeoutError):
                futures[0].exception(TICK_SECONDS)
            report()
            if futures[0].done() or self._client.nthreads():
                seen = time.monotonic()
            elif time.monotonic() - seen < 60 * patience:
                self._progress(Step("Waiting for a worker", 0, 0))
            else:
                raise MeiyuError(
                    f"No worker has come in {patience:g} minutes. If the jobs have started, their output "
                    "says why; if they are still queued, raise `wait_minutes` in meiyu.toml."
                )
        report()
