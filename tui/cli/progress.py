"""Progress on stderr: a bar on a terminal, and plain lines in a batch log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.text import Text

from ...cache.progress import Progress, Step
from ..views import look, words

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
        self._pace_from: tuple[float, float, float] | None = None
        self._done = 0.0

    def __call__(self, step: Step) -> None:
        now = self._clock()
        fraction = min(step.done / step.total, 1.0) if step.total > 0 else None
        # The pace is measured from a stage's first step, so that resumed work is not taken for fast work.
        if self._pace_from is None or step.total != self._pace_from[2] or step.done < self._done:
            self._pace_from = now, step.done, step.total
        self._done = step.done
        if not self._due(now, step.label, fraction):
            return
        since, done, _ = self._pace_from
        left = ""
        if fraction is not None and fraction < 1 and step.done > done and now - since > 2:
            pace = (now - since) / (step.done - done)
            left = f", about {words.duration(pace * (step.total - step.done))} left"
        self._shown_at, self._shown = now, (step.label, fraction)
        self._show(step.label, fraction, left)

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
    print(
        look.plain(f"{label}{':' * (fraction is not None)}{_amount(fraction)}{left}"),
        file=sys.stderr,
        flush=True,
    )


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
