"""Time and peak memory of every command and API call: python -m benchmarks.commands FOLDER NAME_OR_PATH...

A name is a synthetic workspace, which is built and trained in FOLDER unless it is there. A path is a trained
workspace, which is copied. Cold is with no saved results, and warm is the same again. Commands each start a
process; API calls share one that has imported what they need.
"""

import argparse
import gc
import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from meiyu.cache.errors import MeiyuError
from meiyu.engine import Workbench
from meiyu.engine.results.edit import Edit

from . import workspaces
from .usage import Usage, apart, used

# Linux starts a child's peak memory at its parent's, so a small process stands between.
_LAUNCH = (
    "import resource, subprocess, sys;"
    "status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "usage = resource.getrusage(resource.RUSAGE_CHILDREN);"
    "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss); sys.exit(status)"
)


def command(root: Path, line: str) -> Usage:
    program = [sys.executable, "-c", _LAUNCH, sys.executable, "-m", "meiyu.tui.cli", "-w", ".", *line.split()]
    began = time.perf_counter()
    ran = subprocess.run(program, cwd=root, capture_output=True, text=True, check=False)
    if ran.returncode:
        raise MeiyuError(ran.stderr.strip().splitlines()[-1])
    cpu_seconds, kilobytes = map(float, ran.stdout.split())
    return Usage(time.perf_counter() - began, cpu_seconds, kilobytes * 1024 / 1e6)


def subject(root: Path) -> tuple:
    """The default case, the same in a year that has been observed, and a point."""
    bench = Workbench(root)
    training = bench.status().training
    assert training is not None
    year = training.scored_years[-1]
    case = bench.case() if bench.workspace.sources("forecast") else bench.case(year=year)
    past = (
        bench.case(start=f"{int(case.start[:4]) - case.year + year}{case.start[4:]}") if case.start else case
    )
    point = bench.observed(case.season).isel(point=0)
    return case, past, str(point["point"].item()), f"{float(point['lat'])},{float(point['lon'])}"


def command_lines(root: Path) -> list[str]:
    case, past, point, place = subject(root)
    now, then = (f"--start {one.start}" if one.start else f"--year {one.year}" for one in (case, past))
    workspace = Workbench(root).workspace
    rain = f"--as observed --source {workspace.source_for('observed', 'tp')}"
    with_case = [
        *("forecast", "forecast --json", "forecast --threshold 10%", f"history {point}", "analogues"),
        *("conditional", "composite", "explain", "explain --method all", "perturb", "verdict"),
        f"whatif --zero {workspace.settings.predictors[0]}",
        *(f"report -o report.{ending}" for ending in ("html", "json", "csv", "nc")),
    ]
    return [
        *("--help", "status", "doctor", "skill"),
        f"peek tp {rain} --season {case.season} --year {past.year} --at={place}",
        *([f"skill --start-month {case.start[5:]}"] if case.start else []),
        *(f"{line} {now}" for line in with_case),
        *(f"issue {then}", f"verify {then}", "verify --all", "monsoon"),
    ]


def calls(root: Path) -> dict[str, Callable[[Workbench], object]]:
    case, past, point, _ = subject(root)
    edits = [Edit(action="zero", predictor=Workbench(root).workspace.settings.predictors[0])]
    with_case = (
        "origin sibling_starts forecast analogues conditional_skill composite explain perturb inputs verdict"
    )
    arguments = {
        **dict.fromkeys(("status", "case", "skill", "skills"), ()),
        **dict.fromkeys(with_case.split(), (case,)),
        **{
            "observed": (case.season,),
            "history": (case, point),
            "compare": ([case],),
            "whatif": (case, edits),
        },
        **dict.fromkeys(("issue", "issued", "verify"), (past,)),
        **dict.fromkeys(("track_record", "monsoon"), ()),
    }
    return {name: lambda bench, name=name: getattr(bench, name)(*arguments[name]) for name in arguments}


def cold_and_warm(root: Path, name: str, run: Callable[[], Usage]) -> dict:
    shutil.rmtree(root / "results", ignore_errors=True)
    gc.collect()
    try:
        cold, warm = run(), run()
    except MeiyuError as error:
        print(f"  {name[:36]:36} refused: {error}", flush=True)
        return {"name": name, "refused": str(error)}
    print(f"  {name[:36]:36} cold {cold}   warm {warm}", flush=True)
    return {"name": name, "cold": cold._asdict(), "warm": warm._asdict()}


def time_calls(root: Path, only: list[str]) -> list[dict]:
    for module in ("torch", "xarray", "scipy.stats", "scipy.spatial"):
        __import__(module)
    return [
        cold_and_warm(root, f"{name}()", partial(used, partial(call, Workbench(root))))
        for name, call in calls(root).items()
        if not only or f"{name}()" in only or "api" in only
    ]


def rows(folder: Path, given: str, only: list[str]) -> Iterator[dict]:
    source = folder / given if given in workspaces.NAMES else Path(given)
    if given in workspaces.NAMES and not (source / "models" / "current.json").exists():
        shutil.rmtree(source, ignore_errors=True)
        apart(workspaces.build, given, source)
        usage = command(source, "train")
        print(f"  {'train':36} cold {usage}", flush=True)
        yield {"name": "train", "cold": usage._asdict()}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        root = shutil.copytree(source, Path(scratch, "copy").absolute())
        for line in command_lines(root):
            if not only or line.split()[0] in only or "commands" in only:
                yield cold_and_warm(root, line, partial(command, root, line))
        yield from apart(time_calls, root, only)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("workspaces", nargs="*", default=workspaces.NAMES, help=", ".join(workspaces.NAMES))
    parser.add_argument("--only", default="", help="such as forecast,skill() or commands or api")
    parser.add_argument("--json", type=Path, metavar="FILE")
    given, found = parser.parse_args(), []
    given.folder.mkdir(parents=True, exist_ok=True)
    only = given.only.split(",") if given.only else []
    for name in given.workspaces:
        print(name, flush=True)
        found += [{"workspace": name, **row} for row in rows(given.folder, name, only)]
        if given.json:
            given.json.write_text(json.dumps(found, indent=2) + "\n")


if __name__ == "__main__":
    main()
