"""The app: wires the session, the main screen and the terminal together."""

import asyncio
import locale
import os
import signal
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from textual import events
from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.filter import LineFilter
from textual.screen import Screen

from .drawing import look
from .faults import describe
from .panes.base import Pane
from .screens import forms
from .screens.dialog import Notice
from .screens.main import Main
from .shell import terminal
from .shell.errands import Errands
from .shell.jobs import Jobs
from .shell.link import LinkDriver
from .shell.session import Session
from .widgets.key_bar import keys_of

# A thread that computes hands the interpreter back this often, so that keys answer meanwhile.
SWITCH_SECONDS = 0.0005
QUIT_SECONDS = 0.3


class MeiyuApp(App[None]):
    CSS_PATH = "app.tcss"
    TITLE = "meiyu"
    ALLOW_SELECT = False
    BINDINGS = [Binding("ctrl+l", "repaint", show=False), Binding("ctrl+c", "quit", show=False)]

    def __init__(self, root: Path, jobs: Jobs | None = None) -> None:
        # Told only later, by the theme, Textual would make NO_COLOR black on black.
        super().__init__(driver_class=LinkDriver, ansi_color=look.current().colours < 256)
        self.animation_level = "none"
        self.session = Session(self, root, jobs or Jobs(root))
        self.errands = Errands(self, self.session)
        self.main = Main(self.session)
        self._spelling = [terminal.Spelling(locale.getencoding())] if look.current().ascii else []
        for theme in terminal.THEMES:
            self.register_theme(theme)
        self._wear(light=self.session.place.get("light", look.current().light))

    def get_default_screen(self) -> Screen[None]:
        return self.main

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return {"muted": "grey"}

    def get_line_filters(self) -> Sequence[LineFilter]:
        return [*super().get_line_filters(), *self._spelling]

    def get_key_display(self, binding: Binding) -> str:
        words = {"enter": "Enter", "escape": "Esc", "tab": "Tab", "space": "Space"}
        return words.get(binding.key) or super().get_key_display(binding)

    def get_system_commands(self, screen: Screen) -> Iterable[SystemCommand]:
        for owner, key in keys_of(self.main):
            if not key.action.startswith(("move", "app.command_palette")):
                title = f"{key.description}  ({self.get_key_display(key)})"
                yield SystemCommand(title, key.tooltip, partial(self.run_action, key.action, owner))

    def action_repaint(self) -> None:
        """For when the terminal no longer shows what was sent to it."""
        self.on_resize()
        self.screen.refresh()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self.session.jobs.key_pressed()
        await super().on_event(event)

    def on_resize(self) -> None:
        if isinstance(self._driver, LinkDriver):
            self._driver.rows.forget()

    def on_unmount(self) -> None:
        self.session.place.finish()

    def on_pane_failed(self, message: Pane.Failed) -> None:
        self.fail(message.error)

    def fail(self, error: Exception) -> None:
        self.push_screen(Notice(getattr(error, "title", "Unexpected error"), describe(error), "error"))

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        try:
            return await super().run_action(*arguments, **options)
        except Exception as error:
            self.fail(error)
            return True

    def action_errand(self, name: str) -> None:
        self.errands.start(getattr(forms, name))

    def action_stop(self) -> None:
        self.errands.stop()

    def _wear(self, *, light: bool) -> None:
        look.use(look.current()._replace(light=light))
        self.theme = terminal.theme_for(look.current())

    def action_background(self) -> None:
        self._wear(light=not look.current().light)
        self.session.place.keep("light", look.current().light)
        for pane in self.main.query(Pane):
            pane.redraw()


def run(root: Path) -> None:
    app = MeiyuApp(root)

    def hang_up(number: int, frame: object) -> None:
        # The terminal is gone, and Textual would block on writing to it.
        app.errands.end_processes()
        os._exit(128 + number)

    signal.signal(signal.SIGHUP, hang_up)
    signal.signal(signal.SIGTERM, lambda *_: asyncio.get_running_loop().call_soon_threadsafe(app.exit))
    sys.setswitchinterval(SWITCH_SECONDS)
    try:
        app.run()
    finally:
        app.errands.end_processes()
    # Python's own exit would wait for torch to unload, or abort under a thread that still computes.
    # Files are renamed into place when whole, so nothing is lost.
    app.session.jobs.finish(QUIT_SECONDS)
    sys.stdout.flush()
    os._exit(app.return_code or 0)
