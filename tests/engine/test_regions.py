import json

import numpy as np
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.path import Path as Drawn

from meiyu.cache.errors import MeiyuError, UsageError
from meiyu.cache.settings import RegionSpec, Settings
from meiyu.cache.workspace import Workspace
from meiyu.engine import Workbench
from meiyu.engine.regions.polygons import contains, read_features
from meiyu.engine.regions.region import all_regions, resolve


def places(*pairs, cell=None):
    lats, lons = np.array(pairs, dtype=np.float32).T
    ids = [f"p{n}" for n in range(len(pairs))]
    labels = [f"Town {n}" for n in range(len(pairs))]
    coords = {"point": ids, "label": ("point", labels), "lat": ("point", lats), "lon": ("point", lons)}
    return xr.Dataset(coords=coords, attrs={"cell": cell})


def workspace(root, **regions):
    specs = {name: RegionSpec(**spec) for name, spec in regions.items()}
    return Workspace.create(root / "ws", Settings.checked(**({"regions": specs} if specs else {})))


def square(south, north, west, east):
    return [[west, south], [east, south], [east, north], [west, north], [west, south]]


def feature(kind, coordinates, **properties):
    return {
        "type": "Feature",
        "properties": properties,
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def collection(path, *features, encoding="utf-8"):
    path.write_text(
        json.dumps({"type": "FeatureCollection", "features": features}, ensure_ascii=False), encoding
    )
    return path


@pytest.mark.parametrize(
    ("box", "inside"),
    [
        ("28.1,36.1,103.1,113.1", [0, 1]),
        ("-5,5,170,-170", [3, 4]),
        ("-5,5,170,190", [3, 4]),
        ("-5,5,-20,10", [5, 6]),
        ("-5,5,340,10", [5, 6]),
        ("-90,90,-180,180", [0, 1, 2, 3, 4, 5, 6]),
        ("0,0,5,5", [6]),
    ],
)
def test_a_box_holds_its_edges_and_crosses_either_seam(tmp_path, box, inside):
    points = places((28.1, 103.1), (36.1, 113.1), (36.11, 110), (0, 175), (0, -170), (0, 350), (0, 5))
    region = resolve(workspace(tmp_path), box, points)
    assert np.flatnonzero(region.inside).tolist() == inside
    assert region.weights[inside] == pytest.approx(1 / len(inside))
    assert region.outline.box[3] >= region.outline.box[2]


def test_the_mean_skips_gaps_and_points_outside(tmp_path):
    region = resolve(workspace(tmp_path), "Central-China", places((30, 105), (31, 106), (0, 0)))
    values = [[1, 3, 100], [np.nan, 3, 100], [np.nan, np.nan, 100]]
    np.testing.assert_array_equal(region.mean(values), [2, 3, np.nan])


def test_area_weights_are_cosines_on_a_grid_and_thiessen_areas_for_stations(tmp_path):
    ws = workspace(
        tmp_path, tall={"box": (0, 60, 0, 1), "weight": "area"}, wide={"box": (0, 1, 0, 10), "weight": "area"}
    )
    assert resolve(ws, "tall", places((0, 0), (60, 0), cell=(1, 1))).weights == pytest.approx([2 / 3, 1 / 3])
    # Stations at 1, 3 and 9 degrees east part the strip at 2 and 6.
    stations = places((0.5, 1), (0.5, 3), (0.5, 9))
    assert resolve(ws, "wide", stations).weights == pytest.approx([0.2, 0.4, 0.4], abs=0.005)


def test_stations_are_listed_by_id_or_name_and_an_unknown_one_is_refused(tmp_path):
    ws = workspace(tmp_path, pair={"stations": ["p0", "town 2"]}, typo={"stations": ["p0", "p9"]})
    points = places((1, 179), (2, 0), (3, -179))
    region = resolve(ws, "pair", points)
    assert region.weights.tolist() == [0.5, 0, 0.5]
    assert region.outline.box == (1, 3, 179, 181)
    with pytest.raises(MeiyuError, match="p9"):
        resolve(ws, "typo", points)


def test_a_region_that_cannot_be_used_spoils_only_itself(tmp_path):
    ws = workspace(
        tmp_path,
        here={"box": (0, 9, 0, 9)},
        sea={"box": (-9, -5, 0, 9)},
        lost={"geojson": "gone.geojson"},
        typo={"stations": ["p9"]},
        empty={"stations": []},
    )
    assert list(all_regions(ws, places((1, 1)))) == ["here"]
    for name, cause in [
        ("sea", "holds no point"),
        ("lost", "gone.geojson"),
        ("hear", "here"),
        ("empty", "no station"),
    ]:
        with pytest.raises(MeiyuError, match=cause):
            resolve(ws, name, places((1, 1)))


@pytest.mark.parametrize(
    "text", ["1,2,3", "36,28,103,113", "28,36,113,103", "103,113,28,36", "1,2,nan,4", "1,2,3,inf"]
)
def test_a_bad_box_is_wrong_usage(tmp_path, text):
    with pytest.raises(UsageError, match="S,N,W,E"):
        resolve(workspace(tmp_path), text, places((1, 1)))


def test_polygons_have_holes_islands_and_edges(tmp_path):
    shapes = [[square(0, 10, 0, 10), square(4, 6, 4, 6)], [square(20, 21, 20, 21)]]
    (polygons,) = read_features(collection(tmp_path / "a.json", feature("MultiPolygon", shapes))).values()
    lats, lons = np.array([(2, 2), (5, 5), (4, 5), (10, 10), (20.5, 20.5), (15, 15), (2, 362)], float).T
    assert contains(polygons, lats, lons).tolist() == [True, False, True, True, True, False, True]


@pytest.mark.parametrize(
    "shapes",
    [
        [[square(-5, 5, 170, -170)]],
        [[square(-5, 5, 170, 190)]],
        [[square(-5, 5, 170, 180)], [square(-5, 5, -180, -170)]],
    ],
)
def test_a_polygon_across_the_date_line_is_read_however_it_is_written(tmp_path, shapes):
    ws = workspace(tmp_path, fiji={"geojson": "fiji.json"})
    collection(ws.root / "fiji.json", feature("MultiPolygon", shapes))
    region = resolve(ws, "fiji", places((0, 175), (0, -175), (0, 185), (0, 0)))
    assert region.inside.tolist() == [True, True, True, False]
    assert region.outline.box == (-5, 5, 170, 190)
    assert all(170 <= lon <= 190 for ring in region.outline.rings for lon, _ in ring)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(0, 2**32))
