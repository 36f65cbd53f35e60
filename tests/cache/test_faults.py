"""Kills, full disks, permissions and rival writers, on real processes."""

import multiprocessing
import os
import random
import resource
import shutil
import signal
import stat
import subprocess
import sys
import time
import zipfile

import netCDF4
import numpy as np
import pytest
from support.fields import MAY, contents, empty, ensemble, field, save
from support.forking import obey_permissions

from meiyu.cache.doctor import examine
from meiyu.cache.errors import MeiyuError
from meiyu.cache.workspace import Workspace

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")]
STARTS = [f"{year}-05" for year in range(2000, 2006)]


def command(workspace, *arguments):
    return [sys.executable, "-c", "from meiyu.tui.cli import main; main()", "-w", workspace.root, *arguments]


def meiyu(workspace, *arguments, limits=(), umask=-1, **environment):
    def confine():
        for kind, size in limits:
            resource.setrlimit(kind, (size, size))
        obey_permissions()

    done = subprocess.run(
        command(workspace, *arguments),
        capture_output=True,
        text=True,
        timeout=120,
        preexec_fn=confine,
        umask=umask,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"} | environment,
    )
    assert "Traceback" not in done.stderr
    return done.returncode, " ".join((done.stdout + done.stderr).split())


@pytest.fixture
def workspace(tmp_path):
    workspace = empty(tmp_path)
    workspace.add(save(tmp_path / "old.nc", ensemble(starts=STARTS[:3])), "forecast")
    return workspace


@pytest.fixture
def processes():
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["meiyu.cache.importing.add", "meiyu.cache.readers.netcdf", "meiyu.cache.workspace", "pytest"]
    )
    return context


def replacing(processes, root, path):
    process = processes.Process(target=Workspace(root).add, args=(path, "forecast"), kwargs={"replace": True})
    process.start()
    return process


def test_each_of_a_hundred_kills_leaves_the_old_or_the_new(tmp_path, workspace, processes):
    new = save(tmp_path / "new.nc", ensemble(starts=STARTS, base=290))
    root = tmp_path / "copy"

    def begin():
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(workspace.root, root)
        return replacing(processes, root, new)

    begin().join()
    expected, states = contents(root), {workspace.fingerprint(), Workspace(root).fingerprint()}
    moments, interrupted = random.Random(0), 0
    for number in range(1000):
        process = begin()
        # A third of the kills are aimed at the commit, which is over in a few milliseconds.
        mark = ".journal.json" if number % 3 == 0 else ".meiyu-partial-*"
        while process.is_alive() and not any(root.glob(mark)):
            time.sleep(0.0002)
        time.sleep(moments.uniform(0, 0.01 if number % 3 == 0 else 0.08))
        process.kill()
        process.join()
        interrupted += process.exitcode == -signal.SIGKILL
        assert Workspace(root).fingerprint() in states
        assert not [found for found in examine(root) if found.subject == "data" and found.level != "ok"]
        Workspace(root).add(new, "forecast", replace=True)
        assert contents(root) == expected
        if interrupted == 100:
            break
    assert interrupted == 100


@pytest.mark.parametrize("limit", [0, 300, 3000, 12_000, 20_000])
def test_a_full_disk_loses_nothing(tmp_path, workspace, limit):
    new = save(tmp_path / "new.nc", ensemble(base=290))
    before = contents(workspace.root)
    status, said = meiyu(
        workspace, "add", new, "--as", "forecast", "--replace", limits=[(resource.RLIMIT_FSIZE, limit)]
    )
    assert status == 1
    assert "Free some space" in said
    assert contents(workspace.root) == before


