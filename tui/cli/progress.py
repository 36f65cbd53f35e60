"""Progress on stderr: a bar on a terminal, and plain lines in a batch log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ...cache.progress import Progress, Step
from ..drawing import look
from ..views import words
from .session import say

# Work that ends sooner than this leaves nothing in a log.
_PATIENCE_S = 0.7
_BAR_EVERY_S = 0.2


class Watch:
    """Hands on a step's label, its fraction and the time left, whenever `due` says so."""

    def __init__(
        self,
        show: Callable[[str, float | None, str], None],
        log: bool,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._show, self._log, self._clock = show, log, clock
        self._shown_at = clock()
        self._shown: tuple[str, float | None] | None = None
        self._last = Step("", 0, 0)
        self._marks: list[tuple[float, float]] = []
        """The time and the work done, about once a second since this stage began."""

    def __call__(self, step: Step) -> None:
        now = self._clock()
        if step.total != self._last.total or step.done < self._last.done:
            self._marks = []
        if not self._marks or now - self._marks[-1][0] >= 1:
            self._marks.append((now, step.done))
        self._last = step
        fraction = min(step.done / step.total, 1.0) if step.total > 0 else None
        if self._due(now, step.label, fraction):
            self._shown_at, self._shown = now, (step.label, fraction)
            self._show(step.label, fraction, self._time_left(now, step))

    def _time_left(self, now: float, step: Step) -> str:
        # The pace is that of the later half, so that neither a slow start nor resumed work misleads.
        since, done = self._marks[(len(self._marks) - 1) // 2]
        if now - since < 1.5 or not done < step.done < step.total:
            return ""
        return f", about {words.duration((now - since) * (step.total - step.done) / (step.done - done))} left"

    def _due(self, now: float, label: str, fraction: float | None) -> bool:
        waited = now - self._shown_at
        if self._shown is None:
            return waited >= _PATIENCE_S or not self._log
        if not self._log:
            return waited >= _BAR_EVERY_S or label != self._shown[0]
        moved = label != self._shown[0] or abs((fraction or 0) - (self._shown[1] or 0)) >= 0.02
        return waited >= (2 if moved else 60)


def _amount(fraction: float | None) -> str:
    return "" if fraction is None else f" {int(fraction * 100)}%"


def log_line(label: str, fraction: float | None, left: str) -> None:
    say(f"{label}{':' * (fraction is not None)}{_amount(fraction)}{left}")


def _bar(label: str, fraction: float | None, left: str) -> Text:
    full, empty = "#-" if look.current().ascii else "━─"
    filled = round(20 * (fraction or 0))
    parts = look.text(full * filled, "wet"), look.text(empty * (20 - filled), "dim")
    tail = look.text(f"{_amount(fraction)}{left}  {label}".replace("\n", " "))
    return Text.assemble(*parts, tail, no_wrap=True, overflow="crop")


@contextmanager
def watching() -> Iterator[Progress]:
    console = Console(stderr=True)
    if not console.is_interactive or not sys.stderr.isatty():
        yield Watch(log_line, log=True)
        return
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)

    def show(label: str, fraction: float | None, left: str) -> None:
        live.start()
        live.update(_bar(label, fraction, left), refresh=True)

    try:
        yield Watch(show, log=False)
    finally:
        live.stop()
