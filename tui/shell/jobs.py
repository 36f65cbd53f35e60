"""Engine calls, run off the event loop so that the keys always answer."""

import asyncio
import contextlib
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ...cache.errors import Cancelled
from ...cache.progress import Progress, Step, quiet

if TYPE_CHECKING:
    from ...engine.workbench import Workbench

T = TypeVar("T")
Work = Callable[["Workbench", Progress], T]

# Each step shown is a line sent down the link.
STEP_SECONDS = 0.2
# Work that was already running stands back this long after a key, which leaves the repaint a core.
KEY_SECONDS = 0.08


def open_workbench(root: Path) -> "Workbench":
    from ...engine import Workbench

    return Workbench(root)


class Turns:
    """A lock that is handed on in the order of asking, so that long work cannot keep taking it back."""

    def __init__(self) -> None:
        self._queue: deque[threading.Thread] = deque()
        self._moved = threading.Condition()

    def __enter__(self) -> None:
        with self._moved:
            self._queue.append(me := threading.current_thread())
            self._moved.wait_for(lambda: self._queue[0] is me)

    def __exit__(self, *_: object) -> None:
        with self._moved:
            self._queue.popleft()
            self._moved.notify_all()

    def give_way(self, seconds: float) -> None:
        self.__exit__()
        time.sleep(seconds)
        self.__enter__()


class Jobs:
    """Runs each piece of work in a thread. The first one opens the workbench.

    The threads are daemons of our own: Textual waits for its thread workers before it quits. They take
    turns, changing over at progress steps, because two threads that import one package at once can be
    handed a half-made module.
    """

    def __init__(self, root: Path, opener: "Callable[[Path], Workbench]" = open_workbench) -> None:
        self._open = lambda: opener(root)
        self._bench: Workbench | None = None
        self._threads: set[threading.Thread] = set()
        self._lanes = defaultdict[str, threading.Lock](threading.Lock)
        self._turns = Turns()
        self._key_at = 0.0

    def key_pressed(self) -> None:
        self._key_at = time.monotonic()

    async def run(self, work: Work[T], watch: Progress = quiet, lane: str = "") -> T:
        """Cancelling this returns at once; the work stops at its next step.

        Jobs of one lane run in turn, so a key held down does not pile up abandoned work.
        """
        in_lane = self._lanes[lane] if lane else contextlib.nullcontext()
        loop = asyncio.get_running_loop()
        outcome: asyncio.Future[T] = loop.create_future()
        stop = threading.Event()
        shown = Step("", 0, 0)
        shown_at, began = 0.0, time.monotonic()

        def send(receiver: Callable[[Any], None], value: object) -> None:
            with contextlib.suppress(RuntimeError):  # The app has quit.
                loop.call_soon_threadsafe(lambda: None if outcome.done() else receiver(value))

        def progress(step: Step) -> None:
            nonlocal shown, shown_at
            if threading.current_thread() is thread and not stop.is_set():
                pause = self._key_at + KEY_SECONDS - time.monotonic() if self._key_at > began else 0
                self._turns.give_way(max(pause, 0))
            if stop.is_set():
                raise Cancelled("Stopped.")
            news = step.partial is not None and step.partial is not shown.partial
            if news or time.monotonic() - shown_at >= STEP_SECONDS:
                shown, shown_at = step, time.monotonic()
                send(watch, step)

        def job() -> None:
            try:
                with in_lane, self._turns:
                    if not stop.is_set():
                        self._bench = self._bench or self._open()
                        send(outcome.set_result, work(self._bench, progress))
            except Exception as error:
                send(outcome.set_exception, error)
            finally:
                self._threads.discard(thread)

        thread = threading.Thread(target=job, daemon=True)
        self._threads.add(thread)
        thread.start()
        try:
            return await outcome
        finally:
            stop.set()

    def finish(self, seconds: float) -> bool:
        """Waits that long for cancelled work to notice, and tells whether all of it did."""
        deadline = time.monotonic() + seconds
        for thread in list(self._threads):
            thread.join(max(0.0, deadline - time.monotonic()))
        return not self._threads
