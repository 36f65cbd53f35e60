"""Every result that a report shows, or the reason that it could not be had."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...cache.atomic import write_text
from ...cache.errors import MeiyuError
from ...cache.months import Month
from ...cache.progress import Progress
from ..views.documents import document, dumps
from .provenance import Provenance

if TYPE_CHECKING:
    from ...engine.results.analogues import Analogues
    from ...engine.results.composite import Composite
    from ...engine.results.conditional import ConditionalSkill
    from ...engine.results.explanation import Explanation
    from ...engine.results.forecast import Comparison
    from ...engine.results.issued import Issued, TrackRecord
    from ...engine.results.perturbation import Perturbation
    from ...engine.results.skill import Skill
    from ...engine.results.verdict import Verdict
    from ...engine.workbench import Workbench


class Findings(NamedTuple):
    """Named after the commands that give the same results."""

    provenance: Provenance
    forecast: Comparison
    verdict: Verdict | MeiyuError
    skill: Skill | MeiyuError
    """Of hindcasts driven like the case."""
    skills: list[Skill] | MeiyuError
    analogues: Analogues | MeiyuError
    earlier_analogues: list[Analogues]
    """Those of the other starts."""
    conditional_skill: ConditionalSkill | MeiyuError
    composite: Composite | MeiyuError
    explain: Explanation | MeiyuError
    perturb: Perturbation | MeiyuError
    issued: Issued | MeiyuError | None
    track_record: TrackRecord | MeiyuError


def gather(bench: Workbench, comparison: Comparison, provenance: Provenance, progress: Progress) -> Findings:
    *earlier, newest = comparison.forecasts
    case, attempt = newest.case, bench.attempt
    month = Month.parse(case.start).month if case.start else None
    calls = {
        "skill": (case.season, month, newest.origin.systems, case.region),
        "skills": (case.season, case.region, newest.origin.systems),
        **dict.fromkeys(("analogues", "conditional_skill", "composite", "perturb"), (case,)),
        "explain": (case, "all"),
    }
    asked = [(name, *arguments) for name, arguments in calls.items()]
    found = bench.each([*asked, *(("analogues", each.case) for each in earlier)], progress)
    return Findings(
        provenance,
        comparison,
        **dict(zip(calls, found, strict=False)),
        earlier_analogues=[each for each in found[len(calls) :] if not isinstance(each, MeiyuError)],
        verdict=attempt(bench.verdict, case, progress),
        issued=attempt(bench.issued, case),
        track_record=attempt(bench.track_record, progress),
    )


def write_json(findings: Findings, path: Path) -> None:
    parts = findings._asdict()
    about, forecasts = parts.pop("provenance").document(), findings.forecast.forecasts
    missing = {name: str(part) for name, part in parts.items() if isinstance(part, MeiyuError)}
    parts |= dict.fromkeys(missing) | ({"forecast": forecasts[0]} if len(forecasts) == 1 else {})
    write_text(
        path, dumps(document({"case": forecasts[-1].case, **about, "missing": missing, **parts})) + "\n"
    )
