"""A sheet that sorts and filters. Only the rows on screen are drawn, so a grid's many cells cost little."""

import math
from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.padding import Padding
from rich.segment import Segment
from rich.style import Style
from textual.binding import Binding
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from ..drawing import look
from ..drawing.sheet import GAP, Cell, Row, Sheet, word
from ..screens.prompt import Field, Prompt
from ..views import words
from .figure import Figure


class Table(Figure[Sheet]):
    COMPONENT_CLASSES = frozenset({"table--header", "table--cursor"})  # type: ignore[assignment]
    BINDINGS = [
        Binding("up,k", "move(-1)", "Move up", show=False),
        Binding("down,j", "move(1)", "Move down", show=False),
        Binding("pageup", "page(-1)", "A page up", show=False),
        Binding("pagedown", "page(1)", "A page down", show=False),
        Binding("home", "page(-1000000)", "First row", show=False),
        Binding("end", "page(1000000)", "Last row", show=False),
        Binding("enter", "open", "Open", tooltip="Open the row"),
        Binding("right,l", "columns(1)", "Columns", show=False, tooltip="The columns that do not fit"),
        Binding("left,h", "columns(-1)", "The columns before", show=False),
        Binding("s", "sort", "Sort", tooltip="Sort by the next column"),
        Binding("S", "reverse", "Reverse", show=False, tooltip="Reverse the order"),
        Binding("slash", "filter", "Filter", tooltip="Keep the rows that hold some text"),
        Binding("escape", "restore", "Clear", tooltip="Clear the filter and the sorting"),
    ]

    class Opened(Message):
        def __init__(self, table: "Table", key: str) -> None:
            super().__init__()
            self.table, self.key = table, key

    class Moved(Message):
        """The cursor is on another row."""

    opens = False
    key = ""
    """The key of the row under the cursor, which keeps its row through sorting and new cases."""
    rows: list[Row]
    _cursor = 0
    _page = 0
    _sort = ""
    _descending = False
    _filter = ""

    def opening(self) -> "Table":
        self.opens = True
        return self

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if not self.ready:
            return False
        possible = {"restore": self._filter or self._sort, "open": self.opens, "columns": self._pages[1:]}
        return bool(possible.get(action, True))

    def draw(self, width: int, height: int) -> None:
        self._sheet = sheet = self.source()
        self._pages = sheet.pages(width - 1)
        self._page = min(self._page, len(self._pages) - 1)
        self._shown = shown = self._pages[self._page]
        self._gap = GAP if sum(sheet.widths[at] + GAP for at in shown) <= width + 1 else 1
        self._widths = sheet.narrowed(shown, width - 1, self._gap)
        self._notes = (
            self.strips(Padding.indent(look.text("\n".join(sheet.notes), "dim"), 1), width)
            if sheet.notes
            else []
        )
        self._arrange()

    def _arrange(self) -> None:
        rows = self._sheet.rows
        if wanted := self._filter.casefold():
            rows = [row for row in rows if wanted in "\n".join([cell.text for cell in row.cells]).casefold()]
        if (at := self._sorted_column) is not None:
            known = [row for row in rows if not _missing(row.cells[at].value)]
            known.sort(key=lambda row: _order(row.cells[at].value), reverse=self._descending)
            rows = known + [row for row in rows if _missing(row.cells[at].value)]
        self.rows = rows
        self.virtual_size = Size(self.scrollable_content_region.width, 1 + len(rows) + len(self._notes))
        self._go(next((at for at, row in enumerate(rows) if row.key == self.key), 0))

    @property
    def _sorted_column(self) -> int | None:
        return next((at for at, column in enumerate(self._sheet.columns) if column.name == self._sort), None)

    def _go(self, row: int) -> None:
        self._cursor = min(max(row, 0), len(self.rows) - 1)
        if self.rows and self.rows[self._cursor].key != self.key:
            self.key = self.rows[self._cursor].key
            self.post_message(self.Moved())
        # The last row brings the notes into view; any other keeps clear of the header.
        below = len(self._notes) if 0 < self._cursor == len(self.rows) - 1 else 0
        self.scroll_to_region(Region(0, self._cursor, 1, 2 + below), animate=False, immediate=True)
        about = self._sheet.title
        if (at := self._sorted_column) is not None:
            column = self._sheet.columns[at]
            about = f"By {column.name}, {'falling' if self._descending else 'rising'}. {column.help}"
        matching = f" with '{self._filter}' (Esc clears)" if self._filter else ""
        later = sum(len(page) - 1 for page in self._pages[self._page + 1 :])
        more = f"  → {words.count(later, 'more column')}" if later else ""
        self.say(f"{self._cursor + 1}/{len(self.rows)}{matching}{more}  {about}")
        self.refresh()

    def _joined(self, cells: Sequence[Cell], styles: Sequence[Style]) -> Strip:
        segments = [Segment(" ")]
        for at, width in zip(self._shown, self._widths, strict=True):
            text = look.plain(cells[at].text.replace("\n", " "))
            if cell_len(text) > width:
                text = set_cell_size(text, width - 1) + "…"
            pair = [Segment(text, styles[at]), Segment(" " * (width - cell_len(text)))]
            segments += [*(pair[::-1] if self._sheet.columns[at].numeric else pair), Segment(" " * self._gap)]
        return Strip(segments).adjust_cell_length(self.size.width)

    def line(self, y: int) -> Strip:
        if y == 0:
            names = [word(column.name) for column in self._sheet.columns]
            line = self._joined(names, [Style(reverse=at == self._sorted_column) for at in range(len(names))])
            return line.apply_style(self.get_component_rich_style("table--header"))
        at = y - 1 + self.scroll_offset.y
        if at >= len(self.rows):
            at -= len(self.rows)
            return self._notes[at] if at < len(self._notes) else Strip([])
        row = self.rows[at]
        if at == self._cursor and self.has_focus:
            line = self._joined(row.cells, [Style.null()] * len(row.cells))
            return line.apply_style(self.get_component_rich_style("table--cursor"))
        return self._joined(row.cells, [cell.style(bold=row.marked) for cell in row.cells])

    def action_move(self, rows: int) -> None:
        self._go(self._cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * (self.size.height - 2))

    def action_open(self) -> None:
        if self.rows:
            self.post_message(self.Opened(self, self.key))

    def action_columns(self, direction: int) -> None:
        self._page = max(self._page + direction, 0)
        self.redraw()

    def action_sort(self) -> None:
        names = ["", *(self._sheet.columns[at].name for at in self._shown)]
        at = names.index(self._sort) if self._sort in names else 0
        self._reorder(names[(at + 1) % len(names)], descending=False)

    def action_reverse(self) -> None:
        self._reorder(self._sort or self._sheet.columns[0].name, descending=not self._descending)

    def _reorder(self, column: str, *, descending: bool) -> None:
        self._sort, self._descending, self.key = column, descending, ""
        self._arrange()

    def action_filter(self) -> None:
        self.app.push_screen(Prompt("Filter", [Field("Rows that hold", self._filter)]), self._filtered)

    def _filtered(self, answers: list[str] | None) -> None:
        if answers is not None:
            self._filter = answers[0]
            self.redraw()

    def action_restore(self) -> None:
        self._filter, self._sort, self._descending = "", "", False
        self.redraw()

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or not self.ready:
            return
        if offset.y > 0:
            row = offset.y - 1 + self.scroll_offset.y
            if row < len(self.rows):
                self._go(row)
                if event.chain == 2 and self.opens:
                    self.action_open()
            return
        edge = 1
        for at, width in zip(self._shown, self._widths, strict=True):
            edge += width + self._gap
            if offset.x < edge:
                name = self._sheet.columns[at].name
                self._reorder(name, descending=name == self._sort and not self._descending)
                return


def _missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _order(value: float | str | None) -> tuple[float, str]:
    return (math.inf, value.casefold()) if isinstance(value, str) else (value or 0, "")
