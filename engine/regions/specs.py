"""From what the user calls a region to its definition."""

import difflib
import re
from collections import defaultdict
from collections.abc import Callable, Sequence

from ...cache.errors import MeiyuError, UsageError
from ...cache.settings import RegionSpec, Settings

Box = tuple[float, float, float, float]


def region_name(settings: Settings, text: str | None) -> str:
    """The workspace's own spelling of the name, or the box in one spelling; by default the first region."""
    if text is None:
        if not settings.regions:
            raise MeiyuError("This workspace has no region. Give one with --region S,N,W,E.")
        return next(iter(settings.regions))
    if text in settings.regions:
        return text
    alike = [name for name in settings.regions if name.casefold() == text.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    if "," in text and re.search(r"\d", text):
        return ",".join(f"{edge:.10g}" for edge in parse_box(text))
    near = difflib.get_close_matches(text, settings.regions, n=12, cutoff=0)
    raise MeiyuError(
        f"There is no region '{text}'. Choose one of {', '.join(near)}, or give a box as S,N,W,E."
    )


def region_spec(settings: Settings, text: str) -> RegionSpec:
    name = region_name(settings, text)
    return settings.regions[name] if name in settings.regions else RegionSpec(box=parse_box(name))


def parse_box(text: str) -> Box:
    try:
        south, north, west, east = map(float, text.split(","))
    except ValueError:
        raise UsageError(f"'{text}' is not a box. Write it as S,N,W,E, such as 28,36,103,113.") from None
    return checked_box((south, north, west, east))


def checked_box(box: Box) -> Box:
    """By the rules for a box in the settings."""
    try:
        RegionSpec(box=box)
    except ValueError:
        raise UsageError(
            f"'{','.join(f'{edge:g}' for edge in box)}' is not a box. The order is S,N,W,E: latitudes from"
            " south to north, then longitudes from west to east."
        ) from None
    return box


def station_places(ids: Sequence[str], labels: Sequence[str]) -> Callable[[str], list[int]]:
    """A look-up of the stations that a word may mean: by ID, and failing that by name, in any letter case."""
    exact, by_id, by_label = (
        {each: [place] for place, each in enumerate(ids)},
        defaultdict(list),
        defaultdict(list),
    )
    for place, (each, label) in enumerate(zip(ids, labels, strict=True)):
        by_id[each.casefold()].append(place)
        by_label[label.casefold()].append(place)
    return lambda word: exact.get(word) or by_id[word.casefold()] or by_label[word.casefold()]