def test_containment_agrees_with_matplotlib(seed):
    rng = np.random.default_rng(seed)
    angles, radii = np.sort(rng.uniform(0, 2 * np.pi, 25)), rng.uniform(1, 10, 25)
    ring = np.column_stack([radii * np.cos(angles), radii * np.sin(angles)])
    ring, spots = np.vstack([ring, ring[:1]]), rng.uniform(-10, 10, (50, 2))
    assert (contains([[ring]], spots[:, 1], spots[:, 0]) == Drawn(ring).contains_points(spots)).all()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_each_feature_becomes_a_region_and_the_file_is_copied_in(tmp_path, encoding):
    bench = Workbench(workspace(tmp_path).root)
    file = collection(
        tmp_path / "provinces.geojson",
        feature("Polygon", [square(0, 5, 0, 5)], OBJECTID=1, NAME_0="China", NAME_1="湖北"),
        feature("Polygon", [square(0, 5, 6, 9)], OBJECTID=2, NAME_0="China", NAME_1="Si chuan"),
        feature("Polygon", [square(7, 8, 6, 9)], OBJECTID=3, NAME_0="China", NAME_1="Si\xa0chuan\0"),
        feature("Point", [1, 1], OBJECTID=4, NAME_0="China", NAME_1="Wuhan"),
        encoding=encoding,
    )
    assert bench.add_region("", str(file)) == ["湖北", "Si chuan"]
    assert bench.add_region("both", str(file)) == ["both"]
    assert bench.add_region("SI CHUAN", file) == ["SI CHUAN"]
    file.unlink()
    regions = all_regions(bench.workspace, places((1, 1), (1, 7), (7.5, 7)))
    held = {name: np.flatnonzero(region.inside).tolist() for name, region in regions.items()}
    assert held == {"湖北": [0], "Si chuan": [1, 2], "both": [0, 1, 2], "SI CHUAN": [1, 2]}


def test_a_shape_of_a_known_kind_is_never_taken_for_another(tmp_path):
    bench, ids = Workbench(workspace(tmp_path).root), ["1", "2", "3", "4", "x.json"]
    rows = [
        f"{each},{'Twin' if n < 2 else 'Only' + each},30,{100 + n},2000,1,5" for n, each in enumerate(ids)
    ]
    (tmp_path / "rain.csv").write_text("\n".join(["station,name,lat,lon,year,month,tp", *rows]))
    bench.workspace.add(tmp_path / "rain.csv", "observed")
    for name, shape in (("box", (1, 2, 3, 4)), ("listed", ids), ("typed", "only3, 4, 3")):
        bench.add_region(name, shape)
    box, listed, typed = (bench.workspace.settings.regions[name] for name in ("box", "listed", "typed"))
    assert (box.box, listed.stations, typed.stations) == ((1, 2, 3, 4), tuple(ids), ("3", "4"))
    for text, cause in (("1,2,3,4", "box or four stations"), ("twin", "IDs: 1, 2"), ("9", "no station '9'")):
        with pytest.raises(MeiyuError, match=cause):
            bench.add_region("other", text)


def test_adding_a_region_never_overwrites_another(tmp_path):
    bench = Workbench(workspace(tmp_path).root)
    assert bench.add_region("yangtze", "28, 33, 105, 122") == ["yangtze"]
    with pytest.raises(MeiyuError, match="already"):
        bench.add_region("yangtze", "0,1,2,3")
    assert bench.workspace.settings.regions["yangtze"].box == (28, 33, 105, 122)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not valid GeoJSON"),
        ("[1, 2]", "not valid GeoJSON"),
        (json.dumps(feature("Polygon", [[[1]]])), "not valid GeoJSON"),
        (json.dumps(feature("Point", [1, 2])), "no polygon"),
        (json.dumps(feature("Polygon", [square(3e6, 4e6, 1e5, 2e5)])), "WGS 84"),
        (json.dumps(feature("Polygon", [square(103, 113, 28, 36)])), "longitude, then latitude"),
    ],
)
def test_bad_geojson_is_refused_by_name(tmp_path, content, cause):
    (tmp_path / "basin.json").write_text(content)
    with pytest.raises(MeiyuError, match=f"basin.json.*{cause}"):
        read_features(tmp_path / "basin.json")
