"""Fixtures for tests of `fetch`. Every address that it could call is pointed at the loopback server."""

import json
import os
import sys

import pytest

from meiyu.cache.fetch import jobs, transfer
from meiyu.cache.fetch.run import fetch
from meiyu.cache.months import Month
from meiyu.cache.settings import Settings
from meiyu.cache.workspace import Workspace


@pytest.fixture
def store(monkeypatch):
    pytest.importorskip("ecmwf.datastores")
    pytest.importorskip("eccodes")
    from support.cds import Store

    server = Store()
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    for name in ("URL", "KEY", "RC_FILE"):
        monkeypatch.delenv(f"ECMWF_DATASTORES_{name}", raising=False)
    monkeypatch.setattr(jobs, "FIRST_POLL", 0.001)
    monkeypatch.setattr(transfer, "PAUSES", (0.001, 0.001))
    yield server
    server.shutdown()
    server.server_close()


def empty_workspace(root, **changes):
    settings = {
        "domain": (26.5, 34.5, 104.5, 114.5),
        "predictors": ("z500", "msl"),
        "regions": {"middle": {"box": (28, 33, 106, 113)}},
        "network": {"patch": 4, "width": 16, "depth": 1, "modes": 8},
        "training": {"epochs": 1},
    }
    return Workspace.create(root, Settings.checked(**settings | changes))


def fetch_alone(root, environment, began):
    """The body of a process that is to be killed."""
    os.environ.update(environment)
    jobs.FIRST_POLL = 0.002
    began.send(True)
    sys.exit(len(fetch(Workspace.open(root), starts=[Month(2025, 5)], systems=["ecmwf"]).failures))


def duplicates(server):
    return len(server.jobs) - len({json.dumps(request, sort_keys=True) for request in server.requests})


def leftovers(root):
    hidden = [path for path in root.rglob(".*") if path.name != ".locks"]
    return hidden + [path for path in (root / "downloads").iterdir() if path.name != "journal.json"]
