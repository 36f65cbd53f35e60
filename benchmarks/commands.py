"""Time and peak memory of every command and API call: python -m benchmarks.commands FOLDER NAME_OR_PATH...

A name is a synthetic workspace, which is built in FOLDER unless it is there. A path is a trained workspace.
Neither is changed. Each command starts a process; the API calls share one that has imported what they need.

`forecast`, `forecast()` and the HTML `report` start with no saved results. Every other cold run has only
what the rows above it saved, and warm is the same again. `train()` is timed only as its command, and
`fetch` against the tests' stand-in for its services. With --only, a model that FOLDER holds is reused.
"""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from support.cds import Store

from meiyu.cache.errors import MeiyuError

from . import jobs, workspaces
from .jobs import Job
from .table import markdown
from .usage import Usage, apart, used

# Linux starts a child's peak memory at its parent's, so a small process stands between.
_LAUNCH = (
    "import resource, subprocess, sys;"
    "status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss); sys.exit(status)"
)


def command(root: Path, line: str) -> Usage:
    program = [sys.executable, "-c", _LAUNCH, sys.executable, "-m", "meiyu.tui.cli", *shlex.split(line)]
    began = time.perf_counter()
    ran = subprocess.run(program, cwd=root, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise MeiyuError((ran.stderr.strip() or "killed").splitlines()[-1])
    cpu_seconds, kilobytes = map(float, ran.stdout.split())
    return Usage(time.perf_counter() - began, cpu_seconds, kilobytes * 1024 / 1e6)


def timed(root: Path, listed: Iterable[Job], measure: Callable[..., Usage], only: list[str]) -> list[dict]:
    rows = []
    for job in listed:
        if only and not {job.name.split()[0].rstrip(","), "api" if "()" in job.name else "commands"} & {
            *only
        }:
            continue
        if job.afresh:
            shutil.rmtree(root / "results", ignore_errors=True)
        try:
            runs = {run: measure(job.work) for run in job.runs}
            rows.append({"name": job.name, **{run: usage._asdict() for run, usage in runs.items()}})
            told = "   ".join(f"{run} {usage}" for run, usage in runs.items())
        except MeiyuError as error:
            rows.append({"name": job.name, "refused": str(error)})
            told = f"refused: {error}"
        print(f"  {job.name:26} {told}", file=sys.stderr, flush=True)
    return rows


def time_calls(root: Path, files: Path | None, only: list[str]) -> list[dict]:
    for module in ("torch", "xarray", "scipy.stats", "scipy.spatial"):
        __import__(module)
    return timed(root, jobs.calls(root, files), used, only)


def _linked(source: str, target: str) -> None:
    """Cached files are never written again, so a link is as good as a copy."""
    stored = source.endswith((".nc", ".safetensors"))
    same_disk = Path(source).stat().st_dev == Path(target).parent.stat().st_dev
    (os.link if stored and same_disk else shutil.copy)(source, target)


def rows(folder: Path, given: str, only: list[str], first: bool) -> Iterator[dict]:
    source, files = workspaces.prepared(folder, given) if given in workspaces.NAMES else (Path(given), None)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        root = Path(scratch, "copy")
        left = ("results", "issued", *["models"] * (given in workspaces.NAMES and not only))
        shutil.copytree(source, root, ignore=shutil.ignore_patterns(*left), copy_function=_linked)
        run = partial(timed, root, measure=partial(command, root))
        if first:
            yield from run(jobs.anywhere(), only=only)
        if not (root / "models").exists():
            yield from run([Job("train", "train", jobs.FIRST)], only=[])
        if files:
            yield from run(jobs.building(files), only=[])
        yield from run(apart(jobs.command_lines, root), only=only)
        yield from apart(time_calls, root, files, only)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "workspaces", nargs="*", default=[*workspaces.LARGE], help=", ".join(workspaces.NAMES)
    )
    parser.add_argument("--only", default="", help="such as forecast,skill() or commands or api")
    parser.add_argument("--json", type=Path, metavar="FILE")
    given, found = parser.parse_args(), []
    given.folder.mkdir(parents=True, exist_ok=True)
    only = given.only.split(",") if given.only else []
    # The commands must find only the copy, and `fetch` only the stand-in.
    for name in [name for name in os.environ if name.startswith(("MEIYU_WORKSPACE", "ECMWF_DATASTORES"))]:
        del os.environ[name]
    os.environ.update(Store().environment)
    for name in given.workspaces:
        print(name, file=sys.stderr, flush=True)
        found += [{"workspace": name, **row} for row in rows(given.folder.absolute(), name, only, not found)]
        if given.json:
            given.json.write_text(json.dumps(found, indent=2) + "\n")
    print(markdown(found))


if __name__ == "__main__":
    main()
