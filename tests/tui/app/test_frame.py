"""What surrounds the panes: help, the palette, resizing and the terminal's limits."""

import subprocess
import sys

import pytest
from rich.segment import Segment
from support.app import LARGE, SMALL, story, using

from meiyu.tui.drawing import look
from meiyu.tui.drawing.look import Look
from meiyu.tui.shell.link import Rows
from meiyu.tui.shell.terminal import Spelling, theme_for


def test_nothing_heavy_is_imported_before_the_first_paint():
    heavy = {"numpy", "xarray", "pydantic", "torch", "plotext"}
    code = f"import sys, meiyu.tui.app; print(*{heavy} & set(sys.modules))"
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "\n"
    )


@story
async def test_help_lists_the_views_keys_and_explains_the_scores(bench):
    async with using(bench, LARGE) as user:
        await user.press("5", "?")
        assert "How many random masks" in user.line("│ #")
        await user.press("2")
        assert user.app.main.pane.id == "perturb", "keys do not reach through a dialog"
        await user.press("end")
        await user.sees("RPSS")


@story
async def test_tabs_and_keys_can_be_clicked_and_the_palette_runs_commands(bench):
    async with using(bench) as user:
        await user.click("Analog")
        await user.click("Earlier")
        assert "forecast of -20.5%" in user.screen
        await user.press(":")
        await user.until(lambda: hasattr(user.app.focused, "cursor_blink"))
        user.app.focused.value = "verdict"
        await user.until(
            lambda: "The evidence summed up" in user.screen and "Analogues  (3)" not in user.screen
        )
        await user.press("enter")
        await user.sees("Verdict: MIXED")


@story
async def test_it_survives_resizing_and_says_when_the_window_is_too_small(bench):
    async with using(bench) as user:
        await user.press("2")
        small = user.screen
        for size, text in [(LARGE, "Forecast anomaly"), ((30, 8), "It is 30x8"), (SMALL, small)]:
            await user.pilot.resize_terminal(*size)
            await user.sees(text)


@pytest.mark.parametrize(
    ("encoding", "shown"), [("ascii", "+- ???? #?"), ("latin-1", "+- ???? #é"), ("gbk", "+- 武汉 #e")]
)
def test_glyphs_that_the_terminal_lacks_are_replaced_cell_for_cell(encoding, shown):
    text = "╭─ 武汉 ▀" + ("e" if encoding == "gbk" else "é")
    assert Spelling(encoding).apply([Segment(text)], None)[0].text == shown


def test_few_colours_get_the_terminals_own():
    looks = [Look(colours=0), Look(colours=16, light=True), Look(), Look(light=True)]
    assert [theme_for(each) for each in looks] == ["plain", "plain", "dark", "light"]


def test_a_row_is_sent_again_only_when_the_terminal_may_show_something_else():
    rows = Rows()
    frame = "\x1b[1;1H\x1b[1m武汉\x1b[0m ab\n\x1b[2;1Hcd\x1b[1;1H"
    assert rows.news(frame) == frame.replace("\n", "")
    assert rows.news(frame) == ""
    assert rows.news("\x1b[1;1H\x1b[1m武汉\x1b[0m\x1b[1;5H ab\x1b[2;1Hce\x1b[1;1H") == "\x1b[2;1Hce\x1b[1;1H"
    rows.news("\x1b[1;6Hx\x1b[1;1H")
    assert rows.news(frame) == frame.replace("\n", ""), "both rows have been written over"
    assert (
        rows.news("\x1b[3;1H\x1b[1ma\x1b[0m\x1b[1mb\x1b[0m c\x1b[1md\x1b[0m\x1b[1;1H").count("\x1b[1m") == 2
    )
    assert rows.news("\x1b[2J") == "\x1b[2J"
    assert "cd" in rows.news(frame)


@story
async def test_no_color_leaves_the_terminals_own_colours(bench, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    look.use(Look(colours=0))
    async with using(bench) as user:
        await user.press("2")
        styles = [user.app.screen.get_style_at(x, y) for x in range(0, 80, 7) for y in range(24)]
        colours = [colour for style in styles for colour in (style.color, style.bgcolor) if colour]
        assert colours
        assert all(colour.is_default for colour in colours)
        assert any(style.reverse for style in styles), "the cursor still shows"
