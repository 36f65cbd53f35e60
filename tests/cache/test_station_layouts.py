"""The same rain, in each way that people keep it."""

import datetime
import io

import openpyxl
import pytest
from support.tables import pieces, positions, rain

from meiyu.cache.errors import MeiyuError

RAIN = {("00123", "1981-01"): 12.5, ("00123", "1981-02"): 0, ("54511", "1981-01"): 1234.5}
PLACES = {"00123": (30.5, 110.25), "54511": (39.8, -116.5)}
LONG = """station,lat,lon,year,month,precip_mm
00123,30.5,110.25,1981,1,12.5
00123,30.5,110.25,1981,2,0
54511,39.8,-116.5,1981,1,1234.5
54511,39.8,-116.5,1981,2,-99.9
"""
BODY = LONG.partition("\n")[2]
COORDINATES = "Station ID,Name,Latitude,Longitude\n00123,Alpha,30.5,110.25\n54511,Beta,39.8,-116.5\n"


def dated(january, february):
    return LONG.replace("year,month", "Date").replace("1981,1", january).replace("1981,2", february)


SAME = {
    "long": LONG,
    "windows": "\ufeff" + LONG.replace("\n", "\r\n"),
    "old mac": LONG.replace("\n", "\r"),
    "tabs": LONG.replace(",", "\t"),
    "spaces": LONG.replace(",", "   "),
    "padded": LONG.replace(",", " , "),
    "decimal commas": LONG.replace(",", ";").replace(".", ","),
    "european thousands": LONG.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands": LONG.replace("1234.5", '"1,234.5"'),
    "title and footer": f"Monthly rain, by station and year\n\n{LONG}\n,,,,,\n"
    "Source: gauges, 2020\nTotal,,,,,1247\n",
    "spare cells": LONG.replace("\n", ",,\n"),
    "joined files": LONG + LONG,
    "comments": LONG.replace("\n", "\n# checked, 1, 2, 3, 4, 5, 6\n", 1),
    "chinese": f"区站号,纬度,经度,年,月,降水量（毫米）\n{BODY}",
    "capitals": f"STN_ID,LAT (°N),LON (°E),YEAR,MONTH,Total Rainfall (mm)\n{BODY}",
    "wrapped heading": f'station,lat,lon,year,month,"Rain\n(mm)"\n{BODY}',
    "month names": LONG.replace("1981,1", "1981,Jan").replace("1981,2", "1981,february"),
    "floats": LONG.replace("1981,", "1981.0,").replace("54511", "54511.0"),
    "full-width digits": LONG.replace("00123", "００１２３", 1),
    "trace": LONG.replace(",0\n", ",T\n"),
    "hemispheres": LONG.replace("30.5,110.25", "30°30′N,110°15'00\"E").replace("-116.5", "116.5W"),
    "numbered rows": "id,station,lat,lon,year,month,rain\n"
    + "".join(f"{number},{line}\n" for number, line in enumerate(BODY.splitlines())),
    "exponents": LONG.replace("30.5", "3.05E+01").replace("1234.5", "1.2345E+03"),
    "flags": LONG.replace("\n", ",0\n").replace("precip_mm,0", "precip_mm,code"),
    "bilingual": f"站号 Station,纬度 Lat,经度 Lon,年 Year,月 Month,降水量 Rain (mm)\n{BODY}",
    "only a unit": LONG.replace("precip_mm", "mm"),
    "iso": dated("1981-01", "1981-02"),
    "compact": dated("198101", "198102"),
    "stamped first": dated("1981-01-01 00:00:00", "1981-02-01 00:00:00"),
    "stamped last": dated("31/01/1981", "28/02/1981"),
    "american": dated("1/31/1981", "2/28/1981"),
    "chinese dates": dated("1981年1月", "1981年2月"),
    "named dates": dated("Jan 1981", "February 1981"),
    "months across": "station,lat,lon,year,Jan,Feb,Mar,Annual\n"
    "00123,30.5,110.25,1981,12.5,0,,12.5\n54511,39.8,-116.5,1981,1234.5,NA,-,1234.5\n",
    "chinese months across": "站号,纬度,经度,年份,1月,2月,全年\n"
    "00123,30.5,110.25,1981,12.5,微量,12.5\n54511,39.8,-116.5,1981,1234.5,32766,0\n",
    "dates across": "station,lat,lon,1981-01,1981-02\n00123,30.5,110.25,12.5,0\n54511,39.8,-116.5,1234.5,\n",
    "stations across": "date,00123,54511\nlon,110.25,-116.5\nlat,30.5,39.8\n"
    "198101,12.5,1234.5\n198102,0,-99\n",
    "climate data tool": "ID,00123,54511\nLON,110.25,-116.5\nLAT,30.5,39.8\nMONTHLY/ELEV,10,20\n"
    "198101,12.5,1234.5\n198102,0,-99\n",
    "elements": "station,lat,lon,year,month,element,value\n"
    + BODY.replace("1981,1,", "1981,1,PRCP,").replace("1981,2,", "1981,2,PRCP,")
    + "00123,30.5,110.25,1981,1,TMIN,-3.5\n",
}


