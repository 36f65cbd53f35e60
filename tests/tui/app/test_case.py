"""Every pane follows one case, and never shows another's numbers."""

import pytest
from support import made_up
from support.app import MadeUpBench, app_on, story, using

from meiyu.cache.errors import MeiyuError
from meiyu.engine.results.status import CachedStart, NextStep
from meiyu.tui.shell.place import Place


@story
async def test_the_lists_choose_start_year_region_model_and_systems(bench):
    async with using(bench) as user:
        await user.press("up", "right", "down", "right", "right", "down", "right", "down", "right", "space")
        chosen = {
            "start": "2025-04",
            "year": 2025,
            "region": "south-china",
            "model": "vit",
            "systems": ("birch",),
        }
        assert user.app.session.case == made_up.CASE.model_copy(update=chosen)
        await user.press("down", "space")
        assert user.app.session.case.systems == ("birch",), "the last system cannot be left out"
        await user.click("reanalysis")
        case = user.app.session.case
        assert (case.start, case.year, case.systems) == (None, 2025, None)
        await user.press("right", "/")
        await user.type("2017")
        assert user.app.session.case.year == 2017


@story
async def test_the_old_cases_numbers_go_before_the_new_ones_come(bench):
    async with using(bench) as user:
        await user.press("3", "2")
        assert "-21.5%" in user.screen
        bench.gate.clear()
        await user.press("[", wait=False)
        await user.sees("2026-04")
        await user.sees("c cancels")
        assert "-21.5" not in user.screen
        bench.gate.set()
        await user.sees("central-china: -20.5%")
        await user.press("3")
        assert "forecast of -20.5%" in user.screen


@story
async def test_stepping_stops_at_the_newest_start(bench):
    async with using(bench) as user:
        await user.press("]")
        assert user.app.session.case.start == "2026-05"
        await user.press("[", "[", "[")
        assert user.app.session.case.start == "2025-05"


@story
async def test_the_lists_and_steps_go_by_the_start_that_the_engine_took(bench, monkeypatch):
    """The newest start may not reach the season."""
    case = bench.case
    monkeypatch.setattr(bench, "case", lambda start="2026-04", **rest: case(start, **rest))
    async with using(bench) as user:
        assert "> Apr" in user.screen
        await user.press("[")
        assert user.app.session.case.start == "2026-03"


@story
async def test_a_pane_opened_later_starts_from_the_cases_model(bench):
    async with using(bench) as user:
        await user.click("ridge")
        await user.press("6")
        await user.click("Map")
        assert "ridge" in user.lines[3]


@story
async def test_edits_outlast_a_change_to_the_workspace_but_not_the_loss_of_their_predictor(bench):
    async with using(bench) as user:
        await user.press("8", "enter", "right")
        edits = user.app.main.pane.result.edits
        for predictors, left in ((["v850"], edits), (["z500"], edits[:1])):
            bench.held = made_up.status(predictors=predictors)
            user.app.session.reload()
            await user.settle()
            assert user.app.main.pane.result.edits == left


@story
async def test_a_stations_dialog_goes_with_its_case_even_under_another_dialog(bench):
    async with using(bench) as user:
        await user.press("2", "m", "enter")
        await user.sees("this forecast")
        user.app.fail(MeiyuError("Training failed."))
        await user.sees("Training failed.")
        user.app.session.step(-1)
        await user.press("escape")
        await user.until(lambda: user.app.screen is user.app.main)


@story
async def test_it_reopens_where_it_was_left(bench):
    async with using(bench) as user:
        await user.press("4", "tab", "[", "r", "down", "enter", "b")
        left = user.screen
    async with using(bench) as user:
        assert user.screen == left
        assert "south-china" in user.lines[1]
        assert user.app.theme == "light"


@pytest.mark.parametrize(
    "kept",
    ["{not json", "[1]", '{"case": {"year": "x", "region": "gone", "bogus": 1}, "pane": 3, "light": "?"}'],
)
@story
async def test_a_damaged_or_outdated_place_gives_the_defaults(bench, kept):
    path = Place(app_on(bench).session.root).path
    path.parent.mkdir(parents=True)
    path.write_text(kept)
    async with using(bench) as user:
        assert user.app.session.case == made_up.CASE


@story
async def test_it_works_with_nowhere_to_keep_its_place(bench, tmp_path):
    (tmp_path / "state").write_text("a file where the folder should be")
    async with using(bench) as user:
        await user.press("2", "[")
        assert "central-china: -20.5%" in user.screen


@story
async def test_a_start_added_by_another_process_is_picked_up(bench):
    async with using(bench) as user:
        await user.press("3")
        starts = [CachedStart(start="2026-06", systems=made_up.SYSTEMS), *bench.held.starts]
        bench.held, bench.news = made_up.status(starts=starts), True
        await user.sees("forecast of -22.5%")
        assert "2026-06" in user.lines[1]


@story
async def test_a_workspace_that_breaks_shows_no_numbers_until_it_is_mended(bench, monkeypatch):
    def broken():
        raise MeiyuError("meiyu.toml is not valid TOML.")

    async with using(bench) as user:
        await user.press("2")
        with monkeypatch.context() as patch:
            patch.setattr(bench, "changed", broken)
            user.app.session.look_for_changes()
            await user.sees("not valid TOML")
            assert "-21.5" not in user.screen
        user.app.session.look_for_changes()
        await user.sees("-21.5%")


@story
async def test_an_empty_workspace_says_what_to_do_next():
    step = NextStep(command="meiyu add FILE --as observed", why="rain to be forecast")
    bench = MadeUpBench(training=None, starts=[], years=[], cached=[], next_steps=[step], synthetic=False)
    async with using(bench) as user:
        assert step.command in user.screen
        assert "t Train" in user.lines[-1]
        assert "SYNTHETIC" not in user.screen
        await user.press("5", "tab", "m", "escape", "]")
        assert "There is no model yet" in user.screen
