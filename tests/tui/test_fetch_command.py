"""The `fetch` command, from an empty workspace to a report, and killed on the way."""

import multiprocessing
import random
import subprocess
import sys
import tempfile
import time

import pytest
from support.commands import meiyu, meiyu_json
from support.fetching import duplicates, empty_workspace, fetch_alone, leftovers, store  # noqa: F401

from meiyu.cache.doctor import examine
from meiyu.cache.workspace import Workspace

MAY = ("--start", "2025-05")


@pytest.fixture
def server(request):
    return request.getfixturevalue("store")


def test_a_dry_run_shows_requests_sizes_and_who_has_not_published(server, tmp_path):
    root = empty_workspace(tmp_path).root
    ran = meiyu("-w", root, "fetch", *MAY, "--systems", "ecmwf,dwd", "--dry-run")
    assert "in 10 requests" in ran.text and "ecmwf-51 May 1993-2016 z500 msl tp" in ran.text
    assert "Not published, or not yet: dwd 2025-05." in ran.text
    first = meiyu_json("-w", root, "fetch", *MAY, "--dry-run")["tasks"][0]
    assert first["requests"][0]["request"]["area"] == [37.5, 101.5, 23.5, 117.5]
    assert not server.jobs


def test_a_failure_is_told_and_ends_with_status_one(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CDSAPI_KEY", "not-the-key")
    ran = meiyu("-w", empty_workspace(tmp_path).root, "fetch", *MAY)
    assert ran.status == 1 and "did not accept the key" in ran.err and "precl" in ran.out
    assert "not-the-key" not in ran.out + ran.err


@pytest.mark.slow
def test_from_nothing_to_a_report_though_killed_midway(server, tmp_path):
    root = empty_workspace(tmp_path / "workspace").root
    command = [sys.executable, "-m", "meiyu.tui.cli", "-w", root, "fetch", *MAY]
    # The worst moment comes first: the service has the job, and its answer never arrives.
    for step, count in (("submitted", 3), ("poll", 8), ("download", 2), ("noaa", 1)):
        server.calls.clear()
        process = subprocess.Popen(command)
        server.on_step = lambda _, at=step, n=count, it=process: server.calls.count(at) == n and it.kill()
        assert process.wait(timeout=200) == -9
    server.on_step = lambda step: None
    assert subprocess.run(command, timeout=200).returncode == 0
    assert not duplicates(server) and not leftovers(root)

    assert meiyu("-w", root, "train").status == 0
    assert meiyu_json("-w", root, "forecast")["systems"] == ["ecmwf-51", "ukmo-604"]
    ran = meiyu("-w", root, "report", "-o", tmp_path / "report.md")
    assert ran.status == 0, ran.err
    assert "ukmo-604" in (tmp_path / "report.md").read_text()


@pytest.mark.slow
def test_what_is_fetched_for_the_monsoon_is_what_it_searches(server, tmp_path):
    root = empty_workspace(tmp_path, predictors=("q700", "t2m"), monsoon={"shuffles": 1}).root
    assert meiyu("-w", root, "fetch", *MAY, "--systems", "ukmo,ecmwf", "--monsoon").status == 0
    question = ("--index", "24,38,103,118", "--lead", "12", "--year", "2017", "--hindcast", "2011-2015")
    result = meiyu_json("-w", root, "monsoon", *question)
    assert "ukmo-604" in result["sources"].values() and "ecmwf-51" not in result["sources"].values()
    assert not any("only part of the globe" in note or "wind" in note for note in result["notes"])

    for blocks in server.constraints.values():
        for block in blocks:
            block["year"] = [*block["year"], *["2026"] * ("2025" in block["year"])]
    plan = meiyu_json("-w", root, "fetch", "--start", "2026-05", "--systems", "ukmo", "--dry-run")["tasks"]
    for source in ("ukmo-604", "era5"):
        (task,) = (task for task in plan if task["source"] == source and "sst" in task["variables"])
        assert not any("area" in each["request"] for each in task["requests"])


@pytest.mark.slow
def test_real_grib_files_arrive_with_their_reference_values(server, tmp_path, real_data):
    def real(dataset, request, revision):
        if "era5" in dataset:
            return (real_data / "nile/era5_tp_jja.grib").read_bytes()
        system = request["originating_centre"] + request["system"]
        kind = "forecast_202505" if request["year"] == ["2025"] else "hindcast_may"
        return (real_data / f"nile/{system}_{kind}.grib").read_bytes()

    server.grib = real
    for block in server.constraints["seasonal-monthly-single-levels"]:
        block["year"] = ["2025"] if block["system"] == ["604"] else block["year"]
    root = empty_workspace(tmp_path, domain=(10.5, 39.5, 10.5, 39.5), predictors=("tp",)).root
    assert meiyu("-w", root, "fetch", *MAY, "--systems", "ecmwf,ukmo").status == 0
    for source, year, expected in (
        ("ecmwf-51", 1993, 1110.464),
        ("ecmwf-51", 2025, 1175.577),
        ("ukmo-604", 2025, 900.767),
    ):
        where = ("--at", "10.5,37.5", "--season", "JJA", "--year", year, "--start", f"{year}-05")
        peeked = meiyu_json("-w", root, "peek", "tp", "--as", "forecast", "--source", source, *where)
        assert peeked["value"] == pytest.approx(expected, rel=1e-4)


@pytest.mark.slow
def test_a_hundred_kills_lose_nothing_and_repeat_no_job(server, tmp_path):
    processes = multiprocessing.get_context("forkserver")
    readers = [f"meiyu.cache.readers.{name}" for name in ("grib", "netcdf", "text")]
    processes.set_forkserver_preload(
        ["meiyu.cache.fetch.run", "meiyu.cache.importing.add", "ecmwf.datastores", "pytest", *readers]
    )

    def run(root, seconds):
        """The exit code, and for how long it ran."""
        heard, began = processes.Pipe(duplex=False)
        process = processes.Process(target=fetch_alone, args=(root, server.environment, began))
        process.start()
        assert heard.poll(120)
        start = time.monotonic()
        process.join(seconds)
        process.kill()
        process.join()
        return process.exitcode, time.monotonic() - start

    def held(root):
        return set(Workspace.open(root).holdings())

    status, duration = run(empty_workspace(tmp_path / "calm").root, 200)
    assert status == 0
    chance, kills = random.Random(9), 0
    while kills < 100:
        server.jobs.clear()
        server.files.clear()
        root, status = empty_workspace(tempfile.mkdtemp(dir=tmp_path)).root, -9
        while status == -9:
            before = held(root)
            status, _ = run(root, chance.uniform(0, duration / 3) if kills < 100 else 200)
            kills += status == -9
            assert before <= held(root)
        assert status == 0 and held(root) == held(tmp_path / "calm")
        assert not duplicates(server) and not leftovers(root)
        assert not [finding for finding in examine(root) if finding.level == "error"]
