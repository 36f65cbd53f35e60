"""A program on a pseudo-terminal, with the times and sizes of what it sends."""

import contextlib
import os
import pty
import re
import select
import signal
import termios
import time
from collections.abc import Iterator
from pathlib import Path

ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$ ]*[A-Za-z]")


class Terminal:
    def __init__(self, pid: int, descriptor: int) -> None:
        self.pid, self._descriptor = pid, descriptor
        self.since = time.perf_counter()
        self.sent = b""

    def press(self, keys: str) -> None:
        """Starts the clock and the count of bytes again."""
        self.sent, self.since = b"", time.perf_counter()
        os.write(self._descriptor, keys.encode())

    def resize(self, columns: int, rows: int) -> None:
        self.press("")
        termios.tcsetwinsize(self._descriptor, (rows, columns))

    def read(self, seconds: float) -> bool:
        """Whether anything came in that time."""
        with contextlib.suppress(OSError):  # The program has ended.
            if select.select([self._descriptor], [], [], seconds)[0]:
                self.sent += (chunk := os.read(self._descriptor, 1 << 20))
                return bool(chunk)
        return False

    def listen(self, seconds: float) -> None:
        deadline = time.perf_counter() + seconds
        while (left := deadline - time.perf_counter()) > 0:
            self.read(left)

    @property
    def text(self) -> str:
        return ESCAPES.sub(b"", self.sent).decode(errors="ignore")

    def shows(self, text: str) -> bool:
        return bool(re.search(text, self.text))

    def wait_for(self, text: str, patience: float = 120) -> float:
        """Seconds from the last key until the pattern was sent."""
        while not self.shows(text):
            if not self.read(patience) or time.perf_counter() - self.since > patience:
                raise TimeoutError(f"'{text}' never came: {self.text[-1500:]}")
        return time.perf_counter() - self.since

    def settle(self, quiet: float = 0.3) -> float:
        """Seconds from the last key to the last byte before a silence."""
        last = time.perf_counter()
        while self.read(quiet):
            last = time.perf_counter()
        return last - self.since

    def rested(self, quiet: float) -> float:
        """As `settle`, but a silence counts only while every thread sleeps, so work is waited for."""
        last, active = self.since, time.perf_counter()
        while time.perf_counter() - active < quiet:
            if self.read(0.005):
                last = active = time.perf_counter()
            elif self._working():
                active = time.perf_counter()
        if self._gone():
            raise AssertionError(f"The program ended: {self.text[-1500:]}")
        return last - self.since

    def _working(self) -> bool:
        try:
            threads = [path.read_bytes() for path in Path(f"/proc/{self.pid}/task").glob("*/stat")]
        except OSError:  # One has just ended.
            return True
        return any(stat.rpartition(b")")[2].split()[0] in b"RD" for stat in threads)

    @property
    def peak_mb(self) -> float:
        """Since it started."""
        (kilobytes,) = re.findall(rb"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_bytes())
        return int(kilobytes) * 1024 / 1e6

    def _gone(self) -> bool:
        return bool(os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))

    def ended(self, patience: float = 60) -> float:
        """Seconds from the last key until the process was gone."""
        while not self._gone():
            if time.perf_counter() - self.since > patience:
                raise TimeoutError("The program did not end.")
            self.read(0.005)
        return time.perf_counter() - self.since

    def hang_up(self) -> None:
        """Drops the line, as a lost SSH connection does."""
        self.since = time.perf_counter()
        with open(os.devnull, "rb") as nothing:  # noqa: PTH123
            os.dup2(nothing.fileno(), self._descriptor)


@contextlib.contextmanager
def running(command: list[str], **variables: str) -> Iterator[Terminal]:
    unset = ("COLORTERM", "NO_COLOR", "COLUMNS", "LINES")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", **variables}
    pid, descriptor = pty.fork()
    if pid == 0:
        try:
            termios.tcsetwinsize(0, (24, 80))
            os.execve(command[0], command, environment)
        finally:
            os._exit(127)
    try:
        yield Terminal(pid, descriptor)
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(descriptor)
