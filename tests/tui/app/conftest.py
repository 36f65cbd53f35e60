import pytest
from support.app import MadeUpBench

from meiyu.tui.drawing import look


@pytest.fixture(autouse=True)
def _own_terminal(tmp_path, monkeypatch):
    """The app remembers no earlier test, and looks the same whatever terminal runs this one."""
    monkeypatch.setattr("platformdirs.user_state_path", lambda name: tmp_path / "state" / name)
    monkeypatch.delenv("NO_COLOR", raising=False)
    look.use(look.Look())
    yield
    look.use(None)


@pytest.fixture
def bench():
    bench = MadeUpBench()
    yield bench
    bench.gate.set()
