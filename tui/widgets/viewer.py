"""A result on screen: the strip of its views, a leading sentence, the figures and a status line."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar, cast

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding
from textual.events import DescendantFocus
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from ..screens.dialog import paragraphs
from ..shell.place import Place
from .bars import Item, Line, Menu
from .figure import Figure
from .figures import Figures, Spread

R = TypeVar("R")
T = TypeVar("T")
WIDE = (140, 36)


class Viewer(Widget, Generic[R], can_focus=True):
    """A subclass gives `spreads`, whose figures read `self.result`."""

    BINDINGS = [
        Binding("tab", "turn(1)", "Next view", show=False, tooltip="The pane's next view"),
        Binding("shift+tab", "turn(-1)", "Previous view", show=False),
    ]

    class Changed(Message):
        """The bars round it need bringing up to date."""

    def __init__(self, place: Place, id: str) -> None:
        super().__init__(id=id)
        self._place = place
        self._result: R | None = None
        self._figures = Figures(self.spreads())
        self.figures = self._figures.figures
        self._wanted = place.get(f"view {id}", "")
        self.figure = self.figures[0]

    def spreads(self) -> Sequence[Spread]:
        raise NotImplementedError

    def lead(self) -> str | Text:
        """The sentence above the figures; a small window has room for it only above the first."""
        return ""

    def aside(self) -> str:
        """A few words on the pane's own options, at the right of the status line."""
        return ""

    def excuse(self) -> str:
        """What to say while there is no result."""
        return ""

    @property
    def result(self) -> R:
        assert self._result is not None, "figures are drawn only while there is a result"
        return self._result

    @property
    def has_result(self) -> bool:
        return self._result is not None

    def compose(self) -> ComposeResult:
        yield Menu(classes="views")
        yield Static(classes="lead")
        yield self._figures
        yield Line(classes="status")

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
        text = "" if available else self.excuse()
        if available and (self.wide or available[0] in shown):
            text = self.lead()
        lead.update(paragraphs(text) if isinstance(text, str) else text)
        lead.display = bool(text)
        lead.set_class(not available, "alone")
        if self.display:
            self.screen.set_focus(self.figure if available else self, scroll_visible=False)
        self.report()
        self.post_message(self.Changed())

    @property
    def status_line(self) -> Line:
        return self.query_one(".status", Line)

    def report(self) -> None:
        self.status_line.show(*((self.figure.hint, f" {self.aside()} ") if self.has_result else ()))

    def on_figure_hinted(self) -> None:
        self.report()
        self.post_message(self.Changed())

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        if event.widget in self.figures and event.widget.has_focus and event.widget is not self.figure:
            self.view(cast(Figure[Any], event.widget).title)

    def showing(self, title: str) -> bool:
        return any(figure.live for figure in self.figures if figure.title == title)

    def view(self, title: str) -> None:
        self._wanted = title
        self._place.keep(f"view {self.id}", title)
        self.set_out()

    def action_turn(self, direction: int) -> None:
        if available := self._available():
            self.view(after(self.figure, available, direction).title)


def after(current: T, options: Sequence[T], step: int = 1) -> T:
    """The next option, round and round."""
    return options[(options.index(current) + step) % len(options)] if current in options else options[0]
