"""GRIB layouts for which no real file is at hand, made with ecCodes from real messages."""

import numpy as np
import pytest
from support.fields import empty, field, save

from meiyu.cache.errors import MeiyuError
from meiyu.cache.months import Month
from meiyu.cache.readers.piece import Request

eccodes = pytest.importorskip("eccodes")
START = Month(2025, 5)
NILE = (10.5, 39.5, 10.5, 39.5)


def messages(path):
    with path.open("rb") as file:
        while handle := eccodes.codes_grib_new_from_file(file):
            yield handle
            eccodes.codes_release(handle)


def edited(handle, values=None, **keys):
    clone = eccodes.codes_clone(handle)
    for key, item in keys.items():
        eccodes.codes_set(clone, key, item)
    if values is not None:
        eccodes.codes_set_values(clone, np.ravel(values).astype(float))
    content = eccodes.codes_get_message(clone)
    eccodes.codes_release(clone)
    return content


@pytest.fixture
def forecast(real_data):
    """The first message of a real forecast: June from May 2025, member 0, 30 x 30, north to south."""
    handles = messages(real_data / "nile/ecmwf51_forecast_202505.grib")
    yield next(handles)
    handles.close()


def added(tmp_path, contents, role="forecast", domain=NILE):
    tmp_path.mkdir(exist_ok=True)
    (tmp_path / "in.grib").write_bytes(b"".join(contents))
    workspace = empty(tmp_path, domain=domain)
    workspace.added = workspace.add(tmp_path / "in.grib", role)
    return workspace


@pytest.mark.parametrize(
    "file", ["nile/ecmwf51_forecast_202505", "nile/ukmo604_forecast_202505", "formats/ukmo14_lagged_t2m"]
)
def test_the_shortcut_equals_eccodes_to_the_bit(real_data, file):
    from meiyu.cache.readers.grib import read

    path = real_data / f"{file}.grib"
    found = {
        (piece.start.month, Month.from_serial(piece.months[0]).month, int(member)): values.ravel()
        for piece in read(path, Request("forecast"))
        for member, values in zip(piece.members, piece.values, strict=True)
    }
    for handle in messages(path):
        start = eccodes.codes_get(handle, "indexingDate" if "ukmo" in file else "dataDate") // 100 % 100
        key = start, eccodes.codes_get(handle, "verifyingMonth") % 100, eccodes.codes_get(handle, "number")
        np.testing.assert_array_equal(found.pop(key), eccodes.codes_get_values(handle).astype("f4"))
    assert not found


@pytest.mark.parametrize("bits", [8, 12, 16, 24])
def test_pressure_levels(tmp_path, forecast, bits):
    ramp = np.linspace(0, 1, 900)
    fields = {("z", 500): 55000 + ramp, ("u", 850): ramp - 7, ("t", 50): 210 + ramp, ("u", 300): ramp}
    contents = [
        edited(
            forecast,
            values + member,
            bitsPerValue=bits,
            typeOfLevel="isobaricInhPa",
            level=level,
            shortName=name,
            number=member,
        )
        for member in (0, 1)
        for (name, level), values in fields.items()
    ]
    workspace = added(tmp_path, contents)
    corner = workspace.read_forecast("ecmwf-51", START).isel(member=1, time=0).sel(lat=10.5, lon=39.5)
    expected = {"t50": 212, "u850": -5, "z500": 55002 / 9.80665}
    assert {name: float(item) for name, item in corner.items()} == pytest.approx(expected, abs=0.01)
    assert workspace.added.skipped == ["u at 300 hPa"]


def test_the_monsoon_s_surface_fields_keep_their_gaps(tmp_path, forecast):
    typical = {"sst": 300, "ci": 0.5, "sd": 0.25, "swvl1": 0.25, "stl1": 290}
    contents = [
        edited(forecast, np.r_[9999, np.full(899, number)], shortName=name, bitmapPresent=1)
        for name, number in typical.items()
    ]
    north = added(tmp_path, contents).read_forecast("ecmwf-51", START).isel(member=0, time=0, lat=-1)
    assert {name: float(row[1]) for name, row in north.items()} == {
        name.replace("ci", "sic"): number for name, number in typical.items()
    }
    assert all(np.isnan(row[0]) for row in north.values())


