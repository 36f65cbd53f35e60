"""The one-line bars round a pane: tabs, the case, progress and keys."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual.events import Click
from textual.strip import Strip
from textual.widget import Widget

from ...cache.progress import Step
from ..drawing import look


class Item(NamedTuple):
    key: str
    name: str
    action: str
    current: bool = False
    short: str = ""


class Line(Widget):
    """Text at the left and at the right; the left is cut when both do not fit."""

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.left = self.right = Text()

    def show(self, left: Text | str = "", right: Text | str = "") -> None:
        left, right = (look.text(side) if isinstance(side, str) else side for side in (left, right))
        if (left, right) != (self.left, self.right):
            self.left, self.right = left, right
            self.refresh()

    def show_step(self, step: Step, hint: str) -> None:
        gauge = ""
        if step.total:
            share = min(max(step.done / step.total, 0), 1)
            full, empty = "#-" if look.current().ascii else "█░"
            gauge = f"{full * round(16 * share):{empty}<16} {share:4.0%}  "
        self.show(step.label, f" {gauge}{hint} ")

    def render_line(self, y: int) -> Strip:
        text = self.left.copy()
        text.truncate(max(self.size.width - self.right.cell_len, 1), overflow="ellipsis", pad=True)
        return _strip(self, text + self.right)


class Menu(Widget):
    """Items to click, each with its key. When they do not fit, names shorten and then spares drop."""

    COMPONENT_CLASSES = frozenset({"menu--key", "menu--current"})  # type: ignore[assignment]

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.items: list[Item] = []
        self._spares: list[Item] = []
        self._ends: list[tuple[int, str]] = []

    def show(self, items: Sequence[Item], spares: Sequence[Item] = ()) -> None:
        """The spares come first, and are dropped from their end."""
        if (list(items), list(spares)) != (self.items, self._spares):
            self.items, self._spares = list(items), list(spares)
            self.refresh()

    def _labels(self) -> list[tuple[Item, str, str]]:
        def spaced(items: list[Item], left: str, middle: str, right: str) -> list[tuple[Item, str, str]]:
            return [
                (item, left + item.key + (middle if item.key else ""), look.plain(item.name) + right)
                for item in items
            ]

        def width(labels: list[tuple[Item, str, str]]) -> int:
            return sum(cell_len(key + name) for _, key, name in labels)

        for count in range(len(self._spares), -1, -1):
            items = self._spares[:count] + self.items
            if width(labels := spaced(items, " ", " ", " ")) <= self.size.width + 1:
                return labels
        labels = spaced([item._replace(name=item.short or item.name) for item in self.items], "", "", " ")
        # Still too many: scroll, so that the current one and the next are in sight.
        at = next((at for at, (item, _, _) in enumerate(labels) if item.current), 0)
        while at > 1 and width(labels[: at + 2]) > self.size.width + 1:
            del labels[1]
            at -= 1
        return labels

    def render_line(self, y: int) -> Strip:
        text, self._ends = Text(), []
        for item, key, name in self._labels():
            if item.current:
                text.append(key + name, self.get_component_rich_style("menu--current"))
            else:
                text.append(key, self.get_component_rich_style("menu--key"))
                text.append(name, Style())
            self._ends.append((text.cell_len, item.action))
        if text.cell_len > self.size.width + 1:
            text.truncate(self.size.width, overflow="ellipsis")
        return _strip(self, text)

    async def on_click(self, event: Click) -> None:
        action = next((action for end, action in self._ends if event.x < end), "")
        if action:
            await self.run_action(action)


def _strip(widget: Widget, text: Text) -> Strip:
    style = widget.rich_style
    return (
        Strip(text.render(widget.app.console)).apply_style(style).adjust_cell_length(widget.size.width, style)
    )
