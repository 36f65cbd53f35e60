"""NetCDF as different producers lay it out."""

import gzip

import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support.fields import LATS, LONS, MAY, empty, ensemble, field, save, value

from meiyu.cache.errors import MeiyuError
from meiyu.cache.months import Month, Season

FEBRUARY = 284.0
"""`field` at 20N 100E in its second month."""


@pytest.fixture
def add(tmp_path):
    def run(data, role="reanalysis", encoding=None, **options):
        workspace = empty(tmp_path)
        workspace.added = workspace.add(save(tmp_path / "in.nc", data, encoding=encoding), role, **options)
        return workspace

    return run


def timed(array, values, **attributes):
    return array.assign_coords(time=("time", values, attributes))


def bounded(array, lows, highs):
    edges = np.array([pd.to_datetime(lows), pd.to_datetime(highs)]).T
    dataset = array.to_dataset().assign(time_bnds=(("time", "nv"), edges))
    dataset["time"].attrs["bounds"] = "time_bnds"
    dataset["time"].encoding |= {"units": "days since 1990-01-01", "dtype": "f8"}
    return dataset


def dated(*dates):
    return field().assign_coords(time=pd.to_datetime(list(dates)))


def with_expver():
    final, preliminary = field(), field()
    final[2], preliminary[:1] = np.nan, np.nan
    return xr.concat([final, preliminary], pd.Index([1, 5], name="expver")).transpose("time", ...)


def with_curved_names():
    array = field().rename(lat="y", lon="x").drop_vars(["x", "y"])
    lons, lats = np.meshgrid(LONS, LATS)
    return array.assign_coords(nav_lat=(("y", "x"), lats), nav_lon=(("y", "x"), lons))


SAME_TEMPERATURE = {
    "mid-month": lambda: dated("2000-01-16", "2000-02-15", "2000-03-16"),
    "month's end": lambda: dated("2000-01-31", "2000-02-29", "2000-03-31"),
    "stamped after the month, as CESM": lambda: bounded(
        dated("2000-02", "2000-03", "2000-04"),
        ["2000-01", "2000-02", "2000-03"],
        ["2000-02", "2000-03", "2000-04"],
    ),
    "bounds that end on the last day": lambda: bounded(
        field(), ["2000-01", "2000-02", "2000-03"], ["2000-01-31", "2000-02-29", "2000-03-31"]
    ),
    "360 days": lambda: timed(
        field(), [54015, 54045, 54075], units="days since 1850-01-01", calendar="360_day"
    ),
    "no leap": lambda: timed(
        field(), [54750, 54781, 54809], units="days since 1850-01-01", calendar="noleap"
    ),
    "months since": lambda: timed(
        field(), [480.5, 481.5, 482.5], units="months since 1960-01-01", calendar="360"
    ),
    "integer date": lambda: timed(field(), [20000101, 20000201, 20000301]).rename(time="date"),
    "CDO's absolute time": lambda: timed(
        field(), [20000116.5, 20000215.0, 20000316.5], units="day as %Y%m%d.%f"
    ),
    "the evening before, as ERA5's rain": lambda: timed(
        field(), [0, 31, 60], units="days since 1999-12-31 18:00", standard_name="forecast_reference_time"
    ),
    "Beijing time": lambda: timed(field(), [0, 31, 60], units="days since 2000-01-01 00:00:00 +08:00"),
    "expver": with_expver,
    "backwards in time": lambda: field()[::-1],
    "north to south, east to west": lambda: field()[:, ::-1, ::-1],
    "longitude first": lambda: field().transpose("lon", "time", "lat"),
    "two-dimensional coordinates": with_curved_names,
    "Celsius, as CRU": lambda: field(
        "tmp", "degrees Celsius", base=6.85, long_name="near-surface temperature"
    ),
    "a height of 2 m": lambda: field("air", "degK").assign_coords(height=2.0),
    "a level of 2 m, as NCEP-DOE": lambda: (
        field("air", long_name="Air temperature at 2 m")
        .expand_dims(level=[2.0])
        .assign_coords(level=("level", [2.0], {"units": "m"}))
    ),
    "a stale valid range": lambda: field(valid_range=np.float32([-50, 50])),
    "capitals, as MERRA": lambda: field("T2M"),
}


