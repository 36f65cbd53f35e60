"""The app on real workspaces, with the real engine."""

import json
import shutil

import pytest
from support.app import LARGE, story, using
from support.worlds import planted_world

from meiyu.engine import Workbench
from meiyu.tui.app import MeiyuApp
from meiyu.tui.panes import PANES
from meiyu.tui.views import words


@pytest.fixture
def root(small_demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(small_demo, tmp_path / "workspace")


@story
async def test_the_app_shows_what_the_engine_gives_and_exports_it(root, tmp_path):
    bench = Workbench(root)
    case = bench.case()
    anomaly = bench.forecast(case).regions[case.region].anomaly_pct
    earlier = tmp_path / "case.json"
    earlier.write_text("an earlier export")
    async with using(MeiyuApp(root)) as user:
        await user.press("2")
        assert f"{case.region}: {words.pct(anomaly)}" in user.screen
        await user.press("e")
        await user.type("case.json")
        await user.sees("Keep it")
        await user.press("enter")
        assert earlier.read_text() == "an earlier export"
        await user.press("e")
        await user.type("case.docx")
        await user.sees("html")
        await user.press("escape", "e")
        await user.type("case.csv")
        await user.sees("Wrote")
    assert case.region in (tmp_path / "case.csv").read_text(encoding="utf-8-sig")


@story
async def test_regions_are_defined_and_loaded_from_geojson(root, tmp_path):
    ring = [[105, 25], [120, 25], [120, 35], [105, 35], [105, 25]]
    feature = {
        "type": "Feature",
        "properties": {"name": "长江"},
        "geometry": {"type": "Polygon", "coordinates": [ring]},
    }
    (tmp_path / "basins.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    async with using(MeiyuApp(root)) as user:
        await user.press("n")
        await user.type("east")
        await user.type("40,20,105,120")
        await user.until(lambda: "south" in user.screen.partition("A box is")[0].partition("New region")[2])
        await user.press("enter")
        await user.type("20,40,105,120")
        await user.until(lambda: "east" in user.lines[1])
        await user.press("n")
        await user.type("")
        await user.type("basins.geojson")
        await user.until(lambda: "长江" in user.lines[1])
    assert {"east", "长江"} <= set(Workbench(root).status().regions)


@pytest.mark.slow
@story
async def test_a_monthly_round_visits_every_view_and_issues_the_forecast(root):
    async with using(MeiyuApp(root)) as user:
        for entry in PANES:
            await user.press(entry.key)
            pane = user.app.main.pane
            assert pane.has_result, user.screen
            for title in [figure.title for figure in pane.figures if figure.when()]:
                pane.view(title)
                await user.settle()
                assert pane.figure.ready, user.screen
        await user.press("9", "I")
        await user.type("first [guess]")
        await user.sees(", version 1")
    bench = Workbench(root)
    assert bench.issued(bench.case()).note == "first [guess]"


@pytest.mark.slow
@story
async def test_a_verified_forecast_opens_with_its_maps(root):
    bench = Workbench(root)
    bench.issue(bench.case(start="2025-05"))
    async with using(MeiyuApp(root), LARGE) as user:
        await user.press("1", "[", "[", "9")
        await user.click("Verified")
        await user.press("enter")
        await user.sees("─ Verification")
        assert "JJA 2025 from the 2025-05 start" in user.line("│ JJA")
        assert user.screen.count("120E") >= 2


@pytest.mark.slow
@story
async def test_training_starts_from_the_app_and_its_model_is_picked_up(tmp_path):
    root = planted_world(tmp_path / "planted").root
    async with using(MeiyuApp(root)) as user:
        await user.press("2")
        assert "There is no model yet" in user.screen
        await user.press("t", "down", "enter")
        await user.until(lambda: "%" in user.lines[-2] or "Trained" in user.screen)
        await user.until(lambda: "Trained" in user.screen, seconds=600)
        await user.press("escape")
        await user.sees("against a normal of")


@story
async def test_files_are_added_by_a_pattern_and_show_among_the_data(root, tmp_path):
    for year in (2001, 2002):
        months = "".join(f"{year},{month},{month / 10}\n" for month in range(1, 13))
        (tmp_path / f"-new {year}.csv").write_text(f"year,month,nino3\n{months}")
    async with using(MeiyuApp(root), LARGE) as user:
        await user.press("a", "end", "enter")
        await user.type("-new *.csv")
        await user.type("our-own")
        await user.sees("─ Added")
        await user.press("escape")
        await user.until(lambda: user.app.screen is user.app.main and "our-own" in user.screen)
        assert "24 months" in user.line("our-own")


@story
async def test_a_command_that_fails_gives_its_message(root):
    async with using(MeiyuApp(root)) as user:
        await user.press("a", "enter")
        await user.type("absent.nc")
        await user.type("")
        await user.sees("Cannot do that")
        assert "absent.nc" in user.screen
