"""What every pane does: follow the case, compute in the background, and page through its figures."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.events import DescendantFocus
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from ...cache.errors import Cancelled
from ...cache.progress import Progress, Step
from ..screens.dialog import Pick, paragraphs
from ..shell.session import Session, describe
from ..widgets.bars import Item, Line, Menu
from ..widgets.figure import Figure
from ..widgets.figures import Figures, Spread

if TYPE_CHECKING:
    from ...engine.results.case import Case, Origin
    from ...engine.workbench import Workbench

R = TypeVar("R")
T = TypeVar("T")
WIDE = (140, 36)


class Pane(Widget, Generic[R], can_focus=True):
    """A subclass gives `compute` and `spreads`, whose figures read `self.result`."""

    BINDINGS = [
        Binding("tab", "turn(1)", "Next view", show=False, tooltip="The pane's next view"),
        Binding("shift+tab", "turn(-1)", "Previous view", show=False),
        Binding("c,escape", "cancel", "Cancel", tooltip="Stop the work in progress"),
        Binding("g", "run", "Run", tooltip="Run it again after a cancel or an error"),
    ]
    WORKING = "Working"
    NEEDS_CASE = True

    class Changed(Message):
        """The bars round the pane need bringing up to date."""

    class Failed(Message):
        def __init__(self, error: Exception) -> None:
            super().__init__()
            self.error = error

    def __init__(self, session: Session, id: str) -> None:
        super().__init__(id=id)
        self.session = session
        self.running = False
        self._result: R | None = None
        self._status = session.status
        self._stale = True
        self._stopped = ""
        self._step = Step(self.WORKING, 0, 0)
        self._figures = Figures(self.spreads())
        self.figures = self._figures.figures
        self._wanted = session.place.get(f"view {id}", "")
        self.figure = self.figures[0]

    def work(self, bench: "Workbench", progress: Progress) -> R:
        """A pane that needs no case gives this in place of `compute`."""
        if (case := self.session.case) is None:
            raise Cancelled("The case has changed.")
        return self.compute(bench, case, progress)

    def compute(self, bench: "Workbench", case: "Case", progress: Progress) -> R:
        """Runs in a thread. A step's `partial` is shown as the result so far."""
        raise NotImplementedError

    def spreads(self) -> Sequence[Spread]:
        raise NotImplementedError

    def lead(self) -> str | Text:
        """The sentence above the figures; a small window has room for it only above the first."""
        return ""

    def aside(self) -> str:
        """A few words on the pane's own options, at the right of the status line."""
        return ""

    def subject(self) -> str:
        """For a pane that needs no case: what its result is of, shown in the case's place."""
        return ""

    def export(self, bench: "Workbench", path: Path, progress: Progress) -> None:
        """For a pane with a `subject`: writes its result, in a thread."""
        raise NotImplementedError

    def cautions(self) -> list[str]:
        """What the reader must know about this result, beyond its origin."""
        return []

    @property
    def result(self) -> R:
        assert self._result is not None, "figures are drawn only while there is a result"
        return self._result

    @property
    def has_result(self) -> bool:
        return self._result is not None

    @property
    def origin(self) -> "Origin | None":
        return getattr(self._result, "origin", None)

    def compose(self) -> ComposeResult:
        yield Menu(classes="views")
        yield Static(classes="lead")
        yield self._figures
        yield Line(classes="status")

    def on_mount(self) -> None:
        self.session.changed.subscribe(self, lambda _: self.follow(), immediate=True)

    def follow(self) -> None:
        """Drops the old case's result at once. The new one is computed when the pane is on screen."""
        if not self.NEEDS_CASE and self.session.status is self._status:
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
        if self.display:
            self.post_message(self.Failed(error))

    def _progressed(self, step: Step) -> None:
        if not self.running:
            return
        self._step = step
        if self.shows(step.partial) and step.partial is not self._result:
            self.present(cast(R, step.partial))
        else:
            self._report()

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

    def redraw(self) -> None:
        for figure in self.figures:
            figure.live = False
            figure.redraw()
        self.set_out()

    @property
    def wide(self) -> bool:
        return self.app.size.width >= WIDE[0] and self.app.size.height >= WIDE[1]

    def _available(self) -> list[Figure[Any]]:
        return [figure for figure in self.figures if figure.when()] if self.has_result else []

    def set_out(self) -> None:
        available = self._available()
        items = []
        if available:
            self.figure = next((f for f in available if f.title == self._wanted), available[0])
            items = [Item("", f.title, f"screen.view({f.title!r})", f is self.figure) for f in available]
        self.query_one(Menu).show(
            [Item("Tab", "", "app.simulate_key('tab')"), *items] if items[1:] else items
        )
        shown = self._figures.turn_to(self.figure, available, wide=self.wide, live=self.display)
        lead = self.query_one(".lead", Static)
        if available:
            text = self.lead() if self.wide or available[0] in shown else ""
        else:
            text = self._stopped or self.needs()
        lead.update(paragraphs(text) if isinstance(text, str) else text)
        lead.display = bool(text)
        lead.set_class(not available, "alone")
        if self.display:
            self.screen.set_focus(self.figure if available else self, scroll_visible=False)
        self._report()
        self.post_message(self.Changed())

    def _report(self) -> None:
        status = self.query_one(".status", Line)
        if self.running:
            status.show_step(self._step, "c cancels")
        elif self.has_result:
            status.show(
                "Cancelled: this is only part of the result." if self._stopped else self.figure.hint,
                f" {self.aside()} ",
            )
        else:
            status.show()

    def on_figure_hinted(self) -> None:
        self._report()
        self.post_message(self.Changed())

    def on_resize(self) -> None:
        self.set_out()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if event.widget in self.figures and event.widget.has_focus and event.widget is not self.figure:
            self.view(cast(Figure[Any], event.widget).title)

    def showing(self, title: str) -> bool:
        return any(figure.live for figure in self.figures if figure.title == title)

    def view(self, title: str) -> None:
        self._wanted = title
        self.session.place.keep(f"view {self.id}", title)
        self.set_out()

    def pick(self, title: str, labels: Mapping[T, str], current: T, chosen: Callable[[T], None]) -> None:
        self.app.push_screen(Pick(title, labels, current), lambda key: None if key is None else chosen(key))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action in ("cancel", "run"):
            return self.running if action == "cancel" else bool(self._stopped)
        # An option changes what is computed, so it can be set before there is a result.
        return self.has_result or action == "option"

    def action_turn(self, direction: int) -> None:
        if available := self._available():
            self.view(after(self.figure, available, direction).title)

    def action_cancel(self) -> None:
        self.workers.cancel_group(self, "result")
        self.running, self._stopped = False, "Cancelled. Press g to run it again."
        self.present(self._result if self._result is self._step.partial else None)

    def action_run(self) -> None:
        self.recompute()


def after(current: T, options: Sequence[T], step: int = 1) -> T:
    """The next option, round and round."""
    return options[(options.index(current) + step) % len(options)] if current in options else options[0]
