"""Whether the model really leans on what the relevance marks."""

from typing import Literal

from .base import Result
from .case import Case, Origin
from .explanation import Method


class MaskTest(Result):
    guided: float
    """Φ under the relevance's mask."""
    random: list[float]
    p: float


class PerturbedCase(Result):
    year: int
    driver: Literal["forecast", "hindcast", "reanalysis"]
    baseline: float
    masked_fraction: float
    removal: MaskTest
    retention: MaskTest


class Perturbation(Result):
    case: Case
    origin: Origin
    method: Method
    fraction: float
    masks: int
    dry: bool
    near_zero: bool
    years: list[int]
    """The case's year and then its analogues; `cases` is shorter while the test runs."""
    cases: list[PerturbedCase]
