"""Seasons, units and regridding: what must hold for any input."""

import calendar

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import RegularGridInterpolator

from meiyu.cache.grids import to_grid, to_points, window
from meiyu.cache.months import Season
from meiyu.cache.seasonal import Period, by_season
from meiyu.cache.store.manifest import format_runs, parse_runs
from meiyu.cache.units import conversion
from meiyu.cache.variables import VARIABLES, identify

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
seasons = st.builds(Season, st.integers(1, 12), st.integers(1, 12))
seeds = st.integers(0, 2**16)


def monthly(name, seed):
    times = pd.date_range("1999-01", "2001-12", freq="MS")
    return xr.DataArray(np.random.default_rng(seed).random((2, 36)), {"time": times}, ("place", "time"), name)


@quick
@given(seasons, seeds)
def test_a_season_is_the_total_of_rain_and_the_daily_mean_of_the_rest(season, seed):
    rain, warmth = monthly("tp", seed), monthly("t2m", seed)
    totals, means = by_season(rain, season), by_season(warmth, season)
    assert (
        totals["year"].values.tolist() == [2000, 2001]
        if season.last < season.first
        else totals.sizes["year"] == 3
    )
    for year in totals["year"].values:
        months = season.months(int(year))
        values = rain.values[:, [(month.year - 1999) * 12 + month.month - 1 for month in months]]
        days = np.repeat(values, [calendar.monthrange(*month)[1] for month in months], axis=1)
        np.testing.assert_allclose(totals.sel(year=year), values.sum(axis=1))
        np.testing.assert_allclose(means.sel(year=year), days.mean(axis=1))


@quick
@given(seasons, st.integers(0, 11))
def test_a_missing_month_spoils_only_its_own_season(season, position):
    rain, gap = monthly("tp", 0), season.months(2000)[position % season.length]
    row = (gap.year - 1999) * 12 + gap.month - 1
    assert 2000 not in by_season(rain.drop_isel(time=row), season)["year"]
    rain[0, row] = np.nan
    totals = by_season(rain, season)
    assert np.isnan(totals).sum() == 1
    assert np.isnan(totals.sel(year=2000)[0])


def test_a_stored_season_serves_itself_and_no_other():
    wind = monthly("u850", 0)[:, [5, 17]].assign_coords(months=("time", [4, 4]))
    np.testing.assert_array_equal(by_season(wind, Season.parse("JJAS")), wind)
    assert [by_season(wind, Season.parse(name)).sizes["year"] for name in ("JJA", "Jun")] == [0, 0]


@quick
@given(st.sets(st.builds(Period, st.integers(-20, 20), st.sampled_from([1, 1, 1, 3])), max_size=30))
def test_the_manifest_keeps_any_set_of_periods(periods):
    assert sorted(parse_runs(format_runs(periods))) == sorted(periods)


@quick
@given(
    st.sampled_from(
        [("mm", 1), ("Millimeters", 1), ("m", 1000), ("kg m**-2", 1), ("kg/m^2", 1), ("inches", 25.4)]
    ),
    st.sampled_from([("s", 86400), ("second", 86400), ("hr", 24), ("day", 1), ("d", 1), ("Day", 1)]),
    st.sampled_from(
        ["{}/{}", "{} {}-1", "{} {}**-1", "{} {}^-1", "{} per {}", " {} / {} ", "({}/{})", "{}.{}-1"]
    ),
)
def test_any_spelling_of_a_rain_rate(depth, time, form):
    scale, offset, per = conversion(VARIABLES["tp"], form.format(depth[0], time[0]))
    assert (scale, offset, per) == (pytest.approx(depth[1] * time[1]), 0, "day")


@pytest.mark.parametrize(
    ("name", "units", "stated", "ours"),
    [
        ("z500", "m**2 s**-2", 9.80665, 1),
        ("z500", "dam", 588, 5880),
        ("q850", "grams/kg", 3, 0.003),
        ("msl", "millibars", 1013, 101300),
        ("sst", "degC", -1.8, 271.35),
        ("t2m", "°F", 212, 373.15),
        ("nino4", "degC", 1, 1),
        ("sic", "(0 - 1)", 0.5, 0.5),
        ("sic", "%", 50, 0.5),
        ("sd", "m of water equivalent", 2, 2),
        ("sd", "kg/m^2", 2, 0.002),
        ("swvl1", "m**3 m**-3", 0.3, 0.3),
        ("u850", "knots", 3600, 1852),
        ("u850", "ms-1", 1, 1),
        ("t2m", "Celsius_scale", 0, 273.15),
        ("tp", "kgm-2s-1", 1, 86400),
        ("tp", "0.1mm", 25, 2.5),
    ],
)
def test_units_by_hand(name, units, stated, ours):
    scale, offset, _ = conversion(VARIABLES[name], units)
    assert stated * scale + offset == pytest.approx(ours)


def test_every_variable_reads_its_own_name_and_units():
    for name, variable in VARIABLES.items():
        assert identify(name.upper()) == name
        assert conversion(variable, variable.units) == (1, 0, None)


def globe(seed, west):
    lats, lons = np.arange(-80.0, 81, 20), np.arange(west, west + 360, 30.0)
    values = np.random.default_rng(seed).random((9, 12)).astype("f4")
    return xr.DataArray(values, {"lat": lats, "lon": lons}, ("lat", "lon"))


@quick
@given(seeds, st.sampled_from([0, -180, 15, -165]), st.sampled_from([-360, 0, 360]))
def test_interpolation_is_scipy_s_on_the_wrapped_globe(seed, west, turn):
    array = globe(seed, west)
    random = np.random.default_rng(seed)
    lats, lons = random.uniform(-90, 90, 20), random.uniform(west, west + 360, 20)
    axes = array["lat"].values, np.append(array["lon"], west + 360)
    oracle = RegularGridInterpolator(axes, np.c_[array, array[:, 0]], bounds_error=False)
    np.testing.assert_allclose(to_points(array, lats, lons + turn), oracle((lats, lons)), atol=1e-5)
    np.testing.assert_allclose(
        to_grid(array[::-1], lats, lons + turn), oracle((lats[:, None], lons)), atol=1e-5
    )


@quick
@given(st.integers(1, 7), st.integers(0, 11))
def test_a_gap_is_never_filled_and_spares_the_lines_beside_it(row, column):
    array = globe(0, 0)
    array[row, column] = np.nan
    finer = to_grid(array, np.arange(-80.0, 81, 10), np.arange(0, 360, 15.0))
    np.testing.assert_array_equal(finer[::2, ::2], array)
    assert np.isnan(finer).sum() == 9


def test_a_regional_grid_does_not_wrap_and_the_same_grid_is_not_copied():
    array = globe(0, 0)[:, :11]
    assert np.isnan(to_points(array, [0, 0, 0], [300, 315, -0.01])).values.tolist() == [False, True, True]
    assert np.shares_memory(to_grid(array, array["lat"], array["lon"]).values, array.values)


@quick
@given(st.floats(-360, 360), st.floats(0, 300))
def test_a_window_loses_nothing_inside_it(west, width):
    array = globe(0, 0)
    columns, lons = window(array["lon"].values, west, west + width, circular=True)
    inside = np.linspace(west, west + width, 7)
    cut = array[:, columns].assign_coords(lon=lons)
    np.testing.assert_allclose(to_grid(cut, [0], inside), to_grid(array, [0], inside), atol=1e-4)
    assert lons.size <= width / 30 + 3
