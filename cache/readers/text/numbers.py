"""Numbers, rain and angles as people type them."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from ..piece import MISSING_CODES
from .headers import plain

_NOTHING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "m", "missing", "nd", "缺测", "缺", "缺失"}
_DASHES = re.compile(r"[-–—/*.?]+")
_TRACE = {"t", "tr", "trace", "微量"}
LARGEST = 3e38  # Of float32.
_TRACE_CODES = {32700, 999990}
_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]{1,2})?")
_COULD_BE_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]?([.,])[0-9]{3}")
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([., '’])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]+)?")
_DECIMAL_MARK = re.compile(r"([.,])[0-9]+$")
_ANGLE = re.compile(
    r"([nsew]?) *([-+]?)([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?: *[°o度: ] *(?:([0-9]+(?:\.[0-9]+)?) *['′’分: ]? *"
    r"(?:(?<=['′’分: ])([0-9]+(?:\.[0-9]+)?) *(?:\"|′′|''|”|秒)?)?)?)? *([nsew]?)"
)


def is_blank(text: str) -> bool:
    return text in _NOTHING or bool(_DASHES.fullmatch(text))


class Numbers:
    """Reads one table's values, and learns its decimal mark from those that leave no doubt."""

    def __init__(self, missing: Sequence[str] = ()) -> None:
        self._words = {plain(str(code)) for code in missing}
        self._codes = MISSING_CODES | {float(code) for code in self._words if _NUMBER.fullmatch(code)}
        self._marks: set[str] = set()
        self.rain = lru_cache(maxsize=100_000)(self._rain)

    def learn(self, texts: Iterable[str]) -> None:
        for text in texts:
            if "," not in text and ("." in self._marks or "." not in text):
                continue
            if (mark := _DECIMAL_MARK.search(text)) and not _COULD_BE_THOUSANDS.fullmatch(text):
                self._marks.add(mark[1])

    def value(self, text: str) -> float:
        """NaN where the cell says that there is no value."""
        if "," in self._marks or not _NUMBER.fullmatch(text):
            text = plain(text).removeprefix("'")
            if text in self._words or is_blank(text):
                return math.nan
            text = self._with_point(text)
        if abs(value := float(text)) > LARGEST:
            raise ValueError("is too large to be a measurement.")
        return math.nan if value in self._codes else value

    def _rain(self, text: str) -> float:
        if text[:1].isalpha() and plain(text) in _TRACE:
            return 0.0
        value = self.value(text)
        if value < 0:
            raise ValueError(f"is negative, so it is not rain. If it means missing, add --missing={text}.")
        return 0.0 if value in _TRACE_CODES else value

    def _with_point(self, text: str) -> str:
        if doubtful := _COULD_BE_THOUSANDS.fullmatch(text):
            marks = self._marks or ({"."} if doubtful[1] == "." else set())
            if len(marks) != 1:
                raise ValueError("may hold decimals or thousands. Save the table with plain numbers.")
            return text.replace(",", ".") if doubtful[1] in marks else text.replace(doubtful[1], "")
        if not _NUMBER.fullmatch(text.replace(",", ".")) and (grouped := _GROUPED.fullmatch(text)):
            text = text.replace(grouped[1], "")
        if not _NUMBER.fullmatch(text := text.replace(",", ".")):
            raise ValueError("is not a plain number. If it means missing, name it with --missing.")
        return text


def whole(text: str) -> int | None:
    """An integer, which a spreadsheet may have written as 1981.0."""
    match = re.fullmatch(r"([0-9]{1,9})(?:[.,]0*)?", text)
    return int(match[1]) if match else None


@lru_cache(maxsize=2**15)
def degrees(text: str, axis: str, heading: str = "") -> float:
    """A latitude or longitude, from 30.5, 30,5, 30.5N or 30°30′N. NaN where the cell is empty."""
    text, heading = plain(text).replace(",", "."), plain(heading)
    if _NUMBER.fullmatch(text):
        if (number := float(text)) in MISSING_CODES and abs(number) > (90 if axis == "lat" else 360):
            return math.nan
        text = f"{number:f}" if "e" in text else text
    elif is_blank(text):
        return math.nan
    name, sides, limit = ("latitude", "ns", 90) if axis == "lat" else ("longitude", "ew", 360)
    match = _ANGLE.fullmatch(text)
    side = match[1] + match[6] if match else ""
    if not match or side not in ("", *sides) or (side and match[2] == "-"):
        raise ValueError(f"is not a {name}. Write it in degrees, such as 30.5 or 30°30′.")
    value, minutes, seconds = (float(part or 0) for part in match.group(3, 4, 5))
    if match[4] is None and re.search(r"度分|ddmm", heading):
        value, minutes = divmod(round(value * 100, 6) if "." in text else value, 100)
    value += minutes / 60 + seconds / 3600
    if value > limit or minutes >= 60 or seconds >= 60:
        raise ValueError(
            f"is not a {name} in degrees. Are latitude and longitude swapped? If degrees and minutes"
            " are run together, add (ddmm) to the heading."
        )
    far_side = re.search(r"南纬|西经|(?<![a-z])([sw]|south|west)(?![a-z])", heading)
    return -value if match[2] == "-" or side in ("s", "w") or (far_side and not side) else value
