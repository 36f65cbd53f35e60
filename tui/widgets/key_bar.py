"""The footer. Textual's own cuts off its last keys at 80 columns, and those are help and quit."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.dom import DOMNode
from textual.screen import Screen

from .bars import Item, Menu

ALWAYS = [
    Item("e", "Export", "app.errand('export')"),
    Item("?", "Help", "screen.help"),
    Item("q", "Quit", "app.quit"),
]
OF_THE_CASE = [
    Item("[", "Earlier", "screen.step(-1)"),
    Item("]", "Later", "screen.step(1)"),
    Item("r", "Region", "screen.region"),
]
IF_THERE_IS_ROOM = [
    Item("a", "Add data", "app.errand('add')"),
    Item("t", "Train", "app.errand('train')"),
    Item("n", "New region", "app.errand('define_region')"),
    Item("i", "About", "screen.about"),
    Item("b", "Background", "app.background"),
    Item(":", "Commands", "app.command_palette"),
]


def keys_of(screen: Screen) -> Iterator[tuple[DOMNode, Binding]]:
    """Our keys that work now, innermost widget first, one for each description."""
    seen: set[str] = set()
    for owner, key, enabled, _ in screen.active_bindings.values():
        # Textual's inherited keys have no tooltip.
        if enabled and key.tooltip and owner is not screen.app and key.description not in seen:
            seen.add(key.description)
            yield owner, key


class KeyBar(Menu):
    on_a_case = True

    def update(self) -> None:
        keys = sorted(keys_of(self.screen), key=lambda pair: pair[0] is self.screen.focused)
        shown = [
            Item(self.app.get_key_display(key), key.description, f"app.simulate_key({key.key!r})")
            for _, key in keys
            if key.show
        ]
        self.show(ALWAYS, shown + OF_THE_CASE * self.on_a_case + IF_THERE_IS_ROOM)
