"""Bad input, damaged workspaces and awkward stations get the right result, or a refusal with its cause."""

import csv
import json

import numpy as np
import pytest
from support.fields import contents, field, save
from support.stored import damage, held

pytestmark = pytest.mark.slow
SPOILED = {
    "cut": lambda content: content[: len(content) // 2],
    "empty": lambda content: b"",
    "a web page": lambda content: b"<!DOCTYPE html><html><body>Log in</body></html>",
}


@pytest.mark.parametrize("fault", [*SPOILED, "another unit"])
def test_one_bad_file_stops_the_whole_import(meiyu, root, tmp_path, fault):
    good, bad = save(tmp_path / "a.nc", field("sst")), save(tmp_path / "b.nc", field("msl", "Pa", base=1000))
    if fault in SPOILED:
        bad.write_bytes(SPOILED[fault](good.read_bytes()))
    before = contents(root)
    ended = meiyu(root, "add", good, bad, "--as", "reanalysis")
    assert (ended.status, "b.nc" in ended.text, contents(root)) == (1, True, before), ended.text


@pytest.mark.parametrize("fault", SPOILED)
@pytest.mark.parametrize(
    ("pattern", "advice"),
    [("meiyu.toml", "backup"), ("manifest.json", "--repair"), ("data/forecast/a/2021-05*", "--repair")],
)
def test_a_damaged_file_is_named_and_the_doctor_says_what_to_do(meiyu, root, pattern, advice, fault):
    (path,) = root.glob(pattern)
    before, content = held(root), path.read_bytes()
    # Half of the settings can be whole settings.
    path.write_bytes(SPOILED[fault](content[: content.find(b"resolution")]))
    ended, examined = meiyu(root, "forecast"), meiyu(root, "doctor", "--json")
    assert (ended.status, path.name in ended.text) == (1, True), ended.text
    assert (examined.status, path.name in examined.text, advice in examined.text) == (1, True, True)
    if advice == "--repair":
        meiyu.done(root, "doctor", "--repair")
        assert damage(root) == []
        assert before.keys() - held(root).keys() <= {str(path.relative_to(root))}


def test_a_newer_format_is_refused_untouched_by_every_command(meiyu, root, tmp_path):
    manifest = root / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format": 1', '"format": 2'))
    before = contents(root)
    for command in [
        *((name,) for name in ("status", "train", "forecast", "issue", "verify", "monsoon", "doctor")),
        ("add", save(tmp_path / "a.nc", field("sst")), "--as", "reanalysis"),
        ("region", "coast", "--box", "20,30,110,120"),
        ("report", "-o", tmp_path / "a.json"),
        ("doctor", "--repair"),
    ]:
        ended = meiyu(root, *command)
        assert (ended.status, "Upgrade" in ended.text) == (1, True), ended.text
    assert contents(root) == before


def test_awkward_stations_and_regions_across_the_new_year(meiyu, root, tmp_path):
    chance, months = np.random.default_rng(0), [(y, m) for y in range(2001, 2021) for m in range(1, 13)]
    stations = {
        "dry": dict.fromkeys(months, 0),
        "fixed": dict.fromkeys(months, 50),
        "gappy": {month: chance.uniform(20, 200) for row, month in enumerate(months) if row % 17},
    }
    rows = [
        [name, 16, 100 + 5 * number, *month, mm]
        for number, (name, rain) in enumerate(stations.items())
        for month, mm in rain.items()
    ]

    def add(rows):
        with (tmp_path / "odd.csv").open("w", newline="") as file:
            csv.writer(file).writerows([["station", "lat", "lon", "year", "month", "rain"], *rows])
        return meiyu(root, "add", tmp_path / "odd.csv", "--as", "observed", "--source", "gauges")

    refused = add([*rows, [*rows[0][:-1], 7]])
    assert (refused.status, "dry" in refused.text) == (1, True), refused.text
    assert add([*rows, rows[0]]).status == 0
    meiyu.done(root, "train")
    winter = ("forecast", "--year", "2010", "--season", "DJF", "--json", "--region")
    text = meiyu.done(root, *winter, "15,17,104,106").text
    forecast = json.loads(text[text.index("{") :], parse_constant=pytest.fail)
    points = {point["id"]: point for point in forecast["points"]}
    assert [points["dry"]["mm"], points["fixed"]["mm"], forecast["regions"]["15,17,104,106"]["mm"]] == [
        0,
        150,
        150,
    ]
    assert all(points["gappy"][key] is not None for key in ("mm", "anomaly_pct", "p_below"))
    ended = meiyu(root, *winter, "0,1,0,1")
    assert (ended.status, "0,1,0,1" in ended.text) == (1, True), ended.text
