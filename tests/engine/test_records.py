"""Issuing and verifying."""

import json
import shutil
from pathlib import Path

import pytest

from meiyu.cache.doctor import examine
from meiyu.cache.errors import MeiyuError
from meiyu.cache.settings import Settings
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench

# Written by format 1. It must never be edited: every later version has to read it as it is.
FORMAT_1 = json.loads((Path(__file__).parent / "issued_format_1.json").read_text(encoding="utf-8"))
NAME = "JJA-2001_from-reanalysis"
PLACES = {"a": "30,105", "b": "32,108", "c": "40,120", "d": "41,85"}


def add_rain(bench, totals, **options):
    rows = [f"{id},{PLACES[id]},2001,{month},{mm / 3}" for id, mm in totals.items() for month in (6, 7, 8)]
    rows += [f"{id},{place},2001,1,5" for id, place in PLACES.items()]
    file = bench.root.parent / "rain.csv"
    file.write_text("\n".join(["station,lat,lon,year,month,tp", *rows]))
    bench.workspace.add(file, "observed", source="gauges", **options)


@pytest.fixture
def old(tmp_path):
    """A workspace with no model, and a record whose normals are 300, 600, 150 and 6 mm."""
    workspace = Workspace.create(tmp_path / "ws", Settings())
    workspace.issued.append(NAME, FORMAT_1)
    return Workbench(workspace.root)


def test_a_format_1_record_is_scored_against_its_own_normals(old):
    add_rain(old, {"a": 210, "b": 660, "c": 225, "d": 3})
    result = old.verify(old.case(year=2001))
    assert [point.observed_pct for point in result.points] == pytest.approx([-30, 10, 50, None])
    assert [point.tercile for point in result.points] == ["below", "normal", "above", None]
    # Issued -20, -10 and +30: centred they are themselves, and the observed are -40, 0 and +40.
    assert result.acc == pytest.approx(2000 / (1400 * 3200) ** 0.5)
    # Two right signs, one of them at level 1.
    assert result.ps == pytest.approx(100 * (4 + 2) / (3 + 2 + 2))
    assert result.rpss == pytest.approx(1 - (0.17 + 0.29 + 0.29) / (5 / 9 + 2 / 9 + 5 / 9))
    region = result.regions["central-china"]
    assert (region.issued_pct, region.observed_pct, region.observed_mm) == pytest.approx((-15, -10, 435))
    assert (region.tercile, region.probability, region.right_sign) == ("below", 0.55, True)
    assert (result.real_time, result.overall) == (True, "mixed")
    (real_time, mixed) = old.track_record().tallies
    assert (real_time.group, real_time.acc, mixed.group, mixed.right_sign) == (
        "real time",
        result.acc,
        "mixed",
        1,
    )


def test_a_late_station_does_not_make_the_region_look_dry(old):
    add_rain(old, {"a": 300, "c": 225})
    result = old.verify(old.case(year=2001))
    region = result.regions["central-china"]
    assert (region.observed_pct, region.observed_mm) == pytest.approx((0, 450))
    assert "2 of the 4 points" in result.notes[0]


def test_a_region_that_was_not_issued_is_scored_from_the_frozen_points(old):
    add_rain(old, {"a": 210, "b": 660, "c": 225})
    region = old.verify(old.case(year=2001, region="31,45,100,125")).regions["31,45,100,125"]
    assert (region.issued_pct, region.observed_pct, region.probability) == pytest.approx((10, 30, None))


def test_a_forecast_is_not_tallied_before_its_region_has_reported(old):
    add_rain(old, {"c": 225, "d": 3})
    track = old.track_record()
    assert (track.tallies, [each.reason[:31] for each in track.pending]) == (
        [],
        ["Less than half of central-china"],
    )


@pytest.mark.parametrize("ledger", [True, False], ids=["with a ledger", "as format 1 began"])
def test_a_lost_newest_version_is_never_passed_over(old, ledger):
    add_rain(old, {"a": 210, "b": 660})
    case, store = old.case(year=2001), old.workspace.issued
    store.append(NAME, FORMAT_1)
    if not ledger:
        (old.root / "issued.json").unlink()
        store.append("JJA-2001_from-2001-05", FORMAT_1)
    lost = store.files()[-1]
    lost.unlink()
    with pytest.raises(MeiyuError, match=f"Version 2 of {NAME} was issued, but .* is gone"):
        old.verify(case)
    assert old.verify(case, version=1).version == 1
    assert f"{lost.name} is gone" in old.track_record().notes[0]
    assert any(f"{lost.name} is gone" in found.message for found in examine(old.root))
    assert store.append(NAME, FORMAT_1) == 3
    shutil.rmtree(store.folder)
    assert (len(store.lost()), old.track_record().verified) == (3 if ledger else 4, [])


