"""The one callback through which long work reports and is cancelled."""

from collections.abc import Callable
from typing import NamedTuple


class Step(NamedTuple):
    label: str
    done: float
    total: float
    partial: object = None
    """The result so far, for work that fills in piece by piece."""


# Work calls it several times a second; it raises `Cancelled` to stop the work.
Progress = Callable[[Step], None]


def quiet(step: Step) -> None:
    """The callback of a caller that neither watches nor cancels."""
