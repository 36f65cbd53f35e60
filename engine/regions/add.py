"""Adds regions to a workspace's settings."""

import hashlib
import re
from pathlib import Path
from typing import Literal

from ...cache.atomic import writing
from ...cache.errors import MeiyuError, UsageError
from ...cache.settings import RegionSpec
from ...cache.workspace import Workspace
from ..workbench.cases import split_names
from .polygons import read_features
from .specs import parse_box


def add_regions(workspace: Workspace, name: str, text: str, weight: Literal["equal", "area"]) -> list[str]:
    """Returns the names. A name that already means something else is refused, and then nothing is added."""
    name, text = name.strip(), text.strip()
    if weight not in ("equal", "area"):
        raise UsageError(f"A region's weight is equal or area, not '{weight}'.")
    copies: dict[Path, bytes] = {}
    if text.lower().endswith("json"):
        file = Path(text).expanduser()
        features, content = read_features(file), file.read_bytes()
        # Copied in, so that the workspace stays whole when it is moved or shared.
        kept = f"regions/{file.stem}-{hashlib.sha256(content).hexdigest()[:8]}.geojson"
        copies[workspace.root / kept] = content
        specs = {each: RegionSpec(geojson=kept, feature=each, weight=weight) for each in features}
        if name:
            specs = {name: specs.get(name) or RegionSpec(geojson=kept, weight=weight)}
    elif not name:
        raise UsageError("Give the region a name.")
    else:
        specs = {name: _box_or_stations(workspace, text, weight)}
    taken = [each for each, spec in specs.items() if workspace.settings.regions.get(each, spec) != spec]
    if taken:
        raise MeiyuError(f"There is already a region '{taken[0]}'. Choose another name, or edit meiyu.toml.")
    for path, content in copies.items():
        with writing(path) as temporary:
            temporary.write_bytes(content)
    for each, spec in specs.items():
        workspace.add_region(each, spec)
    return list(specs)


def _box_or_stations(workspace: Workspace, text: str, weight: Literal["equal", "area"]) -> RegionSpec:
    parts = split_names(text if "," in text else text.split())
    if not parts:
        raise UsageError("Give a box as S,N,W,E, station IDs with commas, or the path of a GeoJSON file.")
    known = _station_ids(workspace)
    unknown = [part for part in parts if part.casefold() not in known]
    numeric = all(re.fullmatch(r"[-+]?[\d.]+", part) for part in parts)
    if numeric and text.count(",") == 3:
        try:
            box = parse_box(text)
        except UsageError:
            if unknown:
                raise
        else:
            if unknown:
                return RegionSpec(box=box, weight=weight)
            raise UsageError(
                f"'{text}' could be a box or four stations. Write a box with a decimal point, as in "
                f"{box[0]:.1f}, or stations with spaces between them."
            )
    if unknown:
        raise MeiyuError(f"There is no station '{unknown[0]}'. Give station IDs, or a box as S,N,W,E.")
    return RegionSpec(stations=tuple(known[part.casefold()] for part in parts), weight=weight)


def _station_ids(workspace: Workspace) -> dict[str, str]:
    """Each station's ID, by its ID and by its name where no other station shares that."""
    source = workspace.source_for("observed", "tp")
    rain = workspace.read("observed", "tp", source) if source else None
    if rain is None or "station" not in rain.dims:
        return {}
    ids, labels = (
        rain["station"].values.tolist(),
        [label.casefold() for label in rain["label"].values.tolist()],
    )
    named = {label: each for label, each in zip(labels, ids, strict=True) if labels.count(label) == 1}
    return named | {each.casefold(): each for each in ids}