def test_one_field_in_every_format_and_order(tmp_path, forecast):
    lats, lons = np.arange(10.5, 40), np.arange(-14.5, 15)
    rain = field("pr", "mm/day", first="2025-06", months=1, base=0, lats=lats, lons=lons)
    rate = rain.values[0] / 86400e3

    def west(degrees):
        return {"longitudeOfFirstGridPointInDegrees": degrees, "longitudeOfLastGridPointInDegrees": 14.5}

    northward = {
        "jScansPositively": 1,
        "latitudeOfFirstGridPointInDegrees": 10.5,
        "latitudeOfLastGridPointInDegrees": 39.5,
    }
    westward = {
        "iScansNegatively": 1,
        "longitudeOfFirstGridPointInDegrees": 14.5,
        "longitudeOfLastGridPointInDegrees": -14.5,
    }
    gribs = [
        edited(forecast, rate[::-1], **west(-14.5)),
        edited(forecast, rate[::-1], **west(345.5)),
        edited(forecast, rate, **west(-14.5), **northward),
        edited(forecast, rate[::-1, ::-1], **westward),
        edited(forecast, rate[::-1].T, **west(-14.5), jPointsAreConsecutive=1),
    ]
    rows = ["\t".join(map(str, [lat, *row])) for lat, row in zip(lats, rain.values[0], strict=True)]
    tags = (
        "cpt:field=prec, cpt:S=2025-05-01T00:00, cpt:T=2025-06, cpt:nrow=30, cpt:ncol=30, cpt:row=Y,"
        " cpt:col=X, cpt:units=mm/day"
    )
    header = [
        "xmlns:cpt=http://iri.columbia.edu/CPT/v10/",
        "cpt:nfields=1",
        tags,
        "\t".join(map(str, ["", *lons])),
    ]
    (tmp_path / "rain.tsv").write_text("\n".join([*header, *rows[::-1], ""]))
    paths = [
        tmp_path / "rain.tsv",
        save(tmp_path / "rain.nc", rain.assign_coords(lon=lons % 360).sortby("lon")),
    ]
    for number, content in enumerate(gribs):
        paths.append(tmp_path / f"{number}.grib")
        paths[-1].write_bytes(content)
    workspace = empty(tmp_path, domain=(10.5, 39.5, -14.5, 14.5))
    for path in paths:
        workspace.add(path, "forecast", source=path.name, start=START)
        found = workspace.read_forecast(path.name, START)["tp"]
        np.testing.assert_allclose(found[0], 30 * rain, rtol=1e-4, err_msg=path.name)
        assert found["lon"].values.tolist() == lons.tolist()


def test_an_ensemble_s_spread_is_no_member(tmp_path, forecast):
    workspace = added(tmp_path, [edited(forecast), edited(forecast, type="fcstdev", number=1)])
    assert (workspace.holdings()[0].members, workspace.added.skipped) == (1, ["tprate (fcstdev)"])


def test_two_systems_cannot_share_a_source(tmp_path, forecast):
    (tmp_path / "in.grib").write_bytes(edited(forecast) + edited(forecast, system=5, number=1))
    with pytest.raises(MeiyuError, match="cannot be one source"):
        empty(tmp_path, domain=NILE).add(tmp_path / "in.grib", "forecast", source="both")


@pytest.mark.parametrize("damage", ["cut", "cut in a marker", "first marker", "middle marker", "section"])
def test_a_lost_message_is_noticed(tmp_path, forecast, damage):
    first, second, third = (edited(forecast, number=member) for member in range(3))
    contents = {
        "cut": [first, second[:-100]],
        "cut in a marker": [first, second[:2]],
        "section": [first[:88] + b"\xff" + first[89:]],
        "first marker": [b"GRIC" + first[4:], second],
        "middle marker": [first, b"GRIC" + second[4:], third],
    }
    with pytest.raises(MeiyuError, match=r"in\.grib: .*(damaged|neither)"):
        added(tmp_path, contents[damage])


GRIB2 = {"productDefinitionTemplateNumber": 8, "stepType": "avg", "stepRange": "0-696"}
GRIB1 = {
    "centre": "kwbc",
    "table2Version": 2,
    "indicatorOfParameter": 59,
    "timeRangeIndicator": 113,
    "P2": 6,
    "numberIncludedInAverage": 116,
}


def february(sample, value=2 / 86400, **keys):
    handle = eccodes.codes_grib_new_from_samples(f"regular_ll_{sample}")
    values = np.full(eccodes.codes_get(handle, "numberOfPoints"), value)
    return edited(handle, values, dataDate=20000201, dataTime=0, **keys)


def in_february(workspace, name, role):
    return workspace.peek(name, role, month=Month(2000, 2), at=(20, 20)).value


@pytest.mark.parametrize(
    ("sample", "keys"), [("sfc_grib2", GRIB2 | {"shortName": "prate"}), ("sfc_grib1", GRIB1)]
)
def test_other_centres_monthly_rain_in_a_folder_of_any_name(tmp_path, sample, keys):
    workspace = added(tmp_path / "降水", [february(sample, **keys)], "observed")
    assert in_february(workspace, "tp", "observed") == pytest.approx(58)


def test_a_mean_in_grib_2_is_kept_and_its_spread_is_not(tmp_path):
    wind = {"shortName": "u", "level": 850}
    spread = GRIB2 | {"productDefinitionTemplateNumber": 12, "derivedForecast": 4}
    contents = [february("pl_grib2", 7, **GRIB2, **wind), february("pl_grib2", 1, **spread, **wind)]
    assert in_february(added(tmp_path, contents, "reanalysis"), "u850", "reanalysis") == 7


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"timeRangeIndicator": 118}, "not monthly means"),
        ({"numberIncludedInAverage": 360}, "not monthly means"),
        ({"indicatorOfParameter": 61}, "how many hours"),
    ],
    ids=["a variance", "a season", "a mean of six-hour totals"],
)
def test_other_statistics_are_not_a_months_rain(tmp_path, keys, cause):
    with pytest.raises(MeiyuError, match=cause):
        added(tmp_path, [february("sfc_grib1", **GRIB1 | keys)], "observed")


def test_a_second_field_in_a_message_is_not_lost(tmp_path):
    both = eccodes.codes_grib_multi_new()
    for name in "uv":
        content = february("pl_grib2", **GRIB2, shortName=name, level=850)
        eccodes.codes_grib_multi_append(eccodes.codes_new_from_message(content), 4, both)
    with (tmp_path / "winds.grib").open("wb") as file:
        eccodes.codes_grib_multi_write(both, file)
    eccodes.codes_grib_multi_support_off()
    with pytest.raises(MeiyuError, match="several fields each"):
        empty(tmp_path).add(tmp_path / "winds.grib", "reanalysis")
