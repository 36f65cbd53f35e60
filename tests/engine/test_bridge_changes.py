"""A model whose workspace moves on after training."""

import shutil

import numpy as np
import pytest
from support.worlds import planted_world

from meiyu.cache.errors import MeiyuError, UsageError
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
    assert not any("trained the model" in note for note in forecasts(bench)[0].origin.notes)
    settings = bench.workspace.root / "meiyu.toml"
    lines = [line for line in settings.read_text().splitlines() if not line.startswith("bridge =")]
    lines.insert(lines.index("[sources]") + 1, 'bridge = { observed = "other" }')
    settings.write_text("\n".join(lines))
    assert "rain is now 'other', but 'cells' trained the model" in forecasts(bench)[0].origin.notes[0]


def test_every_hindcast_of_a_season_in_the_next_year_is_scored(bench):
    assert bench.skill(start_month=9).years["year"].values.tolist() == list(range(2006, 2021))


def test_systems_are_not_silently_ignored_by_reanalysis_driven_skill(bench):
    with pytest.raises(UsageError, match="start-month"):
        bench.skill(systems="one")


@pytest.mark.parametrize(
    ("role", "names", "cause"),
    [("observed", ["tp"], "observed rain"), ("reanalysis", ["u700", "v850"], "Every predictor")],
)
def test_a_record_that_never_varies_is_refused(tmp_path, role, names, cause):
    bench = Workbench(planted_world(tmp_path / "w", rain="grid", predictors=("u700", "v850")).root)
    for name in names:
        add_again(bench, role, name, np.zeros_like)
    with pytest.raises(MeiyuError, match=f"{cause}.* is the same from year to year"):
        bench.train()


def test_training_says_when_the_workspaces_own_season_has_too_few_years(tmp_path):
    world = planted_world(tmp_path, rain="grid", years=(2011, 2020), season="DJF")
    assert "cannot forecast the workspace's season, DJF" in Workbench(world.root).train().notes[-1]


def test_hindcasts_that_end_before_the_season_are_not_called_missing(bench):
    with pytest.raises(MeiyuError, match="one: its cached leads do not reach over MAM"):
        bench.skill(season="MAM", start_month=9)


def test_hindcasts_that_lack_their_rain_are_not_called_missing(bench):
    settings = bench.workspace.root / "meiyu.toml"
    settings.write_text(settings.read_text().replace("# min_hindcasts = 10", "min_hindcasts = 16"))
    with pytest.raises(MeiyuError, match="one: 15 of its 17 years have observed rain"):
        bench.forecast(bench.case())
