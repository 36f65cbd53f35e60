"""Files as forecasters cut, split and save them again."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.fields import MAY, add_files, contents, empty, ensemble, field, save, value
from support.tables import cma_month

from meiyu.cache.errors import MeiyuError
from meiyu.cache.months import Month, Season

JUNE = Month(2000, 6)


@pytest.fixture
def workspace(tmp_path):
    return empty(tmp_path)


@pytest.fixture
def add(workspace):
    return partial(add_files, workspace, role="forecast")


def mean(workspace, month="2000-05", name="t2m"):
    found = workspace.peek(name, "forecast", month=Month.parse(month), at=(20, 100))
    return round(found.value, 3), found.members


def test_replacing_part_of_an_ensemble_asks_about_the_rest(workspace, add):
    add(ensemble(members=range(5)), ensemble("msl", "hPa", members=range(5), base=1000))
    before, new = contents(workspace.root), [ensemble(members=some, base=290) for some in ((0, 1), (2,))]
    with pytest.raises(MeiyuError, match=r"3 members, and lacks 2 more.*--other-members keep"):
        add(*new, replace=True)
    assert contents(workspace.root) == before
    add(*new, replace=True, other_members="keep")
    assert mean(workspace) == (291, 5)
    add(*new, replace=True, other_members="drop")
    assert (mean(workspace), mean(workspace, name="msl")[1]) == ((294.5, 3), 5)
    add(ensemble("msl", "hPa", members=range(3), base=990), replace=True, other_members="drop")
    assert workspace.read_forecast("forecast", MAY).sizes["member"] == 3


def test_one_member_is_a_correction_and_other_leads_are_spared(workspace, add):
    add(ensemble(members=range(4)))
    assert not add(ensemble(members=(0, 1)), replace=True).changed
    add(ensemble(members=(0,), leads=(1,), base=284), replace=True)
    add(ensemble(members=(0, 1), leads=(2,), base=290), replace=True, other_members="drop")
    assert [mean(workspace, f"2000-0{month}") for month in (5, 6, 7)] == [
        (285.75, 4),
        (295.25, 2),
        (286.75, 4),
    ]


def test_a_new_grid_loses_no_member_unasked(workspace, add):
    add(ensemble(members=range(4)))
    shifted = ensemble(members=(0,), lons=np.arange(99.5, 105))
    with pytest.raises(MeiyuError, match="lacks 3 of the cached members"):
        add(shifted, replace=True)
    add(shifted, replace=True, other_members="drop")
    assert mean(workspace)[1] == 1


def test_an_ensembles_mean_is_not_one_more_member(workspace, add):
    add(ensemble())
    for replace in (False, True):
        with pytest.raises(MeiyuError, match="members' mean"):
            add(ensemble().mean("number", keep_attrs=True), replace=replace)
    add(ensemble().mean("number", keep_attrs=True), replace=True, other_members="drop")
    assert mean(workspace) == (284.25, 1)


def test_members_without_numbers_are_named_by_option(workspace, add):
    first, second = (ensemble().isel(number=number, drop=True) for number in (0, 1))
    with pytest.raises(MeiyuError, match="its own --member"):
        add(first, second)
    add(first, member="a")
    add(second, member="b")
    assert mean(workspace) == (284.25, 2)
    with pytest.raises(MeiyuError, match="Leave out --member"):
        add(field(), role="reanalysis", member="a")


def days(form, units="mm"):
    """June to August, with as many millimetres as the day's number: July has 496."""
    dates = pd.date_range("2000-06-01", "2000-08-31")
    rain = xr.zeros_like(field("pr", units, months=92)).assign_coords(time=dates)
    rain += dates.day.to_numpy()[:, None, None]
    if form == "grid":
        return lambda *ends: rain[slice(*ends)]
    columns = {"station": "a", "lat": 20, "lon": 100, "date": dates, f"rain ({units})": dates.day}
    return lambda *ends: pd.DataFrame(columns)[slice(*ends)].to_csv(index=False)


