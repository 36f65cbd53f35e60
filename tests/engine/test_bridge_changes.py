"""A model whose workspace moves on after training."""

import shutil

import numpy as np
import pytest
from support.worlds import planted_world

from meiyu.cache.errors import UsageError
from meiyu.cache.months import Month
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench
from meiyu.engine.demo import files


@pytest.fixture
def bench(built_once, tmp_path):
    def build(folder):
        world = planted_world(
            folder,
            rain="grid",
            years=(2001, 2020),
            first_hindcast=2005,
            systems={"one": 1},
            season="DJF",
            start_months=(9,),
        )
        Workbench(world.root).train()

    return Workbench(shutil.copytree(built_once("moving-on", build), tmp_path / "w"))


def add_again(bench, role, name, change, years_later=0, source=None):
    workspace = Workspace(bench.workspace.root)
    (own,) = workspace.sources(role)
    field = workspace.read(role, name, own)
    field = field[-12:] if years_later else field
    serials = field["time"].values.astype("datetime64[M]").astype(int)
    days = np.array([Month.from_serial(serial).days for serial in serials])[:, None, None]
    values = {name: change(field.values / days if name == "tp" else field.values)}
    path = workspace.root.parent / "again.nc"
    files.write_months(path, values, serials + 12 * years_later, field["lat"].values, field["lon"].values)
    workspace.add([path], role, source=source or own, replace=True)


def forecasts(bench):
    return [bench.forecast(bench.case(**asked)) for asked in ({"year": 2010}, {"start": "2009-09"})]


@pytest.mark.parametrize(
    ("role", "name", "change"),
    [("observed", "tp", lambda rain: 10 * rain), ("reanalysis", "v850", lambda wind: 2 * wind + 3)],
)
def test_a_corrected_unit_or_bias_is_not_taken_for_an_anomaly(bench, role, name, change):
    before, ps = forecasts(bench), bench.skill().models["default"].ps.value
    add_again(bench, role, name, change)
    for old, new in zip(before, forecasts(bench), strict=True):
        np.testing.assert_allclose(new.points["anomaly_pct"], old.points["anomaly_pct"], atol=0.01)
        assert "corrected or replaced. Run `meiyu train`" in new.origin.notes[0]
    assert bench.skill().models["default"].ps.value == pytest.approx(ps, abs=0.1)


def test_new_months_change_no_forecast_and_ask_for_no_training(bench):
    before = forecasts(bench)[0]
    add_again(bench, "observed", "tp", lambda rain: 3 * rain, years_later=1)
    add_again(bench, "reanalysis", "v850", lambda wind: wind + 3, years_later=1)
    after = forecasts(bench)[0]
    np.testing.assert_array_equal(after.points["anomaly_pct"], before.points["anomaly_pct"])
    assert after.origin.notes == before.origin.notes


def test_choosing_another_source_says_that_the_model_still_uses_its_own(bench):
    add_again(bench, "observed", "tp", lambda rain: rain + 1, source="other")
    assert not any("sources" in note for note in forecasts(bench)[0].origin.notes)
    settings = bench.workspace.root / "meiyu.toml"
    lines = [line for line in settings.read_text().splitlines() if not line.startswith("bridge =")]
    lines.insert(lines.index("[sources]") + 1, 'bridge = { observed = "other" }')
    settings.write_text("\n".join(lines))
    assert "`sources` in meiyu.toml has changed" in forecasts(bench)[0].origin.notes[0]


def test_every_hindcast_of_a_season_in_the_next_year_is_scored(bench):
    assert bench.skill(start_month=9).years["year"].values.tolist() == list(range(2006, 2021))


def test_systems_are_not_silently_ignored_by_reanalysis_driven_skill(bench):
    with pytest.raises(UsageError, match="start-month"):
        bench.skill(systems="one")
