"""A titled box over the panes, and the two plainest ones: a message and a list to pick from."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from rich.console import RenderableType
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.events import Click
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import OptionList, Static

from ..drawing import look

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Esc, or a click outside it, closes it with None."""

    BINDINGS = [Binding("escape", "close", "Close"), Binding("q", "app.quit", "Quit")]
    KEYS = "Esc closes"

    def __init__(self, title: str, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.heading = title

    def body(self) -> Iterable[Widget]:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        box = Vertical(*self.body(), classes="box")
        box.border_title = Content(look.plain(self.heading))
        box.border_subtitle = self.KEYS
        yield box

    def answer(self, result: T | None) -> None:
        """Keys that arrive together may each answer, and a second `dismiss` would close the screen below."""
        if self.app.screen is self:
            self.dismiss(result)

    def action_close(self) -> None:
        self.answer(None)

    def on_click(self, event: Click) -> None:
        if event.widget is self:
            self.action_close()


class Notice(Dialog[None]):
    BINDINGS = [Binding("enter", "close", "Close")]

    def __init__(self, title: str, text: RenderableType, classes: str | None = None) -> None:
        super().__init__(title, classes)
        self.text = paragraphs(text) if isinstance(text, str) else text

    def body(self) -> Iterable[Widget]:
        yield VerticalScroll(Static(self.text))


class Pick(Dialog[T]):
    """Gives the key of the chosen label."""

    KEYS = "Enter chooses, Esc closes"

    def __init__(self, title: str, labels: Mapping[T, str], current: T | None = None) -> None:
        super().__init__(title)
        self._labels, self._current = labels, current

    def body(self) -> Iterable[Widget]:
        options = OptionList(*(Content(look.plain(label)) for label in self._labels.values()), compact=True)
        options.highlighted = next((at for at, key in enumerate(self._labels) if key == self._current), 0)
        yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.answer(list(self._labels)[event.option_index])


def paragraphs(text: str) -> Content:
    """Text that is never read as markup."""
    return Content("\n".join(look.plain(line) for line in text.splitlines()))
