"""Real files against values worked out from their raw messages and arrays."""

import zipfile

import numpy as np
import pytest

from meiyu.cache.errors import MeiyuError
from meiyu.cache.months import Month, Season
from meiyu.cache.settings import Settings
from meiyu.cache.workspace import Workspace

# file, role, variable, place, start, month or season, value, options of add
ROWS = [
    ("nile/ecmwf51_hindcast_may.grib", "forecast", "tp", (10.5, 37.5), "1993-05", "JJA 1993", 1110.464, {}),
    ("nile/ecmwf51_forecast_202505.grib", "forecast", "tp", (10.5, 37.5), "2025-05", "JJA 2025", 1175.577,
     {}),
    ("nile/ukmo604_forecast_202505.grib", "forecast", "tp", (10.5, 37.5), "2025-05", "JJA 2025", 900.767, {}),
    ("nile/era5_tp_jja.grib", "observed", "tp", (10, 37), None, "1993-06", 289.478, {}),
    ("nile/era5_tp_jja.grib", "observed", "tp", (10, 37), None, "JJA 1993", 1023.905, {}),
    ("formats/ukmo14_lagged_t2m.grib", "forecast", "t2m", (45, 10), "2016-01", "2016-02", 276.0863, {}),
    ("formats/ukmo14_lagged_t2m.grib", "forecast", "t2m", (45, 10), "2016-02", "2016-02", 277.2795, {}),
    ("formats/seas5_new_layout.nc", "forecast", "t2m", (9, -75), "1997-05", "1997-06", 300.5714, {}),
    ("formats/seas5_old_layout.nc", "forecast", "tp", (55, -3), "1993-01", "1993-02", 88.298,
     {"source": "ecmwf-5", "start": "1993-01"}),
    ("formats/era5_new_layout.nc", "reanalysis", "t2m", (9, -75), None, "1997-06", 300.6362, {}),
    ("formats/era5_zip_member_tp.nc", "reanalysis", "tp", (23, 105), None, "2005-07", 267.672, {}),
    ("formats/era5_zip_member_t2m.nc", "reanalysis", "t2m", (23, 105), None, "2005-07", 298.3005, {}),
    ("formats/era5_old_layout_tp.nc", "observed", "tp", (47, 11), None, "1979-07", 144.993, {}),
    ("formats/ncep_hgt_levels.nc", "reanalysis", "z500", (30, 110), None, "2022-01", 5663.193, {}),
    ("formats/ncep_shum_levels.nc", "reanalysis", "q850", (30, 110), None, "2022-01", 0.003421532, {}),
    ("formats/cpt_grid.tsv", "forecast", "tp", (10.5, 37.5), "1993-05", "JJA 1993", 1108.83, {}),
    ("formats/cpt_stations.tsv", "observed", "tp", "9098", None, "JJAS 1981", 85.325, {}),
    ("formats/cpt_stations.tsv", "observed", "tp", "9097", None, "JJAS 1981", None, {}),
    ("formats/iri_months_since.nc", "forecast", "tp", (30.5, 105.5), "1998-09", "OND 1998", 119.889, {}),
    ("formats/sstoi.indices", "index", "nino4", None, None, "2015-06", 0.90, {}),
    ("china/nina4.data", "index", "nino4", None, None, "2015-06", 0.92, {}),
    ("formats/cpt_grid_cross_year.tsv", "forecast", "tp", (25, 90), "1982-11", "DJF 1983", 92.5784,
     {"units": "mm"}),
]  # fmt: skip


def around(folder, place):
    lat, lon = place if isinstance(place, tuple) else (0, 0)
    return Workspace.create(folder / "workspace", Settings(domain=(lat - 1, lat + 1, lon - 1, lon + 1)))


def peek(workspace, variable, role, place, when, start=None):
    season, _, year = when.rpartition(" ")
    period = {"season": Season.parse(season), "year": int(year)} if season else {"month": Month.parse(when)}
    where = {"station": place} if isinstance(place, str) else {"at": place}
    return workspace.peek(variable, role, start=start and Month.parse(start), **period, **where).value


