"""The evidence for a forecast, summed up."""

from typing import Literal

from .base import Result
from .case import Case, Origin

Finding = Literal["supports", "neutral", "caution", "against", "unchecked"]
Overall = Literal["supports", "mixed", "against"]


class Line(Result):
    key: str
    """A short name that never changes, such as skill or perturbation."""
    group: Literal["historical", "physical", "model"]
    title: str
    finding: Finding
    """neutral: checked, and counts neither way. caution: keeps the verdict from `supports`, no more."""
    value: float | None
    figure: str
    """The value in a few words, such as "r = 0.61 in 32 years"; for `unchecked`, the reason in a few."""
    threshold: str
    """What it is held against, in a few words."""
    sentence: str


class Verdict(Result):
    case: Case
    origin: Origin
    overall: Overall | None
    """None for an in-sample year, which has no lines either."""
    reason: str
    """One sentence on why the verdict is what it is."""
    bulletin: list[str]
    """Plain sentences: the forecast first, then the verdict and the evidence that decided it."""
    lines: list[Line]
