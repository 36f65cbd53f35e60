"""Every command and API call, in an order that has each use only what those before it saved."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from meiyu.cache.months import Season
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench
from meiyu.engine.results.edit import Edit
from meiyu.tui.report import write_report

BOX = (29.0, 34.0, 106.0, 119.0)
FIRST, AGAIN, BOTH = ("cold",), ("warm",), ("cold", "warm")


class Job(NamedTuple):
    name: str
    work: Any
    """A command line, or a function of no arguments."""
    runs: tuple[str, ...] = BOTH
    """One run is enough for work that saves nothing, or whose results are all saved already."""
    afresh: bool = False
    """Whether the saved results are dropped first."""


def _subject(bench: Workbench) -> tuple:
    """The default case, the same in a year that has been observed, and a point."""
    training = bench.status().training
    assert training is not None
    year = training.scored_years[-1]
    case = bench.case() if bench.workspace.sources("forecast") else bench.case(year=year)
    start = case.start and f"{int(case.start[:4]) - case.year + year}{case.start[4:]}"
    point = bench.observed(case.season).isel(point=0)
    place = float(point["lat"]), float(point["lon"])
    return case, bench.case(start=start) if start else case, str(point["point"].item()), place


def anywhere() -> Iterator[Job]:
    """Those that no workspace's size bears on."""
    yield Job("--help", "--help", FIRST)
    yield Job("demo --size small", "demo ../demo --size small --no-open")
    yield Job("init", "init ../empty", FIRST)
    yield Job("fetch --dry-run", "-w ../empty fetch --dry-run --start 2025-05", FIRST)


def building(files: Path) -> Iterator[Job]:
    """For a synthetic workspace, whose rain and April starts lie in `files`."""
    yield Job("add, the rain", f"add {files / 'rain'} --as observed --source again", FIRST)
    yield Job("add, a system's 25 starts", f"add {files / 'april'} --as forecast --source mock-00", FIRST)


def command_lines(root: Path) -> list[Job]:
    bench = Workbench(root)
    case, past, point, (lat, lon) = _subject(bench)
    now, then = (f"--start {one.start}" if one.start else f"--year {one.year}" for one in (case, past))
    source, predictor = bench.workspace.source_for("observed", "tp"), bench.workspace.settings.predictors[0]
    peek = (
        f"peek tp --as observed --source {source} --season {case.season} --year {past.year} --at={lat},{lon}"
    )

    def on_case(runs: tuple[str, ...], *lines: str) -> Iterator[Job]:
        return (Job(line, f"{line} {now}", runs) for line in lines)

    starts = ",".join(each.start for each in bench.sibling_starts(case) if each.start)

    def several(name: str) -> list[Job]:
        return [Job(f"{name}, several starts", f"{name} --start {starts}", FIRST)] * ("," in starts)

    return [
        *(Job(line.split()[0], line, FIRST) for line in ("status", "doctor", peek)),
        Job("forecast", f"forecast {now}", afresh=True),
        *on_case(AGAIN, "forecast --json", "forecast --points"),
        *on_case(FIRST, "forecast --threshold 10%"),
        *several("forecast"),
        Job("history", f"history {point} {now}"),
        Job("skill", "skill"),
        *([Job("skill --start-month", f"skill --start-month {case.start[5:]}", FIRST)] if case.start else []),
        *on_case(BOTH, "analogues"),
        *several("analogues"),
        *on_case(BOTH, "conditional", "composite", "explain"),
        *on_case(FIRST, "explain --method all"),
        *on_case(BOTH, "perturb", "verdict"),
        Job("whatif --zero", f"whatif --zero {predictor} {now}", FIRST),
        *on_case(FIRST, "whatif"),
        Job("report, HTML", f"report -o a.html {now}", afresh=True),
        *(Job(f"report, {kind}", f"report -o a.{kind} {now}", AGAIN) for kind in ("md", "json", "csv", "nc")),
        Job("issue", f"issue {then}", FIRST),
        Job("verify", f"verify {then}", FIRST),
        Job("verify --all", "verify --all", FIRST),
        Job("monsoon", "monsoon"),
        Job("region", f"region one --box {','.join(map(str, BOX))}", FIRST),
    ]


def calls(root: Path, files: Path | None) -> list[Job]:
    case, past, point, place = _subject(Workbench(root))
    bench, store = Workbench(root), Workspace.open(root)
    edits = [Edit(action="zero", predictor=store.settings.predictors[0])]
    rain = {
        "season": Season.parse(case.season),
        "year": past.year,
        "source": store.source_for("observed", "tp"),
    }

    def call(name: str, *arguments: object) -> Job:
        method: Callable = getattr(bench, name)
        return Job(f"{name}()", lambda: method(*arguments))

    evidence = "analogues conditional_skill composite explain perturb inputs verdict"
    jobs = [
        call("forecast", case)._replace(afresh=True),
        *(call(name) for name in ("status", "case", "cases", "changed", "skill", "skills")),
        *(call(name, case) for name in ("origin", "sibling_starts", *evidence.split())),
        Job("compare()", lambda: bench.compare(bench.sibling_starts(case))),
        call("observed", case.season),
        call("history", case, point),
        call("whatif", case, edits),
        Job("write_report()", lambda: write_report(bench, [case], root / "a.html"), FIRST),
        *(call(name, past) for name in ("issue", "issued", "verify")),
        *(call(name) for name in ("track_record", "monsoon")),
        Job("workspace.peek()", lambda: store.peek("tp", "observed", at=place, **rain)),
        Job("workspace.read()", lambda: store.read("observed", "tp", rain["source"])),
        call("add_region", "two", BOX)._replace(runs=FIRST),
    ]
    if files:
        jobs.append(
            Job("workspace.add()", lambda: store.add(files / "rain", "observed", source="more"), FIRST)
        )
    return jobs
