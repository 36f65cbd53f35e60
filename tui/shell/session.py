"""The workspace and the one case that every pane follows."""

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual.app import App
from textual.signal import Signal

from ...cache.progress import Progress
from ..faults import describe
from .jobs import Jobs
from .place import Place

if TYPE_CHECKING:
    from ...engine.results.case import Case
    from ...engine.results.status import Status
    from ...engine.workbench import Workbench

POLL_SECONDS = 2.0
_KINDS = {"start": str, "year": int, "season": str, "region": str, "systems": list, "model": str}


class Session:
    """`case` is None from the moment of a new choice until the engine has accepted it."""

    def __init__(self, app: App, root: Path, jobs: Jobs) -> None:
        self.root = root
        self.jobs = jobs
        self.place = Place(root)
        self.status: Status | None = None
        self.case: Case | None = None
        self.problem = ""
        """Why there is no case, once that is known."""
        self.choice: dict[str, Any] = {
            name: value
            for name, value in self.place.get("case", {}).items()
            if isinstance(value, _KINDS.get(name, ()))
        }
        """Arguments of `Workbench.case`; what is left out takes its default."""
        self.changed = Signal[None](app, "session")
        self._app = app
        self._accepted: Case | None = None
        """The last case that there was."""
        self._surveyed = False
        """Whether `status` is as new as the workspace."""

    def choose(self, **changes: Any) -> None:
        choice = {name: value for name, value in (self.choice | changes).items() if value is not None}
        if choice != self.choice:
            self.choice = choice
            self.place.keep("case", choice)
            self._restart()

    def reload(self) -> None:
        self._surveyed = False
        self._restart()

    def _restart(self) -> None:
        self.case, self.problem = None, ""
        self._app.run_worker(self._load, group="session", exclusive=True)
        self.changed.publish(None)

    async def _load(self) -> None:
        choice, before = self.choice, self.status

        def survey(bench: "Workbench", progress: Progress) -> "Status":
            bench.changed()  # The next change is counted from here.
            return bench.status()

        try:
            if not self._surveyed:
                self.status, self._surveyed = await self.jobs.run(survey), True
            self.case = await self.jobs.run(lambda bench, _: bench.case(**choice), lane="case")
            self._accepted = self.case
        except Exception as error:
            if not self._surveyed:
                self.status = None
            elif before is None and choice:
                # The workspace no longer holds the case that the user left open.
                self.choice = {}
                await self._load()
                return
            self.problem = describe(error)
        self.changed.publish(None)

    def watch(self) -> None:
        """Reloads whenever another process adds data, trains, issues or edits the settings."""
        self._app.set_interval(POLL_SECONDS, self.look_for_changes)

    def look_for_changes(self) -> None:
        # A look is never cancelled for a newer one: the workbench tells of each change once.
        if (self.case or self.problem) and not any(worker.group == "changes" for worker in self._app.workers):
            self._app.run_worker(self._compare, group="changes")

    async def still_shows(self, case: "Case") -> bool:
        """Whether the workspace is, at this moment, as it was when the case was accepted."""
        await asyncio.shield(self._compare())
        return self.case is case

    async def _compare(self) -> None:
        try:
            changed = await self.jobs.run(
                lambda bench, _: bench.changed() or (not self.status and bench.status())
            )
        except Exception as error:
            changed = describe(error) != self.problem
        if changed:
            self.reload()

    @property
    def start(self) -> str | None:
        """The chosen start; until one is chosen, the newest that can give the season."""
        if "year" in self.choice:
            return None
        newest = self.status.starts[0].start if self.status and self.status.starts else None
        return self.choice.get("start", self._accepted.start if self._accepted else newest)

    def step(self, direction: int) -> None:
        """Moves to the next or the previous start, or year when reanalysis drives the case."""
        if self.status is None:
            return
        name = "start" if self.start else "year"
        newest_first: list[Any] = [c.start for c in self.status.starts] if self.start else self.status.years
        now = self.start or self.choice.get("year")
        index = (newest_first.index(now) if now in newest_first else 0) - direction
        if 0 <= index < len(newest_first):
            self.choose(**{name: newest_first[index]})
