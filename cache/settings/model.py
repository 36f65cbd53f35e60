"""What `meiyu.toml` may say. Each description becomes the comment above its setting."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, ValidationError, field_validator, model_validator

from ..errors import UsageError
from ..months import Season
from ..readers.piece import ROLES
from ..variables import VARIABLES, lookup
from .bridge import NetworkSettings, TrainingSettings
from .cluster import ClusterSettings
from .monsoon import MonsoonSettings
from .section import Section

Box = tuple[float, float, float, float]
PAPER_DOMAIN = (-3.5, 59.5, 64.5, 159.5)
PAPER_PREDICTORS = tuple("u200 z500 u500 v500 q500 u700 v700 q700 u850 v850 q850 msl t2m".split())  # noqa: SIM905
# Twice the globe at a quarter of a degree.
MAX_GRID_CELLS = 2_100_000


def _ordered(box: Box) -> Box:
    south, north, west, east = box
    if not -90 <= south <= north <= 90:
        raise ValueError("give south, north, west, east, with south before north and both within 90")
    if 0 < west - east < 90:
        raise ValueError(
            f"west comes before east; for nearly all the way round, write {west:g}, {east + 360:g}"
        )
    if east < west:
        east += 360
    if not (-360 <= west <= 360 and 0 <= east - west <= 360):
        raise ValueError("longitudes must lie within 360 and go round the globe once at most")
    return south, north, west, east


class RegionSpec(Section):
    box: Annotated[Box, AfterValidator(_ordered)] | None = Field(
        default=None, description="South, north, west, east, edges included."
    )
    stations: tuple[str, ...] | None = Field(default=None, description="Station IDs, in quotes.")
    geojson: str | None = Field(default=None, description="A GeoJSON file, relative to the workspace.")
    feature: str | None = Field(default=None, description="The name of one feature in that file.")
    weight: Literal["equal", "area"] = Field(default="equal", description="How points count in the mean.")

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(shape is not None for shape in (self.box, self.stations, self.geojson)) != 1:
            raise ValueError("a region is one of box, stations or geojson")
        return self


class Sources(Section):
    bridge: dict[str, str] = Field(
        default={}, description='For the bridging model, such as { reanalysis = "era5", observed = "gpcp" }.'
    )
    monsoon: dict[str, str] = Field(
        default={},
        description='For the monsoon. A key may name one variable: { "reanalysis.sst" = "ersst" }.',
    )

    @field_validator("bridge", "monsoon")
    @classmethod
    def _known_keys(cls, choices: dict[str, str]) -> dict[str, str]:
        for key in choices:
            role, _, variable = key.partition(".")
            if role not in ROLES or (variable and variable not in VARIABLES):
                raise ValueError(f"'{key}' is neither a role ({', '.join(ROLES)}) nor ROLE.VARIABLE")
        return {key: source.lower() for key, source in choices.items()}


class Settings(Section):
    synthetic: bool = Field(default=False, description="True marks every screen and export as synthetic.")
    domain: Annotated[Box, AfterValidator(_ordered)] = Field(
        default=PAPER_DOMAIN, description="South, north, west and east of the predictors' grid: its corners."
    )
    resolution: float = Field(default=1.0, ge=0.01, le=90, description="Degrees between the grid's lines.")
    predictors: tuple[str, ...] = Field(
        default=PAPER_PREDICTORS, min_length=1, description="The fields that the bridging model reads."
    )
    season: str = Field(default="JJA", description="The season of a case that names none.")
    climatology: tuple[int, int] = Field(
        default=(1991, 2020), description="First and last year of the normal and the terciles."
    )
    whole_forecasts: tuple[str, ...] = Field(
        default=(), description='Variables whose forecasts are kept beyond the domain, such as ["sst", "tp"].'
    )
    regions: dict[str, RegionSpec] = Field(
        default={"central-china": RegionSpec(box=(28, 36, 103, 113))},
        description='The first is the default. Each has box = [S,N,W,E], stations = ["ID"] or geojson.',
    )
    sources: Sources = Field(
        default=Sources(), description="Which source a job uses, where several hold the same variable."
    )
    network: NetworkSettings = Field(default=NetworkSettings(), description="The bridging model's size.")
    training: TrainingSettings = Field(default=TrainingSettings(), description="How it is trained.")
    monsoon: MonsoonSettings = Field(default=MonsoonSettings(), description="The monsoon ensemble.")
    cluster: ClusterSettings = Field(default=ClusterSettings(), description="For --cluster slurm or pbs.")

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Like the constructor, but with a message that a user can act on."""
        try:
            return cls(**values)
        except ValidationError as error:
            raise UsageError(explain(error)) from error

    @model_validator(mode="before")
    @classmethod
    def _fit_default_domain(cls, values: Any) -> Any:
        """With only a resolution given, the paper's domain grows to a whole number of steps."""
        step = values.get("resolution") if isinstance(values, dict) and "domain" not in values else None
        if isinstance(step, int | float) and 0.01 <= step <= 90:
            return {**values, "domain": _whole_steps(PAPER_DOMAIN, step)}
        return values

    @field_validator("predictors", "whole_forecasts")
    @classmethod
    def _known_variables(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        try:
            return tuple(dict.fromkeys(lookup(name).name for name in names))
        except UsageError as error:
            raise ValueError(str(error)) from error

    @field_validator("season")
    @classmethod
    def _known_season(cls, text: str) -> str:
        try:
            return str(Season.parse(text))
        except UsageError as error:
            raise ValueError(str(error)) from error

    @field_validator("climatology")
    @classmethod
    def _years_in_order(cls, years: tuple[int, int]) -> tuple[int, int]:
        if not 1 <= years[0] <= years[1] <= 9999:
            raise ValueError("give the first year and then the last")
        return years

    @model_validator(mode="after")
    def _corners_on_the_grid(self) -> Self:
        fitted = _whole_steps(self.domain, self.resolution)
        if not np.allclose(fitted, self.domain, rtol=0, atol=self.resolution * 2e-3):
            raise ValueError(
                f"The domain's corners must be a whole number of {self.resolution:g} degree steps apart,"
                f" as in {','.join(f'{edge:g}' for edge in fitted)}"
            )
        if self.lats.size * self.lons.size > MAX_GRID_CELLS:
            raise ValueError(
                f"A grid of {self.lats.size} x {self.lons.size} is over the limit of {MAX_GRID_CELLS:,}"
                " cells. Choose a coarser resolution or a smaller domain"
            )
        return self

    def keeps_whole(self, source: str | None, variable: str) -> bool:
        """Whether a system's forecasts of the variable are stored beyond the domain."""
        for_monsoon = source == self.monsoon.system and variable in (*self.monsoon.system_fields, "tp")
        return for_monsoon or variable in self.whole_forecasts

    @property
    def lats(self) -> np.ndarray:
        return self._axis(*self.domain[:2])

    @property
    def lons(self) -> np.ndarray:
        return self._axis(*self.domain[2:])

    def _axis(self, first: float, last: float) -> np.ndarray:
        return np.linspace(first, last, round((last - first) / self.resolution) + 1).round(6)


def _whole_steps(box: Box, step: float) -> Box:
    south, north, west, east = box
    rows, columns = (math.ceil(span / step - 1e-3) for span in (north - south, east - west))
    return south, round(south + rows * step, 6), west, round(west + columns * step, 6)


def explain(error: ValidationError) -> str:
    """Pydantic's findings as plain sentences."""
    sentences = []
    for finding in error.errors()[:3]:
        where = ".".join(str(part) for part in finding["loc"] if not isinstance(part, int))
        message = finding["msg"].removeprefix("Value error, ").rstrip(".")
        if finding["type"] == "extra_forbidden":
            message = "there is no such setting"
        elif finding["type"] == "missing":
            message = "it needs more values"
        elif finding["type"] == "tuple_type":
            message = "give a list, in [brackets]"
        elif finding["type"] in ("too_long", "too_short"):
            message = f"it has too {'many' if finding['type'] == 'too_long' else 'few'} values"
        sentences.append(f"{where}: {message}." if where else f"{message}.")
    return " ".join(dict.fromkeys(sentences))
