"""The main screen: the tabs, the case, one pane at a time, and the keys that work in all of them."""

import asyncio
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container
from textual.screen import Screen

from ..panes import PANES, load_drawing, load_panes
from ..panes.base import Pane
from ..shell.session import Session
from ..widgets.bars import Item, Menu
from ..widgets.case_bar import CaseBar
from ..widgets.key_bar import KeyBar
from ..widgets.too_small import TooSmall
from .dialog import Notice, Pick


class Main(Screen[None]):
    """Its keys do not reach through a dialog."""

    BINDINGS = [
        *(
            Binding(pane.key, f"screen.open('{pane.module}')", pane.name, False, tooltip=pane.about)
            for pane in PANES
        ),
        Binding(
            "left_square_bracket", "screen.step(-1)", "Earlier", False, tooltip="The start or year before"
        ),
        Binding("right_square_bracket", "screen.step(1)", "Later", False, tooltip="The start or year after"),
        Binding("r", "screen.region", "Region", False, tooltip="Choose another region"),
        Binding(
            "n",
            "app.errand('define_region')",
            "New region",
            False,
            tooltip="Define a region, or load GeoJSON",
        ),
        Binding("a", "app.errand('add')", "Add data", False, tooltip="Add files to the workspace"),
        Binding("t", "app.errand('train')", "Train", False, tooltip="Train a model in the background"),
        Binding("x", "app.stop", "Stop", False, tooltip="Stop training, adding or exporting"),
        Binding("i", "screen.about", "About the case", False, tooltip="Its systems, fold and cautions"),
        Binding("b", "app.background", "Background", False, tooltip="Switch between dark and light"),
        Binding("colon", "app.command_palette", "Commands", False, tooltip="Search all commands"),
        Binding("e", "app.errand('export')", "Export", False, tooltip="Write a report of the case"),
        Binding("question_mark", "screen.help", "Help", False, tooltip="The keys, and what each score means"),
        Binding("q", "app.quit", "Quit", False, tooltip="Stop all work and leave"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.pane: Pane[Any] | None = None
        self._kinds: dict[str, type[Pane[Any]]] = {}
        self._opened = session.place.get("pane", "")

    def compose(self) -> ComposeResult:
        yield Menu(id="tabs")
        yield CaseBar()
        yield Container(id="panes")
        yield KeyBar()
        yield TooSmall()

    def on_mount(self) -> None:
        self.session.changed.subscribe(self, lambda _: self.on_viewer_changed(), immediate=True)
        self._mark(self._opened)
        self.call_after_refresh(self.run_worker, self._start)

    async def _start(self) -> None:
        """Runs after the first paint: nothing heavy is imported before this."""
        self._kinds = await asyncio.to_thread(load_panes)
        self.session.reload()
        self.session.watch()
        await self.action_open(self._opened)
        await asyncio.to_thread(load_drawing)

    def _mark(self, module: str) -> None:
        entry = next((pane for pane in PANES if pane.module == module), PANES[0])
        self._opened = entry.module
        tabs = [Item(p.key, p.name, f"screen.open('{p.module}')", p is entry, p.short) for p in PANES]
        self.query_one("#tabs", Menu).show(tabs)
        self.on_viewer_changed()

    async def action_open(self, module: str) -> None:
        """A pane is built when it is first opened."""
        self._mark(module)
        module = self._opened
        self.session.place.keep("pane", module)
        if module not in self._kinds:
            return
        holder = self.query_one("#panes")
        async with self.batch():
            if not holder.query(f"#{module}"):
                await holder.mount(self._kinds[module](self.session, module))
            self.pane = pane = holder.get_child_by_id(module, Pane)
            for other in holder.children:
                other.display = other is pane
            pane.enter()

    def on_resize(self) -> None:
        """Runs before Textual's layout, so the old arrangement is never painted at the new size."""
        if self.pane:
            self.pane.set_out()

    def on_descendant_focus(self) -> None:
        self.query_one(KeyBar).update()

    def on_viewer_changed(self) -> None:
        self.query_one(CaseBar).describe(self.session, self.pane)
        keys = self.query_one(KeyBar)
        trained = not self.session.status or bool(self.session.status.training)
        keys.on_a_case = trained and (self.pane is None or self.pane.NEEDS_CASE)
        keys.update()

    def action_view(self, title: str) -> None:
        if self.pane:
            self.pane.view(title)

    def action_step(self, direction: int) -> None:
        self.session.step(direction)

    def action_region(self) -> None:
        if status := self.session.status:
            now = self.session.case.region if self.session.case else None
            dialog = Pick("Region", {name: name for name in status.regions}, now)
            self.app.push_screen(dialog, lambda name: self.session.choose(region=name) if name else None)

    def action_about(self) -> None:
        self.app.push_screen(Notice("This case", self.query_one(CaseBar).about))

    def action_help(self) -> None:
        from .help import help_screen

        self.app.push_screen(help_screen(self))
