"""What every pane does: follow the case, and compute its result in the background."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from textual.binding import Binding
from textual.message import Message

from ...cache.errors import Cancelled
from ...cache.progress import Progress, Step
from ..faults import describe
from ..screens.dialog import Pick
from ..shell.session import Session
from ..widgets.viewer import Viewer

if TYPE_CHECKING:
    from ...engine.results.case import Case, Origin
    from ...engine.workbench import Workbench

R = TypeVar("R")
T = TypeVar("T")


class Pane(Viewer[R]):
    """A subclass gives `compute` and `spreads`."""

    BINDINGS = [
        Binding("c,escape", "cancel", "Cancel", tooltip="Stop the work in progress"),
        Binding("g", "run", "Run", tooltip="Run it again after a cancel or an error"),
    ]
    WORKING = "Working"
    NEEDS_CASE = True

    class Failed(Message):
        def __init__(self, error: Exception) -> None:
            super().__init__()
            self.error = error

    def __init__(self, session: Session, id: str) -> None:
        super().__init__(session.place, id)
        self.session = session
        self.running = False
        self._status = session.status
        self._case: Case | None = None
        self._stale = True
        self._stopped = self._told = ""
        self._step = Step(self.WORKING, 0, 0)

    def work(self, bench: "Workbench", progress: Progress) -> R:
        """A pane that needs no case gives this in place of `compute`."""
        if (case := self.session.case) is None:
            raise Cancelled("The case has changed.")
        return self.compute(bench, case, progress)

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> R:
        """Runs in a thread. A step's `partial` is shown as the result so far."""
        raise NotImplementedError

    def begin(self, case: "Case") -> None:
        """Resets the options that belong to one case. A change to the workspace alone keeps them."""

    def subject(self) -> str:
        """For a pane that needs no case: what its result is of, shown in the case's place."""
        return ""

    def export(self, result: R, bench: "Workbench", path: Path, progress: Progress) -> None:
        """For a pane with a `subject`: writes a result, in a thread."""
        raise NotImplementedError

    def cautions(self) -> list[str]:
        """What the reader must know about this result, beyond its origin."""
        return []

    @property
    def origin(self) -> "Origin | None":
        return getattr(self._result, "origin", None)

    @property
    def finished(self) -> bool:
        return self.has_result and not self.running and not self._stopped

    def on_mount(self) -> None:
        self.session.changed.subscribe(self, lambda _: self.follow(), immediate=True)

    def follow(self) -> None:
        """Drops the old case's result at once. The new one is computed when the pane is on screen."""
        if not self.NEEDS_CASE and self._status and self.session.status is self._status:
            return
        self.workers.cancel_group(self, "result")
        self._stale, self._stopped, self.running = True, "", False
        self._status = self.session.status
        self.present(None)
        if self.display:
            self.enter()

    def enter(self) -> None:
        if self._stale:
            self.recompute()
        self.set_out()

    def needs(self) -> str:
        """What the workspace lacks for this pane, and how to get it."""
        if self.session.status and not self.NEEDS_CASE:
            return ""
        if self.session.status and not self.session.status.training:
            return "There is no model yet. Press 1 to see what to do next."
        return self.session.problem

    def recompute(self, *, keep: bool = False) -> None:
        """With `keep`, the last result stays on screen until the new one comes."""
        if self.needs() or not (self.session.case if self.NEEDS_CASE else self.session.status):
            return
        if (case := self.session.case) and case != self._case:
            self._case = case
            self.begin(case)
        self._stale, self._stopped, self.running = False, "", True
        self._step = Step(self.WORKING, 0, 0)
        self.run_worker(self._run, group="result", exclusive=True)
        self.present(self._result if keep else None)

    async def _run(self) -> None:
        try:
            result = await self.session.jobs.run(self.work, self._progressed, lane=type(self).__name__)
        except Exception as error:
            self._fail(error)
        else:
            self.running = False
            self.present(result)

    def _fail(self, error: Exception) -> None:
        self.workers.cancel_group(self, "result")
        self.running, self._stopped = False, f"{describe(error)}\n\nPress g to try again."
        self.present(None)
        # The pane says it too, so no dialog opens over a prompt, or again for each file of a long fetch.
        if self.display and self.app.screen is self.screen and self._stopped != self._told:
            self._told = self._stopped
            self.post_message(self.Failed(error))

    def _progressed(self, step: Step) -> None:
        if not self.running:
            return
        self._step = step
        if self.shows(step.partial) and step.partial is not self._result:
            self.present(cast(R, step.partial))
        else:
            self.report()

    def shows(self, so_far: object) -> bool:
        """Whether a step's partial result is this pane's kind of result."""
        return False

    def present(self, result: R | None) -> None:
        self._result = result
        try:
            self.redraw()
        except Exception as error:
            if result is None:
                raise
            self._fail(error)

    def excuse(self) -> str:
        return self._stopped or self.needs()

    def report(self) -> None:
        if self.running:
            self.status_line.show_step(self._step, "c cancels")
        elif self.has_result and self._stopped:
            self.status_line.show("Cancelled: this is only part of the result.")
        else:
            super().report()

    def pick(self, title: str, labels: Mapping[T, str], current: T, chosen: Callable[[T], None]) -> None:
        self.app.push_screen(Pick(title, labels, current), lambda key: None if key is None else chosen(key))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("cancel", "run"):
            return self.running if action == "cancel" else bool(self._stopped)
        # An option changes what is computed, so it can be set before there is a result.
        return self.has_result or action == "option"

    def action_cancel(self) -> None:
        self.workers.cancel_group(self, "result")
        self.running, self._stopped = False, "Cancelled. Press g to run it again."
        self.present(self._result if self._result is self._step.partial else None)

    def action_run(self) -> None:
        self._told = ""
        self.recompute()
