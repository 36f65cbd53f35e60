"""What `add`, `peek`, `region` and `doctor` tell."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType

from ..drawing import degrees, look
from ..drawing.sheet import Column, Row, Sheet, word
from . import words
from .banner import heading, stack

if TYPE_CHECKING:
    from ...cache.doctor import Finding
    from ...cache.importing.added import Added, AddedItem
    from ...cache.peek import Peek
    from ...cache.settings import RegionSpec


def _periods(item: AddedItem) -> str:
    monthly = item.periods == item.last.serial - item.first.serial + 1
    return words.count(item.periods, "month" if monthly else "period")


def added_page(added: Added, synthetic: bool) -> RenderableType:
    columns = [Column(name, numeric=False) for name in ("Source", "Variable", "From", "To")]
    columns += [Column("Holds", False, priority=1), Column("On", False, priority=2), Column("State", False)]
    rows = []
    for item in added.items:
        holds = words.count(item.starts, "start") if item.starts else _periods(item)
        holds += f", {item.members} members" * (item.members > 1)
        cells = [*map(word, (item.source, item.variable, item.first, item.last, holds, item.place))]
        state = word(item.state, "dim" if item.state == "unchanged" else "good")
        rows.append(Row(f"{item.source} {item.variable}", [*cells, state]))
    title = f"Added as {added.role}" if added.changed else f"Already cached as {added.role}: nothing changed"
    skipped = [f"Skipped: {', '.join(added.skipped)}."] if added.skipped else []
    head = heading(title, cautions=[words.SYNTHETIC] * synthetic)
    return stack(head, Sheet("", columns, rows), "\n".join([*skipped, *added.notes]))


def peek_page(peek: Peek, synthetic: bool) -> RenderableType:
    about = [f"{peek.variable} from {peek.source}", str(peek.period)]
    if peek.station:
        about.append(f"station {peek.station}")
    if peek.lat is not None and peek.lon is not None:
        about.append(degrees.place(peek.lat, peek.lon))
    if peek.members > 1:
        about.append(f"mean of {peek.members} members")
    value = "missing" if peek.value is None else f"{peek.value:.7g} {peek.units}"
    lines = [look.text(value, "strong"), look.text(", ".join(about), "dim")]
    return Group(*lines, *[look.text(words.SYNTHETIC, "warn")] * synthetic)


def shape(spec: RegionSpec) -> str:
    if spec.box:
        return degrees.area(spec.box)
    if spec.stations:
        return f"stations {words.some(spec.stations, 12)}"
    return f"{spec.feature} in {spec.geojson}" if spec.feature else str(spec.geojson)


def regions_sheet(regions: Mapping[str, RegionSpec], added: Sequence[str] = ()) -> Sheet:
    columns = [Column(name, numeric=False) for name in ("Region", "Shape", "Weights")]
    rows = [
        Row(name, [word(name), word(shape(spec)), word(spec.weight)], name in added)
        for name, spec in regions.items()
    ]
    title = f"Added {words.count(len(added), 'region')}" if added else "Regions"
    return Sheet(title, columns, rows, ["The first is the default. `meiyu forecast` has a row for each."])


def findings_sheet(findings: Sequence[Finding]) -> Sheet:
    tones: dict[str, look.Tone] = {"ok": "good", "warning": "warn", "error": "bad"}
    rows = [
        Row(
            str(index),
            [
                word(each.level, tones[each.level]),
                word(each.subject),
                word(f"{each.message} {each.advice}".strip()),
            ],
        )
        for index, each in enumerate(findings)
    ]
    return Sheet("", [Column("", numeric=False)] * 3, rows)