@pytest.mark.parametrize("form", ["grid", "table"])
@pytest.mark.parametrize("units", ["mm", "mm/day"])
@pytest.mark.parametrize(
    ("cuts", "july"),
    [
        ([(45, 92), (0, 45)], 496),
        ([(0, 50), (40, 92)], 496),
        ([(0, 40), (40, 60), (60, 62), (62, 92)], 496),
        ([(0, 45), (46, 92)], None),
    ],
)
def test_a_months_days_may_lie_in_several_files(workspace, add, form, units, cuts, july):
    add(*(days(form, units)(*ends) for ends in cuts), role="observed")
    found = [value(workspace, "tp", f"2000-0{month}", "observed") for month in (6, 7, 8)]
    assert found == pytest.approx([465, july, 496])


def test_a_split_month_is_joined_station_by_station(workspace, add):
    def table(station, *ends):
        return days("table")(*ends).replace("\na,", f"\n{station},")

    add(table("a", 0, 10) + table("b", 0, 20), table("b", 20, 30) + table("a", 11, 30), role="observed")
    assert [workspace.peek("tp", "observed", month=JUNE, station=one).value for one in "ab"] == [None, 465]


def test_two_files_cannot_give_one_id_to_two_stations(add):
    header = "station,lat,lon,date,rain\n"
    with pytest.raises(MeiyuError, match="file0: station 1 lies at 20,100, but at 30,100 in another"):
        add(f"{header}1,20,100,2000-01,5\n", f"{header}1,30,100,2000-02,6\n", role="observed")


def test_split_days_must_agree_and_make_a_month(add):
    cut = days("grid")
    with pytest.raises(MeiyuError, match=r"file0 and .*file1: .*different values for 2000-06-11"):
        add(cut(0, 20), cut(10, 30).copy(data=cut(10, 30) + 1), role="observed")
    with pytest.raises(MeiyuError, match="list dry days as 0"):
        add(days("table")(0, 20), role="observed")


def from_cfgrib():
    """Its steps end May, June and July. Arithmetic has lost the attributes."""
    array = ensemble().isel(forecast_reference_time=0)
    array = array.rename(forecastMonth="step", forecast_reference_time="time")
    array = array.assign_coords(step=pd.to_timedelta([31, 61, 92], "D"))
    return array.assign_coords(valid_time=array["time"] + array["step"])


PLAIN_FORECASTS = {
    "cfgrib's steps": from_cfgrib,
    "with a reference time": lambda: from_cfgrib().rename(time="forecast_reference_time"),
    "steps from zero": lambda: (
        from_cfgrib()
        .rename(time="forecast_reference_time")
        .assign_coords(
            step=pd.to_timedelta([0, 31, 61], "D"), valid_time=("step", field(first="2000-05").time.data)
        )
    ),
    "other names": lambda: ensemble().rename(
        forecastMonth="forecast_month", number="members", forecast_reference_time="init_date"
    ),
    "centred leads": lambda: ensemble().rename(forecastMonth="lead").assign_coords(lead=[0.5, 1.5, 2.5]),
    "one point": lambda: ensemble().sel(lat=20, lon=100),
}


@pytest.mark.parametrize("case", PLAIN_FORECASTS)
def test_plain_forecasts_keep_their_months(workspace, add, case):
    add(PLAIN_FORECASTS[case]())
    assert mean(workspace, "2000-06") == (285.25, 2)


def test_what_may_be_a_month_late_or_the_wrong_role_is_refused(add):
    renamed = field(first="2000-06", GRIB_dataType="fcmean")
    renamed["time"].attrs["long_name"] = "time"
    with pytest.raises(MeiyuError, match="valid_time renamed"):
        add(renamed, start="2000-05")
    with pytest.raises(MeiyuError, match="--as forecast"):
        add(ensemble().isel(number=0, forecastMonth=2), role="reanalysis")


