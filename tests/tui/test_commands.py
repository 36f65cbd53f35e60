"""The commands on the small demo: their JSON keys, and that their pages agree with them."""

import os
import shutil
import subprocess
import sys

import pytest
from platformdirs import user_data_path
from rich.cells import cell_len
from support.commands import meiyu, meiyu_json

from meiyu.tui.views.words import chance

VALUES = {"anomaly_pct", "anomaly_std", "mm", "normal_mm", "p_below", "p_normal", "p_above"}
REGION = "central-china"


@pytest.fixture(scope="module")
def demo(small_demo, tmp_path_factory):
    return "-w", shutil.copytree(small_demo, tmp_path_factory.mktemp("commands") / "demo")


def test_forecast(demo):
    found = meiyu_json(*demo, "forecast", "--threshold", "-20%")
    region = found["regions"][REGION]
    assert set(found["points"][0]) >= VALUES | {"id", "lat", "lon"}
    assert set(region) >= VALUES
    assert (len(found["systems"]), len(found["left_out"]), found["synthetic"]) == (2, 1, True)
    assert found["left_out_reasons"][found["left_out"][0]]
    inside = [point["anomaly_pct"] for point in found["points"] if point["in_region"]]
    assert region["anomaly_pct"] == pytest.approx(sum(inside) / len(inside), rel=1e-5)

    text = meiyu(*demo, "forecast", "--threshold", "-20%", "--points").text
    assert "2 of 3 systems" in text
    assert f"{REGION}: {region['anomaly_pct']:+.1f}%" in text
    assert f"{chance(region['p_below'])} below normal" in text
    assert f"More than -20%: {chance(region['p_exceed'])}" in text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--require 3", "2 of 3"),
        ("--start 2031-05", "2031-05"),
        ("--region atlantis", "atlantis"),
        ("--region -60,-50,0,10", "-60,-50,0,10"),
        ("--systems nobody", "nobody"),
        ("--map observed", "observed"),
    ],
)
def test_a_case_that_cannot_run_is_refused_by_name(demo, options, cause):
    ran = meiyu(*demo, "forecast", *options.split())
    assert (ran.status, ran.out) == (1, "")
    assert cause in ran.err


def test_several_starts_are_compared(demo):
    starts = ("--start", "2026-05,2026-04")
    found = meiyu_json(*demo, "forecast", *starts)
    april, may = (each["regions"][REGION]["anomaly_pct"] for each in found["starts"])
    assert found["regions"][REGION]["anomaly_pct"] == may
    assert found["range_pct"]["regions"][REGION] == pytest.approx(abs(april - may))
    assert f"{abs(april - may):.1f}" in meiyu(*demo, "forecast", *starts).text
    found = meiyu_json(*demo, "analogues", *starts)
    assert set(found["shared"]) == set.intersection(*(set(each["kept"]) for each in found["starts"]))


def test_an_in_sample_year_says_so_and_gets_no_verdict(demo):
    year = meiyu_json(*demo, "status")["training"]["scored_years"][0] - 1
    assert "IN-SAMPLE" in meiyu(*demo, "forecast", "--year", year).out
    found = meiyu_json(*demo, "verdict", "--year", year)
    assert (found["sample"], found["overall"]) == ("in-sample", None)
    assert "No verdict" in meiyu(*demo, "verdict", "--year", year).out


def test_skill(demo):
    for options, has_raw in (((), False), (("--start-month", 5), True)):
        models = meiyu_json(*demo, "skill", *options)["models"]
        assert list(models) == ["default", "vit", "ridge", "cca", "raw"]
        for name, scores in models.items():
            kind = float if has_raw or name != "raw" else type(None)
            assert {type(scores[score]) for score in ("acc", "ps", "rpss")} == {kind}
        assert len({tuple(scores) for scores in models.values()}) == 1, "every model has every key"
    low, high = models["default"]["acc_interval"]
    row = f"default{models['default']['acc']:z.2f}[{low:z.2f},{high:z.2f}]"
    assert row in meiyu(*demo, "skill", *options).out.replace(" ", "")


def test_analogues(demo):
    years = meiyu_json(*demo, "analogues", "--years", "2000-2020")["years"]
    assert set(years[0]) >= {"year", "acc_all", "acc_region", "dry_coverage", "distance", "rank_sum"}
    assert sorted(each["year"] for each in years) == list(range(2000, 2021))
    assert [each["rank_sum"] for each in years] == sorted(each["rank_sum"] for each in years)
    assert meiyu(*demo, "analogues", "--years", "2000-2020").out.count(" • ") == 7


def test_explain_perturb_and_forecast_are_about_one_number(demo):
    phi = meiyu_json(*demo, "forecast")["regions"][REGION]["anomaly_std"]
    found = meiyu_json(*demo, "explain")
    assert found["target"] == pytest.approx(phi, abs=1e-4)
    assert sum(found["methods"]["lrp"]["shares"].values()) == pytest.approx(1)
    assert isinstance(found["methods"]["lrp"]["total"], float)
    assert "relevance" not in found["methods"]["lrp"]
    relevance = meiyu_json(*demo, "explain", "--grids")["methods"]["lrp"]["relevance"]
    assert len(relevance["value"][0]) == len(relevance["lat"])

    cases = meiyu_json(*demo, "perturb", "--masks", 5)["cases"]
    assert [each["year"] for each in cases] == [2026, *meiyu_json(*demo, "analogues")["kept"]]
    assert cases[0]["baseline"] == pytest.approx(phi, abs=1e-4)
    assert set(cases[0]["removal"]) & set(cases[0]["retention"]) >= {"guided", "p"}


