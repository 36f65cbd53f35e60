"""Runs the work that belongs to no pane, and so outlasts a change of pane or case."""

import asyncio
import contextlib
import os
import re
import sys
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from textual.widgets import Static

from ...cache.errors import MeiyuError
from ...cache.progress import Progress, Step
from ..drawing import look
from ..screens.dialog import Pick
from ..widgets.bars import Line
from .session import Session

if TYPE_CHECKING:
    from ..app import MeiyuApp

NEWS_SECONDS = 8
# A line of a command's batch log, such as "Fold 2: 40%, about 1 min left".
PROGRESS = re.compile(r"(?P<label>.*?):? +(?P<percent>\d+)%(?P<rest>.*)")


class Errands:
    def __init__(self, app: "MeiyuApp", session: Session) -> None:
        self.app, self.session = app, session
        self._processes: set[asyncio.subprocess.Process] = set()

    def start(self, errand: "Callable[[Errands], Awaitable[None]]") -> None:
        """The same errand is not started twice: two trainings would only wait for one another."""
        if any(worker.name == errand.__name__ for worker in self.app.workers):
            self.tell("That is running already; x stops it.")
        else:
            self.app.run_worker(partial(self._guarded, errand), errand.__name__, group="errands")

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

    def tell(self, news: str) -> None:
        line = Static(look.text(news), classes="errand")
        self.app.main.mount(line, before="KeyBar")
        self.app.set_timer(NEWS_SECONDS, line.remove)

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

        def show(step: Step) -> None:
            label = step.label if step.label.startswith(title) else f"{title}: {step.label}"
            line.show_step(step._replace(label=f" {label}"), "x stops")

        try:
            yield show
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
