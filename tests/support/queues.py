"""Stand-ins for Slurm and PBS, which run each job on this machine."""

import os
import signal
import sys
from contextlib import suppress

import psutil

_SUBMIT = """#!{python}
import pathlib, shutil, subprocess, sys, uuid
folder = pathlib.Path(__file__).parent
if (folder / "refusal").exists():
    sys.exit((folder / "refusal").read_text())
script = shutil.copy(sys.argv[-1], folder / (uuid.uuid4().hex + ".sh"))
with open(script.with_suffix(".log"), "w") as log:
    job = subprocess.Popen(["bash", script], stdout=log, stderr=log, cwd="/", start_new_session=True)
(folder / f"{{job.pid}}.job").touch()
print(job.pid)
"""
_CANCEL = """#!/bin/bash
[ -e "$(dirname "$0")/$1.job" ] && kill -- "-$1"
"""


class Queue:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        submit = _SUBMIT.format(python=sys.executable)
        for name, text in {"sbatch": submit, "qsub": submit, "scancel": _CANCEL, "qdel": _CANCEL}.items():
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)

    @property
    def scripts(self):
        return [path.read_text() for path in self.folder.glob("*.sh")]

    @property
    def jobs(self):
        return [int(path.stem) for path in self.folder.glob("*.job")]

    def running(self):
        found = []
        for job in self.jobs:
            with suppress(psutil.NoSuchProcess):
                if (process := psutil.Process(job)).status() != psutil.STATUS_ZOMBIE:
                    found += [process, *process.children(recursive=True)]
        return found

    def kill_all(self):
        for job in {process.pid for process in self.running()} & set(self.jobs):
            with suppress(ProcessLookupError):
                os.killpg(job, signal.SIGKILL)


def on_loopback(root, **settings):
    """Edits a workspace's [cluster], so that nothing listens beyond this machine."""
    import tomlkit

    path = root / "meiyu.toml"
    document = tomlkit.parse(path.read_text())
    document["cluster"] = {"interface": "lo", "jobs": 2, "cores": 1, "wait_minutes": 3} | settings
    path.write_text(tomlkit.dumps(document))
    path.chmod(0o644)
    return root
