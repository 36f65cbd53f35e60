"""CMA, CPT and index files, and a fuzz of every text parser."""

import random
from contextlib import suppress

import numpy as np
import pytest
from support.tables import cma_month, pieces, positions, rain

from meiyu.cache.errors import MeiyuError
from meiyu.cache.months import Month

PSL = f"""2014 2015
2014{"  0.10" * 12}
2015{" -0.50" * 10}-99.90-99.90
 -99.9
 Nino 4 Anom Index
"""
CPC = """YR MON NINO1+2 ANOM NINO4 ANOM NINO3.4 ANOM
2015 6 25.3 2.1 29.9 0.90 28.9 1.2
2015 7 24.5 2.6 29.8 0.85 28.8 1.5
"""
TOP = "xmlns:cpt=http://iri.columbia.edu/CPT/v10/\ncpt:nfields=1\n"
GRID = f"""{TOP}cpt:T\t1982-12/1983-02\t1983-12/1984-02
cpt:field=prec, cpt:S=1982-11-01T00:00, cpt:T=1982-12/1983-02, cpt:nrow=2, cpt:ncol=2, cpt:row=Y, cpt:col=X, \
cpt:units=mm, cpt:missing=-999.
\t80.0\t81.0
35.0\t1\t2
34.0\t3\t-999.000
cpt:S=1983-11-01T00:00, cpt:T=1983-12/1984-02
\t80.0\t81.0
35.0\t5\t6
34.0\t7\t8
"""
STATIONS = f"""{TOP}cpt:field=prcp, cpt:nrow=2, cpt:ncol=2, cpt:row=T, cpt:col=station, \
cpt:units=mm, cpt:missing=-1
\t007\tB
cpt:Name\tPORT HOPE,ON\tFORT ERIE
cpt:X\t-78.5\t-78
cpt:Y\t43.5\t44
1981-06/09\t-1\t85.5
1982-06/09\t10\t20
"""
CMA = cma_month([10] * 23 + [32700, 32003, 31012, 30105, 0])


def test_cma_codes_and_coordinates(tmp_path):
    [piece] = pieces(tmp_path, CMA)
    assert (rain(piece), piece.units) == ({("50136", "2001-02"): 230 + 3 + 12 + 105}, "0.1mm")
    assert positions(piece) == {"50136": (52.967, 122.517)}


@pytest.mark.parametrize(("total", "flag"), [(32766, 8), (32766, 0), (32744, 0), (10, 2), (0, 8)])
def test_a_cma_month_with_a_missing_or_wrong_day_is_missing(tmp_path, total, flag):
    other = cma_month([1] * 27 + [total], [9] * 27 + [flag], station=50137)
    assert list(rain(pieces(tmp_path, CMA + other)[0])) == [("50136", "2001-02")]


def test_cma_temperature_is_not_taken_for_rain(tmp_path):
    warm = cma_month([150] * 28).replace("      0      0", "    200    250")
    with pytest.raises(MeiyuError, match="element TEM"):
        pieces(tmp_path, warm, name="SURF_CLI_CHN_MUL_DAY-TEM-12001-200102.TXT")
    with pytest.raises(MeiyuError, match="not CMA's daily rain"):
        pieces(tmp_path, warm)


@pytest.mark.parametrize("saved", [GRID, GRID.replace("\t", "  "), GRID.replace("\n", "\t\t\r\n")])
def test_cpt_blocks_inherit_their_tags(tmp_path, saved):
    first, second = pieces(tmp_path, saved, "forecast")
    np.testing.assert_array_equal(first.values, [[[1, 2], [3, np.nan]]])
    assert (first.place.lats.tolist(), first.place.lons.tolist()) == ([35, 34], [80, 81])
    assert (second.variable, second.units, second.start) == ("tp", "mm", Month(1983, 11))
    assert (second.months.tolist(), second.length) == ([Month(1983, 12).serial], 3)


@pytest.mark.parametrize("tag", ["Z", "P", "zlev"])
def test_cpt_levels_name_the_variable(tmp_path, tag):
    [piece, _] = pieces(tmp_path, GRID.replace("field=prec", f"field=hgt, cpt:{tag}=500 mb"), "forecast")
    assert piece.variable == "z500"


def test_cpt_stations(tmp_path):
    [piece] = pieces(tmp_path, STATIONS)
    assert rain(piece) == {("B", "1981-06"): 85.5, ("007", "1982-06"): 10, ("B", "1982-06"): 20}
    assert (piece.length, piece.place.labels[0], positions(piece)["007"]) == (
        4,
        "PORT HOPE,ON",
        (43.5, -78.5),
    )