@pytest.mark.parametrize("layout", SAME)
def test_every_layout_gives_the_same_rain(tmp_path, layout):
    [piece] = pieces(tmp_path, SAME[layout])
    assert (rain(piece), positions(piece), piece.units) == (RAIN, PLACES, "mm")


@pytest.mark.parametrize("code", ["-99", "-99.9", "-999", "-999.0", "-9999", "32766", "NaN", "", "缺测", "M"])
def test_missing_codes_are_never_rain(tmp_path, code):
    assert rain(pieces(tmp_path, LONG.replace("-99.9", code))[0]) == RAIN


@pytest.mark.parametrize(
    ("heading", "units"),
    [("Rain (inches)", "inch"), ("prcp_in", "inch"), ("降水量(0.1mm)", "0.1mm"), ("rain [mm/day]", "mm/day")],
)
def test_the_heading_gives_the_unit(tmp_path, heading, units):
    assert pieces(tmp_path, LONG.replace("precip_mm", heading))[0].units == units


def test_a_title_or_a_row_below_the_header_gives_the_unit(tmp_path):
    bare = LONG.replace("precip_mm", "rain")
    assert pieces(tmp_path, f"单位：0.1毫米\n{bare}")[0].units == "0.1mm"
    assert pieces(tmp_path, bare.replace("\n", "\n,deg,deg,,,cm\n", 1))[0].units == "cm"
    assert pieces(tmp_path, f"Monthly totals in inches\n{bare}")[0].units == "inch"
    for title in ("Rain in Sichuan, elevation (m)", "Gauge: CM-12", "Basin CM"):
        assert pieces(tmp_path, f"{title}\n{bare}")[0].units == "mm"


@pytest.mark.parametrize("ids", [("00123", "54511"), ("123", "54511"), ("alpha", "Beta")])
def test_coordinates_come_from_a_second_file(tmp_path, ids):
    (tmp_path / "where.csv").write_text(COORDINATES)
    table = "year,month,{},{}\n1981,1,12.5,1234.5\n1981,2,0,\n".format(*ids)
    [piece] = pieces(tmp_path, table, stations=tmp_path / "where.csv")
    assert (rain(piece), positions(piece), piece.place.labels) == (RAIN, PLACES, ["Alpha", "Beta"])


def test_degrees_and_minutes_run_together_when_the_heading_says_so(tmp_path):
    [piece] = pieces(tmp_path, "区站号,纬度(度分),经度(度分),年,月,降水量\n50136,5258,12231,1981,1,3\n")
    assert positions(piece) == {"50136": (52.967, 122.517)}


def test_a_station_that_moved_keeps_its_newest_position(tmp_path):
    [piece] = pieces(tmp_path, "station,lat,lon,date,rain\na,30.1,110,1990-01,1\na,30,110,1980-01,2\n")
    assert positions(piece) == {"a": (30.1, 110)}


def test_stations_may_share_a_name_or_be_called_normal(tmp_path):
    [piece] = pieces(tmp_path, "id,name,lat,lon,date,rain\n1,A,30,110,1981-01,5\n2,A,31,110,1981-01,5\n")
    assert piece.place.ids == ["1", "2"]
    [piece] = pieces(tmp_path, "station,lat,lon,date,rain\nNormal,40.5,-89,1981-01,5\nMean,,,1981-01,5\n")
    assert piece.place.ids == ["Normal"]


def test_ids_that_look_the_same_are_one_station(tmp_path):
    rows = "São Paulo,1981-01,1\nSa\u0303o\u00a0Paulo,1981-02,2\n"
    assert pieces(tmp_path, f"station,date,rain\n{rows}")[0].place.ids == ["São Paulo"]


def test_a_named_encoding_is_used(tmp_path):
    assert rain(pieces(tmp_path, SAME["chinese"].encode("gbk"), encoding="gbk")[0]) == RAIN


def _days(spelling, last=60):
    days = [datetime.date(2000, 1, 1) + datetime.timedelta(n) for n in range(last)]
    return "".join(f"a,30,110,{day:{spelling}},2\n" for day in days)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%Y"])