@pytest.mark.parametrize("layout", SAME_TEMPERATURE)
def test_layouts_give_the_same_values(add, layout):
    workspace = add(SAME_TEMPERATURE[layout]())
    found = workspace.read("reanalysis", "t2m", "reanalysis")
    np.testing.assert_allclose(found, field(), rtol=1e-6)
    assert (found["time"].values == field()["time"].values).all()


@pytest.mark.parametrize(
    ("name", "units", "stored", "attributes"),
    [
        ("pre", "mm/month", 58, {}),
        ("precip", "mm", 58, {}),
        ("precip", "mm/day", 2, {}),
        ("pr", "kg m-2 s-1", 2 / 86400, {}),
        ("prate", "Kg/m^2/s", 2 / 86400, {}),
        ("PRECT", "m/s", 2 / 86400e3, {}),
        ("precipitation", "mm/hr", 2 / 24, {}),
        ("tp", "m", 0.002, {"long_name": "Total precipitation"}),
        ("TPRAT_GDS0_SFC_S130", "mm/day", 2, {"long_name": "Total precipitation"}),
    ],
)
def test_rain_becomes_the_total_of_a_leap_february(add, name, units, stored, attributes):
    workspace = add(xr.full_like(field(name, units, **attributes), stored), "observed")
    assert value(workspace, "tp", "2000-02", "observed") == pytest.approx(58)


@pytest.mark.parametrize(
    ("levels", "units"), [([85000, 50000.00000001, 30000], "Pa"), ([850, 500, 300], "millibars")]
)
def test_levels_are_picked_and_the_rest_named(add, levels, units):
    heights = xr.concat([field("z", "m**2 s**-2", base=base) for base in (14000, 55000, 90000)], "plev")
    workspace = add(heights.assign_coords(plev=("plev", levels, {"units": units})))
    assert value(workspace, "z500", "2000-01") == pytest.approx(55003 / 9.80665)
    assert workspace.added.skipped == ["z at 300 hPa"]


def daily(units, days=65):
    array = xr.full_like(field("precip", units, months=days), 2)
    return array.assign_coords(time=pd.date_range("2000-01-01", periods=days))


@pytest.mark.parametrize("units", ["mm", "mm/day"])
def test_a_month_with_a_missing_day_is_missing(add, units):
    rain = daily(units)
    rain[40, 1, 1] = np.nan
    workspace = add(rain, "observed")
    assert [value(workspace, "tp", f"2000-0{month}", "observed") for month in (1, 2, 3)] == [62, 58, None]
    assert value(workspace, "tp", "2000-02", "observed", at=(21, 101)) is None
    assert workspace.added.notes == ["Where it lacks a day, a month is missing: 2000-03."]


def test_seasonal_means_are_told_by_their_bounds(add):
    rain = xr.full_like(field("pr", "mm/day", months=2), 2).assign_coords(
        time=pd.to_datetime(["2000-01", "2001-01"])
    )
    workspace = add(bounded(rain, ["1999-12", "2000-12"], ["2000-03", "2001-03"]), "observed")
    winter = {"season": Season.parse("DJF"), "at": (20, 100)}
    assert [workspace.peek("tp", "observed", year=year, **winter).value for year in (2000, 2001)] == [
        182,
        180,
    ]
    with pytest.raises(MeiyuError, match="whole seasons"):
        value(workspace, "tp", "2000-01", "observed")


def test_the_iri_gives_a_season_by_its_centre_and_width(add):
    workspace = add(timed(field(months=1), [486.5], units="months since 1960-01-01", pointwidth=3.0))
    assert (
        workspace.peek("t2m", "reanalysis", season=Season.parse("JJA"), year=2000, at=(20, 100)).value == 283
    )