def test_cpt_daily_stations_are_summed(tmp_path):
    days = "".join(f"1981-02-{day:02d}\t1\t{-1 if day == 9 else 2}\n" for day in range(1, 29))
    [piece] = pieces(tmp_path, STATIONS.partition("1981")[0].replace("nrow=2", "nrow=28") + days)
    assert rain(piece) == {("007", "1981-02"): 28}


def test_a_code_given_by_option_is_missing(tmp_path):
    assert np.isnan(pieces(tmp_path, GRID, "forecast", missing=["2"])[0].values[0, 0, 1])
    assert np.isnan(pieces(tmp_path, PSL, "index", missing=["0.1"])[0].values[:12]).all()


def test_psl(tmp_path):
    [piece] = pieces(tmp_path, PSL, "index")
    assert (piece.variable, piece.months[0]) == ("nino4", Month(2014, 1).serial)
    np.testing.assert_array_equal(piece.values, [0.1] * 12 + [-0.5] * 10 + [np.nan] * 2)


@pytest.mark.parametrize(
    "table",
    [
        CPC,
        CPC.replace(" ", ","),
        "Date, Nino Anom 4 Index from CPC missing value -99.99\n2015-06-01,0.9\n2015-07-01,0.85\n",
        "Niño-4 anomaly\nYear;Jun;Jul\n2015;0,9;0,85\n",
    ],
)
def test_index_tables_give_the_anomaly(tmp_path, table):
    [piece] = pieces(tmp_path, table, "index", variable="nino4")
    assert piece.values == pytest.approx([0.9, 0.85])
    assert piece.months[0] == Month(2015, 6).serial


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CMA[:-9], {}, "line 28 does not hold the 13 integers"),
        (CMA.replace("5258", "5299"), {}, "no real position"),
        (GRID[:-4], {}, "cut short"),
        (GRID.partition("cpt:S=1983")[0], {}, "fewer periods"),
        (GRID.replace("field=prec", "field=prec, cpt:C=1"), {}, "probabilities"),
        (GRID.replace("field=prec", "field=hgt"), {}, "no level"),
        (GRID.replace("field=prec", "field=xyz"), {}, "--variable"),
        (STATIONS.replace("1981-06/09", "1981"), {}, "not whole months"),
        (STATIONS.replace("\tB", "\t007"), {}, "twice"),
        (PSL.partition("2015 -")[0], {"role": "index"}, "cut short"),
        (PSL.replace("  0.10", "", 1), {"role": "index"}, "line 2"),
        (PSL.replace("Nino 4", "Pacific"), {"role": "index"}, "--variable"),
        (PSL, {"role": "index", "variable": "nino34"}, "holds nino4"),
    ],
    ids=lambda value: "file" if len(value) > 50 else None,
)
def test_damaged_files_are_refused(tmp_path, content, options, message):
    with pytest.raises(MeiyuError, match=message):
        pieces(tmp_path, content, **options)


SEEDS = {
    "psl": (PSL, "index"),
    "cpc": (CPC, "index"),
    "cpt grid": (GRID, "forecast"),
    "cpt stations": (STATIONS, "observed"),
    "cma": (CMA, "observed"),
    "long": (
        "station,lat,lon,date,rain\na,30,110,1981-01-01,5\na,30,110,1981-02-01,T\nb,31,111,1981-02-01,2\n",
        "observed",
    ),
    "wide": ("id;name;lat;lon;year;Jan;Feb\n1;a;30,5;110;1981;5;6\n2;b;31;111;1981;7,5;\n", "observed"),
    "across": ("year month a b\nlat . 30 31\nlon . 110 111\n1981 1 5 6\n1981 2 7 8\n", "observed"),
}
SPLINTERS = [
    *'\n\t ,;"-./=#0９²\0',
    "99999999999999999999",
    "1e999",
    "nan",
    "0000",
    "cpt:T=",
    "month",
    "lat",
    "2月",
]


def mutated(text, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(text) + 1)
        end = start + chance.choice((0, 1, 2, 8, 40, 10_000))
        lines = text.splitlines(keepends=True) or [""]
        text = (
            text[:start]
            + chance.choice(["", chance.choice(lines), *chance.sample(SPLINTERS, 4)])
            + text[end:]
        )
    return text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rounds", [60, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("kind", SEEDS)
def test_fuzzed_files_are_read_soundly_or_refused(tmp_path, kind, rounds):
    (text, role), chance, accepted = SEEDS[kind], random.Random(f"{kind} {rounds}"), 0
    for _ in range(rounds):
        with suppress(MeiyuError):
            for piece in pieces(tmp_path, mutated(text, chance), role):
                accepted += 1
                assert len(piece.values) == len(piece.months)
                assert not np.isinf(piece.values).any()
    assert accepted
