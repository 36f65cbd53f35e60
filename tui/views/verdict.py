"""The evidence, line by line."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.text import Text

from ..drawing import look
from ..drawing.look import Tone
from ..drawing.sheet import Cell, Column, Row, Sheet, word
from .banner import banner, stack

if TYPE_CHECKING:
    from ...engine.results.verdict import Verdict

_FINDINGS: dict[str, tuple[str, Tone]] = {
    "supports": ("✓ supports", "good"),
    "neutral": ("= neutral", ""),
    "caution": ("! caution", "warn"),
    "mixed": ("! mixed", "warn"),
    "against": ("✗ against", "bad"),
    "unchecked": ("? unchecked", "dim"),
}


def finding_cell(finding: str | None) -> Cell:
    """A line's finding, or an overall verdict."""
    return word(None) if finding is None else Cell(finding, *_FINDINGS[finding])


def summary(verdict: Verdict) -> str:
    return " ".join(verdict.bulletin) or verdict.reason


def headline(verdict: Verdict) -> Text:
    label = f"Verdict: {verdict.overall.upper()}." if verdict.overall else "No verdict."
    head = look.text(label, finding_cell(verdict.overall).tone)
    head.stylize("bold")
    return Text.assemble(head, " ", look.text(verdict.reason))


def verdict_sheet(verdict: Verdict) -> Sheet:
    """A row's key is that of its line, whose sentence says more."""
    columns = [
        Column("Kind", False, priority=1),
        *(Column(name, False) for name in ("Evidence", "Finding", "Figure", "Threshold")),
    ]
    rows = []
    for line in verdict.lines:
        cells = [word(line.group, "dim"), word(line.title), finding_cell(line.finding), word(line.figure)]
        rows.append(Row(line.key, [*cells, word(line.threshold, "dim")]))
    return Sheet("", columns, rows)


def page(verdict: Verdict) -> RenderableType:
    return stack(
        banner(verdict.case, verdict.origin),
        headline(verdict),
        verdict_sheet(verdict) if verdict.lines else None,
        " ".join(verdict.bulletin),
    )
