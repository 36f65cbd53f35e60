"""Real text files through `add` and `peek`, against values read from them by other means."""

import pytest
from support.tables import cma_month

from meiyu.cache.errors import MeiyuError
from meiyu.cache.months import Month, Season
from meiyu.cache.settings import Settings
from meiyu.cache.workspace import Workspace


def new(folder, domain=(10.5, 39.5, 10.5, 39.5)):
    return Workspace.create(folder / "workspace", Settings.checked(domain=domain, predictors=("tp",)))


def season(workspace, role, name, year, **where):
    return workspace.peek("tp", role, season=Season.parse(name), year=year, **where).value


def test_cpt_grid(tmp_path, real_data):
    workspace = new(tmp_path)
    workspace.add(real_data / "formats/cpt_grid.tsv", "forecast")
    value = season(workspace, "forecast", "JJA", 1993, at=(10.5, 37.5), start=Month(1993, 5))
    assert value == pytest.approx(1108.83, rel=1e-4)


def test_cpt_stations(tmp_path, real_data):
    workspace = new(tmp_path)
    workspace.add(real_data / "formats/cpt_stations.tsv", "observed")
    assert season(workspace, "observed", "JJAS", 1981, station="9098") == pytest.approx(85.325, rel=1e-4)
    assert season(workspace, "observed", "JJAS", 1981, station="9097") is None


def test_cpt_totals_labelled_as_rates_are_refused_until_the_unit_is_given(tmp_path, real_data):
    workspace, path = new(tmp_path, (15, 35, 80, 100)), real_data / "formats/cpt_grid_cross_year.tsv"
    with pytest.raises(MeiyuError, match=r"impossible.*--units"):
        workspace.add(path, "forecast")
    workspace.add(path, "forecast", units="mm")
    value = season(workspace, "forecast", "DJF", 1983, at=(25, 90), start=Month(1982, 11))
    assert value == pytest.approx(92.5784, rel=1e-4)


@pytest.mark.parametrize(("name", "expected"), [("formats/sstoi.indices", 0.90), ("china/nina4.data", 0.92)])
def test_indices(tmp_path, real_data, name, expected):
    workspace = new(tmp_path)
    workspace.add(real_data / name, "index")
    assert workspace.peek("nino4", "index", month=Month(2015, 6)).value == pytest.approx(expected, rel=1e-4)


def test_a_folder_of_cma_months_becomes_millimetres(tmp_path):
    workspace, folder = new(tmp_path), tmp_path / "cma"
    folder.mkdir()
    for month, days in ((6, 30), (7, 31), (8, 31)):
        text = cma_month([15] * days, month=month, place=f"525{month} 12231")
        (folder / f"SURF_CLI_CHN_MUL_DAY-PRE-13011-2001{month:02d}.TXT").write_text(text)
    workspace.add(folder, "observed")
    assert season(workspace, "observed", "JJA", 2001, station="50136") == pytest.approx(138)


def test_a_later_table_needs_no_coordinates_and_a_part_month_erases_nothing(tmp_path):
    workspace, path = new(tmp_path), tmp_path / "rain.csv"
    path.write_text("station,lat,lon,year,month,rain\n007,30,110,2001,1,50\n")
    workspace.add(path, "observed")
    path.write_text(
        "station,date,rain\n007,2001-01-31,4\n" + "".join(f"007,2001-02-{d},1\n" for d in range(1, 29))
    )
    workspace.add(path, "observed", replace=True)
    months = [workspace.peek("tp", "observed", month=Month(2001, n), station="007").value for n in (1, 2)]
    assert months == [50, 28]
