"""Tables, maps and the what-if box, by key and by mouse."""

from rich.cells import cell_len
from support import made_up
from support.app import LARGE, story, using

from meiyu.engine.results.edit import Edit
from meiyu.tui.drawing.sheet import Column, Row, Sheet, number, word
from meiyu.tui.widgets.box_map import Cells


def first_column(user):
    return [row.key for row in user.app.main.pane.figure.rows]


@story
async def test_a_table_sorts_by_key_and_by_click_and_filters(bench):
    years = [str(year) for year in made_up.YEARS]
    async with using(bench) as user:
        await user.press("3")
        ranked = first_column(user)
        assert ranked != years
        await user.press("s")
        assert first_column(user) == years
        await user.press("S")
        assert first_column(user) == years[::-1]
        await user.click("Distance")
        assert first_column(user) == years, "4.0 sorts before 10.0: by value, not by text"
        await user.press("/")
        await user.type("202")
        assert first_column(user) == years[6:]
        await user.press("/")
        await user.type("[nothing")
        await user.press("down", "enter")
        assert "0/0 with '[nothing'" in user.screen
        await user.press("escape")
        assert first_column(user) == ranked


@story
async def test_columns_that_do_not_fit_are_a_key_away_and_no_number_is_cut(bench, monkeypatch):
    columns = [Column("Spare", priority=2), Column("Name", numeric=False), Column("ID", False, priority=1)]
    columns += [Column(f"c{n}") for n in range(14)]
    numbers = [number(-1000 - n, ".1f") for n in range(14)]
    rows = [Row(name, [number(7), word(name), word(f"id-{name}"), *numbers]) for name in ("one", "two")]
    monkeypatch.setattr("meiyu.tui.views.analogues.analogues_sheet", lambda _: Sheet("", columns, rows))
    async with using(bench) as user:
        await user.press("3", "/")
        await user.type("id-two")
        assert first_column(user) == ["two"], "the filter reads the columns that are out of sight too"
        seen = user.line(" two ").split()
        assert "7 more columns" in user.screen
        await user.press("right", "right")
        seen += user.line(" two ").split()[1:]
        assert sorted(seen) == sorted(cell.text for cell in rows[1].cells)


@story
async def test_a_cursor_that_zooming_leaves_outside_reads_nothing(bench):
    async with using(bench) as user:
        await user.press("2", "m", "left", *"KKKKLLLLLLLL")
        reading = user.lines[-2].strip()
        assert "%" in reading
        await user.press("z")
        assert not user.lines[-2].strip()
        await user.press("z")
        assert user.lines[-2].strip() == reading


@story
async def test_names_line_up_and_stay_text(bench):
    async with using(bench) as user:
        await user.press("2")
        await user.click("Points")
        await user.press("o")
        chinese, marked_up = user.line("武汉"), user.line("[b]Xi'an[/]")
        assert cell_len(chinese.partition("-27.5")[0]) == cell_len(marked_up.partition("-17.5")[0])
        await user.click("[b]Xi'an", times=2)
        await user.sees("this forecast")
        assert "╭─ [b]Xi'an[/]" in user.screen


@story
async def test_the_cursor_reads_a_station_and_opens_it(bench):
    async with using(bench) as user:
        await user.press("2")
        await user.press("m")
        await user.press("left", "H", "j")
        await user.press("z", "z", "J")
        assert "Kunming 25N 102.7E: -12.5% (no skill)" in user.screen
        await user.press("[")
        assert "Kunming 25N 102.7E: -11.5%" in user.screen
        await user.press("enter")
        await user.sees("Kunming: JJA anomaly")


@story
async def test_a_row_of_the_regions_table_becomes_the_cases_region(bench):
    async with using(bench) as user:
        await user.press("2", "down", "enter")
        assert "south-china: +12.5%" in user.screen


@story
async def test_relevance_steps_through_predictors_and_sets_methods_side_by_side(bench):
    async with using(bench, LARGE) as user:
        await user.press("4", "p")
        assert "z500: 29% by LRP" in user.screen
        await user.press("m", "end", "enter")
        assert "by Guided IG" in user.line("z500: 29% by LRP")


@story
async def test_whatif_edits_follow_the_keys(bench):
    async with using(bench) as user:
        await user.press("8", "right", "up", "L", "enter", "p", "w", "d", "end", "enter")
        first = Edit(action="zero", predictor="v850", box=(30, 40, 110, 125))
        assert user.app.main.pane.result.edits == [first, Edit(action="swap", predictor="z500", year=2020)]
        await user.press("u")
        assert user.app.main.pane.result.edits == [first]
        await user.press("[")
        assert [edit.action for edit in user.app.main.pane.result.edits] == ["zero"]


def test_the_box_stays_on_the_grid_and_in_the_domain():
    cells = Cells.around((28, 36, -175, -165), domain=(-5, 60, 162.5, 200), size=2.5)
    assert cells.box == (27.5, 35, 185, 195)
    assert cells.moved(100, -100).box == (52.5, 60, 190, 200)
    assert cells.resized(-100, -100).box == (32.5, 35, 185, 187.5)
    assert cells.resized(100, 100).box == cells.domain


@story
async def test_skill_is_that_of_the_cases_start_month_until_another_is_asked_for(bench):
    async with using(bench) as user:
        await user.press("6")
        assert "0.42" in user.line(" default ")
        await user.press("d")
        assert "driven by reanalysis" in user.screen
        assert "0.62" in user.line(" default ")
        await user.press("[")
        assert "driven by Apr starts" in user.screen
