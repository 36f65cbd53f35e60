"""Work that belongs to no pane: training, adding data, defining regions and exporting."""

import asyncio
import contextlib
import glob
import os
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...cache.errors import MeiyuError
from ...cache.progress import Progress, Step
from ..screens.dialog import Notice, Pick
from ..widgets.bars import Line
from .session import Session

if TYPE_CHECKING:
    from ...engine.workbench import Workbench
    from ..app import MeiyuApp

ROLES = {
    "forecast": "forecast: a system's forecasts and hindcasts",
    "reanalysis": "reanalysis: monthly fields",
    "observed": "observed: rain at stations or on a grid",
    "simulation": "simulation: climate-model runs",
    "index": "index: a monthly series",
}


class Errands:
    def __init__(self, app: "MeiyuApp", session: Session) -> None:
        self.app, self.session = app, session
        self._processes: set[asyncio.subprocess.Process] = set()

    def start(self, errand: "Callable[[Errands], Awaitable[None]]") -> None:
        self.app.run_worker(partial(self._guarded, errand), group="errands")

    async def _guarded(self, errand: "Callable[[Errands], Awaitable[None]]") -> None:
        try:
            await errand(self)
        except Exception as error:
            self.app.fail(error)

    def stop(self) -> None:
        self.app.workers.cancel_group(self.app, "errands")

    def end_processes(self) -> None:
        for process in self._processes:
            with contextlib.suppress(ProcessLookupError):
                process.terminate()

    async def ask(self, title: str, fields: dict[str, str], about: str) -> list[str] | None:
        from ..screens.prompt import Field, Prompt

        return await self.app.push_screen_wait(
            Prompt(title, [Field(*pair) for pair in fields.items()], about)
        )

    async def confirm(self, question: str, yes: str, no: str) -> bool:
        return await self.app.push_screen_wait(Pick(question, {"no": no, "yes": yes})) == "yes"

    @contextlib.contextmanager
    def watched(self, title: str) -> Iterator[Progress]:
        """A progress line above the keys, for as long as the work lasts."""
        line = Line(classes="errand")
        self.app.main.mount(line, before="KeyBar")
        line.show(f" {title}", "x stops ")
        try:
            yield lambda step: line.show_step(step._replace(label=f" {title}: {step.label}"), "x stops")
        finally:
            line.remove()

    async def command(self, title: str, *arguments: str) -> str:
        """Runs a headless command, which can be ended at any moment, and gives what it printed."""
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "meiyu.tui.cli", "-w", self.session.root, *arguments),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=os.environ | {"COLUMNS": "72", "NO_COLOR": "1", "PYTHONIOENCODING": "utf-8"},
        )
        assert process.stdout and process.stderr
        self._processes.add(process)
        printed = asyncio.create_task(process.stdout.read())
        said: list[str] = []
        try:
            with self.watched(title) as progress:
                async for raw in process.stderr:
                    line = raw.decode(errors="replace").strip()
                    if match := PROGRESS.fullmatch(line):
                        progress(Step(match["label"] + match["rest"], int(match["percent"]), 100))
                    else:
                        said.append(line)
                status = await process.wait()
        finally:
            self._processes.discard(process)
            if process.returncode is None:
                process.terminate()
        if status:
            raise MeiyuError("\n".join(said[-12:]) or f"{title} ended with status {status}.")
        self.session.look_for_changes()
        return (await printed).decode(errors="replace")


PROGRESS = re.compile(r"(?P<label>.*?):? +(?P<percent>\d+)%(?P<rest>.*)")


async def train(errands: Errands) -> None:
    status = errands.session.status
    replaces = " that replaces the current one" if status and status.training else ""
    if await errands.confirm(f"Train a model{replaces}?", "Train, in the background", "Not now"):
        errands.app.push_screen(Notice("Trained", await errands.command("Training", "train")))


async def add(errands: Errands) -> None:
    role = await errands.app.push_screen_wait(Pick("Add data as", ROLES))
    fields = {"File, folder or pattern such as new/*.nc": "", "Source, if the files do not name it": ""}
    about = "`meiyu add` has options for files that lack their variable, units or start."
    if role and (answers := await errands.ask(f"Add data as {role}", fields, about)) and answers[0]:
        pattern = str(Path(answers[0]).expanduser())
        paths = [pattern] if Path(pattern).exists() else sorted(glob.glob(pattern)) or [pattern]  # noqa: PTH207
        source = [f"--source={answers[1]}"] if answers[1] else []
        printed = await errands.command("Adding", "add", "--as", role, *source, "--", *paths)
        errands.app.push_screen(Notice("Added", printed))


async def define_region(errands: Errands) -> None:
    about = (
        "A box is south,north,west,east: 28,33,105,122. Stations are IDs with commas or spaces between. "
        "A GeoJSON file with no name given loads each of its features under its own name."
    )
    answers: list[str] | None = ["", ""]
    problem = ""
    while answers := await errands.ask(
        "New region",
        dict(zip(("Name", "Box, stations or GeoJSON file"), answers, strict=True)),
        problem or about,
    ):
        name, text = answers
        try:
            names = await errands.session.jobs.run(lambda bench, _: bench.add_region(name, text))  # noqa: B023
        except MeiyuError as error:
            problem = f"{error}\n\n{about}"
        else:
            errands.session.choose(region=names[0])
            errands.session.reload()
            return


async def export(errands: Errands) -> None:
    if (case := errands.session.case) is None:
        raise MeiyuError(errands.session.problem or "The workspace is still opening.")
    name = re.sub(r"[^\w.-]+", "_", f"{case.region}_{case.season}-{case.year}_{case.start or 'reanalysis'}")
    about = f"The ending picks the format: html, md, json, csv or nc.\nThe folder is {Path.cwd()}."
    answers = await errands.ask("Export this case", {"File": f"meiyu_{name}.html"}, about)
    if not (answers and answers[0]):
        return
    path = Path(answers[0]).expanduser().absolute()
    if path.exists() and not await errands.confirm(f"{path.name} exists", "Replace it", "Keep it"):
        return

    def write(bench: "Workbench", progress: Progress) -> None:
        from ..report import write_report

        write_report(bench, [case], path, progress)

    with errands.watched("Exporting") as progress:
        await errands.session.jobs.run(write, progress)
    errands.app.notify(f"Wrote {path}", markup=False, timeout=8)
