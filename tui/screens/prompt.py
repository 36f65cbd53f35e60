"""A few lines to fill in."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from textual.binding import Binding
from textual.widget import Widget
from textual.widgets import Input, Static

from .dialog import Dialog, paragraphs


class Field(NamedTuple):
    label: str
    value: str = ""


class Prompt(Dialog[list[str]]):
    """Gives the fields' values. Enter moves down a field, and accepts on the last."""

    BINDINGS = [Binding("up", "app.focus_previous"), Binding("down", "app.focus_next")]
    KEYS = "Enter accepts, Esc closes"

    def __init__(self, title: str, fields: Sequence[Field], about: str = "") -> None:
        super().__init__(title)
        self._fields, self._about = fields, about

    def body(self) -> Iterable[Widget]:
        if self._about:
            yield Static(paragraphs(self._about), classes="about")
        for field in self._fields:
            yield Static(paragraphs(field.label), classes="label")
            entry = Input(field.value, compact=True)
            entry.cursor_blink = False  # Blinking is traffic on an idle link.
            yield entry

    def on_input_submitted(self, event: Input.Submitted) -> None:
        entries = list(self.query(Input))
        if event.input is entries[-1]:
            self.answer([entry.value.strip() for entry in entries])
        else:
            self.focus_next()
