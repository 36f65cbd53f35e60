"""The app in a pseudo-terminal at 80x24: first paint against a bare app, keys, bytes, cancel and quit.

It works on a copy of the workspace that MEIYU_WORKSPACE names, or else builds the demo.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .terminal import Terminal, running

BARE = """
from textual.app import App
from textual.widgets import Static

class Bare(App):
    def compose(self):
        yield Static("Quit")

Bare().run()
"""
UP, DOWN, RIGHT, LEFT, END = "\x1b[A", "\x1b[B", "\x1b[C", "\x1b[D", "\x1b[F"
FORECAST = "against a normal of"
# Each pane's key, and words that it shows only with a result.
PANES = {"2": FORECAST, "3": "Rank sum", "4": "by LRP", "1": "Predictors"}
ROUND = ["3", DOWN, DOWN, "s", "S", "4", RIGHT, RIGHT, UP, LEFT, DOWN, "p", "\t", "\x1b[Z", "2", "1"]
STARTS = 7


@contextmanager
def opened(root: Path, state: Path | None = None) -> Iterator[Terminal]:
    command = [str(Path(sys.executable).with_name("meiyu")), "-w", str(root)]
    with tempfile.TemporaryDirectory() as fresh, running(command, XDG_STATE_HOME=str(state or fresh)) as app:
        yield app


@contextmanager
def linked_copy(source: Path) -> Iterator[Path]:
    """With no saved results. Stored files are replaced and never changed, so hard links are safe."""
    with tempfile.TemporaryDirectory(dir=source.parent) as folder:
        without = shutil.ignore_patterns("results")
        yield Path(shutil.copytree(source, Path(folder, source.name), ignore=without, copy_function=os.link))


def visit(app: Terminal) -> None:
    app.wait_for(PANES["1"])
    for key, text in PANES.items():
        app.press(key)
        app.wait_for(text)
        app.settle(1.5)


def first_paint(root: Path) -> dict:
    ours, results, bare = [], [], []
    with tempfile.TemporaryDirectory() as state:
        with opened(root, Path(state)) as app:
            visit(app)
            app.press("2")
            app.settle()
        for _ in range(STARTS):
            with running([sys.executable, "-c", BARE]) as peer:
                bare.append(peer.wait_for("Quit"))
            with opened(root, Path(state)) as app:
                ours.append(app.wait_for("Quit"))
                results.append(app.wait_for(FORECAST))
                app.settle(1)
                torch = "libtorch" in Path(f"/proc/{app.pid}/maps").read_text(encoding="utf-8")
    ours_s, peer_s = statistics.median(ours), statistics.median(bare)
    times = {"ours_s": ours_s, "peer_s": peer_s, "ratio": peer_s / ours_s}
    return {"name": "app first paint", **times, "saved_result_s": statistics.median(results), "torch": torch}


def repaints(app: Terminal, rounds: int) -> list[float]:
    """From each key to the last byte of its repaint."""
    seconds = []
    for key in ROUND * rounds:
        app.press(key)
        if not app.read(5):
            raise AssertionError(f"The key {key!r} painted nothing.")
        seconds.append(app.settle(0.15))
    return seconds


def key_row(name: str, seconds: list[float]) -> dict:
    p95 = statistics.quantiles(seconds, n=20)[-1]
    return {"name": name, "keys": len(seconds), "median_s": statistics.median(seconds), "p95_s": p95}


def traffic(app: Terminal) -> dict:
    sizes = {}
    to_the_map(app)
    for name, keys in {"forecast_map": "2", "relevance_map": "4", "cursor": RIGHT}.items():
        app.press(keys)
        app.settle(1)
        sizes[f"{name}_bytes"] = len(app.sent)
    app.press("")
    app.listen(5)
    return {"name": "app traffic", **sizes, "idle_bytes_in_5_s": len(app.sent)}


def to_the_map(app: Terminal) -> None:
    app.press("2")
    while not app.shows("Forecast anomaly"):
        app.press("\t")
        app.settle()
    app.press("1")
    app.settle()


def perturbing(app: Terminal) -> None:
    """Starts the longest test on offer, which no earlier run has finished and saved."""
    app.press("5")
    app.wait_for("Masks")
    for key, title in (("m", "guides the mask"), ("#", "Random masks")):
        app.press(key)
        app.wait_for(title)
        app.press(END + "\r")
        app.listen(1)  # A key sent while the dialog closes would go to the dialog.
    app.press("")
    app.wait_for("Perturbing")


def while_working(root: Path) -> Iterator[dict]:
    with opened(root) as app:
        visit(app)
        yield key_row("app keys", repaints(app, 5))
        perturbing(app)
        seconds, running = [], []
        # The test is begun again for each round, so that it outlasts enough keys for a percentile.
        for _ in range(8):
            seconds += repaints(app, 1)
            app.press("5")
            app.wait_for("Masks")
            app.listen(0.5)
            running.append(app.shows("c cancels"))
            app.press("c")
            app.listen(0.5)
            app.press("g")
            app.wait_for("Perturbing")
        yield key_row("app keys during perturb", seconds) | {"still_running": all(running)}


def stopping(root: Path) -> dict:
    times = {}
    for name in ("cancel", "quit", "hang_up"):
        with opened(root) as app:
            app.wait_for(PANES["1"])
            app.press("[")  # Another case, for which nothing is saved.
            app.settle(1)
            perturbing(app)
            app.listen(0.5)
            if name == "cancel":
                app.press("c")
                times["cancel_s"] = app.wait_for("Cancelled")
                times["cancel_to_idle_s"], times["cpu_after_cancel_s"] = until_idle(app)
            else:
                app.press("q") if name == "quit" else app.hang_up()
                times[f"{name}_s"] = app.ended()
    return {"name": "app stopping", **times}


def until_idle(app: Terminal) -> tuple[float, float]:
    """Seconds from the last key until the process stopped using the processor, and how many it used."""

    def ticks() -> int:
        return sum(map(int, Path(f"/proc/{app.pid}/stat").read_text(encoding="utf-8").split()[13:15]))

    first = ticks()
    while True:
        since, before = time.perf_counter() - app.since, ticks()
        time.sleep(0.2)
        if ticks() - before <= 1:
            return since, (before - first) / os.sysconf("SC_CLK_TCK")


def measure() -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "workspace")
        if given := os.environ.get("MEIYU_WORKSPACE"):
            shutil.copytree(given, root)
        else:
            from meiyu.engine.demo import build_demo

            build_demo(root)
        rows = [first_paint(root), *while_working(root), stopping(root)]
        with opened(root) as app:
            visit(app)
            return [*rows, traffic(app)]


if __name__ == "__main__":
    print(*measure(), sep="\n")
