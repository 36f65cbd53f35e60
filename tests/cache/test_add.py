"""What `add` keeps, how it joins files, and that it is all or nothing."""

import errno
import gzip
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xarray as xr
from support.fields import MAY, contents, empty, ensemble, field, save, value

from meiyu.cache.errors import Cancelled, MeiyuError, UsageError
from meiyu.cache.months import Month
from meiyu.cache.readers import archives
from meiyu.cache.workspace import Workspace

GLOBE = {"lats": np.arange(-90, 91, 10), "lons": np.arange(0, 360, 10)}


@pytest.fixture
def workspace(tmp_path):
    return empty(tmp_path)


@pytest.fixture
def add(workspace, tmp_path):
    def run(*arrays, role="reanalysis", **options):
        paths = [save(tmp_path / f"{number}.nc", array) for number, array in enumerate(arrays)]
        return workspace.add(paths, role, **options)

    return run


@pytest.mark.parametrize(
    ("make", "role"), [(field, "reanalysis"), (ensemble, "forecast"), (field, "simulation")]
)
@pytest.mark.parametrize("replace", [False, True])
def test_adding_again_changes_nothing(workspace, add, make, role, replace):
    add(make(), role=role)
    before = contents(workspace.root)
    assert not add(make(), role=role, replace=replace).changed
    assert contents(workspace.root) == before


def test_data_may_be_a_link_to_another_disk(tmp_path, workspace, add, monkeypatch):
    def refuse(source, target):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    (tmp_path / "scratch").mkdir()
    (workspace.root / "data").symlink_to(tmp_path / "scratch")
    monkeypatch.setattr(os, "rename", refuse)
    add(field())
    assert value(workspace, "t2m", "2000-01") == 283
    assert len(list(tmp_path.glob("scratch/*/*/*.nc"))) == 1


def test_a_new_month_rewrites_nothing(workspace, add):
    add(field())
    [first] = workspace.manifest.entries
    assert add(field(months=4)).items[0].state == "added"
    assert first in workspace.manifest.entries
    assert sorted(runs for entry in workspace.manifest.entries for runs in entry.holds) == [
        "2000-01..2000-03",
        "2000-04..2000-04",
    ]
    np.testing.assert_array_equal(workspace.read("reanalysis", "t2m", "reanalysis"), field(months=4))


def test_other_values_need_replace_which_spares_the_other_months(workspace, add):
    add(field())
    before, corrected = contents(workspace.root), field(first="2000-02", months=1, base=290)
    corrected[0, 1, 1] = np.nan
    with pytest.raises(MeiyuError, match=r"0\.nc: t2m for 2000-02 at 20,100 is 293 K.*holds 284.*--replace"):
        add(corrected)
    assert contents(workspace.root) == before
    assert add(corrected, replace=True).items[0].state == "replaced"
    assert [value(workspace, "t2m", f"2000-0{month}") for month in (1, 2, 3)] == [283, 293, 285]
    assert value(workspace, "t2m", "2000-02", at=(21, 101)) is None
    assert len(list(workspace.root.glob("data/*/*/*"))) == 1


@pytest.mark.parametrize("replace", [False, True])
def test_two_files_that_disagree_are_refused(add, replace):
    with pytest.raises(MeiyuError, match=r"0\.nc and .*1\.nc: .*given twice"):
        add(field(), field(base=281), replace=replace)


def test_one_bad_file_fails_the_whole_add(workspace, add):
    before = contents(workspace.root)
    with pytest.raises(MeiyuError, match=r"1\.nc"):
        add(field(), field("msl", "Pa"))
    assert contents(workspace.root) == before


@pytest.mark.parametrize("stage", ["Reading", "Storing"])
def test_cancelling_changes_nothing(workspace, add, stage):
    def cancel(step):
        if step.label.startswith(stage):
            raise Cancelled

    before = contents(workspace.root)
    with pytest.raises(Cancelled):
        add(field(), progress=cancel)
    assert contents(workspace.root) == before


