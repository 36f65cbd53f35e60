"""The keys that work now, and what each score means."""

from collections.abc import Iterable

from rich.console import Group
from rich.table import Table
from rich.text import Text
from textual.screen import Screen

from ..drawing import look
from ..views import words
from ..widgets.key_bar import keys_of
from .dialog import Notice


def _section(title: str, pairs: Iterable[tuple[str, str]]) -> Group:
    table = Table.grid(padding=(0, 2))
    table.add_column(min_width=9, max_width=18, style="bold")
    for name, meaning in pairs:
        table.add_row(look.text(name), look.text(meaning))
    return Group(Text(title, "bold underline"), table, Text())


def help_screen(main: Screen) -> Notice:
    here, everywhere = [], []
    for owner, key in keys_of(main):
        meaning = f"{key.description}: {key.tooltip}" if key.key.isdigit() else key.tooltip
        (everywhere if owner is main else here).append((main.app.get_key_display(key), meaning))
    sections = Group(
        _section("In this view", here),
        _section("Everywhere", everywhere),
        _section("Scores", words.HELP.items()),
    )
    return Notice("Help (scroll down for the scores)", sections, "large")
