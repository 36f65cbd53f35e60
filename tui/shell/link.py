"""The line to the terminal, which may be slow, may not speak UTF-8, and may drop."""

import codecs
import os
import re
import select
import signal
import sys
from collections import defaultdict
from functools import cached_property

from rich.cells import cell_len
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver

_PIECE = re.compile(r"\x1b\[(\d+);(\d+)H(.*?)\n?(?=\x1b\[\d+;\d+H|\Z)", re.DOTALL)
_STYLE = re.compile(r"\x1b\[[\d;]*m")
_CHANGE = re.compile(r"(?P<reset>\x1b\[0m)?\x1b\[(?P<style>[\d;]*)m")
_FRAME_MARKS = ("\x1b[?2026h", "\x1b[?2026l")


def _merged(row: str) -> str:
    """Without the resets that are followed by the same style again."""
    last = ""

    def needed(change: re.Match[str]) -> str:
        nonlocal last
        same, last = change["reset"] and change["style"] == last, change["style"]
        return "" if same else change[0]

    return _CHANGE.sub(needed, row)


class Rows:
    """What was last written to each row. Writing just that again would change nothing.

    Textual sends the whole screen up to three times for one change of layout, and all of a map for one
    step of its cursor.
    """

    def __init__(self) -> None:
        self._sent: dict[int, str] = {}

    def forget(self) -> None:
        self._sent = {}

    def news(self, output: str) -> str:
        if output in _FRAME_MARKS:
            return output
        if not _PIECE.match(output):
            self.forget()  # Not a frame: it may clear the screen.
            return output
        rows: dict[int, str] = defaultdict(str)
        cursor, reached = "", (0, 0)
        for row, column, text in _PIECE.findall(output):
            cursor = f"\x1b[{row};{column}H"
            if text:
                # A piece that goes on from the last needs no move, so a row reads the same however it is cut.
                rows[int(row)] += text if reached == (int(row), int(column)) else cursor + text
                reached = (int(row), int(column) + cell_len(_STYLE.sub("", text)))
        changed = {row: text for row, sent in rows.items() if self._sent.get(row) != (text := _merged(sent))}
        self._sent |= changed
        return "".join(changed.values()) + cursor if changed else ""


class LinkDriver(LinuxDriver):
    @cached_property
    def rows(self) -> Rows:
        return Rows()

    def write(self, data: str) -> None:
        super().write(self.rows.news(data))

    def run_input_thread(self) -> None:
        """Textual's own loop ends the app on a byte that is not UTF-8, and spins on a dropped line."""
        assert sys.__stdin__
        decode = codecs.getincrementaldecoder(sys.__stdin__.encoding)("replace").decode
        parser = XTermParser()
        while not self.exit_event.is_set():
            if select.select([self.fileno], [], [], 0.1)[0]:
                try:
                    typed = os.read(self.fileno, 4096)
                except OSError:
                    typed = b""
                if not typed:
                    os.kill(os.getpid(), signal.SIGHUP)
                    return
                for event in parser.feed(text) if (text := decode(typed)) else ():
                    self.process_message(event)
            for event in parser.tick():
                self.process_message(event)
