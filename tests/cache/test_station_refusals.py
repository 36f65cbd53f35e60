"""Tables that are wrong or ambiguous get a message that names the cause."""

import pytest
from support.tables import pieces, rain

from meiyu.cache.errors import MeiyuError

HEADER = "station,lat,lon,year,month,rain\n"
DATED = "station,lat,lon,date,rain\n"
GOOD = "a,30,110,1981,1,5\n"

REFUSED = {
    "it is empty": "\n\n",
    "no rows of rain": HEADER,
    "needs a header": GOOD,
    "not UTF-8.*--encoding": "站号,纬度,经度,年,月,降水量\n".encode("gbk"),
    "--encoding.*utf-16": HEADER.encode("utf-16"),
    "line 3, column 6: 'lots' is not a plain number": HEADER + GOOD + "a,30,110,1981,2,lots\n",
    "line 2, column 6: '-3' is negative": HEADER + "a,30,110,1981,2,-3\n",
    "'inf' is not a plain number": HEADER + "a,30,110,1981,2,inf\n",
    "'1,234' may hold decimals or thousands": HEADER + 'a,30,110,1981,2,"1,234"\n',
    "line 3 has 7 cells": HEADER + GOOD + "a,30,110,1981,2,12,5\n",
    "line 2 has 5 cells": HEADER.replace(",", " ") + "a 30 110 1981 5\nb 30 110 1981 1 5\n",
    "line 303 has more cells": HEADER + GOOD * 301 + "a,30,110,1981,2,1,2,3,4,5\n",
    "quotation mark": HEADER + GOOD + '"a,30,110,1981,2,5\n',
    "'a' in 1981-01 has two values": HEADER + GOOD + "a,30,110,1981,1,6\n",
    "'13' is not a month": HEADER + "a,30,110,1981,13,5\n",
    "'81' is not a year": HEADER + "a,30,110,81,1,5\n",
    "line 3, column 1: '' names no station": HEADER + GOOD + ",30,110,1981,2,5\n",
    "'Jan-81' is not a date": DATED + "a,30,110,Jan-81,5\n",
    "'1981-02-30' is not a date": DATED + "a,30,110,1981-02-30,5\n",
    "'01/02/1981' may put the day or the month first": DATED
    + "a,30,110,01/02/1981,5\na,30,110,01/03/1981,5\n",
    "one date a month": DATED + "a,30,110,1981-02-01,5\n",
    "line 3 is a header that differs": "id,year,month,rain,tmax\na,1981,1,5,9\nid,year,month,tmax,rain\n",
    "line 4 is a header that differs": "id,date,rain\na,1981-01,5\n\nid,date,rain (inches)\na,1981-02,5\n",
    "mixes days with whole months": DATED + "a,30,110,1981-02-01,5\na,30,110,1981-03,5\n",
    "more than has ever fallen in a day": DATED + "a,30,110,1981-02-01,5\na,30,110,1981-02-02,9999\n",
    "a day that never was": "station,lat,lon,year,month,day,rain\na,30,110,1981,2,30,5\n",
    "999.9 looks like a code": HEADER + GOOD + "a,30,110,1981,2,999.9\n",
    "'110' is not a latitude.*swapped": HEADER + "a,110,30,1981,1,5\n",
    "is both at 30, 110 and at 40, 110": HEADER + GOOD + "a,40,110,1981,2,5\n",
    "several columns hold rain": "station,year,month,rain,precip\na,1981,1,5,6\n",
    "is named as rain.*--column": "station,year,month,tmax\na,1981,1,25\n",
    "'rain anomaly'.*--column": "station,year,month,rain anomaly\na,1981,1,25\n",
    "'rain .mm per year.'.*--column": "station,year,month,rain (mm per year)\na,1981,1,25\n",
    "names the station": "year,month,rain\n1981,1,25\n",
    "no column for the month": "station,year,rain\na,1981,25\n",
    "'Fév' among the months": "station,year,Jan,Fév,Mar\na,1981,1,2,3\n",
    "across the new year": "station,year,Nov,Dec,Jan\na,1981,1,2,3\n",
    "run past 12": f"station,year,{','.join(map(str, range(1, 37)))}\na,1981{',5' * 36}\n",
    "column 3 has values but no heading": "date,a,,c\n1981-01,1,2,3\n",
    "--stations": "station,lat,lon\na,30,110\n",
    "cannot be read as a workbook": b"PK\x03\x04 cut short",
}


@pytest.mark.parametrize("message", REFUSED)
def test_the_message_names_the_cause(tmp_path, message):
    with pytest.raises(MeiyuError, match=message):
        pieces(tmp_path, REFUSED[message])


@pytest.mark.parametrize(
    ("message", "options", "expected"),
    [
        ("several columns hold rain", {"column": "Precip"}, {"1981-01": 6}),
        ("999.9 looks like a code", {"missing": ["999.9"]}, {"1981-01": 5}),
        ("999.9 looks like a code", {"missing": ["none"]}, {"1981-01": 5, "1981-02": 999.9}),
        ("line 3, column 6: 'lots' is not a plain number", {"missing": ["Lots"]}, {"1981-01": 5}),
        (
            "'01/02/1981' may put the day or the month first",
            {"date_order": "dmy"},
            {"1981-02": 5, "1981-03": 5},
        ),
    ],
)
def test_the_option_that_the_message_names_settles_it(tmp_path, message, options, expected):
    [piece] = pieces(tmp_path, REFUSED[message], **options)
    assert rain(piece) == {("a", month): value for month, value in expected.items()}


def test_control_codes_in_a_cell_are_spelled_out(tmp_path):
    with pytest.raises(MeiyuError) as refusal:
        pieces(tmp_path, HEADER + "a,30,110,1981,2,\x1b[2J\n")
    assert "\x1b" not in str(refusal.value)
