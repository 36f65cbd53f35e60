"""A real scheduler and real workers, on loopback, give what this process gives alone."""

import json
import operator
import os
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import dask.config
import psutil
import pytest
from support.commands import meiyu, meiyu_json
from support.queues import Queue, on_loopback
from support.worlds import biased_world

from meiyu.cache.errors import Cancelled, MeiyuError
from meiyu.cache.months import Month
from meiyu.cache.settings import Settings
from meiyu.cache.workers import mapped
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench
from meiyu.engine.cluster import dask_workers
from meiyu.engine.demo import files

pytestmark = pytest.mark.slow


@pytest.fixture
def queue(tmp_path, monkeypatch):
    queue = Queue(tmp_path / "queue")
    monkeypatch.setenv("PATH", f"{queue.folder}{os.pathsep}{os.environ['PATH']}")
    with dask.config.set({"distributed.deploy.lost-worker-timeout": "0.2s"}):
        yield queue
    queue.kill_all()


@pytest.fixture(scope="module")
def scheduler_file(tmp_path_factory):
    """Someone else's cluster: one worker with two threads."""
    folder = tmp_path_factory.mktemp("joined")
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options += ["--scheduler-file", str(folder / "scheduler.json")]
    programs = [["dask_scheduler", "--port", "0"], ["dask_worker", "--nthreads", "2", "--no-nanny"]]
    started = [
        subprocess.Popen([sys.executable, "-m", f"distributed.cli.{name}", *own, *options], cwd=folder)
        for name, *own in programs
    ]
    while not (folder / "scheduler.json").exists():
        assert started[0].poll() is None
        time.sleep(0.1)
    yield folder / "scheduler.json"
    for process in started:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    root = biased_world(tmp_path_factory.mktemp("world"), years=(1999, 2020), first_hindcast=2003).root
    Workbench(on_loopback(root)).train()
    return root


@pytest.fixture
def untrained(world, tmp_path):
    return shutil.copytree(
        world, tmp_path / "it's a $copy", ignore=shutil.ignore_patterns("models", "results")
    )


def empty(root, **settings):
    return on_loopback(Workspace.create(root, Settings.checked()).root, **settings)


def hashes(root):
    return json.loads((Workspace(root).models.in_use() / "card.json").read_text())["parts"]


