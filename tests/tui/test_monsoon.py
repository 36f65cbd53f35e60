"""The monsoon as people see it: the command and its reports."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from support import made_up_monsoon
from support.commands import meiyu, meiyu_json
from support.monsoon import FEW, recipe, weather, workspace_of

from meiyu.engine import Workbench
from meiyu.tui.report.monsoon import write_monsoon
from meiyu.tui.views.documents import document
from meiyu.tui.views.monsoon import sentences
from meiyu.tui.views.monsoon.pictures import hindcast_chart

FIVE = ("--hindcast", "2016-2020")


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return workspace_of(tmp_path_factory.mktemp("monsoon"), weather(1), fields=("sst",), **FEW).root


def test_json_has_the_fixed_keys_and_the_page_the_same_three_figures(root):
    found = meiyu_json("-w", root, "monsoon", "--index", "SA", "--lead", "4", *FIVE)
    nested, published = (found["skill"][name] for name in ("nested", "as_published"))
    assert found["members"] == 26 and 0 < nested["rmse"] < 20 and 0 < published["rmse"] < 20
    assert (
        found["years"][-1]["anomaly_pct"]["as_published"] == found["forecast"]["as_published"]["anomaly_pct"]
    )
    text = meiyu("-w", root, "monsoon", *FIVE, "--details").text
    figures = nested["cc"], published["cc"], found["noise_floor"]["cc"]
    assert "nested {:z.2f}, as published {:z.2f}, noise floor {:z.2f}".format(*figures) in text
    assert f"Forecast {found['forecast']['nested']['anomaly_pct']:+.1f}%" in text
    assert all(word in text for word in ("SYNTHETIC", "Climatology", "Trend", "Persistence", "First EOF"))


def test_every_format_holds_the_same_forecast(root, tmp_path):
    for ending in ("html", "md", "json", "csv", "nc"):
        ran = meiyu("-w", root, "monsoon", *FIVE, "-o", tmp_path / f"m.{ending}")
        assert ran.status == 0, ran.err
    forecast = json.loads((tmp_path / "m.json").read_text())["forecast"]["nested"]["anomaly_pct"]
    with (tmp_path / "m.csv").open(encoding="utf-8-sig") as file:
        row = next(row for row in csv.DictReader(file) if (row["method"], row["year"]) == ("nested", "2021"))
    assert float(row["anomaly_pct"]) == pytest.approx(forecast) and row["data"] == "synthetic"
    with xr.open_dataset(tmp_path / "m.nc") as dataset:
        assert dataset["anomaly_pct"].sel(model="nested", year=2021) == forecast
        assert dataset.title.startswith("SYNTHETIC")
    for ending in ("html", "md"):
        text = (tmp_path / f"m.{ending}").read_text()
        assert f"Forecast {forecast:+.1f}%" in text and "noise floor" in text and "SYNTHETIC" in text


@pytest.mark.parametrize(
    "options", [("--index", "XY"), ("--lead", "0"), ("--hindcast", "2016"), ("-o", "m.pdf")]
)
def test_wrong_usage_ends_before_any_work(root, options):
    ran = meiyu("-w", root, "monsoon", *options)
    assert ran.status == 2 and not ran.out and "Reading" not in ran.err


@pytest.mark.parametrize(
    ("p", "msss", "shuffles", "words"),
    [
        (0.24, 0.5, 20, "No skill is shown"),
        (1 / 21, -0.1, 20, "errs more than climatology"),
        (1 / 7, 0.5, 6, "cannot tell"),
        (1 / 21, 0.5, 20, "and climatology"),
    ],
)
def test_skill_is_claimed_only_over_both_the_shuffles_and_climatology(p, msss, shuffles, words):
    result = made_up_monsoon.monsoon(shuffles=shuffles)
    update = {
        "noise_floor": result.noise_floor.model_copy(update={"p_nested": p}),
        "skill": {"nested": result.skill["nested"].model_copy(update={"msss": msss})},
    }
    result = result.model_copy(update=update)
    assert words in sentences.judgement(result)
    assert (document(result)["standing"] == "skilful") == (words == "and climatology")


def test_a_system_that_starts_later_is_exported_with_its_own_lead(root, tmp_path):
    result = made_up_monsoon.monsoon()
    name = {"trend": "system:alder"}
    update = {
        "systems": {"alder": 1},
        "skill": {name.get(method, method): score for method, score in reversed(result.skill.items())},
        "years": result.years.assign_coords(model=[name.get(method, method) for method in result.skill]),
    }
    result, bench = result.model_copy(update=update), Workbench(root)
    with write_monsoon(bench, result, tmp_path / "m.csv").open(encoding="utf-8-sig") as file:
        leads = {row["method"]: row["lead"] for row in csv.DictReader(file)}
    assert (leads["nested"], leads["system:alder"]) == ("4", "1")
    stored = xr.load_dataset(write_monsoon(bench, result, tmp_path / "m.nc")).sel(model="system:alder")
    assert (stored["lead"], stored["cc"]) == (1, result.skill["system:alder"].cc.value)


def test_no_line_crosses_years_that_were_not_forecast():
    result = made_up_monsoon.monsoon()
    chart = hindcast_chart(result.model_copy(update={"years": result.years.drop_sel(year=[2024, 2025])}))
    nested = chart.series[1]
    assert nested.x[np.isnan(nested.y)].tolist() == [2024, 2025]


@pytest.mark.slow
def test_the_real_recipe(real_data, built_once):
    folder = Path(built_once("monsoon", lambda folder: recipe(real_data, folder)))
    found = meiyu_json("-w", folder, "monsoon", "--index", "SA", "--lead", "4", "--hindcast", "2005-2016")
    assert (found["members"], found["year"], found["skill"]["nested"]["years"]) == (351, 2017, 12)
    assert len(found["noise_floor"]["as_published"]) == 20
    assert found["noise_floor"]["cc"] > 0.25 > abs(found["noise_floor"]["nested_cc"])


@pytest.mark.slow
def test_the_demo_has_a_precursor_for_south_asia_and_none_for_africa(small_demo):
    south, africa = (meiyu_json("-w", small_demo, "monsoon", "--index", index) for index in ("SA", "AF"))
    assert south["skill"]["nested"]["cc"] > 0.6 and south["noise_floor"]["p_nested"] < 0.05
    assert africa["noise_floor"]["p_nested"] > 0.05