def test_a_read_only_workspace_with_no_home_still_reads(tmp_path, workspace):
    for path in (workspace.root, *workspace.root.rglob("*")):
        path.chmod(0o555)
    before, nowhere = (
        contents(workspace.root),
        dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(workspace.root / "none")),
    )
    peek = (
        "peek",
        "t2m",
        "--as",
        "forecast",
        "--start",
        "2000-05",
        "--month",
        "2000-05",
        "--at",
        "20,100",
        "--json",
    )
    assert '"value": 284.25' in meiyu(workspace, *peek, **nowhere)[1]
    assert meiyu(workspace, "doctor", **nowhere)[0] == 0
    status, said = meiyu(workspace, "add", tmp_path / "old.nc", "--as", "forecast", **nowhere)
    assert (status, "read-only" in said) == (1, True)
    assert contents(workspace.root) == before


def test_a_team_s_folder_stays_the_team_s(tmp_path):
    team = tmp_path / "team"
    team.mkdir()
    group = 4242 if os.geteuid() == 0 else os.getgroups()[-1]
    os.chown(team, -1, group)
    team.chmod(0o2775)
    previous = os.umask(0o002)
    try:
        workspace = empty(team)
        with workspace.models.draft("model") as draft:
            draft.put("part", {})
            draft.publish({})
        workspace.results.put("key", "", {})
        workspace.issued.append("name", {})
    finally:
        os.umask(previous)
    assert (
        meiyu(workspace, "add", save(tmp_path / "in.nc", field()), "--as", "reanalysis", umask=0o002)[0] == 0
    )
    found = {(path.stat().st_gid, stat.filemode(path.stat().st_mode)) for path in team.rglob("*")}
    assert found == {(group, "drwxrwsr-x"), (group, "-rw-rw-r--")}


def test_writers_at_once_all_land(tmp_path, workspace, processes):
    files = [
        save(tmp_path / f"{member}.nc", ensemble(starts=STARTS, members=[member])) for member in range(2, 8)
    ]
    writers = [replacing(processes, workspace.root, path) for path in files]
    for writer in writers:
        writer.join()
    assert [writer.exitcode for writer in writers] == [0] * 6
    assert [held.members for held in Workspace(workspace.root).holdings()] == [8, 8, 8, 6, 6, 6]
    assert len(list(workspace.root.glob("data/*/*/*"))) == 6


def test_a_reader_never_mixes_old_and_new(tmp_path, workspace, processes):
    seen = set()
    for base in range(281, 287):
        writer = replacing(
            processes, workspace.root, save(tmp_path / "new.nc", ensemble(starts=STARTS[:3], base=base))
        )
        finished = False
        while not finished:
            finished, reader = not writer.is_alive(), Workspace(workspace.root)
            try:
                values = [
                    reader.read_forecast("forecast", MAY.plus(12 * year))["t2m"][0, 0, 0, 0]
                    for year in range(3)
                ]
            except MeiyuError as error:
                assert "Another process changed" in str(error)
            else:
                assert np.ptp(values) == 0
                seen.add(float(values[0]))
    assert seen >= set(range(285, 291))


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("a.nc", "w") as file:
        for _ in range(300):
            file.write(bytes(2**20))


def absurd_grid(path):
    """Ten billion cells that were never written, and so take no room."""
    with netCDF4.Dataset(path, "w") as dataset:
        axes = {"time": [0], "lat": np.linspace(-90, 90, 100_000), "lon": np.linspace(0, 359, 100_000)}
        for name, values in axes.items():
            dataset.createDimension(name, len(values))
            dataset.createVariable(name, "f8", name)[:] = values
        dataset["time"].units = "days since 2000-01-01"
        dataset.createVariable("t2m", "f4", tuple(axes), chunksizes=(1, 100, 100)).units = "K"


@pytest.mark.parametrize(("write", "cause"), [(zip_bomb, "expands over"), (absurd_grid, "limit")])
def test_input_past_a_limit_is_refused_under_a_cap(tmp_path, workspace, write, cause):
    write(tmp_path / "input")
    caps = [(resource.RLIMIT_DATA, 2**30), (resource.RLIMIT_FSIZE, 2**20), (resource.RLIMIT_CPU, 10)]
    status, said = meiyu(
        workspace, "add", tmp_path / "input", "--as", "reanalysis", limits=caps, OPENBLAS_NUM_THREADS="1"
    )
    assert (status, cause in said) == (1, True), said
