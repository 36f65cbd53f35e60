"""Reports of the small demo, from end to end."""

import base64
import csv
import json
import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
import xarray as xr
from PIL import Image

from meiyu.cache.errors import Cancelled, MeiyuError, UsageError
from meiyu.engine import Workbench
from meiyu.tui.report import check_path, write_report
from meiyu.tui.report.page import Folded
from meiyu.tui.report.sections import skill as skill_section
from meiyu.tui.views import words
from meiyu.tui.views.documents import document


@pytest.fixture(scope="module")
def bench(small_demo):
    return Workbench(small_demo)


@pytest.fixture(scope="module")
def cases(bench):
    return bench.cases("2026-04,2026-05")


@pytest.fixture(scope="module")
def html(bench, cases, tmp_path_factory):
    return write_report(bench, cases, tmp_path_factory.mktemp("html") / "a.html").read_text(encoding="utf-8")


def test_html_leads_with_the_verdict_and_the_map(bench, cases, html):
    body = html[html.index("<main>") :]
    verdict = bench.verdict(cases[-1])
    assert body.index(f"Verdict: {verdict.overall}") < body.index("<img") < body.index("<table")
    assert "Rain forecast for JJA 2026" in body[: body.index("<table")]
    assert words.pct(bench.forecast(cases[-1]).regions["central-china"].anomaly_pct) in body
    assert "Not shown" not in body


def test_html_states_its_data_model_and_settings(bench, cases, html):
    for fact in (words.SYNTHETIC, "2 of 3 systems", "mock-gauges", bench.origin(cases[0]).model_id, "4.5°"):
        assert fact in html


def test_html_loads_nothing_and_every_picture_is_labelled(html):
    assert all(link.startswith(("data:", "#")) for link in re.findall(r'(?:src|href)="([^"]*)"', html))
    assert "<script" not in html
    pictures = [base64.b64decode(data) for data in re.findall(r'base64,([^"]*)"', html)]
    assert len(pictures) >= 15
    assert all("SYNTHETIC" in "".join(ElementTree.fromstring(svg).itertext()) for svg in pictures)


def test_the_table_of_years_is_that_of_the_reports_model(bench):
    skill = bench.skill(start_month=5)
    (folded,) = [block for block in skill_section.own(skill, "ridge") if isinstance(block, Folded)]
    assert "ridge" in folded.sheet.title
    shown = [row.cells[1].value for row in folded.sheet.rows]
    assert shown == skill.years["acc"].sel(model="ridge").values.tolist()


def test_json_holds_what_the_commands_give(bench, cases, tmp_path):
    text = write_report(bench, cases[-1:], tmp_path / "a.json").read_text()
    report = json.loads(text, parse_constant=pytest.fail)
    assert (report["synthetic"], report["missing"], report["settings"]["resolution"]) == (True, {}, 4.5)
    for key in ("forecast", "analogues", "perturb", "verdict", "composite"):
        assert report[key] == document(getattr(bench, key)(cases[-1])), key
    assert report["skill"]["systems"] == report["forecast"]["systems"] == ["mock-crane", "mock-heron"]


