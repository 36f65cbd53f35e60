"""Each format's own rules, on made-up results."""

import base64
import csv
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import netCDF4
import numpy as np
import pytest
import xarray as xr
from markdown_it import MarkdownIt
from support import made_up

from meiyu.cache.settings import Settings
from meiyu.tui.drawing import scales
from meiyu.tui.drawing.layers import Field, Points
from meiyu.tui.drawing.maps import Map
from meiyu.tui.drawing.sheet import Sheet, facts
from meiyu.tui.report import write_page
from meiyu.tui.report.figures.canvas import charts
from meiyu.tui.report.figures.layers import colouring
from meiyu.tui.report.figures.maps import map_figure
from meiyu.tui.report.netcdf import write_netcdf
from meiyu.tui.report.page import Callout, Folded, Note, Page, Picture, Section
from meiyu.tui.report.provenance import Provenance
from meiyu.tui.report.sections import outlook
from meiyu.tui.report.spreadsheet import write_rows

NAMES = [
    "<script>alert(1)</script>",
    '"><img src=x>',
    r"$\frac{a$ and $b$",
    "a|b *c* `d` [e](f) _g_ &amp;",
    "1. # - 武汉",
    "---",
    "> a <= b < c & <!-- d --> <?e?>",
    "{{ 7 * 7 }}",
]


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)


def page_of(name, title="plain"):
    picture = Picture(name, name, lambda: charts([title], 1)[0])
    sheet = facts(name, [(name, name)], [name])
    blocks = [name, Note(name), Callout(name, name), sheet, Folded(sheet), picture]
    return Page(name, name, False, [name], [Section(name, blocks)], name)


@pytest.mark.parametrize("ending", ["html", "md"])
def test_users_text_stays_text(tmp_path, ending):
    def shown(name):
        write_page(page_of(name), tmp_path / f"a.{ending}")
        text = (tmp_path / f"a.{ending}").read_text(encoding="utf-8")
        return Parsed(text if ending == "html" else MarkdownIt().enable("table").render(text))

    harmless = shown("NAME")
    for name in NAMES:
        hostile = shown(name)
        assert hostile.tags == harmless.tags, name
        assert "".join(hostile.texts) == "".join(harmless.texts).replace("NAME", name)
    assert "\x1b" not in "".join(shown("a\x1b[31m").texts)


def test_text_in_a_picture_is_neither_maths_nor_markup(tmp_path):
    title = r"$\frac{a$ <b> 武汉"
    write_page(page_of("a", title + "\x07"), tmp_path / "a.html")
    svg = base64.b64decode(re.search(r'base64,([^"]*)"', (tmp_path / "a.html").read_text("utf-8"))[1])
    assert title in "".join(ElementTree.fromstring(svg).itertext())


def test_markdown_replaces_only_its_own_pictures(tmp_path):
    write_page(page_of("a", "first"), tmp_path / "a.md")
    (first,) = (tmp_path / "a_files").iterdir()
    (tmp_path / "a_files" / "figure-mine.png").touch()
    write_page(page_of("a", "second"), tmp_path / "a.md")
    left = {path.name for path in (tmp_path / "a_files").iterdir()}
    assert left == {"figure-mine.png", re.search(r"a_files/(.*)\)", (tmp_path / "a.md").read_text())[1]}
    assert first.name not in left


def test_a_spreadsheet_runs_no_name_and_reads_every_number(tmp_path):
    names = ["=SUM(A1)", "+1", "-1", "@x", "\t=1", " =1", "a;=1", "＝1", 'a,"b"', "武汉", "a-b"]
    write_rows(
        tmp_path / "a.csv", ["name", "value"], [[name, -1.5] for name in names] + [["gap", float("nan")]]
    )
    assert (tmp_path / "a.csv").read_bytes().startswith(b"\xef\xbb\xbfname,")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        _, *rows, gap = csv.reader(file)
    assert [name for name, _ in rows] == [
        "'=SUM(A1)",
        "'+1",
        "'-1",
        "'@x",
        "'=1",
        "'=1",
        "a;'=1",
        "'＝1",
        'a,"b"',
        "武汉",
        "a-b",
    ]
    assert ({value for _, value in rows}, gap) == ({"-1.5"}, ["gap", ""])


