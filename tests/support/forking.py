"""Runs `meiyu` in real processes, forked from one that has paid for the imports, and makes faults in them."""

import ctypes
import errno
import json
import os
import resource
import signal
import subprocess
import sys
import time
from typing import NamedTuple

_CHANGES = ("os.mkdir", "os.rename", "os.remove", "os.rmdir")


class Ended(NamedTuple):
    status: int
    text: str
    seconds: float
    changes: int
    """How often it made, renamed or removed a file or folder."""


class Forker:
    """Faults: `kill_after` seconds; `kill_at` that change to a file, counted from the first whose path holds
    `since`; `quota`, the files and folders that it may make; `file_size` in bytes."""

    def __init__(self):
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        pipe = subprocess.PIPE
        self._server = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, text=True, env=one_thread
        )

    def __call__(self, root, *arguments, **faults):
        return self.together(root, arguments, **faults)[0]

    def together(self, root, *commands, **faults):
        commands = [[str(word) for word in ("-w", root, *command)] for command in commands]
        print(json.dumps([commands, faults]), file=self._server.stdin, flush=True)
        endings = [Ended(*ending) for ending in json.loads(self._server.stdout.readline())]
        for ending in endings:
            assert "Traceback" not in ending.text and "fault in meiyu" not in ending.text, ending.text
        return endings

    def done(self, root, *arguments, **faults):
        ended = self(root, *arguments, **faults)
        assert ended.status == 0, ended.text
        return ended

    def close(self):
        self._server.communicate()


def obey_permissions():
    """Root gives up its right to ignore modes, for itself and what it starts. Anyone else never had it."""
    libc = ctypes.CDLL(None)
    for overriding in (1, 2):
        libc.prctl(24, overriding)  # PR_CAPBSET_DROP
    assert libc.capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0


def _child(arguments, kill_at=None, since="", quota=None, file_size=None, environment=(), **_):
    from meiyu.tui.cli import main

    changes, made = 0, 0

    def watch(event, details):
        nonlocal changes, made
        creates = event == "open" and details[2] & os.O_CREAT
        if not (creates or event in _CHANGES) or not (changes or since in str(details[0])):
            return
        if changes == kill_at:
            os.kill(os.getpid(), signal.SIGKILL)
        changes += 1
        if (creates or event == "os.mkdir") and not os.path.exists(details[0]):  # noqa: PTH110
            made += 1
            if quota is not None and made > quota:
                raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT), details[0])

    obey_permissions()
    if file_size is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))
    os.environ.update(environment)
    sys.argv[1:] = arguments
    sys.addaudithook(watch)
    try:
        main()
    except SystemExit as ending:
        print(f"\0{changes}", flush=True)
        os._exit(ending.code)


def _start(arguments, faults):
    reading, writing = os.pipe()
    if (process := os.fork()) == 0:
        try:
            os.dup2(writing, 1)
            os.dup2(writing, 2)
            sys.stderr = sys.stdout
            _child(arguments, **faults)
        except BaseException:
            sys.excepthook(*sys.exc_info())
        os._exit(99)
    os.close(writing)
    return process, reading


def _finish(process, reading, began):
    with os.fdopen(reading, errors="replace") as output:
        text, _, changes = output.read().partition("\0")
    status = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    return status, " ".join(text.split()), time.monotonic() - began, int(changes or 0)


def _serve():
    import gc
    import importlib
    import pkgutil

    import torch

    for package in map(importlib.import_module, ("meiyu.engine", "meiyu.tui")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not module.name.endswith("__main__") and ".cluster." not in module.name:
                importlib.import_module(module.name)
    # What torch and xarray import on first use takes seconds.
    torch.optim.AdamW([torch.zeros(1, requires_grad=True)]).step()
    sys.modules["xarray"].Dataset({"a": ("x", [0.0])}, {"x": [0]})
    sys.modules["meiyu.engine.version"].code_version()
    sys.dont_write_bytecode = True
    gc.freeze()
    for line in sys.stdin:
        commands, faults = json.loads(line)
        began, running = time.monotonic(), [_start(command, faults) for command in commands]
        if "kill_after" in faults:
            time.sleep(faults["kill_after"])
            os.kill(running[0][0], signal.SIGKILL)
        print(json.dumps([_finish(*each, began) for each in running]), flush=True)


if __name__ == "__main__":
    _serve()
