import shutil
import sys

import pytest
from support.forking import Forker
from support.worlds import planted_world


@pytest.fixture(scope="session")
def meiyu():
    if sys.platform != "linux":
        pytest.skip("needs Linux's limits")
    forker = Forker()
    yield forker
    forker.close()


@pytest.fixture(scope="session")
def original(built_once, meiyu):
    """The smallest workspace that has a model and an issued forecast, and no saved result."""

    def build(folder):
        small = {"network": {"patch": 8, "width": 16, "depth": 1, "modes": 4}, "training": {"epochs": 1}}
        years = {"years": (2001, 2020), "first_hindcast": 2001}
        planted_world(folder, predictors=("v850",), systems={"a": 0}, **years, **small)
        meiyu.done(folder, "train")
        meiyu.done(folder, "issue", "--start", "2020-05")
        shutil.rmtree(folder / "results")

    return built_once("faults", build)


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "workspace")
