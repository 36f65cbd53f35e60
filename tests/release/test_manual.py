"""The manual's commands run, and its links lead somewhere.

Every `meiyu ...` line in a code block must be accepted by the parser. Each page's lines are then run in
order, on a copy of the small demo, which has no March start. These are not run:

- the app, `fetch`, and lines with `--cluster` or a shell variable;
- the rest of a block, from an `add` of a file that is not there. Only the tutorial's files are supplied.
"""

import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from markdown_it import MarkdownIt
from support.commands import meiyu

from meiyu.cache.months import Month
from meiyu.engine.demo import files
from meiyu.engine.demo.stations import gauge_rain, place_stations
from meiyu.engine.demo.world import SYSTEMS, World

CHECKOUT = Path(__file__).parents[2]
PAGES = [*sorted(CHECKOUT.glob("*.md")), *sorted(CHECKOUT.glob("docs/*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    """Each code block's `meiyu` and `cd` lines, as lists of words. A synopsis, with [brackets], is none."""
    for token in tokens(page):
        if token.type in ("fence", "code_block") and token.info != "python":
            lines = re.findall(
                r"(?m)^(?:\$ )?(?:\S*/)?((?:meiyu|cd)(?: [^[\n]*)?)$", token.content.replace("\\\n", "")
            )
            if any(line.startswith("meiyu") for line in lines):
                yield [shlex.split(line, comments=True) for line in lines]


def anchors(page):
    found = tokens(page)
    headings = [found[index + 1].content for index, token in enumerate(found) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    inline = [child for token in tokens(page) for child in token.children or []]
    for link in (urlsplit(each.attrs.get("href") or each.attrs.get("src") or "") for each in inline):
        if not link.scheme:
            target = page.parent / unquote(link.path) if link.path else page
            assert target.exists(), link.path
            assert not link.fragment or unquote(link.fragment) in anchors(target), link.geturl()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_options_exist(page):
    for program, *words in (line for block in blocks(page) for line in block):
        if program == "meiyu":
            ran = meiyu(*words, "--help")
            assert ran.status == 0, (words, ran.err)


def supply_the_tutorial(folder):
    world, names = World(0, np.arange(10, 51, 2.5), np.arange(80, 141, 2.5)), ("z500", "u850", "v850")
    past, summer = world.past(1991), Month(2026, 6).serial + np.arange(3)
    stations = place_stations(world, 4.0)
    stations.loc[stations.index[0], "station"] = "57494"
    for name, months in (("rain.csv", past), ("summer.csv", summer)):
        files.write_stations(folder / name, stations, gauge_rain(world, stations, months), months)
    truth, starts = world.truth(past), [Month(year, 5) for year in range(2008, 2027)]
    files.write_months(folder / "era5.nc", {n: truth[n] for n in names}, past, world.lats, world.lons)
    forecast = world.forecast(SYSTEMS[0], starts, 2)
    (folder / "forecasts").mkdir()
    fields = {name: forecast[name] for name in (*names, "tp")}
    files.write_starts(folder / "forecasts" / "a.nc", fields, starts, world.lats, world.lons)


def runnable(block):
    for program, *words in block:
        command = words[2:] if words[:1] == ["-w"] else words
        if command[:1] == ["add"] and not Path(command[1]).exists():
            return
        if command and not {"fetch", "--cluster"} & set(words) and "$" not in "".join(words):
            yield program, command[0], [word.replace("2026-03,", "") for word in words]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if any(blocks(page))], ids=lambda page: page.name)
def test_commands_run(page, small_demo, tmp_path, monkeypatch):
    # The demo lies above the folder in which the commands run, so a page's own workspace is found first.
    folder = shutil.copytree(small_demo, tmp_path / "above") / "here"
    folder.mkdir()
    monkeypatch.chdir(folder)
    tutorial, done = page.name == "first-forecast.md", 0
    if tutorial:
        supply_the_tutorial(folder)
    for program, command, words in (line for block in blocks(page) for line in runnable(block)):
        done += 1
        if program == "cd":
            monkeypatch.chdir(command)
            continue
        if command == "demo":
            name = next((word for word in words[1:2] if not word.startswith("-")), "demo")
            shutil.copytree(small_demo, name, dirs_exist_ok=True)
            words = ["demo", name, "--size", "small"]
        ran = meiyu(*words)
        assert ran.status == 0, (words, ran.err)
        if command == "init":
            quick = "\n[network]\nwidth = 16\ndepth = 1\n[training]\nepochs = 1\n"
            settings = Path(words[1], "meiyu.toml")
            settings.write_text(re.sub(r"(?m)^\[(network|training)\]$", "", settings.read_text()) + quick)
    assert not tutorial or done == sum(map(len, blocks(page)))