def listening(processes):
    return [c.laddr for process in processes for c in process.net_connections() if c.status == "LISTEN"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_training_gives_the_same_files_though_every_worker_is_killed_in_a_fold(world, untrained, queue):
    steps, killed = [], []

    def progress(step):
        steps.append(step)
        if step.label.startswith("Training") and step.done > 2.2 and step.done % 1 and not killed:
            killed.extend(queue.jobs)
            queue.kill_all()

    bench = Workbench(untrained)
    with bench.cluster("slurm", progress):
        bench.train(progress=progress)
    assert hashes(untrained) == hashes(world)
    assert len(killed) == 2 and len(queue.jobs) == 4
    assert "Waiting for a worker" in {step.label for step in steps}
    assert steps[-1][:3] == ("Training the final model", 7, 7)
    wait_until(lambda: not queue.running())


def test_only_the_holder_of_the_key_can_talk_to_a_started_cluster(tmp_path, queue):
    root = empty(tmp_path / "work space", jobs=1, cores=2, queue="short", directives=["-l place=free"])
    before = listening([psutil.Process()])
    with Workbench(root).cluster("pbs"):
        assert list(mapped(os.getenv, ["OMP_NUM_THREADS"])) == ["2"]
        (key,) = root.rglob("*.pem")
        # Nobody else can put a module where the scheduler or a worker would import it.
        for first, *rest in (sys.path, *mapped(eval, ["__import__('sys').path"])):
            assert Path(first).parents[1].stat().st_mode & 0o777 == 0o700
            assert "/" not in rest
        assert (key.stat().st_mode & 0o777, key.parent.stat().st_mode & 0o777) == (0o600, 0o700)
        ports = [one for one in listening([psutil.Process(), *queue.running()]) if one not in before]
        assert [port.ip for port in ports] == ["127.0.0.1"] * 2
        for port in ports:
            assert answer(port, key) and not answer(port, None)
    (script,) = queue.scripts
    assert "#PBS -q short" in script and "#PBS -l place=free" in script and "PRIVATE KEY" not in script
    assert not list(root.rglob("*.pem")) and listening([psutil.Process()]) == before
    wait_until(lambda: not queue.running())
    assert not Path(first).parents[1].exists()


def answer(address, key):
    """Dask's greeting, which it sends first."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    if key:
        context.load_cert_chain(key)
    try:
        with socket.create_connection(address, 30) as plain, context.wrap_socket(plain) as connection:
            return connection.recv(8)
    except (ssl.SSLError, ConnectionError):
        return b""


def test_a_refused_job_and_jobs_that_never_come_are_explained(tmp_path, queue):
    root = empty(tmp_path / "ws", prologue=["exit 1"], wait_minutes=0.02)
    with pytest.raises(MeiyuError, match="No worker has come"), Workbench(root).cluster("slurm"):
        list(mapped(abs, [1]))
    (queue.folder / "refusal").write_text("Invalid account")
    with pytest.raises(MeiyuError, match="refused a job: Invalid account"), Workbench(root).cluster("slurm"):
        list(mapped(abs, [1]))
    assert not list(root.rglob("*.pem"))


def test_commands_that_others_could_have_written_are_not_run(tmp_path, queue):
    root = empty(tmp_path / "ws", prologue=["echo theirs"])
    (root / "meiyu.toml").chmod(0o664)
    with pytest.raises(MeiyuError, match="others can edit"), Workbench(root).cluster("slurm"):
        list(mapped(abs, [1]))
    assert not queue.scripts
    (on_loopback(root) / "meiyu.toml").chmod(0o664)
    own = {"jobqueue.slurm.job-script-prologue": ["export SITE=mine"]}
    with dask.config.set(own), Workbench(root).cluster("slurm"):
        assert list(mapped(os.getenv, ["SITE"])) == ["mine"]
    with pytest.raises(MeiyuError, match=r"cluster\.queue"):
        Workbench(on_loopback(root, queue="short\n"))


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
def test_ending_the_command_cancels_its_jobs(untrained, queue, ending):
    on_loopback(untrained, prologue=["sleep 600"], jobs=1)
    command = [sys.executable, "-m", "meiyu.tui.cli", "-w", untrained, "train", "--cluster", "slurm"]
    # A test run that was put in the background would hand on an ignored Ctrl-C.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        assert any("Waiting for a worker" in line for line in process.stderr) and queue.running()
        process.send_signal(ending)
        assert "Interrupted" in process.stderr.read()
    assert process.returncode == 1
    wait_until(lambda: not queue.running())
    assert not list(untrained.rglob("*.pem"))


def test_an_import_stores_the_same_files_and_is_all_or_nothing(world, tmp_path, scheduler_file, monkeypatch):
    held = Workspace(world)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    for year in range(2003, 2008):
        run = held.read_forecast("high", Month(year, 5))
        for name in ("z500", "v850"):
            path, fields = tmp_path / "in" / f"{name}-{year}.nc", {name: run[name].values[:, None]}
            files.write_starts(path, fields, [Month(year, 5)], held.settings.lats, held.settings.lons)
    here, there = (Workspace.create(tmp_path / name, held.settings) for name in ("here", "there"))
    add, far = ["add", "in", "--as", "forecast"], ["-w", there.root, "--cluster", scheduler_file]
    (tmp_path / "in" / "w.nc").touch()
    refused = meiyu(*add, *far)
    assert refused.status == 1 and "in/w.nc: the file is empty" in refused.err
    assert not Workspace(there.root).manifest.entries
    (tmp_path / "in" / "w.nc").unlink()
    assert meiyu_json(*add, *far) == meiyu_json(*add, "-w", here.root)
    assert (there.root / "manifest.json").read_text() == (here.root / "manifest.json").read_text()
    assert len(Workspace(there.root).manifest.entries) == 5


def test_cancelled_training_stops_on_the_worker_and_resumes(world, untrained, scheduler_file):
    def stop(step):
        if step.label.startswith("Training") and step.done > 1:
            raise Cancelled("Stopped.")

    bench = Workbench(untrained)
    with pytest.raises(Cancelled), bench.cluster(str(scheduler_file)):
        bench.train(progress=stop)
    with bench.cluster(str(scheduler_file)):
        list(mapped(abs, [1]))
    assert 1 <= len(list(untrained.glob("models/*/*-choices.safetensors"))) < 6
    meiyu_json("-w", untrained, "train", "--cluster", json.loads(scheduler_file.read_text())["address"])
    assert hashes(untrained) == hashes(world)


def test_a_report_and_the_monsoon_are_the_same(small_demo, tmp_path, scheduler_file):
    found = []
    for name, where in ("here", []), ("there", ["--cluster", scheduler_file]):
        root = shutil.copytree(small_demo, tmp_path / name, ignore=shutil.ignore_patterns("results"))
        ran = meiyu("-w", root, "report", "--start", "2026-04,2026-05", "-o", root / "r.json", *where)
        assert ran.status == 0, ran.err
        report = json.loads((root / "r.json").read_text())
        parts = ("forecast", "verdict", "skills", "earlier_analogues", "composite", "explain", "perturb")
        monsoon = meiyu_json("-w", root, "monsoon", "--hindcast", "2019-2024", *where)
        found.append([monsoon, *(report[part] for part in parts)])
    assert all(found[0]) and found[0] == found[1]


def test_a_workers_failure_is_raised_and_another_version_is_refused(tmp_path, scheduler_file, monkeypatch):
    with Workbench(empty(tmp_path / "ws")).cluster(str(scheduler_file)):
        assert list(mapped(partial(operator.truediv, 6), [3, 2, 1])) == [2, 3, 6]
        with pytest.raises(ZeroDivisionError):
            list(mapped(partial(operator.truediv, 6), [1, 0]))
        monkeypatch.setattr(dask_workers, "code_version", lambda: "older")
        with pytest.raises(MeiyuError, match="another version of meiyu"):
            list(mapped(abs, [1]))


@pytest.mark.parametrize(
    ("where", "status", "message"),
    [("slrum", 2, "not a cluster"), ("slurm", 1, "no `sbatch` here"), ("meiyu.toml", 1, "Cannot join")],
)
def test_a_cluster_that_is_not_there_is_named(untrained, monkeypatch, where, status, message):
    monkeypatch.setenv("PATH", "")
    monkeypatch.chdir(untrained)
    ran = meiyu("train", "--cluster", where)
    assert ran.status == status and message in ran.err