def test_csv_and_netcdf_hold_each_starts_numbers(bench, cases, tmp_path):
    with write_report(bench, cases, tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    dataset = xr.load_dataset(write_report(bench, cases[::-1], tmp_path / "a.NC"))
    assert {row["data"] for row in rows} == {"synthetic"}
    assert dataset.attrs["title"].startswith("SYNTHETIC")
    for case in cases:
        forecast, stored = bench.forecast(case), dataset.sel(forecast_reference_time=f"{case.start}-01")
        region, *_ = own = [row for row in rows if row["start"] == case.start]
        points = [row for row in own if row["kind"] == "point"]
        assert (
            [row["id"] for row in points]
            == list(stored.station_id.values)
            == list(forecast.points.point.values)
        )
        for name in ("anomaly_pct", "mm", "p_below"):
            np.testing.assert_allclose([float(row[name]) for row in points], forecast.points[name], rtol=1e-6)
            np.testing.assert_allclose(stored[name], forecast.points[name], rtol=1e-6)
            wanted = pytest.approx(getattr(forecast.regions["central-china"], name), rel=1e-6)
            assert float(region[name]) == wanted
            assert stored[f"region_{name}"][0].item() == wanted
        assert stored.time_bounds.values.astype("datetime64[D]").astype(str).tolist() == [
            "2026-06-01",
            "2026-09-01",
        ]


def test_a_threshold_and_an_issued_version_reach_the_report(small_demo, tmp_path, html):
    bench = Workbench(shutil.copytree(small_demo, tmp_path / "copy"))
    case = bench.case()
    bench.issue(case, "<b>mine</b>")
    text = write_report(bench, [case], tmp_path / "a.html", threshold="400mm").read_text(encoding="utf-8")
    assert "Issued forecasts" not in html
    assert "Note: &lt;b&gt;mine" in text[text.index("<h2>Issued forecasts") :]
    assert "It was for JJA 2026 from the 2026-05 start, central-china. 2 of 3 systems" in text
    assert "Chance of more than 400mm." in text
    stored = xr.load_dataset(write_report(bench, [case], tmp_path / "a.nc", threshold="400mm"))
    np.testing.assert_allclose(
        stored["p_exceed"].squeeze(), bench.forecast(case, "400mm").points["p_exceed"], rtol=1e-6
    )


def test_a_part_that_cannot_be_made_says_why_and_the_rest_goes_on(bench, cases, tmp_path, monkeypatch):
    def refuse(*arguments, **options):
        raise MeiyuError("The reason.")

    for name in ("composite", "explain", "skill", "skills"):
        monkeypatch.setattr(bench, name, refuse)
    report = json.loads(write_report(bench, cases[-1:], tmp_path / "a.json").read_text())
    assert (report["composite"], report["missing"]["composite"]) == (None, "The reason.")
    assert report["perturb"]["cases"]

    text = write_report(bench, cases[-1:], tmp_path / "my report.md").read_text(encoding="utf-8")
    assert "## Circulation\n\n> Not shown. The reason." in text
    links = re.findall(r"!\[.*\]\((.*)\)", text)
    assert len(links) == len(list((tmp_path / "my report_files").iterdir())) > 4
    assert all(Image.open(tmp_path / link.replace("%20", " ")).width > 1000 for link in links)


def test_cancelling_keeps_the_earlier_report(bench, cases, tmp_path, html):
    def cancel(step):
        if step.label == "Drawing figures" and step.done == 1:
            raise Cancelled("stop")

    (tmp_path / "a.md").write_text("earlier")
    with pytest.raises(Cancelled):
        write_report(bench, cases, tmp_path / "a.md", cancel)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.md", "earlier")]


def test_bad_paths_are_refused_before_any_work(tmp_path):
    (tmp_path / "folder.html").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match=r"\.html, \.md, \.json, \.csv, \.nc"):
        check_path(tmp_path / "a.pdf")
    with pytest.raises(MeiyuError, match="it is a folder"):
        check_path(tmp_path / "folder.html")
    with pytest.raises(MeiyuError, match="file is not a folder"):
        check_path(tmp_path / "file" / "a.html")


def test_a_report_that_was_made_read_only_is_kept(tmp_path, monkeypatch):
    kept = tmp_path / "sent.html"
    kept.touch(0o444)
    # Root may write anything.
    monkeypatch.setattr("os.access", lambda path, _: path != kept)
    with pytest.raises(MeiyuError, match="read-only"):
        check_path(kept)


def test_a_report_cannot_overwrite_the_store(small_demo, tmp_path):
    bench = Workbench(shutil.copytree(small_demo, tmp_path / "copy"))
    for path in (bench.root / "manifest.json", next(bench.root.rglob("*.nc"))):
        before = path.read_bytes()
        with pytest.raises(MeiyuError, match="workspace's own"):
            write_report(bench, bench.cases(), path)
        assert path.read_bytes() == before


@pytest.mark.parametrize("name", ["a.csv", "a.json"])
def test_a_format_loads_only_what_it_needs(bench, html, tmp_path, name):
    script = (
        "import sys; from meiyu.engine import Workbench; from meiyu.tui.report import write_report;"
        "bench = Workbench(sys.argv[1]); write_report(bench, bench.cases(), sys.argv[2]); print(*sys.modules)"
    )
    run = [sys.executable, "-c", script, bench.root, tmp_path / name]
    loaded = subprocess.run(run, capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "matplotlib", "textual"} & set(loaded)
    assert (tmp_path / name).stat().st_size > 1000


@pytest.mark.slow
def test_china_1997(china, tmp_path):
    bench = Workbench(china)
    html = write_report(bench, [bench.case(year=1997)], tmp_path / "a.html").read_text(encoding="utf-8")
    assert "JJA 1997 from reanalysis" in html
    assert "Not shown" not in html
    assert "synthetic" not in html[html.index("<body>") :].lower()


KILLED = """
import os, signal, sys
from meiyu.engine import Workbench
from meiyu.tui.report import write_report

left = iter(range(int(sys.argv[3]), -1, -1))
os.fsync = lambda file: next(left) or os.kill(os.getpid(), signal.SIGKILL)
bench = Workbench(sys.argv[1])
write_report(bench, bench.cases(), sys.argv[2])
"""


@pytest.mark.slow
@pytest.mark.parametrize(("name", "files_written"), [("a.html", 0), ("a.nc", 0), ("a.md", 3)])
def test_a_kill_keeps_the_earlier_report_and_a_rerun_leaves_nothing_over(
    bench, tmp_path, name, files_written
):
    path = write_report(bench, bench.cases(), tmp_path / name)
    whole = set(tmp_path.rglob("*"))
    shutil.rmtree(tmp_path / "a_files", ignore_errors=True)
    path.write_text("earlier")
    killed = subprocess.run([sys.executable, "-c", KILLED, bench.root, path, str(files_written)], check=False)
    assert (killed.returncode, path.read_text()) == (-9, "earlier")
    assert set(tmp_path.rglob("*")) - whole, "the kill came before the report was being written"
    write_report(bench, bench.cases(), path)
    assert set(tmp_path.rglob("*")) == whole
