"""Which year to forecast, which to score, and which make the normal; or why the record cannot."""

from typing import NamedTuple

import numpy as np

from ....cache.errors import MeiyuError
from ..names import CLIMATE_YEARS, LEAST_HINDCASTS, Question
from ..record import Record

_LEAST_NORMAL_YEARS = 10


class Years(NamedTuple):
    target: int
    all: np.ndarray
    """The hindcast years and the target, in order."""
    scored: np.ndarray
    """Whether each is a hindcast year."""
    normal: np.ndarray
    """Rows of the record."""
    notes: list[str]

    @property
    def place(self) -> int:
        return int(np.searchsorted(self.all, self.target))


def plan(record: Record, question: Question, climatology: tuple[int, int]) -> Years:
    timing, observed = record.timing, record.years[np.isfinite(record.rain)].tolist()
    possible = [year for year in record.years.tolist() if record.can_forecast(year)]
    scorable = [year for year in possible if year in observed]
    needs = (
        f"a forecast needs the start month's fields and {record.settings.least_years} earlier summers"
        f" of rain and of one field. The rain covers {observed[0]}-{observed[-1]}"
    )
    if len(scorable) < LEAST_HINDCASTS:
        raise MeiyuError(
            f"The record is too short: {len(scorable)} years can be hindcast at this lead, and skill needs"
            f" {LEAST_HINDCASTS}. For each, {needs}. Add a longer record, or run `meiyu fetch --monsoon`."
        )

    # By default, the newest season whose forecast lacks no summer that it could have trained on.
    current = [year for year in possible if timing.last_ended(year) <= observed[-1]]
    target = current[-1] if question.year is None else question.year
    if target not in possible:
        raise MeiyuError(
            f"{target} cannot be forecast at this lead: {needs}. Choose a --year from {possible[0]} to"
            f" {possible[-1]}, or add the data up to its start, {timing.start(target)}."
        )
    notes = []
    if question.hindcast:
        first, last = question.hindcast
        hindcasts = [year for year in scorable if first <= year <= last]
        if first < scorable[0] or last > scorable[-1] or len(hindcasts) < LEAST_HINDCASTS:
            raise MeiyuError(
                f"The record is too short to hindcast {first}-{last} at this lead: {needs}. Choose at least"
                f" {LEAST_HINDCASTS} years within --hindcast {scorable[0]}-{scorable[-1]}."
            )
    else:
        hindcasts = [y for y in scorable if y <= timing.last_ended(target)][-record.settings.hindcast_years :]
        if len(hindcasts) < LEAST_HINDCASTS:
            hindcasts = scorable[: record.settings.hindcast_years]
    if gaps := sorted(set(range(hindcasts[0], hindcasts[-1])) - set(hindcasts)):
        notes.append(f"Not scored, for lack of rain or fields: {', '.join(map(str, gaps))}.")
    if hindcasts[-1] > timing.last_ended(target):
        notes.append(
            f"The hindcasts run to {hindcasts[-1]}, which had not ended by this start: the forecast as"
            " published picks its members with hindsight. The nested one does not."
        )

    known = record.known(target)
    if (newest := int(record.years[known[-1]])) < timing.last_ended(target):
        notes.append(
            f"The newest summer of rain is {newest}, so the trend is carried over {target - newest} years."
        )
    normal = known[(record.years[known] >= climatology[0]) & (record.years[known] <= climatology[1])]
    if len(normal) < min(_LEAST_NORMAL_YEARS, climatology[1] - climatology[0] + 1):
        normal = known[-CLIMATE_YEARS:]
    if (span := tuple(record.years[normal[[0, -1]]].tolist())) != tuple(climatology):
        notes.append(
            "The normal is of {}-{}: not all of {}-{} had been observed by the start.".format(
                *span, *climatology
            )
        )
    if not record.rain[normal].mean() > 0:
        raise MeiyuError(
            f"{question.index} has no rain in {question.season}, so it has no anomaly in percent."
        )
    years = np.union1d(hindcasts, [target])
    return Years(target, years, np.isin(years, hindcasts), normal, notes)
