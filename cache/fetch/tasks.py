"""What `fetch` sets out to get, and how it went."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..atomic import json_sha256
from ..months import Month
from ..readers.piece import Role

Offered = Callable[[str, dict[str, Any]], dict[str, list[str]]]
"""A dataset and a selection give the values that exist for the other keys. An absent key is unchecked."""


@dataclass(frozen=True)
class Wishes:
    """What the user asked for."""

    starts: tuple[Month, ...]
    systems: tuple[str, ...] | None = None
    refresh: bool = False
    monsoon: bool = False
    account: bool = True
    """False keeps to NOAA's files."""


@dataclass(frozen=True)
class Order:
    """One request to the Climate Data Store."""

    dataset: str
    request: dict[str, Any]
    size: int
    """Estimated bytes."""

    @property
    def name(self) -> str:
        """The same in every run, so that a job and its file can be found again."""
        return json_sha256(self.dataset, self.request)[:20]

    def halves(self) -> list["Order"]:
        """Nothing, if it is down to one year of one field."""
        for key in ("year", "variable", "pressure_level"):
            if len(values := self.request.get(key, ())) > 1:
                parts = values[: len(values) // 2], values[len(values) // 2 :]
                return [
                    replace(
                        self, request=self.request | {key: part}, size=self.size * len(part) // len(values)
                    )
                    for part in parts
                ]
        return []


@dataclass(frozen=True)
class Link:
    """A file that needs no account."""

    url: str
    size: int
    """Estimated bytes."""
    picks: tuple[str | None, ...]
    """The variables to take from it one by one; None takes them all."""


@dataclass
class Task:
    """Downloads that enter the workspace together, or not at all."""

    role: Role
    source: str
    period: str
    variables: tuple[str, ...]
    orders: list[Order] = field(default_factory=list)
    link: Link | None = None
    replace: bool = False
    whole: bool = False
    state: Literal["planned", "added", "unchanged", "failed", "postponed"] = "planned"
    received: int = 0

    @property
    def size(self) -> int:
        return sum(order.size for order in self.orders) + (self.link.size if self.link else 0)

    def __str__(self) -> str:
        return f"{self.source} {self.period}"


@dataclass
class Fetched:
    """The plan, and after a real run each task's outcome."""

    dry_run: bool = False
    tasks: list[Task] = field(default_factory=list)
    unpublished: list[str] = field(default_factory=list)
    """Systems or centres, each with the start that it lacks."""
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


def span(years: Iterable[int | str]) -> str:
    first, *_, last = sorted(map(int, years)) * 2
    return f"{first}-{last}" if last != first else str(first)