def test_days_are_summed_to_whole_months(tmp_path, spelling):
    [piece] = pieces(tmp_path, "station,lat,lon,date,rain\n" + _days(spelling, last=75))
    assert rain(piece) == {("a", "2000-01"): 62, ("a", "2000-02"): 58}
    assert piece.listed.ravel().tolist() == [True, True, False]


@pytest.mark.parametrize("gap", ["", "a,30,110,2000,02,10,-999\n", "a,30,110,2000,02,10,\n"])
def test_a_month_that_lacks_a_day_is_missing(tmp_path, gap):
    days = _days("%Y,%m,%d").replace("a,30,110,2000,02,10,2\n", gap)
    assert rain(pieces(tmp_path, f"station,lat,lon,year,month,day,rain\n{days}")[0]) == {("a", "2000-01"): 62}


def test_daily_rates_are_not_counted_twice(tmp_path):
    [piece] = pieces(tmp_path, "station,lat,lon,date,rain\n" + _days("%F", last=31), units="mm/day")
    assert (rain(piece), piece.units) == ({("a", "2000-01"): 2}, "mm/day")
    with pytest.raises(MeiyuError, match="cannot be per month"):
        pieces(tmp_path, "station,lat,lon,date,rain\n" + _days("%F", last=31), units="mm/month")


@pytest.mark.parametrize("filler", ["", "0", "-99"])
def test_days_as_columns(tmp_path, filler):
    header = "station,lat,lon,year,month," + ",".join(f"d{day}" for day in range(1, 32))
    [piece] = pieces(tmp_path, f"{header}\na,30,110,2001,2{',1' * 28}{f',{filler}' * 3}\n")
    assert rain(piece) == {("a", "2001-02"): 28}


def test_days_down_and_months_across(tmp_path):
    days = "".join(f"a,2001,{day},1,{2 if day <= 28 else ''}\n" for day in range(1, 32))
    [piece] = pieces(tmp_path, f"station,year,day,Jan,Feb\n{days}")
    assert rain(piece) == {("a", "2001-01"): 31, ("a", "2001-02"): 56}


def test_cma_marks_survive_a_trip_through_a_spreadsheet(tmp_path):
    days = _days("%F", last=31).replace("01,2", "01,31012").replace("02,2", "02,32700")
    [piece] = pieces(tmp_path, f"站号,纬度,经度,日期,20-20时降水量(0.1mm)\n{days}")
    assert rain(piece) == {("a", "2000-01"): 29 * 2 + 12}


def _workbook(sheets, id_format=None, merged=()):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"] if id_format else ():
            cell.number_format = id_format
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(file := io.BytesIO())
    return file.getvalue()


WHERE = [["station", "lat", "lon"], ["00123", 30.5, 110.25], [54511, 39.8, -116.5]]


def test_a_workbook_with_notes_and_a_sheet_of_coordinates(tmp_path):
    january, february = datetime.datetime(1981, 1, 1), datetime.date(1981, 2, 1)
    rows = [["Rain"], [], ["站号", "日期", "降水量"], ["00123", january, 12.5], ["00123", february, "T"]]
    book = _workbook(
        {"notes": [["From the archive"]], "rain": [*rows, [54511, january, 1234.5]], "where": WHERE}
    )
    [piece] = pieces(tmp_path, book, name="rain.xlsx")
    assert (rain(piece), positions(piece)) == (RAIN, PLACES)


def test_a_workbook_with_a_sheet_for_each_station(tmp_path):
    header = ["Year", "Jan", "Feb"]
    book = _workbook({"00123": [header, [1981, 12.5, 0]], "54511": [header, [1981, 1234.5]], "where": WHERE})
    [piece] = pieces(tmp_path, book, name="rain.xlsx")
    assert (rain(piece), positions(piece)) == (RAIN, PLACES)


def test_ids_keep_the_zeros_that_their_format_shows(tmp_path):
    book = _workbook({"rain": [["station", "lat", "lon", "year", 1], [123, 30, 110, 1981, 5]]}, "00000")
    assert rain(pieces(tmp_path, book, name="rain.xlsx")[0]) == {("00123", "1981-01"): 5}


def test_merged_headings_and_station_cells(tmp_path):
    rows = [
        ["站号", "年", "降水量(0.1mm)"],
        [None, None, "1月", "2月"],
        ["a", 1981, 5, 6],
        [None, 1982, 7, 8],
    ]
    [piece] = pieces(tmp_path, _workbook({"雨": rows}, merged=["A1:A2", "B1:B2", "C1:D1", "A3:A4"]))
    assert rain(piece) == {("a", "1981-01"): 5, ("a", "1981-02"): 6, ("a", "1982-01"): 7, ("a", "1982-02"): 8}
    assert piece.units == "0.1mm"
