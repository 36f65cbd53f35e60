"""Time and peak memory of work in this process. Linux only."""

import multiprocessing
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.seconds:7.2f} s {self.cpu_seconds:7.2f} cpu {self.peak_mb:5.0f} MB"


def used(work: Callable[[], object]) -> Usage:
    # This starts the high-water mark again from what is resident now.
    Path("/proc/self/clear_refs").write_text("5")
    wall, cpu = time.perf_counter(), time.process_time()
    work()
    (kilobytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return Usage(time.perf_counter() - wall, time.process_time() - cpu, int(kilobytes) * 1024 / 1e6)


def apart(function: Callable[..., Any], *arguments: object) -> Any:
    """In a new process, so that nothing is loaded or resident from before."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()