def two_levels():
    winds = [
        ensemble("u", "m s**-1", base=base).expand_dims(pressure_level=[level])
        for level, base in ((850, 0), (200, 20))
    ]
    return xr.merge([xr.concat(winds, "pressure_level"), ensemble()])


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("split", ["variable", "pressure_level", "forecastMonth", "number", "lon"])
def test_a_split_forecast_becomes_the_same_file(tmp_path, workspace, add, split, together):
    whole = two_levels()
    reference = empty(tmp_path / "reference")
    reference.add(save(tmp_path / "whole.nc", whole), "forecast")
    parts = [whole["u"], whole["t2m"]]
    if split != "variable":
        cut = 2 if split == "lon" else 1
        parts = [whole.isel({split: slice(cut, None)}), whole.isel({split: slice(cut)})]
    for batch in [parts] if together else [[part] for part in parts]:
        add(*batch, role="forecast")
    assert len(workspace.manifest.entries) == 1
    assert workspace.fingerprint() == reference.fingerprint()


def test_absent_members_and_leads_are_nan(workspace, add):
    add(
        ensemble(members=(0, 1, 10)),
        ensemble("msl", "hPa", leads=(2,), members=(2, 10), base=1000),
        role="forecast",
    )
    found = workspace.read_forecast("forecast", MAY)
    assert np.isfinite(found["msl"][:, :, 0, 0]).values.tolist() == [
        [0, 0, 0],
        [0, 0, 0],
        [0, 1, 0],
        [0, 1, 0],
    ]
    assert value(workspace, "t2m", "2000-05", "forecast") == pytest.approx(284 + 11 / 6)


def test_members_that_pad_a_hindcast_are_dropped(workspace, add):
    padded = ensemble(starts=("2000-05", "2025-05"), members=range(4))
    padded[2:, 0] = np.nan
    add(padded, role="forecast")
    assert [holding.members for holding in workspace.holdings()] == [2, 4]


@pytest.mark.parametrize(
    "domain", [(0, 20, -20, 20), (0, 20, 160, 200), (0, 20, 160, -160), (0, 20, 340, 20)]
)
@pytest.mark.parametrize(("make", "role"), [(field, "reanalysis"), (ensemble, "forecast")])
def test_either_seam_and_either_order_give_the_same_files(tmp_path, domain, make, role):
    axes = [GLOBE["lons"], GLOBE["lons"] - 180, np.arange(0, 361, 10), np.roll(GLOBE["lons"], 5)]
    prints = set()
    for number, lons in enumerate(axes):
        workspace = empty(tmp_path / str(number), domain=domain, resolution=10)
        workspace.add(save(tmp_path / "in.nc", make(lats=GLOBE["lats"][:: (-1) ** number], lons=lons)), role)
        prints.add(workspace.fingerprint())
    assert len(prints) == 1
    if role == "forecast":
        found = workspace.read_forecast(role, MAY)["t2m"][0, 0] - 1
    else:
        found = workspace.read(role, "t2m", role, box=workspace.settings.domain)[0]
    assert found["lon"].values.tolist() == workspace.settings.lons.tolist()
    np.testing.assert_allclose(found, field(lats=[0, 10, 20], lons=workspace.settings.lons)[0], rtol=1e-6)


def test_what_is_cut_and_what_is_coarsened(workspace, add):
    fine = {"lats": np.arange(10.1, 30, 0.25), "lons": np.arange(90.1, 110, 0.25)}
    add(field(**fine), field("sst", **GLOBE))
    add(field("pr", "mm", **fine), role="observed")
    add(ensemble(**fine), ensemble("sst", **GLOBE), role="forecast")
    add(ensemble(**GLOBE), role="forecast", source="global", whole=True)
    assert {(held.source, held.variable): held.extent for held in workspace.holdings()} == {
        ("reanalysis", "t2m"): (11, 29, 91, 109),
        ("reanalysis", "sst"): (-90, 90, 0, 350),
        ("gridded", "tp"): (10.1, 29.85, 90.1, 109.85),
        ("forecast", "t2m"): (20, 23, 100, 104),
        ("forecast", "sst"): (20, 30, 100, 110),
        ("global", "t2m"): (-90, 90, 0, 350),
    }
    assert value(workspace, "t2m", "2000-01", at=(15, 95)) == pytest.approx(282.45)
    both = workspace.read_forecast("forecast", MAY)
    np.testing.assert_allclose(both["sst"], both["t2m"], rtol=1e-6)
    assert workspace.read_forecast("global", MAY).sizes["lon"] == 2
    assert workspace.read_forecast("global", MAY, whole=True).sizes["lon"] == 36


def test_settings_can_keep_a_variable_whole(tmp_path):
    workspace = empty(tmp_path, whole_forecasts=("sst",))
    workspace.add(
        save(tmp_path / "in.nc", xr.merge([ensemble(**GLOBE), ensemble("sst", **GLOBE)])), "forecast"
    )
    assert {held.variable: held.shape for held in workspace.holdings()} == {"sst": (19, 36), "t2m": (2, 2)}


