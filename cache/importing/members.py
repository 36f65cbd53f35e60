"""Keeps a start's ensemble to one issue, however its files are split."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from ..errors import MeiyuError
from ..store.datafile import Layout, Shelf
from .added import State
from .spool import Part, Spool

# The member of a file that numbers none, which is most often the ensemble's mean.
_UNNUMBERED = ""


def _members(parts: Iterable[Part]) -> set[str]:
    return {member for part in parts for member in part.layout.members}


def is_reissue(old: Sequence[Part], new: Sequence[Part], state: State) -> bool:
    """Whether replacing must also drop members. One changed member alone is a correction."""
    periods = {period for part in new for period in part.layout.periods}
    held, given = _members(part for part in old if periods.intersection(part.layout.periods)), _members(new)
    is_another_kind = _UNNUMBERED in held ^ given
    return bool(held - given) and (is_another_kind or (state == "replaced" and len(given) > 1))


def without_lost_members(old: Sequence[Part], new: Sequence[Part], spool: Spool) -> Iterator[Part]:
    """The cached values, less the members that the new ones lack in their periods."""
    periods, given = {period for part in new for period in part.layout.periods}, _members(new)
    for part in old:
        for row, period in enumerate(part.layout.periods):
            kept = [period not in periods or member in given for member in part.layout.members]
            if any(kept):
                layout = Layout([period], list(compress(part.layout.members, kept)), part.layout.place)
                yield spool.put(layout, part.row(row)[kept], part.origin, part.native)


def refuse_mean_among_members(shelf: Shelf, name: str, old: Sequence[Part], new: Sequence[Part]) -> None:
    members = _members([*old, *new])
    if _UNNUMBERED in members and len(members) > 1:
        raise MeiyuError(
            f"{new[-1].origin}: {shelf} would hold {name} both by member and with no member number, which"
            " may be the members' mean. Keep to one, with --replace if the other is cached, or name another"
            " --source."
        )
