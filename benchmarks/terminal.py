"""A program on a pseudo-terminal, with the times and sizes of what it sends."""

import contextlib
import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
from collections.abc import Iterator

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

    def shows(self, text: str) -> bool:
        return bool(re.search(text, ESCAPES.sub(b"", self.sent).decode(errors="ignore")))

    def wait_for(self, text: str, patience: float = 120) -> float:
        """Seconds from the last key until the pattern was sent."""
        while not self.shows(text):
            if not self.read(patience) or time.perf_counter() - self.since > patience:
                raise TimeoutError(
                    f"'{text}' never came: {ESCAPES.sub(b'', self.sent)[-1500:].decode(errors='ignore')}"
                )
        return time.perf_counter() - self.since

    def settle(self, quiet: float = 0.3) -> float:
        """Seconds from the last key to the last byte before a silence."""
        last = time.perf_counter()
        while self.read(quiet):
            last = time.perf_counter()
        return last - self.since

    def ended(self, patience: float = 60) -> float:
        """Seconds from the last key until the process was gone."""
        while not os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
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
def running(command: list[str], columns: int = 80, rows: int = 24, **variables: str) -> Iterator[Terminal]:
    unset = ("COLORTERM", "NO_COLOR", "COLUMNS", "LINES")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    environment |= {"TERM": "xterm-256color", "LC_ALL": "C.UTF-8", **variables}
    pid, descriptor = pty.fork()
    if pid == 0:
        try:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
            os.execve(command[0], command, environment)
        finally:
            os._exit(127)
    try:
        yield Terminal(pid, descriptor)
    finally:
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(descriptor)
