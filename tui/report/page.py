"""What a report says, apart from the format that it is written in."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from ..drawing.sheet import Cell, Column, Sheet

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    title: str
    caption: str
    draw: Callable[[], "Figure"]
    """Called only by the formats that show pictures."""


class Callout(NamedTuple):
    """A conclusion, set apart from the text."""

    heading: str
    text: str
    tone: str = ""
    """good, warn or bad, as in the views."""


class Note(NamedTuple):
    """Why something is missing, or what to bear in mind."""

    text: str


class Folded(NamedTuple):
    """A long table, which a browser shows on request and does not print."""

    sheet: Sheet


# A plain string is a paragraph. No text in a block is ever read as markup.
Block = str | Callout | Note | Sheet | Folded | Picture


class Section(NamedTuple):
    title: str
    blocks: list[Block]


class Page(NamedTuple):
    title: str
    subtitle: str
    synthetic: bool
    cautions: list[str]
    sections: list[Section]
    footer: str

    @property
    def pictures(self) -> list[Picture]:
        return [block for part in self.sections for block in part.blocks if isinstance(block, Picture)]


def unpadded(cell: Cell, column: Column) -> str:
    """A cell's text, without the spaces that line an interval up in a terminal."""
    return cell.text.replace("[ ", "[").replace(",-", ", -") if column.numeric else cell.text