def test_stations(add):
    coords = {
        "time": pd.date_range("2000-01", periods=2, freq="MS"),
        "wmo": ("site", np.array(["0071", "0008"], "S"), {"cf_role": "timeseries_id"}),
        "station_name": ("site", ["武汉", "Addis"]),
        "latitude": ("site", np.float32([30.6, 9.0])),
        "longitude": ("site", np.float32([114.1, 38.7])),
    }
    rain = xr.DataArray([[1.0, 2], [3, np.nan]], coords, ("site", "time"), "rr", {"units": "mm"})
    found = add(rain, "observed").read("observed", "tp", "stations")
    assert found.sel(station="0071").values.tolist() == [1, 2]
    assert (found["label"].values.tolist(), found["lat"].values.tolist()) == (["Addis", "武汉"], [9.0, 30.6])


def test_an_index(add):
    series = field("nino4", "degC", base=-3.5).isel(lat=0, lon=0, drop=True)
    assert add(series, "index").peek("nino4", "index", month=Month(2000, 2)).value == 0.5


def test_undeclared_codes_of_known_producers_are_missing(add):
    sst = field("sst", "C", base=10)
    sst[0, 0, 0], sst[1, 0, 0] = -1000, 9.96921e36
    workspace = add(sst)
    assert [value(workspace, "sst", f"2000-0{month}") for month in (1, 2, 3)] == [
        None,
        None,
        pytest.approx(288.15),
    ]


def test_a_gzipped_file(tmp_path):
    (tmp_path / "in.nc.gz").write_bytes(gzip.compress(save(tmp_path / "plain.nc", field()).read_bytes()))
    workspace = empty(tmp_path)
    workspace.add(tmp_path / "in.nc.gz", "reanalysis")
    assert value(workspace, "t2m", "2000-02") == FEBRUARY


def test_a_cmip_run_is_one_member_however_it_is_split(tmp_path):
    for variant in ("r1i1p1f1", "r2i1p1f1"):
        for number, array in enumerate(
            [field("tas"), field("tas", first="2000-04"), field("pr", "mm/day", base=1)]
        ):
            names = {"source_id": "MIROC6", "experiment_id": "historical", "variant_label": variant}
            save(tmp_path / "runs" / f"{variant}-{number}.nc", array.to_dataset().assign_attrs(names))
    workspace = empty(tmp_path)
    workspace.add(tmp_path / "runs", "simulation")
    assert workspace.members("miroc6") == ["historical-r1i1p1f1", "historical-r2i1p1f1"]
    assert workspace.read("simulation", "t2m", "miroc6", member="historical-r2i1p1f1").sizes["time"] == 6


def as_steps():
    """cfgrib's default: each step and valid time ends its month."""
    array = ensemble().rename(forecast_reference_time="time", forecastMonth="step")
    array = array.assign_coords(step=pd.to_timedelta([31, 61, 92], "D"))
    array["time"].attrs["standard_name"] = "forecast_reference_time"
    array = array.assign_coords(valid_time=(array["time"] + array["step"]).drop_attrs().variable)
    return array.assign_attrs(GRIB_paramId=167, GRIB_dataType="fcmean")


def as_valid_months(**extra):
    array = ensemble().squeeze("forecast_reference_time").rename(forecastMonth="time")
    return array.assign_coords(time=pd.date_range("2000-05", periods=3, freq="MS"), **extra)


