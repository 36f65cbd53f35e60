"""Which starts and years the cached data can drive, told from the manifest alone."""

from collections import defaultdict

from ...cache.months import Month, Season
from ...cache.seasonal import season_rows
from ...cache.workspace import Workspace


def cached_starts(workspace: Workspace, systems: tuple[str, ...] | None = None) -> dict[Month, list[str]]:
    """Each start's systems, newest start first."""
    starts = defaultdict(list)
    for system in systems or workspace.sources("forecast"):
        for start in workspace.starts(system):
            starts[start].append(system)
    return dict(sorted(starts.items(), reverse=True))


def reaches(workspace: Workspace, start: Month, season: Season, systems: tuple[str, ...] | None) -> bool:
    """Whether some system's leads run from that start to the season's end."""
    end = Month(season.year_after(start), season.last)
    return any(
        end in period.months
        for system in systems or workspace.sources("forecast")
        for entry in workspace.manifest.runs("forecast", system).get(str(start), [])
        for variable in entry.variables
        for period in entry.periods(variable)
    )


def reanalysis_years(workspace: Workspace, season: Season) -> list[int]:
    """The years in which reanalysis holds the whole season of every predictor, newest first."""
    periods = {(each.source, each.variable): each.periods for each in workspace.holdings("reanalysis")}
    years = [
        set(season_rows(periods.get((workspace.source_for("reanalysis", name) or "", name), ()), season))
        for name in workspace.settings.predictors
    ]
    return sorted(set.intersection(*years), reverse=True)
