from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from rich.cells import cell_len
from support.drawing import LOOKS, looking, printed

from meiyu.engine.results.case import Outline
from meiyu.tui.drawing import scales
from meiyu.tui.drawing.layers import Arrows, Contours, Field, Points, unbroken
from meiyu.tui.drawing.maps import Gallery, Map
from meiyu.tui.views.explanation import anomaly_overlay

LATS, LONS = np.arange(-3.5, 60), np.arange(64.5, 160)
RAIN = scales.rain(np.array([50.0]))
BOX = Outline(
    name="box", box=(28, 36, 103, 113), rings=[[(103, 28), (113, 28), (113, 36), (103, 36), (103, 28)]]
)


def field(values):
    return Field(LATS, LONS, np.broadcast_to(values, (len(LATS), len(LONS))).astype(float))


def stations(lats, lons, values, **more):
    ids = np.array([f"s{index}" for index in range(len(lats))])
    return Points(
        np.array(lats, float), unbroken(np.array(lons, float)), np.array(values, float), ids, ids, **more
    )


def character(drawing, lat, lon):
    x, y = drawing.position(lat, lon)
    return [(glyph, part.style) for part in drawing.lines[y] for glyph in part.text][x]


@pytest.mark.parametrize("name", LOOKS)
def test_every_class_of_rain_looks_different_from_every_other(name):
    seen = set()
    with looking(name):
        for value in (-70, -30, -15, -7, 0, 7, 15, 30, 70, np.nan):
            glyph, style = character(Map(field(value), RAIN).draw(80, 24), 42, 100)
            seen.add((glyph, style.bgcolor))
    assert len(seen) == 10


@pytest.mark.parametrize("name", LOOKS)
def test_a_value_is_drawn_where_it_lies_as_the_legend_draws_it(name):
    north_east_wet = field(np.where((LATS[:, None] > 35) & (LONS > 100), 70, -70))
    with looking(name):
        drawing = Map(north_east_wet, RAIN).draw(80, 24)
    glyphs, colours = RAIN.glyphs(LOOKS[name]), RAIN.colours(LOOKS[name])
    for lat, lon, expected in ((45, 115, 8), (45, 90, 0), (25, 135, 0)):
        glyph, style = character(drawing, lat, lon)
        assert (
            style.bgcolor.name == colours[expected]
            if LOOKS[name].colours == 256
            else glyph == glyphs[expected]
        )


@pytest.mark.parametrize(("width", "height"), [(80, 24), (200, 50), (200, 14), (40, 60), (24, 8)])
def test_a_map_fits_its_space_and_keeps_its_shape(width, height):
    with looking("dark"):
        drawing = Map(field(0), RAIN, "武汉 " * 30, BOX).draw(width, height)
    assert drawing.height <= height
    assert {cell_len("".join(part.text for part in line)) for line in drawing.lines} == {drawing.width}
    assert drawing.width <= width
    tall, wide = drawing.step
    assert tall / (wide * np.cos(np.radians(28))) == pytest.approx(2, rel=0.12)


def test_a_map_has_coasts_labels_the_region_and_a_scale_with_units():
    text = printed(Map(field(0), RAIN, "Rain", BOX), height=24)
    for part in ("Rain", "40N", "120E", "┏", "┛", "dry", "wet", "-50", "%"):
        assert part in text
    assert sum("⠁" <= glyph <= "⣿" for glyph in text) > 80


@pytest.mark.parametrize("name", ["ascii", "ascii in colour"])
def test_ascii_is_pure(name):
    wave = field(np.sin(LONS / 9) * 40)
    triangle = BOX.model_copy(update={"rings": [[(103, 28), (113, 28), (108, 36), (103, 28)]]})
    layer = replace(wave, faint=wave.values > 0)
    over = {"contours": Contours(wave, (-20, 20), "±20"), "arrows": Arrows(wave, wave, label="wind")}
    whole = Map(layer, RAIN, "Φ of Niño-4", triangle, (0, 9, 70, 90), cursor=(9, 99), **over)
    assert printed(whole, name=name, codes=True).isascii()