def test_gridded_rain_is_written_on_its_grid_with_its_gaps(tmp_path):
    forecast = made_up.forecast(
        made_up.CASE.model_copy(update={"start": None, "season": "DJF", "year": 1998})
    )
    points = forecast.points.isel(point=[0, 1, 2])
    points = points.assign_coords(lat=("point", [11.0, 10, 10]), lon=("point", [30.0, 34, 30]))
    forecast = forecast.model_copy(update={"points": points, "cell": (1.0, 2.0)})
    write_netcdf(
        [forecast], Provenance("1", "2030-01-02T03:04", made_up.status(), Settings(), ""), tmp_path / "a.nc"
    )
    stored, mm = xr.load_dataset(tmp_path / "a.nc"), points["mm"].values
    assert stored["mm"].dims == ("time", "lat", "lon")
    assert stored["lon"].values.tolist() == [30, 32, 34]
    np.testing.assert_allclose(stored["mm"][0], [[mm[2], np.nan, mm[1]], [mm[0], np.nan, np.nan]], rtol=1e-6)
    assert stored.time_bounds.values[0].astype("datetime64[D]").astype(str).tolist() == [
        "1997-12-01",
        "1998-03-01",
    ]
    with netCDF4.Dataset(tmp_path / "a.nc") as raw:
        assert not any("_FillValue" in raw[name].ncattrs() for name in ("lat", "lon", "time", "time_bounds"))


@pytest.mark.parametrize("scale", [scales.TERCILE, scales.RELEVANCE])
def test_paper_and_terminal_put_a_value_in_the_same_class(scale):
    values = np.array([-100, -45, -40, 0, 5, 39.9, 40, 100.0])
    colours, classes = colouring(scale)
    np.testing.assert_array_equal(colours(classes(values)), colours(scale.classify(values)))


def test_a_cell_is_drawn_where_it_lies_even_across_the_date_line():
    lats, lons, ids = np.array([0.0, 0, 4]), np.array([178.0, 182, 182]), np.array(list("abc"))
    figure = map_figure([Map(Points(lats, lons, np.array([-80.0, 0, 80]), ids, ids, (2, 2)), scales.TERCILE)])
    mesh = figure.axes[0].collections[0]
    corners = mesh.get_coordinates()
    centres = ((corners[:-1, :-1] + corners[1:, 1:]) / 2)[~mesh.get_array().mask]
    np.testing.assert_allclose(centres, np.column_stack([lons, lats]), atol=1e-6)
    assert mesh.get_array().compressed().tolist() == [-80, 0, 80]
    assert "178°W" in [label.get_text() for label in figure.axes[0].get_xticklabels()]


def test_cells_on_uneven_lines_leave_no_seam():
    lats, lons, ids = np.array([0.0, 1.1, 2.0]), np.zeros(3), np.array(list("abc"))
    figure = map_figure([Map(Points(lats, lons, lats, ids, ids, (1, 1)), scales.TERCILE)])
    mesh = figure.axes[0].collections[0]
    np.testing.assert_allclose(mesh.get_coordinates()[:, 0, 1], [-0.5, 0.55, 1.55, 2.5])
    assert mesh.get_array().ravel().tolist() == lats.tolist()


def test_each_station_is_drawn_once_in_its_own_colour():
    lons, values, ids = np.arange(4.0), np.array([-80, 45, 80, np.nan]), np.array(list("abcd"))
    layer = Points(lons, lons, values, ids, ids, faint=lons == 1)
    lines = map_figure([Map(layer, scales.TERCILE)]).axes[0].lines
    colours, classes = colouring(scales.TERCILE)
    dots = [(x, line.get_mfc()) for line in lines if line.get_marker() == "o" for x in line.get_xdata()]
    assert sorted(dots) == [(lon, colours(classes(value))) for lon, value in enumerate(values[:3])]
    assert [line.get_xdata().tolist() for line in lines if line.get_marker() == "x"] == [[1]]


def test_every_region_is_in_the_table_of_systems():
    forecast = made_up.forecast()
    regions = forecast.regions | {f"a province with a long name {n}": forecast.region for n in range(20)}
    blocks = outlook.forecast(forecast.model_copy(update={"regions": regions}), region_chart=False)
    sheets = [block.sheet if isinstance(block, Folded) else block for block in blocks]
    tables = [each for each in sheets if isinstance(each, Sheet) and each.title.startswith("Each system")]
    assert [column.name for table in tables for column in table.columns[1:]] == list(regions)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [np.zeros((2, 2)), np.zeros((8, 8)), np.full((8, 8), np.nan)])
def test_flat_empty_and_tiny_fields_still_draw(tmp_path, values):
    axis = np.arange(len(values), dtype=float)
    maps = [Map(Field(axis, axis, values, values == 0), scales.RELEVANCE, "flat"), None]
    section = Section("", [Picture("", "", lambda: map_figure(maps, 2))])
    write_page(Page("", "", False, [], [section], ""), tmp_path / "a.html")
    assert "image/svg" in (tmp_path / "a.html").read_text("utf-8")
