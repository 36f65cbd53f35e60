"""What `fetch` would get, or got."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rich.console import RenderableType
from rich.filesize import decimal

from ..drawing import look
from ..drawing.look import Tone
from ..drawing.sheet import Cell, Column, Row, Sheet, number, word

if TYPE_CHECKING:
    from ...cache.fetch.tasks import Fetched, Task

_TONES: dict[str, Tone] = {"added": "good", "failed": "bad", "postponed": "warn"}


def fetched_page(fetched: Fetched) -> RenderableType:
    notes = list(fetched.notes)
    if fetched.unpublished:
        notes.insert(0, f"Not published, or not yet: {', '.join(fetched.unpublished)}.")
    if not fetched.tasks:
        opening = "Nothing was fetched." if fetched.failures else "There is nothing more to fetch."
        return look.text("\n".join([opening, *notes]))
    columns = [Column(name, numeric=False) for name in ("Source", "Period", "Variables")]
    columns += [Column("Requests", priority=1), Column("Size"), Column("Outcome", numeric=False, priority=1)]
    rows = [Row(str(task), _cells(task, fetched.dry_run)) for task in fetched.tasks]
    if fetched.dry_run:
        requests = sum(len(task.orders) or 1 for task in fetched.tasks)
        size = decimal(sum(task.size for task in fetched.tasks))
        title = f"Would fetch about {size} in {requests} request{'s' * (requests > 1)}"
    else:
        title = f"Fetched {decimal(sum(task.received for task in fetched.tasks))}"
    return Sheet(title, columns, rows, notes).filled()


def _cells(task: Task, dry_run: bool) -> list[Cell]:
    size = task.size if dry_run else task.received
    return [
        word(task.source),
        word(task.period),
        word(" ".join(task.variables) if len(task.variables) <= 5 else f"{len(task.variables)} fields"),
        number((len(task.orders) or 1) if dry_run else None, ".0f"),
        Cell(size, decimal(size)) if size else word(None),
        word(None if dry_run else task.state, _TONES.get(task.state, "")),
    ]


def fetched_document(fetched: Fetched) -> dict[str, Any]:
    return {
        "dry_run": fetched.dry_run,
        "tasks": [
            {
                "role": task.role,
                "source": task.source,
                "period": task.period,
                "variables": task.variables,
                "state": task.state,
                "estimated_bytes": task.size,
                "received_bytes": task.received,
                "url": task.link and task.link.url,
                "requests": [
                    {"dataset": order.dataset, "request": order.request, "estimated_bytes": order.size}
                    for order in task.orders
                ],
            }
            for task in fetched.tasks
        ],
        "unpublished": fetched.unpublished,
        "notes": fetched.notes,
        "failures": fetched.failures,
    }
