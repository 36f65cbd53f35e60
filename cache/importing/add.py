"""An import: read and convert everything, merge it with the cache, then commit it in one step."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..atomic import explaining_writes, scratch
from ..errors import MeiyuError, UsageError
from ..months import Month
from ..progress import Progress, Step
from ..readers import files
from ..readers.piece import ROLES, Request, Stations
from ..store import places
from ..store.commit import commit, settle
from ..store.datafile import Shelf, layout_of, opened
from ..store.manifest import Entry
from ..variables import lookup
from ..workers import batches, overall, spread
from .added import Added, AddedItem, State
from .convert import Converter
from .merge import Merger, strongest
from .spool import Part, Spool
from .stage import READING, Staged, Stager
from .stamps import refuse_month_among_seasons

if TYPE_CHECKING:
    from ..workspace import Workspace


def make_request(
    role: str,
    source: str | None,
    variable: str | None,
    units: str | None,
    start: Month | str | None,
    member: str | None,
    stations: str | Path | None,
    options: dict[str, Any],
) -> Request:
    if role not in ROLES:
        raise UsageError(f"'{role}' is not a role. Choose one of {', '.join(ROLES)}.")
    if start and role != "forecast":
        raise UsageError("Only a forecast has a start. Leave out --start, or add it with --as forecast.")
    if member and role not in ("forecast", "simulation"):
        raise UsageError("Only forecasts and simulations have members. Leave out --member.")
    if source is not None and not (re.fullmatch(r"\w[\w.+-]*", source) and len(source) <= 60):
        raise UsageError(
            f"'{source}' cannot name a source. Use up to 60 letters, digits and hyphens: ecmwf-51."
        )
    request = Request(
        role,
        variable=lookup(variable).name if variable else None,
        units=units,
        start=Month.parse(start) if isinstance(start, str) else start,
        source=source.lower() if source else None,
        member=member,
        stations=Path(stations) if stations else None,
        **options,
    )
    try:
        request.period = request.period and request.period.lower()
        if request.period not in (None, "month", "year"):
            request.period = str(request.season)
    except UsageError:
        raise UsageError(
            f"--period is month, year or a season such as JJA, not '{request.period}'."
        ) from None
    if request.other_members not in (None, "keep", "drop"):
        raise UsageError(f"--other-members is keep or drop, not '{request.other_members}'.")
    return request


def add(
    workspace: Workspace,
    paths: list[Path],
    request: Request,
    *,
    replace: bool,
    whole: bool,
    progress: Progress,
) -> Added:
    if request.other_members and not replace:
        raise UsageError("--other-members says how to replace a forecast. Add --replace, or leave it out.")
    root = workspace.root
    inputs = files.expand(paths, request, {Path(entry.path).name for entry in workspace.manifest.entries})
    asked = {str(path.expanduser()) for path in paths}
    with workspace.lock("data", progress), explaining_writes(root):
        workspace.refresh()
        settle(root)
        with scratch(root) as folder:
            stager = Stager(request, partial(_converter, workspace, whole, replace), asked)
            stager.read(inputs, folder, progress)
            _refuse_splices(workspace, stager)
            for shelf, variables in stager.staged.items():
                for name, own in variables.items():
                    refuse_month_among_seasons(own, workspace.periods(shelf.role, shelf.source, name))
            states, made, retired = dict[Shelf, dict[str, State]](), dict[Path, Entry](), list[Entry]()
            parts = batches(list(stager.staged.items()))
            work = partial(_merge, workspace, folder, replace, request.other_members)
            for found in spread(work, parts, overall(progress, len(parts), READING, 1)):
                states |= found.states
                made |= found.made
                retired += found.retired
            if made:
                commit(root, workspace.manifest, made, retired)
        workspace.refresh()
    items = _items(stager.staged, states)
    notes = [*request.notes, *_choices_needed(workspace, request.role, items)]
    return Added(request.role, items, sorted(request.skipped), list(dict.fromkeys(notes)))


def _converter(workspace: Workspace, whole: bool, replace: bool, request: Request) -> Converter:
    known = cache(lambda: _known_stations(workspace, request.source or "stations"))
    return Converter(workspace.settings, request, whole, replace, known)


class _Merged(NamedTuple):
    states: dict[Shelf, dict[str, State]]
    made: dict[Path, Entry]
    retired: list[Entry]


def _merge(
    workspace: Workspace,
    folder: Path,
    replace: bool,
    other_members: str | None,
    shelves: Sequence[tuple[Shelf, dict[str, list[Part]]]],
    progress: Progress,
) -> _Merged:
    states, spool = dict[Shelf, dict[str, State]](), Spool(folder)

    def tick() -> None:
        progress(Step("Storing", len(states), len(shelves)))

    merger = Merger(workspace.root, workspace.manifest, spool, replace, other_members, tick)
    for shelf, variables in shelves:
        states[shelf] = merger.merge(shelf, variables)
    tick()
    return _Merged(states, merger.made, merger.retired)


def _known_stations(workspace: Workspace, source: str) -> Stations | None:
    found = []
    for entry in workspace.manifest.files("observed", source):
        with opened(workspace.root, entry) as dataset:
            found.append(layout_of(dataset).place)
    place = places.union(found) if found else None
    return place if isinstance(place, Stations) else None


def _refuse_splices(workspace: Workspace, stager: Stager) -> None:
    """Two producers' files that name no source would meet in the default one. Their grids give them away."""
    for shelf, variables in stager.staged.items():
        if shelf.source not in stager.unnamed:
            continue
        for name, parts in variables.items():
            held = workspace.manifest.files(shelf.role, shelf.source)
            steps = {entry.native for entry in held if name in entry.variables} | {
                part.native for part in parts
            }
            if len(steps - {0}) > 1:
                sizes = " and ".join(f"{step:g}" for step in sorted(steps - {0}))
                raise MeiyuError(
                    f"{parts[-1].origin}: {name} would be spliced from grids of {sizes} degrees, which"
                    f" suggests two products. Name this one with --source NAME, or --source {shelf.source}"
                    " if they are the same."
                )


def _choices_needed(workspace: Workspace, role: str, items: list[AddedItem]) -> list[str]:
    for item in items if role in ("reanalysis", "observed", "index") else []:
        try:
            workspace.source_for(role, item.variable)
        except MeiyuError as error:
            return [str(error)]
    return []


def _items(staged: Staged, states: dict[Shelf, dict[str, State]]) -> list[AddedItem]:
    shelves: dict[tuple[str, str], list[Shelf]] = {}
    for shelf, variables in staged.items():
        for name in variables:
            shelves.setdefault((shelf.source, name), []).append(shelf)
    items = []
    for (source, name), group in sorted(shelves.items()):
        layouts = [[part.layout for part in staged[shelf][name]] for shelf in group]
        periods = [{period for layout in run for period in layout.periods} for run in layouts]
        members = max(len({member for layout in run for member in layout.members}) for run in layouts)
        items.append(
            AddedItem(
                source,
                name,
                first=min(map(min, periods)).months[0],
                last=max(map(max, periods)).months[-1],
                periods=max(map(len, periods)),
                starts=len(group) if group[0].start else 0,
                members=len(group) if group[0].member else members,
                place=places.describe(places.union([layout.place for layout in layouts[0]])),
                state=strongest([states[shelf][name] for shelf in group]),
            )
        )
    return items