def test_whatif(demo):
    same = meiyu_json(*demo, "whatif", "--scale", "all=1")
    assert same["region_change_pct"][REGION] == pytest.approx(0, abs=1e-3)
    boxed = meiyu_json(
        *demo, "whatif", "--zero", "v850", "--swap", "z500=2015@-3,20,70,90", "--box", "20,35,105,125"
    )
    assert [(edit["predictor"], edit["box"][0]) for edit in boxed["edits"]] == [("z500", -3), ("v850", 20)]
    alone = meiyu_json(*demo, "whatif", "--zero", "v850")["region_change_pct"][REGION]
    assert meiyu_json(*demo, "whatif")["zeroed"]["v850"][REGION] == pytest.approx(alone)


def test_issue_and_verify(demo):
    case = ("--start", "2025-05")
    assert meiyu(*demo, "verify", *case).status == 1
    assert meiyu_json(*demo, "verdict", *case)["overall"] in ("supports", "mixed", "against")
    assert meiyu_json(*demo, "issue", *case)["version"] == 1
    assert "version 2" in meiyu(*demo, "issue", *case, "--note", "[late] \x1b[2J").text

    found, forecast = (
        meiyu_json(*demo, "verify", *case),
        meiyu_json(*demo, "forecast", *case)["regions"][REGION],
    )
    assert {type(found["acc"]), type(found["ps"])} == {float}
    assert found["regions"][REGION]["issued_pct"] == pytest.approx(forecast["anomaly_pct"])
    assert found["regions"][REGION]["observed_pct"] == pytest.approx(forecast["observed_pct"], abs=1e-3)
    assert "Note: [late] ?[2J" in meiyu(*demo, "verify", *case).text
    assert "JJA 2025" in meiyu(*demo, "verify", "--all").text


def test_report_tells_where_it_wrote_on_stderr(demo, tmp_path):
    ran = meiyu(*demo, "report", "-o", tmp_path / "table.csv", "--threshold", "-20%")
    assert (ran.status, ran.out) == (0, "")
    assert "table.csv" in ran.err
    assert "SYNTHETIC" in ran.err
    table = (tmp_path / "table.csv").read_text(encoding="utf-8")
    assert REGION in table
    assert "p_exceed" in table


def test_a_finished_demo_is_reused(demo):
    before = meiyu_json(*demo, "status")["training"]
    assert "SYNTHETIC" in meiyu("demo", demo[1], "--size", "small", "--no-open").out
    assert meiyu_json(*demo, "status")["training"] == before


def test_with_no_workspace_the_app_opens_on_the_demo_in_the_users_data_folder(tmp_path, monkeypatch):
    opened = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("meiyu.engine.demo.build_demo", lambda folder, *_, **__: folder)
    monkeypatch.setattr("meiyu.tui.cli.opening.on_terminal", lambda: True)
    monkeypatch.setattr("meiyu.tui.cli.opening._open", opened.append)
    assert (meiyu().status, meiyu("demo").status, meiyu("demo", "--no-open").status) == (0, 0, 0)
    assert opened == [user_data_path("meiyu") / "demo"] * 2


PAGES = [
    "status",
    "forecast --map tercile --map raw --map skill --map mm",
    "forecast --start 2026-04,2026-05",
    "analogues --start 2026-04,2026-05",
    "skill --start-month 5 --details",
    "skill --all-starts",
    "conditional",
    "composite --climatology",
    "explain",
    "perturb --masks 5",
    "whatif --zero v850",
    "verdict --start 2025-05",
]


@pytest.mark.parametrize("command", PAGES)
def test_a_page_is_labelled_synthetic_and_fits_80_columns(demo, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    ran = meiyu(*demo, *command.split())
    assert ran.status == 0, ran.err
    assert "SYNTHETIC" in ran.out
    assert "\x1b" not in ran.out
    assert "nan" not in ran.out.lower().split()
    # Only a path that is itself too long runs over, so that it can be pasted.
    assert max(cell_len(line) for line in ran.out.splitlines() if not line.endswith(" \\")) <= 80


def test_saved_results_show_without_torch_and_in_pure_ascii(demo):
    saved = [[*map(str, demo), *command.split()] for command in PAGES if not command.startswith("whatif")]
    for arguments in saved:
        meiyu(*arguments, "--json")
    code = (
        "import sys; from meiyu.tui.cli.commands import run;"
        f"print([run(arguments) for arguments in {saved}], 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | {"LC_ALL": "C"}, capture_output=True)
    assert done.stdout.isascii()
    assert done.stdout.decode().splitlines()[-1] == f"{[0] * len(saved)} False", done.stderr
