"""Hostile names of stations, regions and notes, from the user's files to every output."""

import csv
import json
import re
import shutil
from html.parser import HTMLParser

import pytest
import xarray as xr
from markdown_it import MarkdownIt
from support.fields import contents

from meiyu.cache.workspace import Workspace

pytestmark = pytest.mark.slow
NAMES = [
    "[bold red]x[/nope]",
    "<blink>y</blink>",
    "=SUM(A1:A9)",
    "../../../up",
    "\x1b]0;z\x07\x1b[2J",
    r"$\frac{ | ![a](b)",
    "武汉 {{7*7}}",
]
TOGETHER = " ".join(NAMES[2:] + NAMES[:2])


@pytest.fixture(scope="module")
def named(meiyu, original, tmp_path_factory):
    """Each name is a station's ID and name, and a region; all of them together are a region and a note."""
    folder = tmp_path_factory.mktemp("named")
    root = shutil.copytree(original, folder / "one" / "two" / "workspace")
    rain = Workspace(root).read("observed", "tp", "gauges").sel(station=[f"s{n}" for n in range(14, 21)])
    with (folder / "rain.csv").open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(["station", "name", "lat", "lon", "date", "rain"])
        for name, gauge in zip(NAMES, rain.transpose("station", "time"), strict=True):
            place = [name, name, float(gauge.lat) + 0.5, float(gauge.lon)]
            table.writerows(
                [*place, str(t)[:7], mm] for t, mm in zip(gauge.time.values, gauge.values, strict=True)
            )
    square = {"type": "Polygon", "coordinates": [[[90, 20], [125, 20], [125, 44], [90, 44], [90, 20]]]}
    features = [{"type": "Feature", "properties": {"name": name}, "geometry": square} for name in NAMES]
    (folder / "basins.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    outside = set(contents(folder))
    meiyu.done(root, "add", folder / "rain.csv", "--as", "observed", "--source", "gauges")
    meiyu.done(root, "region", "--geojson", folder / "basins.json")
    meiyu.done(root, "region", TOGETHER, "--box", "20,44,90,125")
    meiyu.done(root, "train")
    meiyu.done(root, "issue", *CASE, "--note", TOGETHER)
    assert all(path.startswith("one/two/workspace/") for path in set(contents(folder)) - outside)
    return root


CASE = ("--start", "2020-05", "--region", TOGETHER)


def test_in_the_terminal(meiyu, named):
    questions = ("analogues", "conditional", "composite", "explain", "whatif", "verdict", "verify")
    commands = [
        ("forecast", "--points", *CASE),
        ("issue", "--note", TOGETHER, *CASE),
        ("perturb", "--alone", "--masks", "20", *CASE),
        *((question, *CASE) for question in questions),
        ("history", NAMES[0], *CASE),
        ("verify", "--all"),
        ("region",),
    ]
    assert "\x1b" not in meiyu.done(named, "skill", "--details", "--region", TOGETHER).text
    for command in commands:
        text = meiyu.done(named, *command, environment={"COLUMNS": "250"}).text
        assert not re.search("[\x00-\x1f]", text), command
        assert NAMES[0] in text and NAMES[1] in text, command
    for option in ("--region", "--systems", "--season", "--start"):
        ended = meiyu(named, "forecast", option, TOGETHER + "?")
        assert (ended.status in (1, 2), "\x1b" in ended.text) == (True, False)


@pytest.mark.parametrize("name", NAMES, ids=range(len(NAMES)))
def test_a_source_cannot_have_such_a_name(meiyu, named, name):
    ended = meiyu(named, "add", named.parents[2] / "rain.csv", "--as", "observed", "--source", name)
    assert (ended.status, "\x1b" in ended.text, Workspace(named).sources("observed")) == (
        2,
        False,
        ["gauges"],
    )


@pytest.mark.parametrize("ending", ["html", "md"])
def test_in_a_page(meiyu, named, tmp_path, ending):
    meiyu.done(named, "report", *CASE, "-o", tmp_path / f"a.{ending}")
    page, tags, texts = (tmp_path / f"a.{ending}").read_text(encoding="utf-8"), [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes).get("src")))
    parser.handle_data = texts.append
    parser.feed(page if ending == "html" else MarkdownIt().enable("table").render(page))
    assert not {("blink", None), ("img", "b")} & set(tags)
    assert "\x1b" not in page
    assert all(name in texts for name in NAMES if name.isprintable())


def test_in_tables(meiyu, named, tmp_path):
    for ending in ("csv", "nc", "json"):
        meiyu.done(named, "report", *CASE, "-o", tmp_path / f"a.{ending}")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [row[column] for row in csv.DictReader(file) for column in ("id", "name")]
    assert cells.count("'=SUM(A1:A9)") == 4
    assert all(cell.isprintable() and cell[0] not in "=+-@" for cell in cells)
    with xr.open_dataset(tmp_path / "a.nc") as dataset:
        for variable in ("region_name", "station_name"):
            assert {name for name in NAMES if name.isprintable()} <= set(dataset[variable].values)
    assert json.loads((tmp_path / "a.json").read_bytes())["issued"]["note"] == TOGETHER
