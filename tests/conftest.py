"""Fixtures that many test files share."""

import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

CHECKOUT = Path(__file__).parent.parent
# Tests run on the processor everywhere. Only tests/engine/test_gpu.py hands the GPU back.
os.environ.setdefault("MEIYU_TEST_GPU", os.environ.get("CUDA_VISIBLE_DEVICES", "0"))
os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(scope="session", autouse=True)
def _private_home(tmp_path_factory):
    """Keep tests, and the processes that they start, out of the user's own folders and keys."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        # matplotlib would otherwise list every font again for each test process.
        fonts = tmp_path_factory.getbasetemp().parent / "matplotlib"
        patch.setenv("MPLCONFIGDIR", str(fonts))
        patch.setenv("HOME", str(home))
        for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(home / kind.lower()))
        for name in ("MEIYU_WORKSPACE", "CDSAPI_URL", "CDSAPI_KEY", "CDSAPI_RC"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data, which may not be passed on and so is no part of the project."""
    folder = Path(os.environ.get("MEIYU_TEST_DATA") or CHECKOUT.parent / "shared" / "data")
    if not (folder / "china").is_dir():
        pytest.skip(f"no real data in {folder}; set MEIYU_TEST_DATA to their folder")
    return folder


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """`built_once(name, build)`: this xdist worker's copy of what `build(folder)` made, once for all."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def once(name, build):
        folder, finished = shared / name, shared / f"{name}.done"
        with FileLock(shared / f"{name}.lock"):
            if not finished.exists():
                shutil.rmtree(folder, ignore_errors=True)
                build(folder)
                finished.touch()
        # Even reading a workspace saves results in it, under the feet of a worker that is copying it.
        own = base / "own" / name
        return own if own.exists() else shutil.copytree(folder, own)

    return once


def _workspace(built_once, name, build):
    # While working on one test, MEIYU_TEST_WORKSPACES can name a folder that keeps these between runs.
    kept = os.environ.get("MEIYU_TEST_WORKSPACES")
    if kept and (Path(kept) / name).is_dir():
        return built_once(name, lambda folder: shutil.copytree(Path(kept) / name, folder))
    return built_once(name, build)


@pytest.fixture(scope="session")
def small_demo(built_once):
    """A tiny trained demo: April and May starts of 2008-2026, three systems. Copy it before changing it."""
    from meiyu.engine.demo import build_demo

    return _workspace(built_once, "small", lambda folder: build_demo(folder, size="small"))


@pytest.fixture(scope="session")
def china(real_data, built_once):
    """Real reanalysis and 160 real stations, trained. For slow tests."""
    from meiyu.cache.settings import Settings
    from meiyu.cache.workspace import Workspace
    from meiyu.engine.bridge.training.train import train

    def build(folder):
        settings = Settings.checked(
            domain=(-5, 60, 62.5, 160),
            resolution=2.5,
            predictors=("z500", "z200", "msl"),
            climatology=(1981, 2010),
        )
        workspace, files = Workspace.create(folder, settings), real_data / "china"
        for name in ("z500", "z200"):
            workspace.add([files / f"ncep_{name}.nc"], "reanalysis", variable=name, units="m")
        workspace.add([files / "ncep_slp.nc"], "reanalysis")
        workspace.add([files / "stations.csv"], "observed")
        workspace.add([files / "nina4.data"], "index")
        train(workspace, seed=0)

    return _workspace(built_once, "china", build)
