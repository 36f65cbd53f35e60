"""Prints a view as a terminal would get it."""

import io
from contextlib import contextmanager

from rich.console import Console

from meiyu.tui.drawing import look
from meiyu.tui.drawing.look import Look

LOOKS = {
    "dark": Look(),
    "light": Look(light=True),
    "16 colours": Look(colours=16),
    "no colour": Look(colours=0),
    "ascii in colour": Look(ascii=True),
    "ascii": Look(ascii=True, colours=0),
}


@contextmanager
def looking(name):
    look.use(LOOKS[name])
    try:
        yield
    finally:
        look.use(None)


def printed(view, width=80, height=None, name="no colour", codes=False):
    system = "256" if codes else None
    console = Console(file=io.StringIO(), width=width, color_system=system, no_color=False)
    with looking(name):
        console.print(view, height=height, crop=False)
    return console.file.getvalue()
