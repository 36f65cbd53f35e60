"""Values that carry only a date, which may stand for a month, a season or a year."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..errors import MeiyuError
from ..readers.piece import ASK_PERIOD, Piece, Request
from ..seasonal import Period
from .spool import Part


def in_period(piece: Piece, request: Request) -> Piece:
    """Applies `--period`, which supplies what a file does not say and never overrules what it does."""
    season = request.season
    if season is None:
        return piece
    into = (piece.months - (season.first - 1)) % 12
    wrong = into >= season.length if piece.stamped else (into != 0) | (piece.length != season.length)
    if wrong.any():
        held = Period(piece.months[wrong.argmax()], piece.length)
        raise MeiyuError(
            f"it has a value dated in {held}, which is outside {request.period}. Check --period."
            if piece.stamped
            else f"it says that it holds {held}, which is not {request.period}. Leave out --period."
        )
    firsts = piece.months - into
    if len(set(firsts.tolist())) < len(set(piece.months.tolist())):
        raise MeiyuError(f"it has several dates within one {request.period}. Leave out --period.")
    return replace(piece, months=firsts, length=season.length)


def refuse_month_among_seasons(parts: Sequence[Part], held: Iterable[Period]) -> None:
    """A lone date that joins a record of seasons is more likely its next season than a month."""
    stamped, lengths = [part for part in parts if part.stamped], {period.length for period in held}
    if (
        len({period for part in stamped for period in part.layout.periods}) == 1
        and min(lengths, default=1) > 1
    ):
        raise MeiyuError(
            f"{stamped[0].origin}: nothing says what its one date covers, and its source holds periods of"
            f" {min(lengths)} months. {ASK_PERIOD}"
        )


def refuse_sparse(parts: Iterable[Part]) -> None:
    """Takes one variable's stamped parts. Dates stand for months only where some two are in a row."""
    files: dict[str, set[int]] = {}
    for part in parts:
        files.setdefault(part.origin, set()).update(period.first for period in part.layout.periods)
    # Files of one date each show their spacing only together.
    lone = {origin: months for origin, months in files.items() if len(months) == 1}
    if len(lone) > 1:
        files[" and ".join(list(lone)[:2])] = set().union(*lone.values())
    for origin, months in files.items():
        if len(months) > 1 and (gap := np.diff(sorted(months)).min()) > 1:
            raise MeiyuError(
                f"{origin}: the dates are {gap} months apart, and nothing says whether a value covers its"
                f" month, a season or a year. {ASK_PERIOD}"
            )
