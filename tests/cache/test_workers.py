"""The local map, and how many threads a process takes."""

import os
import subprocess
import sys

import pytest

from meiyu.cache.progress import Step
from meiyu.cache.threads import threads
from meiyu.cache.workers import MOST_BATCHES, batches, overall, spread, using


def test_items_report_as_one_stretch_of_the_whole():
    def work(item, progress):
        progress(Step(item, 1, 2))
        progress(Step(item, 2, 2))
        return item * 2

    steps = []
    assert list(spread(work, ["a", "b"], overall(steps.append, 2, 2, 6, 10))) == ["aa", "bb"]
    assert [step[:3] for step in steps] == [("a", 3, 10), ("a", 4, 10), ("b", 5, 10), ("b", 6, 10)]


def test_batches_keep_every_item_in_order():
    items = list(range(1000))
    assert batches(items) == [items]
    with using(object()):
        parts = batches(items)
        assert batches(items[:2]) == [[0], [1]]
    assert len(parts) == MOST_BATCHES and [item for part in parts for item in part] == items


@pytest.mark.parametrize(
    ("environment", "expected"), [({}, 4), ({"SLURM_CPUS_ON_NODE": "16"}, 16), ({"OMP_NUM_THREADS": "9"}, 9)]
)
def test_a_login_node_gets_few_threads_unless_more_are_given(tmp_path, monkeypatch, environment, expected):
    (tmp_path / "sbatch").touch(mode=0o755)
    monkeypatch.setattr("os.environ", environment | {"PATH": str(tmp_path)})
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(64)), raising=False)
    assert threads() == expected


def test_a_command_holds_numpy_to_the_allocation_and_loads_no_dask(tmp_path):
    program = (
        "import atexit, sys, threadpoolctl; from meiyu.tui.cli import main;"
        "atexit.register(lambda: print({pool['num_threads'] for pool in threadpoolctl.threadpool_info()},"
        " 'distributed' in sys.modules)); main()"
    )
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    command = [sys.executable, "-c", program, "init", tmp_path / "ws"]
    ran = subprocess.run(
        command, env=environment | {"NCPUS": "1"}, capture_output=True, text=True, check=True
    )
    assert ran.stdout.splitlines()[-1] == "{1} False"
