"""The dynamical systems' own forecasts of the index."""

from collections.abc import Iterator

import numpy as np

from ....cache.progress import Progress, Step
from ....cache.seasonal import by_season, season_rows
from ....cache.workspace import Workspace
from ...skill.scores import mean
from ..record import Record, Timing
from .indices import Land, index_series

_LEAST_YEARS = 3


def own_rain(
    workspace: Workspace, record: Record, land: Land, years: np.ndarray, progress: Progress
) -> Iterator[tuple[str, int, np.ndarray]]:
    """Each system's name, lead and index in mm, less its mean error in the summers that had ended.

    Few systems reach as far as the ensemble, so the lead is the longest up to ours that covers the season.
    """
    season, systems = record.timing.season, workspace.sources("forecast")
    for done, system in enumerate(systems):
        covering = {
            (holding.start, year)
            for holding in workspace.holdings("forecast", system)
            if holding.variable == "tp" and holding.place == "grid"
            for year in season_rows(holding.periods, season)
        }
        for timing in (Timing(season, lead) for lead in range(record.timing.lead, -1, -1)):
            held = [year for year in record.years.tolist() if (timing.start(year), year) in covering]
            if np.isin(years, held).sum() < _LEAST_YEARS:
                continue
            raw, shares = np.full(len(record.years), np.nan), {}
            for year in held:
                progress(Step(f"Reading the rain of {system}", done, len(systems)))
                members = by_season(
                    workspace.read_forecast(system, timing.start(year), ["tp"], whole=True)["tp"], season
                )
                summer = members[0].copy(data=mean(members.values, 0)).sel(year=[year])
                grid = summer["lat"].values.tobytes(), summer["lon"].values.tobytes()
                shares[grid] = shares[grid] if grid in shares else land.shares(summer)
                raw[record.row(year)] = index_series(summer, shares[grid])[0][0]
            yield system, timing.lead, np.array([_unbiased(record, timing, raw, year) for year in years])
            break


def _unbiased(record: Record, timing: Timing, raw: np.ndarray, year: int) -> float:
    errors = (raw - record.rain)[record.years <= timing.last_ended(year)]
    enough = np.isfinite(errors).sum() >= _LEAST_YEARS
    return float(np.maximum(raw[record.row(year)] - mean(errors), 0)) if enough else np.nan
