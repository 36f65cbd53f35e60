"""Evidence does without what a workspace lacks, but never without what it holds and could not read."""

import shutil

import pytest

from meiyu.cache.doctor import examine
from meiyu.cache.errors import Cancelled, MeiyuError
from meiyu.engine import Workbench
from meiyu.engine.bridge.bridge import Bridge


@pytest.fixture
def root(small_demo, tmp_path):
    return shutil.copytree(small_demo, tmp_path / "demo", ignore=shutil.ignore_patterns("results"))


@pytest.mark.parametrize(
    ("pattern", "ask"),
    [
        ("forecast/*/2026-04_*.nc", lambda bench: bench.verdict(bench.case())),
        ("forecast/*/2020-04_*.nc", lambda bench: bench.skills()),
    ],
)
def test_a_damaged_file_is_not_taken_for_an_absent_one(root, pattern, ask):
    next((root / "data").glob(pattern)).write_bytes(b"damaged")
    with pytest.raises(MeiyuError, match="is damaged"):
        ask(Workbench(root))


def test_a_cancel_is_not_taken_for_a_lack_of_reanalysis(root, monkeypatch):
    hindcasts = Bridge.hindcasts

    def cancelled(bridge, case):
        if case.start is None:
            raise Cancelled
        return hindcasts(bridge, case)

    monkeypatch.setattr(Bridge, "hindcasts", cancelled)
    bench = Workbench(root)
    with pytest.raises(Cancelled):
        bench.conditional_skill(bench.case())


def test_a_region_whose_file_is_damaged_does_not_vanish_unnoticed(root):
    (root / "han.geojson").write_text('{"type": "Poly')
    with (root / "meiyu.toml").open("a") as settings:
        settings.write('\n[regions.han]\ngeojson = "han.geojson"\n')
    bench = Workbench(root)
    assert any("han.geojson" in note for note in bench.forecast(bench.case()).origin.notes)
    [error] = [finding for finding in examine(root) if finding.level == "error"]
    assert "han.geojson" in error.message