SAME_FORECAST = {
    "C3S": ensemble,
    "C3S, lagged": lambda: ensemble().rename(forecast_reference_time="indexing_time"),
    "cfgrib's steps": as_steps,
    "cfgrib's valid times": lambda: as_steps().squeeze("time").swap_dims(step="valid_time").drop_vars("step"),
    "valid months": as_valid_months,
    "CF periods that begin each month": lambda: as_valid_months(
        forecast_period=("time", [0, 31, 61], {"units": "days"})
    ),
    "NMME": lambda: (
        ensemble("tref", "Kelvin")
        .rename(forecast_reference_time="S", forecastMonth="L", number="M")
        .assign_coords(
            S=("S", [484.0], {"units": "months since 1960-01-01", "calendar": "360"}),
            L=("L", [0.5, 1.5, 2.5], {"units": "months"}),
            M=[1.0, 2.0],
        )
    ),
    "leads from zero": lambda: (
        ensemble().rename(forecast_reference_time="init", forecastMonth="lead").assign_coords(lead=[0, 1, 2])
    ),
}


@pytest.mark.parametrize("layout", SAME_FORECAST)
def test_forecast_layouts_give_the_same_months(add, layout):
    found = add(SAME_FORECAST[layout](), "forecast").read_forecast("forecast", MAY)["t2m"]
    assert found["time"].dt.month.values.tolist() == [5, 6, 7]
    np.testing.assert_allclose(found, ensemble()[:, 0], rtol=1e-6)


def test_old_hindcasts_take_a_start_each_year(add):
    years = xr.concat([field(first=f"{year}-06", base=year - 1720) for year in (2000, 2001)], "time")
    workspace = add(years, "forecast", start="2000-05")
    assert workspace.starts("forecast") == [MAY, Month(2001, 5)]
    assert value(workspace, "t2m", "2001-06", "forecast", start=Month(2001, 5)) == 284


def by_cdo(end):
    summer = bounded(field(first="2000-07", months=1), ["2000-06"], [end])
    return summer.assign_attrs(history="cdo seasmean -selseas,JJA in.nc out.nc")


def test_a_season_from_cdo_with_true_bounds(add):
    assert [str(period) for period in add(by_cdo("2000-09")).holdings()[0].periods] == ["2000-06 to 2000-08"]


def curved():
    array = with_curved_names()
    return array.assign_coords(nav_lat=array["nav_lat"] + array["nav_lon"] / 100)


