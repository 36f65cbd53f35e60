"""From what the user asked for to a case, with the defaults filled in. Only the manifest is read."""

from collections.abc import Iterable
from typing import get_args

from ...cache.errors import MeiyuError, UsageError
from ...cache.months import Month, Season
from ...cache.workspace import Workspace
from ..bridge.reach import cached_starts, reaches, reanalysis_years
from ..regions.specs import region_name
from ..results.case import Case, ModelName, Origin

Names = str | Iterable[str] | None


def resolve_case(
    workspace: Workspace,
    start: str | Month | None,
    year: int | None,
    season: str | None,
    region: str | None,
    systems: Names,
    model: str,
    require: int | None,
) -> Case:
    months = Season.parse(season or workspace.settings.season)
    month = Month.parse(str(start)) if start is not None else None
    if model not in get_args(ModelName):
        raise UsageError(f"There is no model '{model}'. Choose one of {', '.join(get_args(ModelName))}.")
    if year is not None and month is not None:
        raise UsageError(
            "Give --start (driven by forecast systems) or --year (driven by reanalysis), not both."
        )
    if year is not None and split_names(systems):
        raise UsageError("--year is driven by reanalysis, so it takes no --systems. Use --start with them.")
    if year is not None and require is not None:
        raise UsageError("--year is driven by reanalysis, so there are no systems to --require.")
    if year is not None and not 1000 <= year <= 9999:
        raise UsageError(f"{year} is not a year. Write it with four digits, such as 1997.")
    chosen = system_names(workspace, systems)
    if year is None:
        starts = cached_starts(workspace, chosen)
        if month is None and not starts:
            year = _newest_year(workspace, months)
        else:
            reaching = (each for each in starts if reaches(workspace, each, months, chosen))
            month = month or next(reaching, None) or max(starts)
            _check_start(month, list(starts), chosen)
            year = months.year_after(month)
    return Case.model_validate(
        {
            "start": month and str(month),
            "year": year,
            "season": str(months),
            "region": region_name(workspace.settings, region),
            "systems": chosen,
            "model": model,
        }
    )


def split_names(names: Names) -> list[str]:
    """From a list, or from text with commas; each name once."""
    parts = names.split(",") if isinstance(names, str) else names or ()
    return list(dict.fromkeys(filter(None, (str(part).strip() for part in parts))))


def system_names(workspace: Workspace, systems: Names) -> tuple[str, ...] | None:
    """As the workspace spells them, sorted; None for all."""
    cached = workspace.sources("forecast")
    spelling = {name.casefold(): name for name in cached}
    chosen = set()
    for name in split_names(systems):
        if name not in cached and name.casefold() not in spelling:
            choice = (
                f"Choose from {', '.join(cached)}" if cached else "Add one with `meiyu add --as forecast`"
            )
            raise MeiyuError(f"No forecast system '{name}' is cached. {choice}.")
        chosen.add(name if name in cached else spelling[name.casefold()])
    return tuple(sorted(chosen)) or None


def siblings(workspace: Workspace, case: Case) -> list[Case]:
    """The case from every start that reaches its season, oldest first; it is one of them."""
    if case.start is None:
        return [case]
    season = Season.parse(case.season)
    starts = [
        start for start in cached_starts(workspace, case.systems) if season.year_after(start) == case.year
    ]
    reaching = {Month.parse(case.start), *(s for s in starts if reaches(workspace, s, season, case.systems))}
    return [case.model_copy(update={"start": str(start)}) for start in sorted(reaching)]


def start_months(workspace: Workspace, season: str | None, systems: Names) -> list[int]:
    """The calendar months from which a cached start reaches the season, longest lead first."""
    months, chosen = Season.parse(season or workspace.settings.season), system_names(workspace, systems)
    found: set[int] = set()
    for start in cached_starts(workspace, chosen):
        if start.month not in found and reaches(workspace, start, months, chosen):
            found.add(start.month)
    return sorted(found, key=lambda month: months.start_for(2000, month))


def check_required(origin: Origin, case: Case, require: int) -> None:
    if len(origin.systems) >= require:
        return
    if case.start is None:
        raise MeiyuError(f"No forecast system is cached, and {require} are required. Run `meiyu fetch`.")
    total = len(origin.systems) + len(origin.left_out)
    reasons = "".join(f" {each.system}: {each.reason.rstrip('.')}." for each in origin.left_out)
    raise MeiyuError(
        f"The start {case.start} has {len(origin.systems)} of {total} systems, and {require} are required."
        f"{reasons} Fetch or add more systems, or lower --require."
    )


def _newest_year(workspace: Workspace, season: Season) -> int:
    years = reanalysis_years(workspace, season)
    if not years:
        raise MeiyuError(
            f"Nothing here can drive a {season} forecast: there is no forecast system, and no year with "
            "reanalysis of every predictor. Run `meiyu status` to see what to add."
        )
    return years[0]


def _check_start(start: Month, starts: list[Month], systems: tuple[str, ...] | None) -> None:
    if start in starts:
        return
    if not starts:
        raise MeiyuError(
            f"The start {start} is not cached, nor is any other. Run `meiyu fetch --start {start}`, add a "
            "system with `meiyu add FILE --as forecast`, or use --year for a case driven by reanalysis."
        )
    nearest = sorted(sorted(starts, key=lambda other: abs(other.serial - start.serial))[:3])
    whose = f" for {', '.join(systems)}" if systems else ""
    raise MeiyuError(
        f"The start {start} is not cached{whose} (nearest: {', '.join(map(str, nearest))}). Run "
        f"`meiyu fetch --start {start}`, or add it with `meiyu add FILE --as forecast`."
    )
