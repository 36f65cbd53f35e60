"""The paper's indices and leads, and what a user may ask for. It imports nothing heavy."""

from dataclasses import dataclass
from typing import NamedTuple

from ...cache.errors import MeiyuError, UsageError
from ...cache.months import Season
from ...cache.settings import Settings
from ..regions.specs import region_name

SUMMER = "MJJAS"
LEADS = (4, 6, 8, 10, 12)
LEAST_HINDCASTS = 5
CLIMATE_YEARS = 30


class Index(NamedTuple):
    name: str
    box: tuple[float, float, float, float]
    sub_region: str
    """Indices of one sub-region share an EOF."""


INDICES = {
    "AF": Index("African monsoon", (3, 16, -17, 40), "Africa"),
    "SA": Index("South Asian monsoon", (10, 35, 70, 85), "South Asia"),
    "SCS": Index("South China Sea monsoon", (10, 25, 93, 122), "East Asia"),
    "EA": Index("East Asian monsoon", (25, 35, 93, 140), "East Asia"),
}


@dataclass(frozen=True)
class Question:
    index: str
    """One of the four, a region of the workspace, or a box written S,N,W,E."""
    lead: int
    season: str = SUMMER
    hindcast: tuple[int, int] | None = None
    year: int | None = None


def question(
    settings: Settings, index: str, lead: int, season: str, hindcast: tuple[int, int] | None, year: int | None
) -> Question:
    """Checked, and in one spelling."""
    if lead not in range(1, 13):
        raise UsageError(f"A lead of {lead} is not from 1 to 12 months. The paper's are 4, 6, 8, 10 and 12.")
    if hindcast and hindcast[1] - hindcast[0] + 1 < LEAST_HINDCASTS:
        raise UsageError(f"Skill cannot be told from fewer than {LEAST_HINDCASTS} hindcast years. Give more.")
    # A region of the user's, such as "ea" for East Africa, is not the paper's index in lower case.
    if (name := index if index in settings.regions else index.strip().upper()) not in INDICES:
        try:
            name = region_name(settings, index)
        except UsageError:
            raise
        except MeiyuError:
            choices = ", ".join([*INDICES, *settings.regions][:16])
            raise UsageError(
                f"There is no index '{index}'. Choose one of {choices}, or a box S,N,W,E."
            ) from None
    return Question(name, int(lead), str(Season.parse(season)), hindcast and (hindcast[0], hindcast[1]), year)
