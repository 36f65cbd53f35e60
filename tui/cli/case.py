"""The options that choose a case, declared once for all the commands that take them."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...cache.errors import UsageError
from ...cache.months import Month, Season
from . import options, session

if TYPE_CHECKING:
    from ...engine import Workbench
    from ...engine.results.case import Case

_START = "The forecast systems' start month. By default, the newest."


@dataclass
class Chosen:
    ctx: typer.Context
    start: Annotated[str | None, typer.Option(metavar="YYYY-MM", help=_START)] = None
    year: Annotated[
        int | None, typer.Option(metavar="YYYY", help="Drive the model with reanalysis instead.")
    ] = None
    season: options.SeasonName = None
    region: options.Region = None
    systems: options.Systems = None
    model: Annotated[options.Model, typer.Option(help="Which model forecasts.")] = options.Model.default
    require: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Fail with fewer than N systems.")
    ] = None

    def __post_init__(self) -> None:
        """Wrong usage is told at once, whatever the state of the workspace."""
        if self.start is not None and self.year is not None:
            raise UsageError("Give --start for a forecast or --year for reanalysis, not both.")
        for start in options.names(self.start) or ():
            Month.parse(start)
        if self.season is not None:
            Season.parse(self.season)

    @functools.cached_property
    def bench(self) -> "Workbench":
        return session.bench(self.ctx)

    def cases(self) -> "list[Case]":
        return self.bench.cases(
            starts=self.start,
            year=self.year,
            season=self.season,
            region=self.region,
            systems=options.names(self.systems),
            model=self.model.value,
            require=self.require,
        )

    def case(self) -> "Case":
        if len(options.names(self.start) or ()) > 1:
            raise UsageError("This command takes one start. forecast, analogues and report compare several.")
        return self.cases()[0]


def takes_case(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of `Chosen` in place of a command's first parameter."""
    shared = inspect.signature(Chosen).parameters
    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [each.replace(kind=inspect.Parameter.KEYWORD_ONLY) for each in (*shared.values(), *own)]

    @functools.wraps(command)
    def spread(**values: Any) -> None:
        command(Chosen(**{name: values.pop(name) for name in shared}), **values)

    spread.__signature__ = inspect.Signature(parameters)  # pyright: ignore[reportAttributeAccessIssue]
    spread.__annotations__ = {each.name: each.annotation for each in parameters}
    return spread
