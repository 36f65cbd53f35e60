"""Which forecasts and hindcasts a workspace lacks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from ..months import MONTH_NAMES, Month, Season
from ..variables import VARIABLES
from ..workspace import Workspace
from .orders import SEASONAL, area, is_global, is_offered, orders_for, service_name
from .systems import Centre, chosen
from .tasks import Fetched, Offered, Task, Wishes, span

COMMON_HINDCASTS = range(1993, 2017)
_LEADS = tuple("123456")


@dataclass(frozen=True)
class _Run:
    """What a system has for one calendar month of start."""

    centre: Centre
    version: str
    month: int
    years: dict[str, set[int]]
    """Of each variable. Every predictor has them all."""
    leads: tuple[str, ...]
    whole: set[str]
    """The variables that are wanted for the globe."""

    @property
    def source(self) -> str:
        return f"{self.centre.name}-{self.version}"


def plan(
    workspace: Workspace, wishes: Wishes, offered: Offered, fetched: Fetched
) -> tuple[list[Task], list[Task]]:
    """The forecasts of the starts asked for, and their systems' other years."""
    forecasts, hindcasts, seen = [], [], set()
    season, named = Season.parse(workspace.settings.season), workspace.settings.monsoon.system
    for start in wishes.starts:
        if season.months(season.year_after(start))[-1] > (last := start.plus(len(_LEADS) - 1)):
            fetched.notes.append(f"Forecasts from {start} end in {last}, short of {season}.")
        for index, (centre, wanted) in enumerate(chosen(wishes.systems)):
            if not (version := _version(centre, wanted, start, offered)):
                fetched.unpublished.append(f"{centre.name}{f'-{wanted}' if wanted else ''} {start}")
                continue
            source = f"{centre.name}-{version}"
            # The monsoon reads one system, and global fields of them all would fill a quota.
            for_monsoon = wishes.monsoon and (source == named if named else index == 0)
            whole = _worldwide(workspace, source, start.month, for_monsoon)
            run = _find_run(workspace, centre, version, start, whole, offered, fetched)
            if run is None or (source, start) in seen:
                continue
            forecasts += _tasks(workspace, run, {start.year}, centre.members[0], wishes.refresh)
            if (source, start.month) not in seen:
                asked = {other.year for other in wishes.starts if other.month == start.month}
                others = set[int]().union(*run.years.values()) - asked
                hindcasts += _tasks(workspace, run, others, centre.members[1], False)
            seen |= {(source, start), (source, start.month)}
    if wishes.monsoon and named and not any(source == named for source, _ in seen):
        fetched.notes.append(f"The monsoon's system, {named}, is not among these. Name it with --systems.")
    return forecasts, hindcasts


def _selection(centre: Centre, start: Month) -> dict[str, str | list[str]]:
    month = f"{start.month:02d}"
    return {"originating_centre": centre.name, "product_type": [SEASONAL.product_type], "month": [month]}


def _version(centre: Centre, wanted: str | None, start: Month, offered: Offered) -> str | None:
    """The one that is wanted, or else the newest; None if it has not published the start."""
    selection = _selection(centre, start) | {"year": [str(start.year)]}
    published = offered(SEASONAL.dataset("tp"), selection).get(
        "system", [wanted] if wanted else centre.versions
    )
    fitting = [version for version in published if wanted in (None, version)]
    return centre.newest(fitting) if fitting else None


def _worldwide(workspace: Workspace, source: str, month: int, for_monsoon: bool) -> set[str]:
    """What an earlier fetch got for the monsoon stays global in new years, or the search would lose it."""
    settings = workspace.settings
    names = {name for name in (*settings.predictors, "tp") if settings.keeps_whole(source, name)}
    names.update(("tp", *settings.monsoon.system_fields) if for_monsoon else ())
    holdings = workspace.holdings("forecast", source)
    years = Counter(h.variable for h in holdings if h.start and h.start.month == month and is_global(h))
    return names | {name for name, count in years.items() if count >= settings.monsoon.least_years}


def _find_run(
    workspace: Workspace,
    centre: Centre,
    version: str,
    start: Month,
    whole: set[str],
    offered: Offered,
    fetched: Fetched,
) -> _Run | None:
    @cache
    def ask(dataset: str, name: str) -> dict[str, list[str]]:
        return offered(dataset, _selection(centre, start) | {"system": version, "variable": [name]})

    predictors = list(filter(is_offered, workspace.settings.predictors))
    years, leads = dict[str, set[int]](), set(_LEADS)
    for variable in dict.fromkeys([*predictors, "tp", *sorted(filter(is_offered, whole))]):
        reply, level = ask(SEASONAL.dataset(variable), service_name(variable)), VARIABLES[variable].level
        its_years = set(map(int, reply.get("year", [*COMMON_HINDCASTS, start.year])))
        exists = bool(its_years) and (not level or str(level) in reply.get("pressure_level", [str(level)]))
        if variable in predictors and not exists:
            fetched.notes.append(f"{centre.name}-{version} is left out: it offers no {variable}.")
            return None
        if variable in predictors or (exists and start.year in its_years):
            years[variable] = its_years
            leads &= set(reply.get("leadtime_month", _LEADS))
    # Only the predictors decide which years are of use: a field with a short record must not cut theirs.
    common = set[int]().union(*years.values()).intersection(*(years[name] for name in predictors))
    common = {year for year in common if year >= COMMON_HINDCASTS.start or year == start.year}
    if start.year not in common or not leads:
        fetched.unpublished.append(f"{centre.name}-{version} {start}")
        return None
    years = {variable: its_years & common for variable, its_years in years.items()}
    return _Run(centre, version, start.month, years, tuple(sorted(leads)), whole)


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
        for name in (name for name, its_years in run.years.items() if year in its_years):
            holding = held.get((start, name))
            whole = name in run.whole or bool(holding and is_global(holding))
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
