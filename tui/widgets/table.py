"""A sheet that sorts and filters. Only the rows on screen are drawn, so a grid's many cells cost little."""

import math

from rich.cells import cell_len
from rich.padding import Padding
from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from ..drawing import look
from ..drawing.sheet import Row, Sheet
from ..screens.prompt import Field, Prompt
from .figure import Figure

GAP = 2
LEAST_WORD = 8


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
        Binding(
            "s,right",
            "sort(1)",
            "Sort",
            key_display="s",
            tooltip="Sort by the next column; left and right do too",
        ),
        Binding("left", "sort(-1)", "Sort by the previous column", show=False),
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
    _sort = ""
    _descending = False
    _filter = ""

    def opening(self) -> "Table":
        self.opens = True
        return self

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "restore":
            return bool(self._filter or self._sort)
        return self.ready and (action != "open" or self.opens)

    def draw(self, width: int, height: int) -> None:
        self._sheet = sheet = self.source().fitting(width + 1)
        self._widths = [
            max(
                [cell_len(look.plain(column.name))]
                + [cell_len(look.plain(row.cells[at].text)) for row in sheet.rows]
            )
            for at, column in enumerate(sheet.columns)
        ]
        self._gap = GAP if sum(self._widths) + GAP * len(self._widths) <= width + 1 else 1
        # Words may be cut short to fit; numbers never are.
        words = [at for at, column in enumerate(sheet.columns) if not column.numeric]
        while words and sum(self._widths) + len(self._widths) > width:
            widest = max(words, key=self._widths.__getitem__)
            if self._widths[widest] <= LEAST_WORD:
                break
            self._widths[widest] -= 1
        self._notes = (
            self.strips(Padding.indent(look.text("\n".join(sheet.notes), "dim"), 1), width)
            if sheet.notes
            else []
        )
        self._arrange()

    def _arrange(self) -> None:
        wanted = self._filter.casefold()
        rows = [row for row in self._sheet.rows if not wanted or _holds(row, wanted)]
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
        self.say(f"{self._cursor + 1}/{len(self.rows)}{matching}  {about}")
        self.refresh()

    def _joined(self, cells: list[Text]) -> Strip:
        text = Text(" ")
        for cell, column, width in zip(cells, self._sheet.columns, self._widths, strict=True):
            cell.truncate(width, overflow="ellipsis")
            padding = " " * (width - cell.cell_len)
            text += Text.assemble(*((padding, cell) if column.numeric else (cell, padding)), " " * self._gap)
        return self.strip(text).adjust_cell_length(self.size.width)

    def line(self, y: int) -> Strip:
        if y == 0:
            names = [look.text(column.name) for column in self._sheet.columns]
            if (at := self._sorted_column) is not None:
                names[at].stylize("reverse")
            return self._joined(names).apply_style(self.get_component_rich_style("table--header"))
        at = y - 1 + self.scroll_offset.y
        if at >= len(self.rows):
            at -= len(self.rows)
            return self._notes[at] if at < len(self._notes) else Strip([])
        row = self.rows[at]
        if at == self._cursor and self.has_focus:
            line = self._joined([Text(cell.rich().plain) for cell in row.cells])
            return line.apply_style(self.get_component_rich_style("table--cursor"))
        return self._joined([cell.rich() for cell in row.cells]).apply_style(Style(bold=row.marked))

    def action_move(self, rows: int) -> None:
        self._go(self._cursor + rows)

    def action_page(self, pages: int) -> None:
        self.action_move(pages * (self.size.height - 2))

    def action_open(self) -> None:
        if self.rows:
            self.post_message(self.Opened(self, self.key))

    def action_sort(self, direction: int) -> None:
        names = ["", *(column.name for column in self._sheet.columns)]
        at = names.index(self._sort) if self._sort in names else 0
        self._reorder(names[(at + direction) % len(names)], descending=False)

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
        for column, width in zip(self._sheet.columns, self._widths, strict=True):
            edge += width + self._gap
            if offset.x < edge:
                self._reorder(column.name, descending=column.name == self._sort and not self._descending)
                return


def _holds(row: Row, wanted: str) -> bool:
    return any(wanted in cell.text.casefold() for cell in row.cells)


def _missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and math.isnan(value))


def _order(value: float | str | None) -> tuple[float, str]:
    return (math.inf, value.casefold()) if isinstance(value, str) else (value or 0, "")
