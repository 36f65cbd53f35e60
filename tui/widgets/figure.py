"""One view of a pane's result."""

from collections.abc import Callable
from typing import Generic, TypeVar

from rich.console import RenderableType
from rich.style import Style
from rich.text import Text
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ..drawing import look
from ..faults import describe

T = TypeVar("T")


class Figure(ScrollView, Generic[T], can_focus=True):
    """Asks `source` what to show, only while on screen. It keeps its cursor from one case to the next.

    `when` tells whether the result has anything for it. A figure that `follows` shares a small
    window with the one before it, and one that `fits` leaves its spare room to those below.
    """

    class Hinted(Message):
        """Its keys, or the line that describes the cursor's place, may have changed."""

    share = 55
    """The percentage of a column that it may take from the one figure below it."""

    weight = 1.0
    """Its height against the others' in its column; the first figure's is also the column's width."""

    def __init__(
        self,
        title: str,
        source: Callable[[], T],
        *,
        when: Callable[[], object] = lambda: True,
        follows: bool = False,
        fits: bool = False,
    ) -> None:
        super().__init__()
        self.title, self.border_title = title, look.plain(title)
        self.source = source
        self.when = when
        self.follows = follows
        self.fits = fits
        self.hint = ""
        self.lines: list[Strip] = []
        self.live = False
        """Whether `source` may be called: the pane has a result and shows this figure."""
        self._drawn: Size | None = None
        self._failed = False
        self._ground = Style.null()

    def draw(self, width: int, height: int) -> None:
        """Fills `lines`, or whatever else the subclass's `line` reads."""
        raise NotImplementedError

    def line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        return self.lines[y] if y < len(self.lines) else Strip([])

    def redraw(self) -> None:
        self._drawn = None
        self.fill()

    def fill(self) -> None:
        size = self.scrollable_content_region.size
        if not (self.live and size.width) or size == self._drawn:
            return
        self._drawn, self._failed = size, False
        try:
            self.draw(*size)
        except Exception as error:
            self._failed = True
            self.lay_out(look.text(f"This cannot be drawn. {describe(error)}", "bad"), size.width)
        self.post_message(self.Hinted())
        self.refresh()

    def lay_out(self, renderable: RenderableType, width: int, height: int | None = None) -> None:
        self.lines = self.strips(renderable, width, height)
        self.virtual_size = Size(width, len(self.lines))

    def strips(self, renderable: RenderableType, width: int, height: int | None = None) -> list[Strip]:
        console = self.app.console
        options = console.options.update(width=width, height=height, markup=False, highlight=False)
        return [Strip(line) for line in console.render_lines(renderable, options, pad=False)]

    def strip(self, text: Text) -> Strip:
        return Strip(text.render(self.app.console))

    def say(self, hint: str) -> None:
        if hint != self.hint:
            self.hint = hint
            self.post_message(self.Hinted())

    @property
    def ready(self) -> bool:
        return self.live and self._drawn is not None and not self._failed

    def on_resize(self) -> None:
        self.fill()

    def on_show(self) -> None:
        self.fill()

    def render_lines(self, crop: Region) -> list[Strip]:
        # Textual works this out afresh from all the ancestors, which costs more than a line does.
        self._ground = self.rich_style
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        style = self._ground
        if self._drawn is None:
            return Strip.blank(self.size.width, style)
        line = Figure.line(self, y) if self._failed else self.line(y)
        return line.apply_style(style).adjust_cell_length(self.size.width, style)


class Picture(Figure[RenderableType]):
    """A chart, or several maps, that fills its space."""

    def draw(self, width: int, height: int) -> None:
        self.lay_out(self.source(), width, max(height, 1))


class Page(Figure[RenderableType]):
    """Text that scrolls."""

    def draw(self, width: int, height: int) -> None:
        self.lay_out(self.source(), width)
