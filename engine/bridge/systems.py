"""What can drive a case: which forecast systems, and why the others cannot; or reanalysis."""

import re
from collections.abc import Sequence

import numpy as np

from ...cache.errors import MeiyuError
from ...cache.months import Month, Season
from ..results.case import LeftOut
from .inputs import anomalies
from .trained import Trained

_VERSIONED = re.compile(r"(ecmwf|meteo[_-]france|ukmo|cmcc|dwd|eccc|jma|bom|ncep)-([0-9]+)")


def _centre(system: str) -> str:
    match = _VERSIONED.fullmatch(system)
    return match[1] if match else system


def _obstacle(trained: Trained, system: str, month: int, season: Season, year: int | None) -> str | None:
    """What keeps the system from forecasting that year or, with no year, from being scored."""
    workspace, predictors = trained.workspace, trained.training.predictors
    starts, fewest = workspace.starts(system), workspace.settings.training.min_hindcasts
    start = None if year is None else season.start_for(year, month)
    if start is not None and start not in starts:
        return f"its {start} start is not cached"
    if missing := [name for name in predictors if name not in workspace.variables("forecast", system, start)]:
        return f"it lacks {', '.join(missing)}"
    hindcasts = trained.hindcast_years(system, month, season)
    summary, covered = trained.summary(system, month, season), trained.layout.covered
    reached = summary is not None and (year is None or year in summary.years)
    if not reached and any(one.month == month for one in starts):
        return f"its cached leads do not reach over {season}"
    if summary is not None and year is not None:
        lacking = summary.lacks(covered)[summary.years == year][0]
        if lacking.any():
            return "it lacks " + ", ".join(
                f"{name} for {season}" if count == cells.sum() else f"{count} cells of {name}"
                for name, count, cells in zip(predictors, lacking, covered, strict=True)
                if count
            )
    if len(hindcasts) < fewest < len(whole := trained.whole_years(system, month, season)):
        return f"{len(hindcasts)} of its {len(whole)} years have observed rain, and {fewest} are needed"
    if len(hindcasts) < fewest:
        return f"it has {len(hindcasts) or 'no'} hindcasts for that start month, and {fewest} are needed"
    if year is not None and not len(anomalies.base_years(hindcasts, season, trained.fold_for(year))):
        return "too few of its hindcasts lie outside that year's cross-validation block"
    return None


def choose(
    trained: Trained, month: int, season: Season, year: int | None, asked: Sequence[str] | None
) -> tuple[list[str], list[LeftOut]]:
    """The systems to use and those left out. Unless systems are named, a centre has one vote: its newest."""
    workspace = trained.workspace
    cached = workspace.sources("forecast")
    if unknown := [system for system in asked or () if system not in cached]:
        raise MeiyuError(
            f"No system called {unknown[0]} is cached. There are: {', '.join(cached) or 'none'}."
        )
    centres: dict[str, list[str]] = {}
    for system in sorted(asked or cached, key=lambda name: _age(workspace.starts(name), name), reverse=True):
        centres.setdefault(system if asked else _centre(system), []).append(system)
    used, left_out = [], []
    for versions in centres.values():
        reasons = {}
        for system in versions:
            reasons[system] = _obstacle(trained, system, month, season, year)
            if reasons[system] is None:
                used.append(system)
                break
        else:
            started = (s for s in versions if year and season.start_for(year, month) in workspace.starts(s))
            system = next(started, versions[0])
            left_out.append(LeftOut(system=system, reason=reasons[system]))
    left_out.sort(key=lambda one: one.system)
    if not used:
        what = f"the {season.start_for(year, month)} start" if year else f"starts in month {month}"
        why = "; ".join(f"{one.system}: {one.reason}" for one in left_out) or "no forecasts are cached"
        step = "Get what is missing with `meiyu fetch` or `meiyu add`."
        # Forecasts are read over the domain of the settings.
        if tuple(trained.card.settings["domain"]) != tuple(workspace.settings.domain):
            step = "`domain` in meiyu.toml has changed since training: put it back, or run `meiyu train`."
        raise MeiyuError(f"No system can forecast {season} from {what} ({why}). {step}")
    return sorted(used), left_out


def check_reanalysis(trained: Trained, season: Season, year: int) -> None:
    """Refuses a year that reanalysis cannot drive."""
    if not trained.card.sources:
        raise MeiyuError(
            "The model was fitted on hindcasts, with no reanalysis. Give --start, not --year; or add "
            "reanalysis of every predictor and run `meiyu train`."
        )
    reanalysis, covered = trained.reanalysis_of(season), trained.layout.covered
    lacking = np.isnan(reanalysis.fields[reanalysis.years == year]).all(0) & covered
    names = [
        name if (cells == own).all() else f"{cells.sum()} cells of {name}"
        for name, cells, own in zip(trained.training.predictors, lacking, covered, strict=True)
        if cells.any()
    ]
    if names:
        whole = anomalies.whole(reanalysis, covered).years
        span = f", or choose a year from {whole[0]} to {whole[-1]}" if len(whole) else ""
        raise MeiyuError(
            f"The reanalysis of {season} {year} lacks {', '.join(names)}. Add it with `meiyu add`{span}."
        )


def _age(starts: list[Month], system: str) -> tuple[Month, float]:
    # ECMWF 51 and CMCC 35 are versions 5.1 and 3.5, which come before 6 and 4.
    match = _VERSIONED.fullmatch(system)
    number = int(match[2]) if match else 0
    return starts[-1], number / 10 if match and match[1] != "ukmo" and number > 9 else number
