"""Fixtures that many test files share."""

import os
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent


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
