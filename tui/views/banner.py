"""The head of every page, and how a page's parts are laid out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.table import Table
from rich.text import Text

from ..drawing import look
from ..drawing.sheet import Sheet
from . import words

if TYPE_CHECKING:
    from ...engine.results.case import Case, Origin


def heading(title: str, line: str = "", cautions: Iterable[str] = ()) -> Text:
    lines = [look.text(title, "strong")]
    if line:
        lines.append(look.text(line, "dim"))
    loud = (words.SYNTHETIC, words.IN_SAMPLE)
    lines += [look.text(caution, "warn" if caution in loud else "dim") for caution in cautions]
    return Text("\n").join(lines)


def banner(case: Case, origin: Origin) -> Text:
    return heading(words.case_title(case), words.origin_line(origin), words.cautions(origin))


def stack(*parts: RenderableType | None) -> Group:
    """Parts one under another with a blank line between. Strings are text, never markup."""
    shown = [look.text(part) if isinstance(part, str) else part for part in parts if part]
    return Group(*[item for part in shown for item in (Text(), part)][1:])


class Beside:
    """Tables side by side in a window that has room for them all, else one under another."""

    def __init__(self, *sheets: Sheet | None) -> None:
        self._sheets = [sheet for sheet in sheets if sheet]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        widths = [console.measure(sheet, options=options).maximum + 6 for sheet in self._sheets]
        if len(widths) == 1 or sum(widths) > options.max_width:
            yield stack(*self._sheets)
            return
        row = Table.grid(padding=(0, 6, 0, 0))
        row.add_row(*self._sheets)
        yield row
