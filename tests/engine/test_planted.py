"""Attribution in worlds with a known answer, through the real `add` and `train`."""

import numpy as np
import pytest
from support.worlds import DRIVING_BOX, planted_world

from meiyu.cache.settings.bridge import NetworkSettings, TrainingSettings
from meiyu.engine import Workbench

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    planted = planted_world(
        tmp_path_factory.mktemp("planted") / "workspace",
        predictors=("z500", "u700", "v850", "msl"),
        network=NetworkSettings(patch=4, width=32, depth=2, modes=8),
        training=TrainingSettings(epochs=10),
    )
    bench = Workbench(planted.root)
    bench.train()
    return bench, planted


@pytest.mark.parametrize("model", ["vit", "default"])
@pytest.mark.parametrize("dry", [True, False])
def test_every_method_finds_the_driving_box(world, model, dry):
    bench, planted = world
    case = bench.case(year=planted.driest if dry else planted.wettest, model=model)
    result = bench.explain(case, "all")
    assert (result.target < 0) == dry
    assert result.target == pytest.approx(bench.forecast(case).regions[case.region].anomaly_std, abs=1e-4)
    assert result.methods["ig"].total == pytest.approx(result.target - result.climatology, rel=0.01)
    south, north, west, east = DRIVING_BOX
    for name, attribution in result.methods.items():
        assert attribution.shares["v850"] > 0.5, name
        peak = attribution.support.isel(attribution.support.argmax(...))
        assert peak.predictor == "v850", name
        assert south - 2 <= peak.lat <= north + 2 and west - 2 <= peak.lon <= east + 2, name


@pytest.mark.parametrize("model", ["vit", "default"])
def test_guided_mask_beats_every_control(world, model):
    bench, planted = world
    result = bench.perturb(bench.case(year=planted.driest, model=model), analogues=False)
    removal, retention = result.cases[0].removal, result.cases[0].retention
    assert max(removal.p, removal.p_moved, retention.p, retention.p_moved) <= 0.05
    assert abs(result.randomised) < 0.5
    assert np.all([point.guided > point.random for point in result.curve[1:]])


def test_lrp_finds_the_demos_northerlies(small_demo):
    bench = Workbench(small_demo)
    result = bench.explain(bench.case(), "lrp")
    found = result.methods["lrp"]
    assert result.target < 0
    assert max(found.shares, key=found.shares.get) in ("v700", "v850")
    peak = found.support.argmax(...)
    assert result.inputs.isel(peak) < 0
    assert 18 <= result.inputs.isel(peak).lat <= 36 and 100 <= result.inputs.isel(peak).lon <= 122


def test_guided_removal_beats_random_masks_on_china_1997(china):
    bench = Workbench(china)
    assert bench.perturb(bench.case(year=1997), analogues=False).cases[0].removal.p <= 0.05