def test_era5_rain_relabelled_mm_may_still_be_a_days(workspace, add):
    with pytest.raises(MeiyuError, match="mm/day or --units mm/month"):
        add(field("tp", "mm", base=5, GRIB_stepType="avgad"), role="observed")
    add(field("tp", "mm", base=200, GRIB_stepType="avgad"), role="observed")
    assert value(workspace, "tp", "2000-01", "observed") == 203


@pytest.mark.parametrize(
    ("name", "units", "code"), [("tp", "mm", 9999), ("tp", "mm", -999), ("u850", "m/s", -99.9)]
)
def test_undeclared_missing_codes_are_missing(workspace, add, name, units, code):
    array = field(name, units, base=0)
    array[0, 0, 0] = code
    add(array, role="reanalysis")
    assert [value(workspace, name, month) for month in ("2000-01", "2000-02")] == [None, 4]


@pytest.mark.parametrize(("name", "variable"), [("nino4_anom", None), ("Nino_4", None), ("sst", "nino4")])
def test_an_index_cut_from_a_field(workspace, add, name, variable):
    add(field(name, None, base=-2).sel(lat=20, lon=100), role="index", variable=variable)
    assert value(workspace, "nino4", "2000-01", "index") == 1


@pytest.mark.parametrize(("stored", "station"), [(np.bytes_(b"007"), "007"), (57494000001.0, "57494000001")])
def test_one_station_cut_from_many(workspace, add, stored, station):
    add(field("pr", "mm").sel(lat=20, lon=100).assign_coords(station=stored), role="observed")
    assert workspace.peek("tp", "observed", month=Month(2000, 1), station=station).value == 283


def test_a_folders_strays_are_passed_over_but_not_a_bad_table(workspace):
    folder = workspace.root
    save(folder / "t2m.nc", field())
    for name in ("notes.txt", "Thumbs.db", "plot.R"):
        (folder / name).write_text("downloaded on Monday\n")
    assert [one.split()[0] for one in workspace.add(folder, "reanalysis").skipped] == ["notes.txt", "plot.R"]
    (folder / "t2m.nc").unlink()
    (folder / "rain.dat").write_text("54511 1981 1 2.5\n" * 3)
    before = contents(folder)
    for paths in (folder, [folder / "notes.txt", save(folder.parent / "t2m.nc", field())]):
        with pytest.raises(MeiyuError, match=r"(rain.dat|notes.txt): it is in no format"):
            workspace.add(paths, "reanalysis")
    assert contents(folder) == before
    (folder / "rain.dat").unlink()
    # The cache's own files are no input.
    with pytest.raises(MeiyuError, match="found no values"):
        workspace.add(folder, "simulation")


def test_a_folder_of_cma_months_becomes_millimetres(workspace, tmp_path):
    folder = tmp_path / "cma"
    folder.mkdir()
    for month, days in ((6, 30), (7, 31), (8, 31)):
        text = cma_month([15] * days, month=month, place=f"525{month} 12231")
        (folder / f"SURF_CLI_CHN_MUL_DAY-PRE-13011-2001{month:02d}.TXT").write_text(text)
    workspace.add(folder, "observed")
    summer = workspace.peek("tp", "observed", season=Season.parse("JJA"), year=2001, station="50136")
    assert summer.value == pytest.approx(138)


def test_a_later_table_needs_no_coordinates_and_a_part_month_erases_nothing(workspace, tmp_path):
    path = tmp_path / "rain.csv"
    path.write_text("station,lat,lon,year,month,rain\n007,30,110,2001,1,50\n")
    workspace.add(path, "observed")
    path.write_text(
        "station,date,rain\n007,2001-01-31,4\n" + "".join(f"007,2001-02-{d},1\n" for d in range(1, 29))
    )
    workspace.add(path, "observed", replace=True)
    months = [workspace.peek("tp", "observed", month=Month(2001, n), station="007").value for n in (1, 2)]
    assert months == [50, 28]
