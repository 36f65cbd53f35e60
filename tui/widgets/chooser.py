"""Lists side by side, from which a case is picked."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual.binding import Binding
from textual.events import Click, MouseEvent, MouseScrollDown, MouseScrollUp
from textual.geometry import Size
from textual.strip import Strip

from ..drawing import look
from ..screens.prompt import Field, Prompt
from .figure import Figure

ROWS = 7


class Choices(NamedTuple):
    title: str
    labels: Sequence[str]
    chosen: Sequence[int]
    pick: Callable[[int], None]
    several: bool = False
    """Space ticks and unticks; in the other lists, moving chooses."""


class Chooser(Figure[Sequence[Choices]]):
    COMPONENT_CLASSES = frozenset({"table--header", "table--cursor"})  # type: ignore[assignment]
    BINDINGS = [
        Binding(
            "left,h", "move_across(-1)", "Choose", key_display="arrows", tooltip="Change list, and choose"
        ),
        Binding("right,l", "move_across(1)", show=False),
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "move(-10)", show=False),
        Binding("pagedown", "move(10)", show=False),
        Binding("space", "tick", "Tick", tooltip="Use a system, or leave it out"),
        Binding("slash", "find", "Find", tooltip="Choose from this list by typing, such as a year"),
        Binding("enter", "screen.open('regions')", "Forecast", tooltip="Show this case's forecast"),
    ]

    _column = 0
    _ticking = 0

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.ready and (action != "tick" or self._lists[self._column].several)

    def _row(self, choices: Choices) -> int:
        if choices.several:
            return min(self._ticking, len(choices.labels) - 1)
        return choices.chosen[0] if choices.chosen else 0

    def draw(self, width: int, height: int) -> None:
        self._lists = lists = [choices for choices in self.source() if choices.labels]
        self._column = min(self._column, len(lists) - 1)
        rows = min(max(ROWS, self.app.size.height // 4), max(len(choices.labels) for choices in lists))
        self._widths = [max(map(cell_len, [c.title, *c.labels])) + (7 if c.several else 5) for c in lists]
        while sum(self._widths) > width:
            self._widths[self._widths.index(max(self._widths))] -= 1
        self._tops = [max(0, min(self._row(c) - rows // 2, len(c.labels) - rows)) for c in lists]
        self.lines = [
            Strip.join(self._cell(at, y, rows) for at in range(len(lists))) for y in range(rows + 1)
        ]
        self.virtual_size = Size(width, rows + 1)
        choices = lists[self._column]
        self.say(f"{choices.title} {self._row(choices) + 1}/{len(choices.labels)}")

    def _cell(self, column: int, y: int, rows: int) -> Strip:
        choices, row, style = self._lists[column], self._tops[column] + y - 1, None
        if y == 0:
            text, style = look.text(f" {choices.title}"), "table--header"
        elif row < len(choices.labels):
            chosen = row in choices.chosen
            mark = ("[x] " if chosen else "[ ] ") if choices.several else ("> " if chosen else "  ")
            more = (y == 1 and row > 0) or (y == rows and row < len(choices.labels) - 1)
            text = look.text(
                f" {mark}{'...' if more else choices.labels[row]}", "strong" if chosen else "dim"
            )
            if column == self._column and row == self._row(choices):
                text, style = look.text(text.plain), "table--cursor"
        else:
            text = look.text("")
        text.truncate(self._widths[column], overflow="ellipsis", pad=True)
        strip = self.strip(text)
        return strip.apply_style(self.get_component_rich_style(style)) if style else strip

    def action_move_across(self, columns: int) -> None:
        self._column = (self._column + columns) % len(self._lists)
        self.redraw()

    def action_move(self, rows: int) -> None:
        choices = self._lists[self._column]
        row = min(max(self._row(choices) + rows, 0), len(choices.labels) - 1)
        if choices.several:
            self._ticking = row
        else:
            choices.pick(row)
        self.redraw()

    def action_find(self) -> None:
        choices = self._lists[self._column]

        def answered(answers: list[str] | None) -> None:
            wanted = answers[0].casefold() if answers else ""
            rows = [row for row, label in enumerate(choices.labels) if wanted and wanted in label.casefold()]
            if rows:
                self.action_move(min(rows, key=lambda row: len(choices.labels[row])) - self._row(choices))
            elif wanted:
                self.say(f"Nothing under {choices.title} holds '{wanted}'.")

        self.app.push_screen(Prompt("Find", [Field(choices.title)]), answered)

    def action_tick(self) -> None:
        choices = self._lists[self._column]
        choices.pick(self._row(choices))

    def _point(self, event: MouseEvent) -> int | None:
        """Moves to the list under the mouse, and gives the row there."""
        if self.ready and (offset := event.get_content_offset(self)) is not None:
            for column in range(len(self._lists)):
                if offset.x < sum(self._widths[: column + 1]):
                    self._column = column
                    return self._tops[column] + offset.y - 1 if offset.y else self._row(self._lists[column])
        return None

    def on_click(self, event: Click) -> None:
        if (row := self._point(event)) is not None and row < len(
            (choices := self._lists[self._column]).labels
        ):
            self.action_move(row - self._row(choices))
            if choices.several and event.y > self.gutter.top:
                self.action_tick()

    def on_mouse_scroll_down(self, event: MouseScrollDown) -> None:
        if self._point(event) is not None:
            self.action_move(1)

    def on_mouse_scroll_up(self, event: MouseScrollUp) -> None:
        if self._point(event) is not None:
            self.action_move(-1)