def test_a_damaged_ledger_is_named_and_the_advice_mends_it(old):
    (old.root / "issued.json").write_text("[")
    with pytest.raises(MeiyuError, match=r"issued\.json is damaged.*delete it"):
        old.issued(old.case(year=2001))
    assert [found.subject for found in examine(old.root) if found.level == "error"] == ["issued"]
    (old.root / "issued.json").unlink()
    assert old.workspace.issued.append(NAME, FORMAT_1) == 2


def test_what_cannot_be_verified_says_why(old):
    add_rain(old, {})
    with pytest.raises(MeiyuError, match="JJA 2001 is not all in 'gauges'"):
        old.verify(old.case(year=2001))
    with pytest.raises(MeiyuError, match="meiyu issue --year 2002"):
        old.verify(old.case(year=2002))
    track = old.track_record()
    assert (track.verified, track.tallies, [each.issued_pct for each in track.pending]) == ([], [], [-15])
    old.workspace.issued.append(NAME, FORMAT_1 | {"format": 2})
    with pytest.raises(MeiyuError, match="newer meiyu"):
        old.issued(old.case(year=2001))


def test_an_issued_forecast_is_frozen_and_amended_only_by_versions(small_demo, tmp_path):
    bench = Workbench(shutil.copytree(small_demo, tmp_path / "demo"))
    case = bench.case(start="2015-05")
    forecast, first = bench.forecast(case), bench.issue(case)
    assert (first.version, first.verdict) == (1, bench.verdict(case))
    assert [point.mm for point in first.points] == forecast.points["mm"].values.tolist()
    assert first.provenance["training"]["model_id"] == forecast.origin.model_id
    second = bench.issue(bench.case(start="2015-05", model="ridge"), note="Ridge instead")
    assert (second.version, bench.issued(case).note) == (2, "Ridge instead")
    assert bench.status().issued[0].versions == 2
    for file in bench.workspace.issued.files():
        json.loads(file.read_text(), parse_constant=pytest.fail)

    before = bench.verify(case, version=1)
    own = forecast.regions[case.region]
    assert before.regions[case.region].observed_pct == pytest.approx(own.observed_pct, abs=1e-4)
    skill = bench.skill(start_month=5).years.sel(model="default", year=2015)
    assert (before.acc, before.ps) == pytest.approx((skill["acc"].item(), skill["ps"].item()), abs=1e-4)
    assert not before.real_time

    shutil.rmtree(bench.root / "models")
    settings = bench.root / "meiyu.toml"
    settings.write_text(settings.read_text().replace("[1991, 2020]", "[1981, 1995]"))
    assert bench.workspace.settings.climatology == (1981, 1995)
    assert (bench.issued(case, 1), bench.verify(case, 1)) == (first, before)


def test_replacing_the_observations_changes_the_score_and_not_the_record(old):
    case = old.case(year=2001)
    add_rain(old, {"a": 210, "b": 660})
    record = old.issued(case)
    computed = old.track_record()
    assert old.track_record() == computed and computed.verified[0].points == []
    add_rain(old, {"a": 330, "b": 660}, replace=True)
    assert old.track_record().verified[0].regions["central-china"].observed_pct == pytest.approx(10)
    assert old.issued(case) == record
    assert old.verify(case).regions["central-china"].observed_pct == pytest.approx(10)


def test_amending_after_the_season_does_not_erase_a_real_time_miss(old):
    add_rain(old, {"a": 400, "b": 700, "c": 100})
    hindsight = {"central-china": FORMAT_1["regions"]["central-china"] | {"anomaly_pct": 25}}
    old.workspace.issued.append(
        NAME, FORMAT_1 | {"issued_at": "2001-09-01T00:00:00+00:00", "regions": hindsight}
    )
    track = old.track_record()
    assert [(each.version, each.real_time) for each in track.verified] == [(1, True), (2, False)]
    assert [(each.group, each.count, each.right_sign) for each in track.tallies] == [
        ("real time", 1, 0),
        ("mixed", 1, 0),
    ]