@pytest.mark.parametrize("name", LOOKS)
def test_even_noise_costs_under_20_kb_at_80x24(name):
    random = np.random.default_rng(0)
    lats, lons = np.arange(0, 40.0, 0.5), np.arange(70, 140.0, 0.5)
    noise = Field(lats, lons, random.normal(0, 40, (80, 140)), random.random((80, 140)) > 0.5)
    assert len(printed(Map(noise, RAIN, "Noise", BOX), 80, 24, name, codes=True).encode()) < 20_000


def test_the_cursor_reads_the_cell_that_it_is_on():
    grid = Map(field(LATS[:, None] * 1000 + LONS), RAIN)
    with looking("dark"):
        drawing = grid.draw(200, 80)
    lat, lon = drawing.locate(*drawing.position(30.5, 110.5))
    assert grid.read(lat, lon)[:3] == (30.5, 110.5, 30610.5)
    assert drawing.locate(0, 0) is None
    assert "no value" in grid.read(80, 110).text


def test_stations_across_the_date_line_stay_together():
    fiji = Map(stations([-17, -18, -14], [178, -178, -172], [-30, 0, 30], faint=np.arange(3) == 2), RAIN)
    _, _, west, east = fiji.layer.extent
    assert east - west < 20
    assert fiji.read(-14.2, -171).text == "s2 14S 172W: +30.0% (no skill)"


def test_a_station_does_not_colour_land_far_from_it():
    layer = stations([30, 30, 45], [105, 106, 85], [-30, 30, 5])
    lats, lons = np.arange(50, 25, -0.25), np.arange(80, 110, 0.25)
    values = layer.sample(lats, lons)
    assert [values[lats == 30, lons == lon][0] for lon in (105.25, 105.75)] == [-30, 30]
    assert np.isnan(values[lats == 38, lons == 95])


@pytest.mark.parametrize(
    ("u", "v", "arrow", "plain"), [(0, -1, "↓", "v"), (1, 0, "→", ">"), (-1, 1.1, "↖", "^")]
)
def test_arrows_point_downwind(u, v, arrow, plain):
    windy = Map(field(0), scales.RELEVANCE, arrows=Arrows(field(u), field(v)))
    assert {glyph for glyph in printed(windy) if glyph in "→↗↑↖←↙↓↘"} == {arrow}
    assert {glyph for glyph in printed(windy, name="ascii") if glyph in "<>^v"} == {plain}


def test_a_contour_follows_its_level():
    with looking("dark"):
        drawing = Map(field(0), RAIN, contours=Contours(field(LATS[:, None]), (41.0,))).draw(80, 24)
    assert character(drawing, 41.2, 100)[0] != " "
    assert character(drawing, 35, 100)[0] == " "


def test_the_edge_of_masked_inputs_is_no_contour():
    values = field(np.where(LATS[:, None] > 20, 2, 0)).values[None]
    inputs = xr.DataArray(values, {"predictor": ["msl"], "lat": LATS, "lon": LONS})
    drawn = Map(field(0), scales.RELEVANCE, contours=anomaly_overlay(inputs, "msl")._replace(label=""))
    assert "~" not in printed(drawn, name="ascii")


@pytest.mark.parametrize("cell", [None, (1.0, 1.0)])
@pytest.mark.parametrize("value", [0, np.nan])
def test_one_point_is_a_map(cell, value):
    layer = stations([30], [110], [value], cell=cell)
    assert "110E" in printed(Map(layer, scales.rain(layer.values)), name="dark")


def test_a_gallery_wraps_when_narrow():
    maps = Gallery([Map(field(0), RAIN, name) for name in ("one", "two", "three")])
    assert printed(maps, 200).splitlines()[0].split() == ["one", "two", "three"]
    assert printed(maps, 80).splitlines()[0].split() == ["one", "two"]
    assert max(map(cell_len, printed(maps, 80).splitlines())) <= 80
