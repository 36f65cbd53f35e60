"""The forecast report, section by section."""

from collections.abc import Callable, Iterator
from typing import TypeVar

from ....cache.errors import MeiyuError
from ...drawing.sheet import Sheet
from ...views import words
from ..findings import Findings
from ..page import Block, Folded, Note, Page, Section
from . import about, evidence, issued, outlook, skill

T = TypeVar("T")


def _made(result: T | MeiyuError, blocks: Callable[[T], Iterator[Block]]) -> list[Block]:
    return [Note(f"Not shown. {result}")] if isinstance(result, MeiyuError) else list(blocks(result))


def _empty(block: Block) -> bool:
    sheet = block.sheet if isinstance(block, Folded) else block
    return isinstance(sheet, Sheet) and not sheet.rows


def forecast_page(found: Findings) -> Page:
    forecasts = found.forecast.forecasts
    newest, several = forecasts[-1], len(forecasts) > 1
    case, verdict = newest.case, found.verdict
    parts = {
        "Verdict": [*_made(verdict, outlook.verdict), outlook.lead_map(newest)],
        "The evidence, line by line": [] if isinstance(verdict, MeiyuError) else outlook.lines(verdict),
        "Forecast": outlook.forecast(newest, region_chart=not several),
        "Starts compared": outlook.starts(found.forecast) if several else [],
        "Skill": [
            *_made(found.skill, lambda own: skill.own(own, case.model)),
            *([] if isinstance(found.skills, MeiyuError) else skill.by_start(found.skills, case.model)),
        ],
        "Analogue years": _made(found.analogues, lambda a: evidence.analogues(a, found.earlier_analogues)),
        "Skill in years like this": _made(found.conditional_skill, skill.conditional),
        "Circulation": _made(found.composite, evidence.composite),
        "Relevance": _made(found.explain, evidence.relevance),
        "Perturbation tests": _made(found.perturb, lambda test: evidence.perturbation(test, found.explain)),
        "Issued forecasts": [
            *_made(found.issued, issued.version),
            *_made(found.track_record, issued.track_record),
        ],
        "Data, model and settings": about.blocks(found.provenance),
    }
    sections = [
        Section(title, [block for block in blocks if not _empty(block)]) for title, blocks in parts.items()
    ]
    return Page(
        title=f"Rain in {words.case_title(case)}",
        subtitle=words.origin_line(newest.origin),
        synthetic=newest.origin.synthetic,
        cautions=[line for line in words.cautions(newest.origin) if line != words.SYNTHETIC],
        sections=[section for section in sections if section.blocks],
        footer=found.provenance.signature,
    )
