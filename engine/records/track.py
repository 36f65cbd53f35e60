"""Every issued forecast, and how they turned out together."""

from functools import cache
from statistics import fmean

from ...cache.months import Season
from ...cache.progress import Progress, Step
from ...cache.workspace import Workspace
from ..results.issued import Issued, Pending, Tally, TrackRecord, Verification
from .stored import read
from .verify import NotObserved, extent, verify


def track_record(workspace: Workspace, progress: Progress) -> TrackRecord:
    store = workspace.issued
    records = sorted((read(workspace, name, store.versions(name)[-1]) for name in store.names()), key=_when)
    rain = cache(lambda source, box: workspace.read("observed", "tp", source, box=box))
    verified, pending = [], []
    for done, record in enumerate(records):
        progress(Step("Verifying", done, len(records)))
        try:
            verified.append(verify(record, rain(record.observed_source, extent(record))))
        except NotObserved as error:
            pending.append(_pending(record, str(error)))
    scored = [each for each in verified if each.origin.sample != "in-sample"]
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
        notes.append("Forecasts for years that trained the model are listed, but not counted.")
    if groups["after the event"]:
        notes.append("A forecast issued or amended after its season's first month counts as after the event.")
    return TrackRecord(
        synthetic=workspace.settings.synthetic,
        verified=verified,
        pending=pending,
        tallies=[_tally(name, group) for name, group in groups.items() if group],
        notes=notes,
    )


def _when(record: Issued) -> tuple:
    return Season.parse(record.case.season).months(record.case.year)[-1], record.name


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
