"""Values that carry only a date, which may stand for a month, a season or a year."""

from functools import partial

import pandas as pd
import pytest
import xarray as xr
from support.fields import MAY, add_files, empty, field, value

from meiyu.cache.errors import MeiyuError, UsageError
from meiyu.cache.months import Season

JULYS = "2000-07-01", "2001-07-01"


@pytest.fixture
def workspace(tmp_path):
    return empty(tmp_path)


@pytest.fixture
def add(workspace):
    return partial(add_files, workspace, role="observed")


def grid(*dates, units="mm", **attributes):
    rain = xr.full_like(field("tp", units, months=len(dates), **attributes), 2)
    return rain.assign_coords(time=pd.to_datetime(list(dates)))


def table(*dates, units="mm"):
    return f"station,lat,lon,date,rain ({units})\n" + "".join(f"a,20,100,{date},2\n" for date in dates)


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ([grid("2000-01-01", "2001-01-01")], {}),
        ([grid("2000-12-31", "2001-12-31")], {}),
        ([grid("2000-01-01"), grid("2001-01-01")], {}),
        ([grid("2000-01-01", long_name="Annual rain")], {}),
        ([grid("2000-01-01", units="mm/year")], {}),
        ([grid("2000-07-01", units="mm/season")], {}),
        ([grid(*JULYS)], {"role": "forecast", "start": "2000-05"}),
        ([table("2000-12-31", "2001-12-31")], {}),
    ],
)
def test_a_years_or_a_seasons_rain_is_not_taken_for_a_month(add, files, options):
    with pytest.raises(MeiyuError, match=r"file0.*--period"):
        add(*files, **options)


@pytest.mark.parametrize("form", [grid, table])
@pytest.mark.parametrize(
    ("period", "season", "days"),
    [("month", "Jul", 31), ("jja", "JJA", 92), ("Year", "JFMAMJJASOND", 365)],
)
def test_the_period_settles_it(workspace, add, form, period, season, days):
    add(form(*JULYS, units="mm/day"), period=period)
    assert workspace.peek("tp", "observed", season=Season.parse(season), year=2001, at=(20, 100)).value == (
        2 * days
    )


def test_a_season_may_cross_the_new_year_or_be_a_forecasts(workspace, add):
    add(grid("2000-12-01", "2002-01-16"), period="DJF")
    assert list(map(str, workspace.holdings()[0].periods)) == ["2000-12 to 2001-02", "2001-12 to 2002-02"]
    add(grid(*JULYS), role="forecast", start=MAY, period="JJA")
    summer = {"season": "JJA", "year": 2001, "start": str(MAY.plus(12)), "at": (20, 100)}
    assert workspace.peek("tp", "forecast", **summer).value == 2


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (grid("2000-01-01"), "2000-01, which is outside JJA"),
        (grid("2000-06-01", "2000-07-01"), "several dates within one JJA"),
        (table("2000-06"), "says that it holds 2000-06"),
        (grid(*JULYS, units="m", long_name="Total precipitation"), "m/day or --units m/season"),
    ],
)
def test_the_period_never_overrules_a_file(add, file, cause):
    with pytest.raises(MeiyuError, match=cause):
        add(file, period="JJA")


def test_an_unknown_period_names_the_choices(add):
    with pytest.raises(UsageError, match="month, year or a season"):
        add(grid(*JULYS), period="annual")


def test_what_says_that_it_is_monthly_needs_no_period(workspace, add):
    add(grid(*JULYS).assign_coords(expver=("time", ["0001", "0001"])), source="era5")
    add(table("2000-07", "2001-07"))
    add(grid("2000-01-01"), grid("2000-02-01"), grid("2001-07-01"))
    sources = "era5", "stations", "gridded"
    assert [value(workspace, "tp", "2001-07", "observed", source=source) for source in sources] == [2, 2, 2]


def test_one_more_date_for_a_record_of_seasons_is_not_taken_for_a_month(workspace, add):
    add(grid(*JULYS), period="JJA")
    with pytest.raises(MeiyuError, match=r"periods of 3 months.*--period"):
        add(grid("2005-07-01"))
    add(grid("2005-07-01"), period="JJA")
    assert {period.length for period in workspace.holdings()[0].periods} == {3}
