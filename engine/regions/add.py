"""Adds regions to a workspace's settings."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from ...cache.atomic import writing
from ...cache.errors import MeiyuError, UsageError
from ...cache.settings import RegionSpec
from ...cache.settings.file import refuse_taken
from ...cache.workspace import Workspace
from .polygons import read_features
from .specs import Box, checked_box, parse_box, station_places

Given = str | Path | Box | list[str]
"""A GeoJSON file, a box, stations, or text that is one of the three."""
Weight = Literal["equal", "area"]


def add_regions(workspace: Workspace, name: str, shape: Given, weight: Weight) -> list[str]:
    """Returns the names. A name that already means something else is refused, and then nothing is added."""
    name = name.strip()
    if weight not in ("equal", "area"):
        raise UsageError(f"A region's weight is equal or area, not '{weight}'.")
    if isinstance(shape, str):
        shape = _from_text(workspace, shape.strip())
    copies: dict[str, bytes] = {}
    if isinstance(shape, Path):
        file = shape.expanduser()
        features, content = read_features(file), file.read_bytes()
        # Copied in, so that the workspace stays whole when it is moved or shared.
        kept = f"regions/{file.stem}-{hashlib.sha256(content).hexdigest()[:8]}.geojson"
        copies[kept] = content
        chosen = {name: _feature_called(name, list(features))} if name else {each: each for each in features}
        specs = {each: RegionSpec(geojson=kept, feature=one, weight=weight) for each, one in chosen.items()}
    elif not name:
        raise UsageError("Give the region a name.")
    elif isinstance(shape, tuple):
        specs = {name: RegionSpec(box=checked_box(shape), weight=weight)}
    else:
        specs = {name: RegionSpec(stations=_stations(workspace, shape), weight=weight)}
    refuse_taken(workspace.settings.regions, specs)
    for path, content in copies.items():
        with writing(workspace.root / path) as temporary:
            temporary.write_bytes(content)
    workspace.add_regions(specs)
    return list(specs)


def _feature_called(name: str, features: list[str]) -> str | None:
    """None, for the whole file, where no feature has the name in any letter case."""
    return name if name in features else next((f for f in features if f.casefold() == name.casefold()), None)


def _from_text(workspace: Workspace, text: str) -> Path | Box | list[str]:
    if text.lower().endswith("json"):
        return Path(text)
    parts = [part.strip() for part in text.split("," if "," in text else None) if part.strip()]
    if text.count(",") != 3 or not all(re.fullmatch(r"[-+]?[\d.]+", part) for part in parts):
        return parts
    if not set(parts) <= set(_cached_stations(workspace)[0]):
        return parse_box(text)
    try:
        box = parse_box(text)
    except UsageError:
        return parts
    raise UsageError(
        f"'{text}' could be a box or four stations. Write a box with a decimal point, as in "
        f"{box[0]:.1f}, or stations with spaces between them."
    )


def _stations(workspace: Workspace, words: list[str]) -> tuple[str, ...]:
    """Their IDs, each once."""
    if not words:
        raise UsageError("Give a box as S,N,W,E, station IDs with commas, or the path of a GeoJSON file.")
    ids, labels = _cached_stations(workspace)
    places = station_places(ids, labels)
    for word in map(str, words):
        if len(places(word)) > 1:
            alike = ", ".join(ids[place] for place in places(word))
            raise MeiyuError(f"Several stations are called '{word}'. Give one of their IDs: {alike}.")
        if not places(word):
            raise MeiyuError(
                f"There is no station '{word}'. Give station IDs, a box as S,N,W,E, or a GeoJSON file."
            )
    return tuple(dict.fromkeys(ids[places(str(word))[0]] for word in words))


def _cached_stations(workspace: Workspace) -> tuple[list[str], list[str]]:
    """The IDs and the names."""
    source = workspace.source_for("observed", "tp")
    if source is None or workspace.holdings("observed", source)[0].place != "stations":
        return [], []
    rain = workspace.read("observed", "tp", source)
    return rain["station"].values.tolist(), rain["label"].values.tolist()
