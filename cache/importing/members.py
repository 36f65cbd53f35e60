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


def _others(old: Sequence[Part], new: Sequence[Part]) -> set[str]:
    """The members that are cached for the new parts' periods, and that those lack."""
    periods = {period for part in new for period in part.layout.periods}
    return _members(part for part in old if periods.intersection(part.layout.periods)) - _members(new)


def drops_members(
    shelf: Shelf, name: str, old: Sequence[Part], new: Sequence[Part], state: State, choice: str | None
) -> bool:
    """Several changed members may be a correction or a smaller re-issue, and only the user knows which."""
    others, given = _others(old, new), _members(new)
    if others and choice is None and state == "replaced" and len(given) > 1:
        raise MeiyuError(
            f"{new[-1].origin}: it changes {name} of {shelf} in {len(given)} members, and lacks {len(others)}"
            " more that are cached. If it corrects part of the ensemble, add --other-members keep; if it is"
            " a whole new issue, add --other-members drop."
        )
    return bool(others) and choice == "drop"


def refuse_to_lose_members(
    shelf: Shelf, name: str, old: Sequence[Part], new: Sequence[Part], choice: str | None
) -> None:
    """For new parts on a grid that the cached members cannot share."""
    if (others := _others(old, new)) and choice != "drop":
        raise MeiyuError(
            f"{new[-1].origin}: its {name} lies on another grid than {shelf}, and lacks {len(others)} of the"
            " cached members. Let them go with --other-members drop, or name another --source."
        )


def without_other_members(old: Sequence[Part], new: Sequence[Part], spool: Spool) -> Iterator[Part]:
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
            " may be the members' mean. Name another --source, or let go of what is cached with --replace"
            " --other-members drop."
        )
