"""What a workspace holds, and what to run next."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import RenderableType

from ..drawing import degrees
from ..drawing.sheet import Cell, Column, Row, Sheet, facts, number, word
from . import training, words
from .banner import heading, stack
from .steps import NextSteps

if TYPE_CHECKING:
    from ...engine.results.status import Status

_COUNTED = {"forecast": "start", "simulation": "member"}


def overview(status: Status) -> Sheet:
    newest = status.starts[0] if status.starts else None
    present = newest and f"{len(newest.systems)} of {words.count(len(status.systems), 'system')}"
    issued = [f"{each.name} (version {each.versions})" for each in reversed(status.issued)]
    pairs = [
        ("Domain", f"{degrees.area(status.domain)}, {status.resolution:g} degree grid"),
        ("Predictors", ", ".join(status.predictors)),
        ("Season", f"{status.season}, against the normal of {status.climatology[0]}–{status.climatology[1]}"),
        ("Regions", words.some(status.regions, 8)),
        ("Newest start", newest and f"{newest.start}, {present}: {', '.join(newest.systems)}"),
        ("Reanalysis", words.spans(status.years)),
        ("Model", training.summary(status.training) if status.training else "not trained"),
        ("Issued", words.some(issued, 3)),
    ]
    return facts("", pairs)


def holdings_sheet(status: Status) -> Sheet:
    columns = [Column(name, numeric=False) for name in ("Role", "Source", "Variables", "From", "To")]
    columns += [Column("Holds", priority=1), Column("MB", priority=2)]
    rows = []
    for held in status.cached:
        names = (
            " ".join(held.variables) if len(held.variables) < 5 else words.count(len(held.variables), "field")
        )
        count = Cell(held.count, words.count(held.count, _COUNTED.get(held.role, "month")))
        cells = [*map(word, (held.role, held.source, names, held.first, held.last)), count]
        rows.append(Row(f"{held.role} {held.source}", [*cells, number(held.megabytes, ",.1f")]))
    return Sheet("Cached", columns, rows)


def page(status: Status, program: str = "meiyu") -> RenderableType:
    title = f"Workspace {status.root}" + ("" if status.writable else " (read-only)")
    steps = [(step.command.removeprefix("meiyu").strip(), step.why) for step in status.next_steps]
    return stack(
        heading(title, cautions=[words.SYNTHETIC] * status.synthetic),
        overview(status),
        holdings_sheet(status) if status.cached else None,
        heading("Missing", "\n".join(status.missing)) if status.missing else None,
        NextSteps(program, steps) if steps else None,
    )
