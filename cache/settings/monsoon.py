"""Settings of the monsoon ensemble."""

from typing import Annotated

from pydantic import Field, field_validator

from ..variables import VARIABLES
from .section import Section

_Correlation = Annotated[float, Field(ge=0, le=1)]
PAPER_FIELDS = ("msl", "u850", "v850", "z500", "z200", "z50", "t50", "sst", "sd", "sic", "swvl1", "stl1")


class MonsoonSettings(Section):
    fields: tuple[str, ...] = Field(
        default=PAPER_FIELDS, description="Reanalysis fields to search, where they are cached."
    )
    system: str = Field(
        default="",
        description='Whose coming months are searched. "" takes a global one with the newest start.',
    )
    system_fields: tuple[str, ...] = Field(
        default=(*PAPER_FIELDS, "t2m"), description="Its fields to search. [] leaves the systems out."
    )
    resolution: float = Field(
        default=2.5, gt=0, le=30, description="Finer fields are averaged in blocks of up to so many degrees."
    )
    significance: float = Field(default=0.05, gt=0, lt=1, description="The level of every two-sided test.")
    least_patch_km2: float = Field(default=100_000, ge=0, description="A smaller patch is no candidate.")
    wind_lats: tuple[float, float] = Field(
        default=(0, 30), description="South and north of the band in which the summer wind is tested."
    )
    wind_share: float = Field(
        default=0.185, ge=0, le=1, description="The part of that band that a predictor must correlate with."
    )
    windows: tuple[Annotated[int, Field(ge=10)], ...] = Field(
        default=(15, 20, 30), min_length=1, description="Years that a member trains on."
    )
    caps: tuple[_Correlation, ...] = Field(
        default=(0.05, 0.15, 0.2), min_length=1, description="Caps on the correlation between predictors."
    )
    floors: tuple[_Correlation, ...] = Field(
        default=(0.5, 0.4, 0.3), min_length=1, description="Floors on their correlation with the index."
    )
    most_predictors: int = Field(default=7, ge=1, le=20, description="In a member, before the extreme ones.")
    test_years: int = Field(
        default=5,
        ge=1,
        description="The end of its window, a third at most, on which a member picks its set.",
    )
    extremes: tuple[Annotated[float, Field(gt=0)], ...] = Field(
        default=(0.8, 1.0, 1.5, 2.0),
        min_length=1,
        description="Standard deviations from which a predictor counts as extreme.",
    )
    most_extremes: int = Field(default=3, ge=0, le=3, description="A member adds one, two ... up to so many.")
    least_years: int = Field(default=12, ge=10, description="A field with fewer years in a window sits out.")
    hindcast_years: int = Field(default=12, ge=5, description="Years scored when --hindcast is left out.")
    picking_years: int = Field(
        default=5, ge=3, description="With fewer earlier hindcasts, the nested forecast uses all members."
    )
    shuffles: int = Field(default=20, ge=1, le=10_000, description="Shuffles behind the noise floor.")

    @field_validator("system")
    @classmethod
    def _as_sources_are_named(cls, name: str) -> str:
        return name.strip().lower()

    @field_validator("fields", "system_fields")
    @classmethod
    def _known_fields(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        known = [name for name, variable in VARIABLES.items() if not variable.is_index]
        names = tuple(dict.fromkeys(name.lower() for name in names))
        if unknown := [name for name in names if name not in known]:
            raise ValueError(f"'{unknown[0]}' is not one of the fields {', '.join(known)}")
        return names

    @field_validator("wind_lats")
    @classmethod
    def _south_first(cls, lats: tuple[float, float]) -> tuple[float, float]:
        if not -90 <= lats[0] < lats[1] <= 90:
            raise ValueError("give south and then north, both within 90")
        return lats