def test_the_monsoon_s_system_is_kept_whole(tmp_path):
    workspace = empty(tmp_path, monsoon={"system": "chosen"})
    for source in ("chosen", "other"):
        workspace.add(save(tmp_path / "in.nc", ensemble("sst", **GLOBE)), "forecast", source=source)
    assert [held.shape for held in workspace.holdings()] == [(19, 36), (2, 2)]


def test_two_products_are_never_spliced(workspace, add):
    add(field())
    finer = field(first="2000-04", lats=np.arange(20, 23.1, 0.5), lons=np.arange(100, 104.1, 0.5))
    with pytest.raises(MeiyuError, match=r"spliced.*--source"):
        add(finer)
    with pytest.raises(MeiyuError, match="does not fit"):
        add(field(first="2000-04", lons=np.arange(100.5, 105)))
    assert "[sources]" in add(finer, source="ERA5").notes[0]
    with pytest.raises(MeiyuError, match="era5 and reanalysis"):
        workspace.source_for("reanalysis", "t2m")
    settings = workspace.root / "meiyu.toml"
    settings.write_text(settings.read_text().replace("# bridge = {}", 'bridge = { reanalysis = "era5" }'))
    assert workspace.changed()
    assert Workspace(workspace.root).source_for("reanalysis", "t2m") == "era5"


def test_replace_may_change_the_grid_only_of_all_the_months(workspace, add):
    add(field())
    with pytest.raises(MeiyuError, match="all the months at once"):
        add(field(months=2, lons=np.arange(100.5, 105)), replace=True)
    add(field(lons=np.arange(100.5, 105)), replace=True)
    assert workspace.read("reanalysis", "t2m", "reanalysis")["lon"][0] == 100.5


def stations(workspace, *rows, **options):
    path = workspace.root.parent / "rain.csv"
    path.write_text("\n".join(["station,lat,lon,year,month,precip_mm", *rows]))
    return workspace.add(path, "observed", **options)


def test_stations_join_and_a_correction_touches_only_its_rows(workspace):
    stations(workspace, "b,21,101,2000,1,1", "b,21,101,2000,2,2")
    stations(workspace, "a,20,100,2000,1,3", "a,20,100,2000,2,4", "a,20,100,2000,3,5")
    stations(workspace, "a,20,100,2000,1,30", "b,21,101,2000,2,-999", replace=True)
    np.testing.assert_array_equal(
        workspace.read("observed", "tp", "stations"), [[30, 1], [4, np.nan], [5, np.nan]]
    )


def test_a_station_moves_far_only_with_replace(workspace):
    stations(workspace, "a,20,100,2000,1,3")
    with pytest.raises(MeiyuError, match="station a lies at 30,100"):
        stations(workspace, "a,30,100,2000,1,3")
    stations(workspace, "a,30,100,2000,1,3", replace=True)
    assert workspace.read("observed", "tp", "stations")["lat"].values.tolist() == [30]


def test_stations_serve_the_bridge_and_a_grid_the_monsoon(workspace, add):
    stations(workspace, "a,20,100,2000,1,3")
    add(field("pr", "mm"), role="observed")
    assert [workspace.source_for("observed", "tp", job) for job in ("bridge", "monsoon")] == [
        "stations",
        "gridded",
    ]


def test_cached_files_open_as_cf(workspace, add):
    add(ensemble("tprate", "mm/day", base=0), role="forecast")
    stations(workspace, "武汉,20,100,2000,1,3")
    forecast, observed = (
        xr.load_dataset(workspace.root / entry.path) for entry in workspace.manifest.entries
    )
    assert forecast["tp"].dims == ("time", "member", "lat", "lon")
    assert (forecast["tp"].units, float(forecast["tp"][1, 0, 0, 0])) == ("mm", 150)
    assert [str(edge)[:10] for edge in forecast["time_bnds"].values[1]] == ["2000-06-01", "2000-07-01"]
    assert observed["tp"]["station_id"].values.tolist() == ["武汉"]


def test_a_reader_is_told_when_its_files_were_replaced(workspace, add):
    add(field())
    reader = Workspace(workspace.root)
    add(field(base=281), replace=True)
    with pytest.raises(MeiyuError, match="Another process changed"):
        reader.read("reanalysis", "t2m", "reanalysis")


