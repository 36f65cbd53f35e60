"""Niño-4 through the months that lead to the season (Wang et al. 2026, Fig. 4)."""

from statistics import fmean

from ...cache.months import MONTH_NAMES, Month, Season
from ...cache.workspace import Workspace
from ..results.base import number
from ..results.case import Case
from ..results.composite import Plume

# December to May, for JJA.
MONTHS_BEFORE = 6


def plume(workspace: Workspace, case: Case, analogue_years: list[int]) -> Plume | None:
    """None when the index is not cached."""
    source = workspace.source_for("index", "nino4")
    if source is None:
        return None
    index = workspace.read("index", "nino4", source)
    monthly = index.isel(time=index["months"].values == 1)
    serials = monthly["time"].values.astype("datetime64[M]").astype(int)
    values = dict(zip(serials.tolist(), map(number, monthly.values), strict=True))
    season = Season.parse(case.season)

    def months(year: int) -> list[Month]:
        return [season.months(year)[0].plus(offset) for offset in range(-MONTHS_BEFORE, season.length)]

    def series(year: int) -> list[float | None]:
        return [values.get(month.serial) for month in months(year)]

    analogues = {year: series(year) for year in analogue_years}
    columns = [[row[i] for row in analogues.values()] for i in range(MONTHS_BEFORE + season.length)]
    known = [[value for value in column if value is not None] for column in columns]
    return Plume(
        months=[MONTH_NAMES[month.month - 1] for month in months(case.year)],
        season_from=MONTHS_BEFORE,
        case=series(case.year),
        analogues=analogues,
        mean=[fmean(column) if column else None for column in known],
    )
