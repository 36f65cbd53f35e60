"""Which forecasts and hindcasts a workspace lacks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from ..months import MONTH_NAMES, Month, Season
from ..variables import VARIABLES
from ..workspace import Workspace
from .orders import MONSOON_FIELDS, SEASONAL, area, is_global, is_offered, orders_for, service_name
from .systems import Centre, chosen
from .tasks import Fetched, Task, Wishes, span

# A dataset and a selection give the values that exist for the other keys. A key that is absent is unchecked.
Offered = Callable[[str, dict[str, Any]], dict[str, list[str]]]

COMMON_HINDCASTS = range(1993, 2017)
_LEADS = tuple("123456")
_GLOBAL = ("tp", *MONSOON_FIELDS)


@dataclass(frozen=True)
class _Run:
    """What a system has for one calendar month of start."""

    centre: Centre
    version: str
    month: int
    variables: tuple[str, ...]
    years: frozenset[int]
    leads: tuple[str, ...]
    whole: bool

    @property
    def source(self) -> str:
        return f"{self.centre.name}-{self.version}"


def plan(
    workspace: Workspace, wishes: Wishes, offered: Offered, fetched: Fetched
) -> tuple[list[Task], list[Task]]:
    """The forecasts of the starts asked for, and their systems' other years."""
    forecasts, hindcasts, seen = [], [], set()
    season = Season.parse(workspace.settings.season)
    for start in wishes.starts:
        if season.months(season.year_after(start))[-1] > start.plus(len(_LEADS) - 1):
            fetched.notes.append(
                f"Forecasts from {start} end in {start.plus(len(_LEADS) - 1)}, short of {season}."
            )
        for index, (centre, version) in enumerate(chosen(wishes.systems)):
            # The monsoon reads one system, and global fields of them all would fill a quota.
            run = _find_run(
                workspace, centre, version, start, wishes.monsoon and index == 0, offered, fetched
            )
            if run is None or (run.source, start) in seen:
                continue
            asked = {other.year for other in wishes.starts if other.month == start.month}
            forecasts += _tasks(workspace, run, {start.year}, centre.members[0], wishes.refresh)
            if (run.source, start.month) not in seen:
                hindcasts += _tasks(workspace, run, set(run.years) - asked, centre.members[1], False)
            seen |= {(run.source, start), (run.source, start.month)}
    return forecasts, hindcasts


def _find_run(
    workspace: Workspace,
    centre: Centre,
    version: str | None,
    start: Month,
    whole: bool,
    offered: Offered,
    fetched: Fetched,
) -> _Run | None:
    selection = {
        "originating_centre": centre.name,
        "product_type": [SEASONAL.product_type],
        "month": [f"{start.month:02d}"],
    }
    published = offered(SEASONAL.dataset("tp"), selection | {"year": [str(start.year)]}).get("system")
    if published is not None and (not published or version not in (None, *published)):
        fetched.unpublished.append(f"{centre.name}{f'-{version}' if version else ''} {start}")
        return None
    version = version or centre.newest(published or centre.versions)
    predictors = list(filter(is_offered, workspace.settings.predictors))
    variables, years, leads = [], None, set(_LEADS)
    replies: dict[str, dict[str, list[str]]] = {}
    for variable in dict.fromkeys([*predictors, "tp", *(MONSOON_FIELDS if whole else ())]):
        name, level = service_name(variable), VARIABLES[variable].level
        if name not in replies:
            replies[name] = offered(
                SEASONAL.dataset(variable), selection | {"system": version, "variable": [name]}
            )
        reply = replies[name]
        its_years = set(map(int, reply.get("year", [*COMMON_HINDCASTS, start.year])))
        exists = bool(its_years) and (not level or str(level) in reply.get("pressure_level", [str(level)]))
        if variable in predictors and not exists:
            fetched.notes.append(f"{centre.name}-{version} is left out: it offers no {variable}.")
            return None
        if variable in predictors or (exists and start.year in its_years):
            variables.append(variable)
            years = its_years if years is None else years & its_years
            leads &= set(reply.get("leadtime_month", _LEADS))
    if not years or start.year not in years or not leads:
        fetched.unpublished.append(f"{centre.name}-{version} {start}")
        return None
    since = frozenset(year for year in years if year >= COMMON_HINDCASTS.start)
    return _Run(centre, version, start.month, tuple(variables), since, tuple(sorted(leads)), whole)


def _tasks(workspace: Workspace, run: _Run, years: set[int], members: int, refresh: bool) -> Iterator[Task]:
    season = Season.parse(workspace.settings.season)
    holdings = workspace.holdings("forecast", run.source)
    held = {(h.start, h.variable): h for h in holdings if h.start and h.start.month == run.month}
    groups: dict[tuple[tuple[str, ...], bool, bool], list[str]] = {}
    for year in sorted(years):
        start = Month(year, run.month)
        needed = set(season.months(season.year_after(start)))
        needed &= {start.plus(int(lead) - 1) for lead in run.leads}
        lacking: dict[bool, list[str]] = {}
        replace = refresh
        for name in run.variables:
            holding = held.get((start, name))
            whole = (run.whole and name in _GLOBAL) or bool(holding and is_global(holding))
            widen = bool(holding and whole and not is_global(holding))
            if refresh or widen or not holding or needed - set(holding.months):
                lacking.setdefault(whole, []).append(name)
                replace |= widen
        for whole, names in lacking.items():
            groups.setdefault((tuple(names), replace, whole), []).append(str(year))
    for (variables, replace, whole), group in groups.items():
        keys = {"originating_centre": run.centre.name, "system": run.version, "year": group}
        keys |= {"month": [f"{run.month:02d}"], "leadtime_month": list(run.leads)}
        box = None if whole else area(workspace.settings.domain)
        period = f"{MONTH_NAMES[run.month - 1]} {span(group)}"
        orders = orders_for(SEASONAL, variables, keys, box, members)
        yield Task("forecast", run.source, period, variables, orders, replace=replace, whole=whole)