def test_threads_may_read_and_add_at_once(tmp_path, workspace, add):
    add(field())
    paths = [save(tmp_path / f"{year}.nc", ensemble(starts=[f"{year}-05"])) for year in range(2000, 2006)]

    def work(path):
        own = Workspace(workspace.root)
        own.add(path, "forecast")
        return [float(own.read("reanalysis", "t2m", "reanalysis")[0, 0, 0]) for _ in range(5)]

    with ThreadPoolExecutor(6) as pool:
        assert set(np.ravel(list(pool.map(work, paths)))) == {283}
    assert Workspace(workspace.root).starts("forecast") == [Month(year, 5) for year in range(2000, 2006)]


@pytest.mark.parametrize("name", ["../up", "/tmp/x", "a b", "[red]x", "\x1b[2J", "..", "=SUM(1)", "a\n"])
def test_a_source_cannot_be_a_path_or_markup(add, name):
    with pytest.raises(UsageError, match="cannot name a source"):
        add(field(), source=name)


def test_names_in_archives_and_files_stay_inside_the_workspace(tmp_path, workspace):
    run = field().to_dataset().assign_attrs(source_id="../../model", variant_label="../../../r1")
    with zipfile.ZipFile(tmp_path / "in.zip", "w") as archive:
        archive.writestr("../../../escaped.nc", save(tmp_path / "run.nc", run).read_bytes())
        archive.writestr("__MACOSX/._escaped.nc", b"\0")
    workspace.add(tmp_path / "in.zip", "simulation")
    assert workspace.members("model") == ["../../../r1"]
    assert workspace.manifest.entries[0].path.startswith("data/simulation/model/r1_t2m_")
    assert {path.name for path in tmp_path.iterdir()} == {"workspace", "in.zip", "run.nc"}


def test_files_of_one_name_in_two_folders_are_two_members(tmp_path, workspace):
    for run, base in (("a", 280), ("b", 281)):
        save(tmp_path / "runs" / run / "out.nc", field(base=base))
    (tmp_path / "runs" / "README.txt").write_text("Two runs.")
    workspace.add(tmp_path / "runs", "simulation")
    assert workspace.members("simulation") == ["a-out", "b-out"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (b"<html>404</html>", "web page"),
        (b"PK\x03\x04 cut", "cannot be unpacked"),
        (b"\x1f\x8b cut", "cannot be unpacked"),
        (b"BZh9 cut short here", "cannot be unpacked"),
        (b"\x89HDF\r\n\x1a\n cut", "damaged"),
        (b"GRIB cut", "damaged"),
    ],
)
def test_a_broken_file_is_refused_by_name(tmp_path, workspace, content, cause):
    if content is not None:
        (tmp_path / "bad.nc").write_bytes(content)
    with pytest.raises(MeiyuError, match=f"bad.nc: .*{cause}"):
        workspace.add(tmp_path / "bad.nc", "reanalysis")


@pytest.mark.parametrize("inner", ["zip", "gz"])
def test_an_archive_in_an_archive_is_named_as_one(tmp_path, workspace, inner):
    content = save(tmp_path / "t2m.nc", field()).read_bytes()
    with zipfile.ZipFile(tmp_path / "inner.zip", "w") as archive:
        archive.writestr("t2m.nc", content)
    (tmp_path / "inner.gz").write_bytes(gzip.compress(content))
    with zipfile.ZipFile(tmp_path / "outer.zip", "w") as archive:
        archive.write(tmp_path / f"inner.{inner}", f"inner.{inner}")
    with pytest.raises(MeiyuError, match=f"outer.zip/inner.{inner}: it is an archive inside an archive"):
        workspace.add(tmp_path / "outer.zip", "reanalysis")


def test_a_table_that_begins_like_a_zip_is_a_table(tmp_path, workspace):
    (tmp_path / "rain.csv").write_text("PK rainfall\nstation,lat,lon,year,month,rain\na,20,100,2000,1,3\n")
    workspace.add(tmp_path / "rain.csv", "observed")
    assert value(workspace, "tp", "2000-01", "observed") == 3


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_an_archive_that_expands_hugely_is_refused(tmp_path, workspace, monkeypatch, kind):
    monkeypatch.setattr(archives, "ALWAYS_UNPACKED_BYTES", 2**20)
    path = tmp_path / f"bomb.{kind}"
    if kind == "gz":
        path.write_bytes(gzip.compress(bytes(2**23)))
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("zeros.nc", bytes(2**23))
    with pytest.raises(MeiyuError, match="expands over 200 times"):
        workspace.add(path, "reanalysis")