REFUSED = {
    "no units": (lambda: field(units=None), {}, "no units.*--units"),
    "unknown units": (lambda: field(units="furlongs"), {}, "furlongs"),
    "Celsius called K": (lambda: field(base=10), {}, "impossible"),
    "geopotential called metres": (lambda: field("z500", "m", base=55000), {}, "impossible"),
    "a code for missing": (lambda: field("pr", "mm", base=-999), {}, "impossible.*--missing"),
    "a flux called mm": (
        lambda: (field("pr", months=12, base=0) * 1e-5).assign_attrs(units="mm"),
        {"units": None},
        "looks wrong",
    ),
    "bare metres of rain": (lambda: field("pr", "m", base=-3), {}, "m/day or --units m/month"),
    "ERA5's hourly rain": (
        lambda: field("tp", "m", base=-3, long_name="Total precipitation", GRIB_stepType="accum"),
        {},
        "m/day or --units m/month",
    ),
    "six-hourly": (
        lambda: dated("2000-01-01 00:00", "2000-01-01 06:00", "2000-01-01 12:00"),
        {},
        "times a day",
    ),
    "local midnight in UTC": (
        lambda: dated("1999-12-31 16:00", "2000-01-31 16:00", "2000-02-29 16:00"),
        {},
        "zone",
    ),
    "seasons without bounds": (
        lambda: dated("2000-03", "2000-06", "2000-09"),
        {},
        "3 months apart.*--period",
    ),
    "CDO's bounds from stamps": (lambda: by_cdo("2000-08"), {}, "a month short"),
    "dekads": (lambda: dated("2000-01-01", "2000-01-11", "2000-01-21"), {}, "scattered days"),
    "one day": (lambda: dated("2000-01-05", "2000-01-06", "2000-01-07")[:1], {}, "single day"),
    "half months": (lambda: bounded(field(months=1), ["2000-01-01"], ["2000-01-16"]), {}, "whole months"),
    "a climatology": (
        lambda: timed(field(), [0, 31, 59], units="days since 2000-1-1", climatology="b"),
        {},
        "climatol",
    ),
    "no dates": (lambda: timed(field(), [1, 2, 3]), {}, "does not give dates"),
    "anomalies": (lambda: field("u850", "m/s", base=0, long_name="wind anomaly"), {}, "wind anomaly"),
    "a curved grid": (curved, {}, "curved"),
    "an unknown dimension": (lambda: field().expand_dims(scenario=2), {}, "'scenario' of 2"),
    "an ensemble": (lambda: field().expand_dims(number=[0, 1]), {}, "2 ensemble members"),
    "another level": (
        lambda: field("hgt", "m", base=5500).assign_coords(level=600),
        {"variable": "z500"},
        "600 hPa",
    ),
    "another quantity": (lambda: field("uwnd", "m/s", base=0), {"variable": "v850"}, "another quantity"),
    "no start": (field, {"role": "forecast"}, "--start"),
    "a later start": (field, {"role": "forecast", "start": "2000-02"}, "2000-01, which a seasonal"),
    "another start": (ensemble, {"role": "forecast", "start": "2000-04"}, "start 2000-05, not 2000-04"),
    "leads from one or zero": (
        lambda: ensemble().rename(forecastMonth="lead"),
        {"role": "forecast"},
        "lead 0 or",
    ),
    "a lagged member's own date": (
        lambda: ensemble(starts=["2000-04-25"]),
        {"role": "forecast"},
        "nominal start",
    ),
    "outside the domain": (lambda: ensemble(lons=[10, 11]), {"role": "forecast"}, "outside.*--whole"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_unclear_or_impossible_is_refused_by_name(add, case):
    make, options, cause = REFUSED[case]
    with pytest.raises(MeiyuError, match=f"in.nc: .*{cause}"):
        add(make(), **options)


def test_column_picks_among_unknown_variables(tmp_path):
    path = save(
        tmp_path / "in.nc", xr.merge([field("p", "mm/month", base=0), field("err", "mm/month", base=9)])
    )
    workspace = empty(tmp_path)
    with pytest.raises(MeiyuError, match=r"any of p, err.*--column"):
        workspace.add(path, "observed", variable="tp")
    workspace.add(path, "observed", variable="tp", column="p")
    assert value(workspace, "tp", "2000-01", "observed") == 3


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF3_64BIT", "NETCDF4"])
@pytest.mark.parametrize("lost", [8, 300])
def test_a_file_that_is_cut_short_is_refused(tmp_path, form, lost):
    packing = {"t2m": {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280, "_FillValue": -32767}}
    path = save(tmp_path / "in.nc", field(months=12), format=form, encoding=packing, unlimited_dims=["time"])
    workspace = empty(tmp_path)
    workspace.add(path, "reanalysis")
    assert value(workspace, "t2m", "2000-02") == pytest.approx(FEBRUARY)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(MeiyuError, match="cut short"):
        workspace.add(path, "reanalysis", replace=True)


@pytest.mark.parametrize(
    ("rows", "times", "cause"), [(100_000, 1, "over the limit"), (5000, 9000, "far more")]
)
def test_an_absurd_grid_is_refused_unread(tmp_path, rows, times, cause):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as dataset:
        for name, axis in (
            ("time", np.arange(times)),
            ("lat", np.linspace(0, 80, rows)),
            ("lon", np.linspace(0, 80, rows)),
        ):
            dataset.createDimension(name, axis.size)
            dataset.createVariable(name, "f8", (name,))[:] = axis
        dataset["time"].units = "months since 1000-01-01"
        dataset.createVariable("t2m", "f4", ("time", "lat", "lon"), chunksizes=(1, 100, 100)).units = "K"
    with pytest.raises(MeiyuError, match=cause):
        empty(tmp_path).add(tmp_path / "in.nc", "reanalysis")
