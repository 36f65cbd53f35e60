"""Dates as people type them. A date is (year, month, day), with day 0 where only the month is given."""

import calendar
import re
from collections.abc import Iterable

from ...errors import MeiyuError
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


def date_of(text: str, order: str | None = None) -> tuple[int, int, int] | None:
    """`order`, "dmy" or "mdy", is needed only where day and month are both numbers before the year."""
    text = _CLOCK.sub("", plain(text))
    if match := re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})?(?:\.0)?", text):
        parts = [part for part in match.groups() if part]
    else:
        parts = re.split(r"[-/., _年月日]+|(?<=[0-9])m(?=[0-9])", text.rstrip("日月."))
    if len(parts) not in (2, 3) or re.fullmatch(r"[0-9]{4}\.1", text):  # January, or October cut short?
        return None
    if len(parts[0]) != 4 or not parts[0].isdigit():
        if len(parts) == 2 or parts[1].isalpha() or (order == "dmy" and not parts[0].isalpha()):
            parts.reverse()
        elif parts[0].isalpha() or order == "mdy":
            parts = [parts[2], *parts[:2]]
        else:
            return None
    year, month = year_of(parts[0]), month_of(parts[1])
    day = day_of(parts[2]) if len(parts) == 3 else 0
    if year is None or month is None or day is None or day > calendar.monthrange(year, month)[1]:
        return None
    return year, month, day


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
