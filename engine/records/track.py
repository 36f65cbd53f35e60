"""Every issued forecast, and how they turned out together."""

from collections.abc import Callable
from functools import cache
from itertools import islice
from statistics import fmean

import xarray as xr
from pydantic import TypeAdapter

from ...cache.months import Season
from ...cache.progress import Progress, Step
from ...cache.workspace import Workspace
from ..results.issued import Issued, Pending, Tally, TrackRecord, Verification
from ..version import key_of
from .stored import read, real_time
from .verify import NotObserved, extent, verify

_OUTCOMES = TypeAdapter(list[Verification | Pending])


def track_record(workspace: Workspace, progress: Progress) -> TrackRecord:
    names, verified, pending = workspace.issued.names(), list[Verification](), list[Pending]()
    rain = cache(lambda source, box: workspace.read("observed", "tp", source, box=box))
    for done, name in enumerate(names):
        progress(Step("Verifying", done, len(names)))
        outcomes = _outcomes(workspace, name, rain)
        verified += [each for each in outcomes if isinstance(each, Verification)]
        pending += [each for each in outcomes if isinstance(each, Pending)][-1:]
    verified.sort(key=_when)
    # A forecast counts once: as it stood in real time, if it did.
    scored = list(
        {each.name: each for each in reversed(verified) if each.origin.sample != "in-sample"}.values()
    )
    groups = {
        "real time": [each for each in scored if each.real_time],
        "after the event": [each for each in scored if not each.real_time],
        **{
            word: [each for each in scored if each.overall == word]
            for word in ("supports", "mixed", "against")
        },
    }
    notes = [f"{path.name} is gone, so the track record lacks it." for path in workspace.issued.lost()]
    if len(scored) < len(verified):
        notes.append(
            "In-sample forecasts, and late amendments of real-time ones, are listed but not counted."
        )
    if groups["after the event"]:
        notes.append("A forecast first issued after its season's first month counts as after the event.")
    return TrackRecord(
        synthetic=workspace.settings.synthetic,
        verified=verified,
        pending=sorted(pending, key=_when),
        tallies=[_tally(name, group) for name, group in groups.items() if group],
        notes=notes,
    )


def _outcomes(workspace: Workspace, name: str, rain: Callable) -> list[Verification | Pending]:
    """Saved, since every report lists every forecast, and one of 20,000 points takes a second to score."""
    key = key_of("track", workspace.issued.fingerprint(name), workspace.fingerprint("observed"))
    if saved := workspace.results.get(key):
        return _OUTCOMES.validate_json(saved[0])
    outcomes = [
        _outcome(record, rain(record.observed_source, extent(record)))
        for record in _standing(workspace, name)
    ]
    workspace.results.put(key, _OUTCOMES.dump_json(outcomes).decode(), {})
    return outcomes


def _standing(workspace: Workspace, name: str) -> list[Issued]:
    """The last real-time version, and the newest: amending a miss afterwards must not erase it."""
    records = (read(workspace, name, version) for version in reversed(workspace.issued.versions(name)))
    newest = list(islice(records, 1))
    return newest if any(map(real_time, newest)) else [*islice(filter(real_time, records), 1), *newest]


def _outcome(record: Issued, rain: xr.DataArray) -> Verification | Pending:
    try:
        verification = verify(record, rain)
    except NotObserved as error:
        return _pending(record, str(error))
    # Scores from the first few stations to report must not weigh in a tally, or count as a wrong sign.
    if verification.regions[record.case.region].observed_mm is None:
        return _pending(record, f"Less than half of {record.case.region} has the whole season's rain yet.")
    return verification.model_copy(update={"points": []})


def _when(record: Verification | Pending) -> tuple:
    return Season.parse(record.case.season).months(record.case.year)[-1], record.name, record.version


def _pending(record: Issued, reason: str) -> Pending:
    return Pending(
        name=record.name,
        version=record.version,
        issued_at=record.issued_at,
        case=record.case,
        overall=record.verdict.overall,
        issued_pct=record.regions[record.case.region].anomaly_pct,
        reason=reason,
    )


def _tally(name: str, group: list[Verification]) -> Tally:
    def mean(score: str) -> float | None:
        values = [getattr(each, score) for each in group if getattr(each, score) is not None]
        return fmean(values) if values else None

    right = sum(bool(each.regions[each.case.region].right_sign) for each in group)
    return Tally(
        group=name, count=len(group), acc=mean("acc"), ps=mean("ps"), rpss=mean("rpss"), right_sign=right
    )
