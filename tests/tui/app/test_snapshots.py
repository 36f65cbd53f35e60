"""Each pane as text, at both sizes and in ASCII. `pytest --snapshot-update` accepts a change."""

import pytest
from support.app import LARGE, SMALL, story, using

from meiyu.tui.drawing import look
from meiyu.tui.panes import PANES

LOOKS = {
    "80x24": (SMALL, look.Look()),
    "200x50": (LARGE, look.Look()),
    "ascii": (SMALL, look.Look(ascii=True, colours=0)),
}


@pytest.mark.parametrize("name", LOOKS)
@story
async def test_panes(name, bench, snapshot, monkeypatch):
    size, terminal = LOOKS[name]
    look.use(terminal)
    monkeypatch.setattr("locale.getencoding", lambda: "ascii" if terminal.ascii else "utf-8")
    async with using(bench, size) as user:
        for entry in PANES:
            await user.press(entry.key)
            assert user.screen == snapshot(name=f"{name} {entry.name}")
            pane = user.app.main.pane
            for title in [figure.title for figure in pane.figures if figure.when() and not figure.live]:
                pane.view(title)
                await user.settle()
                assert pane.figure.ready, user.screen
                assert look.plain(title) in user.lines[2]
                assert "SYNTHETIC" in user.lines[1]
                assert user.screen.isascii() or not terminal.ascii
                assert user.lines[-1].rstrip().endswith("e Export  ? Help  q Quit")
