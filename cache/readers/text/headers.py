"""What people call a table's columns, in English and Chinese."""

import re
import unicodedata
from functools import lru_cache

from ...variables import identify

_NAMES = {
    "id": "stationid stationidc stationidd stationcode stationno stationnumber stationnum stnid stnno stncode"
    " staid stid sid siteid sitecode gaugeid wmo wmoid wmono wmocode wmonumber wmoindex egghid v01301 v01000"
    " 区站号 站号 台站号 站点号 站点编号 站点代码 台站编号 测站编码 站码 站点id",
    "station": "station stations stn sta site gauge 站点 台站 测站 气象站",
    "code": "id code 编号 代码",
    "name": "name stationname stnname staname sitename label 站名 站点名 站点名称 台站名 台站名称 名称",
    "lat": "lat lats latitude 纬度 北纬 南纬",
    "lon": "lon lons long lng longitude 经度 东经 西经",
    "date": "date dates time datetime period yearmonth yearmon ym yyyymm yyyymmdd obsdate"
    " 日期 时间 年月 年月日 资料时间 观测时间 观测日期",
    "year": "year years yr yyyy 年 年份",
    "month": "month months mon mo mth mn mm 月 月份",
    "day": "day dd dy dayofmonth 日",
    "element": "element elem variable parameter datatype egelabbreviation 要素",
    "units": "unit units 单位",
    "value": "value val 数值 值",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}
_RAIN = re.compile(
    r"precipitations|prcptot|pretime2020|v13305|(2020时?)?(月|日)?(总|累计)?(降水|降雨|雨)(总?量)?"
)
_DATA = re.compile(r"[^a-z一-鿿]*|(.*[,;|\t]){3}.*")
_FILLER = re.compile(r"total|monthly|daily|month|amount|observed|sum|obs")
_BRACKETS = re.compile(r"[(\[].*?[)\]]")
_UNIT = re.compile(
    r"(?<![a-z0-9.])(?P<tenths>0[.,]1[ _]*|1/10[ _]*|tenths?[ _]*(?:of[ _]*)?(?:a[ _])?)?"
    r"(?:(?P<mm>mm|millimet(?:er|re)s?|毫米)|(?P<cm>cm|厘米)"
    r"|(?P<inch>inch(?:es)?|英寸|in(?=[)\]]|$))|(?P<m>m(?=[)\]]|$)))"
    r"(?P<rate>[ _]*(?:/|per)?[ _]*(?:day|d|天|日)(?:\^?-1)?)?"
    r"(?:[ _]*(?:/|per)[ _]*(?:month|mon|月))?(?![a-z/]| per | [a-z]+\^?-1)"
)
_SUMMARIES = re.compile(
    r"(grand|sub|annual)?(totals?|sum|mean|average|avg|normal|m(ax|in)(imum)?)|合计|总计|小计|(多年)?平均值?"
)


def plain(text: str) -> str:
    """Lower case, with full-width characters made ordinary."""
    return unicodedata.normalize("NFKC", text).casefold().strip().replace("−", "-")


def _squeezed(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


@lru_cache(maxsize=4096)
def role_of(heading: str) -> str | None:
    """A key of `_NAMES`, or "rain"."""
    text = plain(heading)
    # Most of what is looked at is rows of data.
    if len(text) > 60 or _DATA.fullmatch(text):
        return None
    rain = _FILLER.sub("", _squeezed(_UNIT.sub("", re.sub(r"[ _]in[ _]", " ", text))))
    if "%" not in text and (identify(rain) == "tp" or _RAIN.fullmatch(rain)):
        return "rain"
    bare = _squeezed(_BRACKETS.sub("", text))
    if role := _ROLES.get(bare):
        return role
    if re.search(r"station(id|number|code)$|^climateid$", bare):
        return "id"
    if bilingual := re.fullmatch(r"([一-鿿]+)[ /]+([a-z].*)", text):
        return role_of(bilingual[2]) and role_of(bilingual[1])
    place = re.fullmatch(
        r"(?:station|stn)?(.+?)(?:dd|deg|degrees?|decimal|度分?)?(?:[nsew]|north|east)?", bare
    )
    return _ROLES[place[1]] if place and _ROLES.get(place[1]) in ("lat", "lon") else None


def unit_in(text: str) -> str | None:
    """The unit of rain that a heading or a title names."""
    if not (match := _UNIT.search(plain(text))):
        return None
    unit = next(name for name in ("mm", "cm", "inch", "m") if match[name])
    return ("0.1" if match["tenths"] else "") + unit + ("/day" if match["rate"] else "")


def unit_in_title(title: str) -> str | None:
    """In prose, only what is plainly given as the unit. Metres there are the station's height."""
    for lead in re.finditer(
        r"(?:\bunits?|单位|\bin|[(\[,:]|rain(?:fall)?|precipitation)[ :=]*", text := plain(title)
    ):
        match = _UNIT.match(text, lead.end())
        if match and not match["m"] and not re.match(r"[-.][a-z0-9]", text[match.end() :]):
            return unit_in(match[0])
    return None


def is_summary(text: str) -> bool:
    return bool(_SUMMARIES.fullmatch(_squeezed(plain(text))))
