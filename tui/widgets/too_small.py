"""Covers the panes while the window cannot hold them."""

from rich.text import Text
from textual.widget import Widget

LEAST = (80, 22)


class TooSmall(Widget):
    def on_mount(self) -> None:
        self.screen.screen_layout_refresh_signal.subscribe(self, lambda _: self._check())
        self._check()

    def _check(self) -> None:
        width, height = self.app.size
        self.display = width < LEAST[0] or height < LEAST[1]

    def render(self) -> Text:
        width, height = self.app.size
        return Text(
            f"The window is too small.\nIt is {width}x{height}; meiyu needs {LEAST[0]}x{LEAST[1]}.\nq quits."
        )
