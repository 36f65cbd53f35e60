"""Every issued forecast, and how they turned out together."""

from functools import cache
from itertools import islice
from statistics import fmean

from ...cache.months import Season
from ...cache.progress import Progress, Step
from ...cache.workspace import Workspace
from ..results.issued import Issued, Pending, Tally, TrackRecord, Verification
from .stored import read, real_time
from .verify import NotObserved, extent, verify


def track_record(workspace: Workspace, progress: Progress) -> TrackRecord:
    names, verified, pending = workspace.issued.names(), list[Verification](), dict[str, Pending]()
    rain = cache(lambda source, box: workspace.read("observed", "tp", source, box=box))
    for done, name in enumerate(names):
        progress(Step("Verifying", done, len(names)))
        for record in _standing(workspace, name):
            try:
                verified.append(_whole(verify(record, rain(record.observed_source, extent(record)))))
            except NotObserved as error:
                pending[name] = _pending(record, str(error))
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
        pending=sorted(pending.values(), key=_when),
        tallies=[_tally(name, group) for name, group in groups.items() if group],
        notes=notes,
    )


def _standing(workspace: Workspace, name: str) -> list[Issued]:
    """The last real-time version, and the newest: amending a miss afterwards must not erase it."""
    records = (read(workspace, name, version) for version in reversed(workspace.issued.versions(name)))
    newest = list(islice(records, 1))
    return newest if any(map(real_time, newest)) else [*islice(filter(real_time, records), 1), *newest]


def _whole(verification: Verification) -> Verification:
    """Scores from the first few stations to report must not weigh in a tally, or count as a wrong sign."""
    region = verification.case.region
    if verification.regions[region].observed_mm is None:
        raise NotObserved(f"Less than half of {region} has the whole season's rain yet.")
    return verification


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