@pytest.mark.parametrize("row", ROWS, ids=lambda row: f"{row[0]}-{row[4]}-{row[5]}")
def test_reference_value(real_data, tmp_path, row):
    file, role, variable, place, start, when, expected, options = row
    workspace = around(tmp_path, place)
    workspace.add(real_data / file, role, **options)
    # Tighter than a month's slip shows: that gives 1173.403 for 1175.577.
    wanted = None if expected is None else pytest.approx(expected, rel=1e-5)
    assert peek(workspace, variable, role, place, when, start) == wanted


def test_a_zip_named_nc_gives_both_its_files(real_data, tmp_path):
    with zipfile.ZipFile(tmp_path / "reply.nc", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("tp", "t2m"):
            archive.write(real_data / f"formats/era5_zip_member_{name}.nc", f"data_{name}.nc")
    workspace = around(tmp_path, (23, 105))
    workspace.add(tmp_path / "reply.nc", "reanalysis")
    assert peek(workspace, "tp", "reanalysis", (23, 105), "2005-07") == pytest.approx(267.672, rel=1e-5)
    assert peek(workspace, "t2m", "reanalysis", (23, 105), "2005-07") == pytest.approx(298.3005, rel=1e-6)


@pytest.mark.parametrize("adds", [[["02"], ["05"]], [["02", "05"]]])
def test_each_packed_file_keeps_its_own_packing(real_data, tmp_path, adds):
    workspace = around(tmp_path, (32, 108))
    for months in adds:
        workspace.add([real_data / f"formats/era5_packed_2019{month}.nc" for month in months], "reanalysis")
    found = [peek(workspace, "t2m", "reanalysis", (32, 108), f"2019-{month}") for month in ("02", "03", "05")]
    assert found == [pytest.approx(276.8447, rel=1e-6), None, pytest.approx(290.1120, rel=1e-6)]


@pytest.mark.parametrize(
    ("file", "role", "cause"),
    [
        ("formats/cpt_grid_cross_year.tsv", "forecast", "impossible.*--units"),
        ("formats/era5_level_missing.nc", "reanalysis", "no pressure level.*--variable"),
        ("formats/era5_not_monthly.grib", "reanalysis", "not monthly"),
        ("formats/seas5_old_layout.nc", "forecast", "--source.*--start"),
        ("formats/seas5_new_layout.nc", "reanalysis", "--as forecast"),
        ("nile/ecmwf51_forecast_202505.grib", "observed", "--as forecast"),
        ("china/ncep_z500.nc", "reanalysis", "--variable"),
    ],
)
def test_refusals(real_data, tmp_path, file, role, cause):
    workspace = around(tmp_path, (25, 90))
    with pytest.raises(MeiyuError, match=f"{file}: .*{cause}"):
        workspace.add(real_data / file, role)
    assert not workspace.holdings()


def test_the_nile_recipe_keeps_every_member(real_data, tmp_path):
    workspace = Workspace.create(tmp_path, Settings(domain=(10.5, 39.5, 10.5, 39.5), predictors=("tp",)))
    added = workspace.add(sorted(real_data.glob("nile/*_*cast_*.grib")), "forecast")
    assert [(item.source, item.starts) for item in added.items] == [("ecmwf-51", 25), ("ukmo-604", 1)]
    for system, year, members in (("ecmwf-51", 1993, 25), ("ecmwf-51", 2025, 51), ("ukmo-604", 2025, 60)):
        rain = workspace.read_forecast(system, Month(year, 5))["tp"]
        assert rain.shape == (members, 3, 30, 30)
        assert np.isfinite(rain).all()


def test_the_monsoon_recipe(real_data, tmp_path):
    workspace = Workspace.create(tmp_path, Settings())
    workspace.add(
        [*real_data.glob("monsoon/hadisst_*.nc"), real_data / "monsoon/erai_wind850_jjas.nc"], "reanalysis"
    )
    workspace.add(real_data / "monsoon/gpcp.nc", "observed")
    assert workspace.variables("reanalysis", "reanalysis") == ["sic", "sst", "u850", "v850"]
    wind = workspace.read("reanalysis", "u850", "reanalysis")
    assert (str(wind["time"].values[0])[:7], set(wind["months"].values)) == ("1979-06", {4})
    assert workspace.read("reanalysis", "sst", "reanalysis").shape == (376, 56, 180)
    assert workspace.read("observed", "tp", "gridded").shape == (463, 40, 144)
