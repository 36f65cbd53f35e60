"""Dates as people type them. A date is (year, month, day), with day 0 where only the month is given."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

from ...errors import MeiyuError
from ...months import MONTH_NAMES
from .headers import plain
from .numbers import whole
from .table import quoted

YEARS = range(1700, 2201)
_ENGLISH = "january february march april may june july august september october november december"
_CHINESE = "一 二 三 四 五 六 七 八 九 十 十一 十二"
_MONTHS = {"sept": 9}
for _number, (_name, _numeral) in enumerate(zip(_ENGLISH.split(), _CHINESE.split(), strict=True), 1):
    _MONTHS |= {_name: _number, _name[:3]: _number, f"{_numeral}月": _number, f"{_number}月": _number}
    _MONTHS[f"{_number:02d}月"] = _number
_CLOCK = re.compile(r"[t ]+[0-9]{1,2}:[0-9]{2}(:[0-9.]+)? *([ap]m)? *(z|utc|[-+][0-9:]{2,5})?$")
_FORMS = "%Y %m %d", "%Y %m", "%m %Y", "%Y %b %d", "%Y %b", "%d %b %Y", "%b %d %Y", "%b %Y"
_ORDERS: dict[str | None, list[str]] = {"dmy": ["%d %m %Y"], "mdy": ["%m %d %Y"]}
_YEAR_LAST = re.compile(r"([0-9]{1,2})[-/. ]+([0-9]{1,2})[-/. ]+([0-9]{4})")


def year_of(text: str) -> int | None:
    year = whole(re.sub(r"^([12])[,. ](?=[0-9]{3}$)", r"\1", plain(text).removesuffix("年")))
    return year if year is not None and year in YEARS else None


def month_of(text: str) -> int | None:
    text = plain(text).removesuffix(".").removesuffix("份")
    month = _MONTHS.get(text) or whole(text)
    return month if month and month <= 12 else None


def day_of(text: str) -> int | None:
    day = whole(plain(text).removesuffix("日"))
    return day if day and day <= 31 else None


@lru_cache(maxsize=2**16)
def date_of(text: str, order: str | None = None) -> tuple[int, int, int] | None:
    """`order`, "dmy" or "mdy", is needed only where day and month are both numbers before the year."""
    text = _CLOCK.sub("", plain(text))
    if re.fullmatch(r"[0-9]{4}\.1", text):  # January, or October cut short?
        return None
    compact = re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})?(?:\.0)?", text)
    parts = compact.groups() if compact else re.split(r"[-/., _年月日]+|(?<=[0-9])m(?=[0-9])", text)
    text = " ".join(MONTH_NAMES[_MONTHS[part] - 1] if part in _MONTHS else part for part in parts if part)
    for form in (*_FORMS, *_ORDERS.get(order, ())):
        with suppress(ValueError):
            date = datetime.strptime(text, form)
            return (date.year, date.month, date.day if "%d" in form else 0) if date.year in YEARS else None
    return None


def find_order(batches: Iterable[Iterable[str]]) -> str | None:
    """Whether a table puts the day or the month first, read from as few of its dates as settle it."""
    seen: dict[tuple[int, ...], str] = {}
    for texts in batches:
        for text in texts:
            if match := _YEAR_LAST.fullmatch(_CLOCK.sub("", plain(text))):
                first, second, _ = date = tuple(map(int, match.groups()))
                if max(first, second) > 12:
                    return "dmy" if first > 12 else "mdy"
                seen[date] = text
        if not seen:
            return None
    if not seen:
        return None
    firsts, seconds, years = (set(part) for part in zip(*seen, strict=True))
    # Nobody keeps only the first days of January, year after year: the number that changes is the month.
    if len(years) > 1 and (firsts == {1}) != (seconds == {1}):
        return "dmy" if firsts == {1} else "mdy"
    example = next((text for date, text in seen.items() if date[0] != date[1]), None)
    if example is None:
        return "dmy"
    raise MeiyuError(f"{quoted(example)} may put the day or the month first. Add --date-order dmy or mdy.")
