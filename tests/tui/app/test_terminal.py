"""The real command on a pseudo-terminal."""

import os
import pty
import select
import subprocess
import sys
import termios
from contextlib import contextmanager

import pytest
from support.worlds import planted_world

from meiyu.engine import Workbench

pytestmark = pytest.mark.slow


class Line:
    def __init__(self, process, end):
        self.process, self.end, self.seen = process, end, b""

    def send(self, keys, then):
        os.write(self.end, keys)
        since = len(self.seen)
        while then not in self.seen[since:]:
            assert select.select([self.end], [], [], 120)[0], self.seen[-2000:]
            self.seen += os.read(self.end, 1 << 16)

    def drop(self):
        with open(os.devnull) as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self.end)


@contextmanager
def opened(root, tmp_path, code="", **variables):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    environment = {"TERM": "xterm-256color", "XDG_STATE_HOME": str(tmp_path), "COLUMNS": "80", "LINES": "24"}
    process = subprocess.Popen(
        [sys.executable, "-c", f"{code}\nfrom meiyu.tui.cli import main; main()", "-w", root],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | environment | variables,
    )
    os.close(theirs)
    try:
        yield Line(process, ours)
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def test_a_saved_forecast_shows_without_torch_and_in_ascii(small_demo, tmp_path):
    bench = Workbench(small_demo)
    bench.compare(bench.sibling_starts(bench.case()))
    with opened(small_demo, tmp_path, "import sys; sys.modules['torch'] = None", LC_ALL="C") as line:
        line.send(b"", then=b"Predictors")
        line.send(b"2", then=b"Range")
        line.send(b"m", then=b"Forecast anomaly")
        line.send(b"\xe9?", then=b"In this view")
        line.send(b"q", then=b"\x1b[?1049l")
        assert line.process.wait(60) == 0
    assert line.seen.isascii()


def test_names_are_typed_and_shown_in_the_terminals_encoding(small_demo, tmp_path):
    gbk = "import locale; locale.getencoding = lambda: 'gbk'"
    with opened(small_demo, tmp_path, gbk, PYTHONIOENCODING="gbk") as line:
        line.send(b"", then=b"Predictors")
        line.send(b"n", then=b"GeoJSON")
        line.send("长江".encode("gbk"), then="长江".encode("gbk"))
    assert b"\\u" not in line.seen


def test_a_dropped_line_ends_the_app_and_its_training(tmp_path):
    root = planted_world(tmp_path / "planted").root
    with opened(root, tmp_path) as line:
        line.send(b"", then=b"What to do next")
        line.send(b"t", then=b"Not now")
        line.send(b"\x1b[B\r", then=b"%  x stops")
        line.drop()
        assert line.process.wait(60) == 129
    with Workbench(root).workspace.lock("train"):
        assert Workbench(root).status().training is None
