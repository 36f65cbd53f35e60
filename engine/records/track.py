"""Every issued forecast, and how they turned out together."""

from functools import cache
from statistics import fmean

from ...cache.months import Season
from ...cache.progress import Progress, Step
from ...cache.workspace import Workspace
from ..results.issued import Issued, Pending, Tally, TrackRecord, Verification
from .stored import read, real_time
from .verify import NotObserved, extent, verify


def track_record(workspace: Workspace, progress: Progress) -> TrackRecord:
    records = [record for name in workspace.issued.names() for record in _standing(workspace, name)]
    records.sort(key=_when)
    rain = cache(lambda source, box: workspace.read("observed", "tp", source, box=box))
    verified, pending = [], {}
    for done, record in enumerate(records):
        progress(Step("Verifying", done, len(records)))
        try:
            verified.append(verify(record, rain(record.observed_source, extent(record))))
        except NotObserved as error:
            pending[record.name] = _pending(record, str(error))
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
    notes = []
    if len(scored) < len(verified):
        notes.append(
            "In-sample forecasts, and late amendments of real-time ones, are listed but not counted."
        )
    if groups["after the event"]:
        notes.append("A forecast first issued after its season's first month counts as after the event.")
    return TrackRecord(
        synthetic=workspace.settings.synthetic,
        verified=verified,
        pending=list(pending.values()),
        tallies=[_tally(name, group) for name, group in groups.items() if group],
        notes=notes,
    )


def _standing(workspace: Workspace, name: str) -> list[Issued]:
    """The newest version, and the last real-time one: amending a miss afterwards must not erase it."""
    versions = [read(workspace, name, version) for version in workspace.issued.versions(name)]
    timely = [each for each in versions if real_time(each)]
    return [*timely[-1:], versions[-1]] if not real_time(versions[-1]) else versions[-1:]


def _when(record: Issued) -> tuple:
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
