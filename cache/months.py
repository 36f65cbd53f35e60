"""Months and seasons."""

import calendar
import re
from typing import NamedTuple, Self

from .errors import UsageError

MONTH_NAMES = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_INITIALS = "JFMAMJJASOND" * 2


class Month(NamedTuple):
    year: int
    month: int

    @classmethod
    def parse(cls, text: str) -> Self:
        match = re.fullmatch(r"([0-9]{4})-(0?[1-9]|1[0-2])", text.strip())
        if not match:
            raise UsageError(f"'{text}' is not a month. Write it as YYYY-MM, such as 2026-05.")
        return cls(int(match[1]), int(match[2]))

    @property
    def serial(self) -> int:
        """Months since January 1970, as NumPy's datetime64[M] counts them."""
        return (self.year - 1970) * 12 + self.month - 1

    @classmethod
    def from_serial(cls, serial: int) -> Self:
        return cls(1970 + int(serial) // 12, int(serial) % 12 + 1)

    @property
    def days(self) -> int:
        return calendar.monthrange(self.year, self.month)[1]

    def plus(self, months: int) -> Self:
        return self.from_serial(self.serial + months)

    def __str__(self) -> str:
        return f"{self.year:04d}-{self.month:02d}"


class Season(NamedTuple):
    """A run of calendar months. Its year is that of its last month."""

    first: int
    length: int

    @classmethod
    def parse(cls, text: str) -> Self:
        name = text.strip()
        if name.title() in MONTH_NAMES:
            return cls(MONTH_NAMES.index(name.title()) + 1, 1)
        if 2 <= len(name) <= 12 and name.upper() in _INITIALS:
            return cls(_INITIALS.index(name.upper()) + 1, len(name))
        raise UsageError(f"'{text}' is not a season. Give its months' initials, such as JJA, JJAS or DJF.")

    @property
    def last(self) -> int:
        return (self.first + self.length - 2) % 12 + 1

    def months(self, year: int) -> list[Month]:
        end = Month(year, self.last)
        return [end.plus(offset) for offset in range(1 - self.length, 1)]

    def year_after(self, start: Month) -> int:
        """The year of the first such season that begins in or after the start month."""
        return start.plus((self.first - start.month) % 12 + self.length - 1).year

    def start_for(self, year: int, start_month: int) -> Month:
        """The latest start in that calendar month from which the year's season is still whole."""
        return self.months(year)[0].plus(-((self.first - start_month) % 12))

    def __str__(self) -> str:
        if self.length == 1:
            return MONTH_NAMES[self.first - 1]
        return _INITIALS[self.first - 1 : self.first - 1 + self.length]
