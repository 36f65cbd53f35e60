"""What an import did."""

from dataclasses import dataclass
from typing import Literal

from ..months import Month

State = Literal["unchanged", "added", "replaced"]


@dataclass(frozen=True)
class AddedItem:
    source: str
    variable: str
    first: Month
    last: Month
    periods: int
    """Months or seasons with values; for a forecast, the most that one start has."""
    starts: int
    members: int
    place: str
    state: State


@dataclass(frozen=True)
class Added:
    role: str
    items: list[AddedItem]
    skipped: list[str]
    """What the files hold that meiyu does not keep."""
    notes: list[str]

    @property
    def changed(self) -> bool:
        return any(item.state != "unchanged" for item in self.items)
