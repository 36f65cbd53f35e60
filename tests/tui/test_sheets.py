import os
import subprocess
import sys

import numpy as np
import pytest
from rich.cells import cell_len
from support.drawing import printed

from meiyu.tui.drawing import degrees
from meiyu.tui.drawing.charts import Bars, Histogram, Lines, Rule, Series
from meiyu.tui.drawing.sheet import Column, Row, Sheet, anomaly, number, word
from meiyu.tui.views import words
from meiyu.tui.views.banner import stack


def sheet(*names):
    columns = [Column("Station", numeric=False), Column("Spare", priority=1), Column("Anomaly")]
    return Sheet("Rain", columns, [Row(name, [word(name), number(1), anomaly(-12.34)]) for name in names])


def test_chinese_names_line_up():
    lines = printed(sheet("武汉", "乌鲁木齐", "Lhasa")).splitlines()[1:]
    assert len(set(map(cell_len, lines))) == 1


def test_a_narrow_table_drops_spare_columns_and_wraps_words_but_never_cuts_a_number():
    text = printed(sheet("a station with a very long name"), width=22)
    assert "Spare" not in text
    assert "-12.3" in text
    assert "name" in text
    assert max(map(cell_len, text.splitlines())) <= 22


@pytest.mark.parametrize("name", ["[red]x[/red]", "[/oops]", ":smile:", "=SUM(A1)", "<b>"])
def test_markup_stays_text(name):
    assert printed(stack(name, sheet(name)), codes=True).count(name) == 2


def test_escape_codes_never_reach_the_terminal():
    name = "a\x1b[2J\x1b]0;title\x07\x9b31m\r\u202eb"
    text = printed(stack(name, sheet(name), Bars(name, [name], [1])))
    assert not set(text) & set("\x1b\x07\x9b\r\u202e")


def test_missing_numbers_show_and_sort_as_missing():
    assert number(float("nan")) == number(None)
    assert number(None).value is None
    assert anomaly(-0.01).text == "+0.0"


def test_years_and_places_read_plainly():
    assert words.spans([1995, 1993, 1994, 1999]) == "1993–1995, 1999"
    assert degrees.area((-5, 0, 170, 190.5)) == "5S–0, 170E–169.5W"


def test_bars_are_as_long_as_their_values_and_each_has_its_own_row():
    lines = printed(Bars("Shares", [f"p{i}" for i in range(13)], [48, 24, *[2] * 10, 0])).splitlines()
    lengths = [line.count("▇") for line in lines if "%" in line]
    assert len(lengths) == 13
    assert lengths[0] == pytest.approx(2 * lengths[1], abs=2)
    assert lengths[-1] == 0


@pytest.mark.parametrize("values", [[1, np.nan, 3], [None] * 3, [2, 2, 2], [np.inf, 0, 1]])
def test_charts_survive_gaps_and_flat_lines_in_ascii(values):
    for chart in (
        Lines("Φ", [Series("observed", [2001, 2002, 2003], values, mark="o")]),
        Histogram("Φ", "random", [0.5] * 3, [Rule("guided", 0.5)]),
    ):
        text = printed(chart, 40, 10, "ascii")
        assert text.isascii()
        assert len(text.splitlines()) == 10


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"TERM": "xterm-256color"}, "False 256 False"),
        ({"TERM": "xterm", "COLORTERM": "truecolor", "COLORFGBG": "0;15"}, "False 256 True"),
        ({"TERM": "screen"}, "False 16 False"),
        ({"TERM": "xterm-256color", "NO_COLOR": "1"}, "False 0 False"),
        ({"TERM": "xterm-256color", "PYTHONIOENCODING": "gbk"}, "True 256 False"),
        ({"TERM": "xterm-256color", "LC_ALL": "C"}, "True 256 False"),
    ],
)
def test_the_look_follows_the_terminal(variables, expected):
    code = "from meiyu.tui.drawing import look; print(*look.current())"
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "FORCE_COLOR": "1", **variables}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert done.stdout.strip() == expected, done.stderr
