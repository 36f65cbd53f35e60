"""Every pane, from its key to the finished picture, at 80x24: python -m benchmarks.panes WORKSPACE...

One run of the app opens the panes in order with no saved results, so the first forecast pays for loading
torch. A second run opens them again, presses a cursor, sort, scroll and zoom key in each view, and enlarges
the window to 200x50 and back. The peak is the app's highest memory up to that row. Linux only.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from meiyu.tui.panes import PANES

from .app import DOWN, END, RIGHT, linked_copy, opened
from .terminal import Terminal

KEYS = {"down": DOWN, "right": RIGHT, "s": "s", "end": END, "z": "z"}
# Here the other keys would change the case or edit the inputs.
FEWER_KEYS = {"Case": {"right": RIGHT}, "Inputs": {}}
REFUSED = "try again|no model yet"


class Opening(NamedTuple):
    seconds: float
    peak_mb: float
    refused: bool


class Tour:
    def __init__(self, app: Terminal, state: Path) -> None:
        self.app, self._state = app, state

    def view(self, pane: str) -> str:
        """The view that the app would reopen on."""
        (place,) = self._state.rglob("*.json")
        return json.loads(place.read_bytes()).get(f"view {pane}", "")

    def timed(self, key: str, quiet: float = 0.04) -> float:
        self.app.press(key)
        seconds = self.app.rested(quiet)
        if self.app.shows("cannot be drawn|Unexpected error"):
            raise AssertionError(f"The key {key!r} met a fault: {self.app.text[-1500:]}")
        return seconds

    def open(self, key: str) -> Opening:
        seconds = self.timed(key, quiet=0.2)
        if refused := self.app.shows(REFUSED):
            self.timed("\x1b", quiet=0.3)
        return Opening(seconds, self.app.peak_mb, refused)

    def openings(self) -> Iterator[tuple[str, str, Opening]]:
        """Each pane, and the two keys within panes that start work of their own."""
        self.app.wait_for("Predictors")
        yield "Start, from launch", "start", Opening(self.app.rested(0.2), self.app.peak_mb, refused=False)
        for pane in PANES[1:]:
            yield pane.name, pane.module, (opening := self.open(pane.key))
            if pane.module == "regions" and not opening.refused:
                self.turn_to("regions", "Points")
                yield "Regions, all points", "regions", self.open("o")
            if pane.module == "whatif" and not opening.refused:
                self.turn_to("whatif", "Inputs")
                yield "What-if, a step of the box", "", self.open(RIGHT)

    def turn_to(self, pane: str, view: str) -> None:
        for _ in range(20):
            if self.view(pane) == view:
                return
            self.timed("\t")
        raise AssertionError(f"Tab never came to {view}.")

    def slowest_key(self, pane: str) -> tuple[float, str]:
        times, seen = [], set()
        while True:
            turned = self.timed("\t")
            if (view := self.view(pane)) in seen:
                return max(times)
            seen.add(view)
            times.append((turned, f"Tab to {view}"))
            times += [
                (self.timed(key), f"{name} in {view}") for name, key in FEWER_KEYS.get(view, KEYS).items()
            ]

    def slowest_resize(self) -> float:
        times = []
        for size in ((200, 50), (80, 24)):
            self.app.resize(*size)
            times.append(self.app.rested(0.06))
        return max(times)


def rows(source: Path) -> Iterator[list[str]]:
    with linked_copy(source) as root, tempfile.TemporaryDirectory() as folder:
        with opened(root, state := Path(folder, "cold")) as app:
            colds = {name: opening for name, _, opening in Tour(app, state).openings()}
        with opened(root, state := Path(folder, "warm")) as app:
            tour = Tour(app, state)
            for name, pane, warm in tour.openings():
                if (cold := colds[name]).refused:
                    yield [source.name, name, "refused", *[""] * 4]
                    continue
                row = [source.name, name, f"{cold.seconds:.2f}", f"{warm.seconds:.2f}", "", ""]
                if pane:
                    seconds, key = tour.slowest_key(pane)
                    row[4:] = f"{1000 * seconds:.0f} ({key})", f"{1000 * tour.slowest_resize():.0f}"
                yield [*row, f"{max(cold.peak_mb, app.peak_mb):.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("workspaces", nargs="+", type=Path, help="trained ones, which are left as they are")
    heads = ["Workspace", "Pane", "Cold, s", "Warm, s", "Slowest key, ms", "Resize, ms", "Peak, MB"]
    table = [heads, ["---"] * len(heads)]
    for source in parser.parse_args().workspaces:
        for row in rows(source.absolute()):
            print(*row, sep="  ", flush=True)
            table.append(row)
    print("", *(f"| {' | '.join(row)} |" for row in table), sep="\n")


if __name__ == "__main__":
    main()
