"""Issued forecasts, how they turned out, and the track record."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from rich.console import RenderableType

from ..drawing import scales
from ..drawing.layers import Points, unbroken
from ..drawing.maps import Gallery, Map
from ..drawing.sheet import Cell, Column, Row, Sheet, anomaly, number, word
from . import words
from .banner import banner, heading, stack
from .forecast.tables import chance_cell
from .verdict import finding_cell, headline
from .words import HELP

if TYPE_CHECKING:
    from ...engine.results.issued import Issued, TrackRecord, Verification


def stamp(record: Issued | Verification) -> str:
    when = record.issued_at[:16].replace("T", " ")
    return f"{record.name}, version {record.version}, issued {when} UTC." + f" Note: {record.note}" * bool(
        record.note
    )


def issued_sheet(issued: Issued) -> Sheet:
    columns = [
        Column("Region", numeric=False),
        Column("Anom %", help=HELP["Anomaly"]),
        Column("mm"),
        Column("Normal"),
    ]
    columns += [Column(name, help=HELP["Terciles"]) for name in ("Below", "Near", "Above")]
    rows = []
    for name, each in issued.regions.items():
        cells = [word(name), anomaly(each.anomaly_pct), number(each.mm, ".0f"), number(each.normal_mm, ".0f")]
        cells += [chance_cell(chance) for chance in (each.p_below, each.p_normal, each.p_above)]
        rows.append(Row(name, cells, name == issued.case.region))
    return Sheet("As issued", columns, rows)


def issued_page(issued: Issued) -> RenderableType:
    return stack(
        banner(issued.case, issued.origin), stamp(issued), headline(issued.verdict), issued_sheet(issued)
    )


def summary(verification: Verification) -> str:
    scores = f"ACC {words.figure(verification.acc, 'z.2f')}, Ps {words.figure(verification.ps, '.1f')}"
    timing = "in real time" if verification.real_time else "after the event"
    return (
        f"Over all points: {scores}, RPSS {words.figure(verification.rpss, 'z.2f')}. It was issued {timing}."
    )


def _sign(right: bool | None) -> Cell:
    return word(None) if right is None else word("right", "good") if right else word("wrong", "bad")


def outcomes_sheet(verification: Verification) -> Sheet:
    columns = [
        Column("Region", numeric=False),
        Column("Issued %"),
        Column("Obs %"),
        Column("Sign", numeric=False),
    ]
    columns += [
        Column("Issued mm", priority=2),
        Column("Obs mm", priority=2),
        Column("Tercile", False, priority=1),
    ]
    columns.append(Column("Given", help="The chance that was issued for the tercile that came.", priority=1))
    rows = []
    for name, each in verification.regions.items():
        cells = [word(name), anomaly(each.issued_pct), anomaly(each.observed_pct), _sign(each.right_sign)]
        cells += [number(each.issued_mm, ".0f"), number(each.observed_mm, ".0f"), word(each.tercile)]
        rows.append(Row(name, [*cells, chance_cell(each.probability)], name == verification.case.region))
    return Sheet("Issued against observed", columns, rows, verification.notes)


def outcome_maps(verification: Verification) -> list[Map]:
    def column(name: str, kind: type = float) -> np.ndarray:
        return np.array([getattr(point, name) for point in verification.points], kind)

    maps = []
    for title, values in (
        ("Issued anomaly", column("issued_pct")),
        ("Observed anomaly", column("observed_pct")),
    ):
        layer = Points(
            column("lat"),
            unbroken(column("lon")),
            values,
            column("id", str),
            column("label", str),
            verification.cell,
        )
        maps.append(Map(layer, scales.rain(values), title))
    return maps


def verification_page(verification: Verification) -> RenderableType:
    return stack(
        banner(verification.case, verification.origin),
        f"{stamp(verification)}\n{summary(verification)}",
        outcomes_sheet(verification),
        Gallery(outcome_maps(verification)),
    )


_SCORES = [
    Column(name, help=HELP[name], priority=rank) for name, rank in (("ACC", 0), ("Ps", 2), ("RPSS", 1))
]


def track_sheet(record: TrackRecord) -> Sheet:
    columns = [
        Column("Season", False),
        Column("Start", False),
        Column("Issued", False),
        Column("Region", False, priority=4),
    ]
    columns += [Column("Verdict", False, priority=3), Column("Fcst %"), Column("Obs %"), *_SCORES]
    rows = []
    for each in record.verified:
        case, own = each.case, each.regions[each.case.region]
        timing = (
            "in-sample"
            if each.origin.sample == "in-sample"
            else "real time"
            if each.real_time
            else "afterwards"
        )
        cells = [*map(word, (f"{case.season} {case.year}", words.start_name(case), timing, case.region))]
        cells += [finding_cell(each.overall), anomaly(own.issued_pct), anomaly(own.observed_pct)]
        rows.append(
            Row(
                f"{each.name} {each.version}",
                [*cells, number(each.acc, "z.2f"), number(each.ps, ".1f"), number(each.rpss, "z.2f")],
            )
        )
    return Sheet("Verified forecasts", columns, rows)


def tallies_sheet(record: TrackRecord) -> Sheet:
    rows = []
    for each in record.tallies:
        cells = [word(each.group), Cell(each.right_sign, f"{each.right_sign} of {each.count}")]
        rows.append(
            Row(
                each.group,
                [*cells, number(each.acc, "z.2f"), number(each.ps, ".1f"), number(each.rpss, "z.2f")],
            )
        )
    return Sheet("Means", [Column("Forecasts", numeric=False), Column("Right sign"), *_SCORES], rows)


def pending_sheet(record: TrackRecord) -> Sheet:
    columns = [
        Column("Forecast", numeric=False),
        Column("Verdict", False),
        Column("Fcst %"),
        Column("Why not", False),
    ]
    rows = [
        Row(
            each.name,
            [word(each.name), finding_cell(each.overall), anomaly(each.issued_pct), word(each.reason, "dim")],
        )
        for each in record.pending
    ]
    return Sheet("Not verified yet", columns, rows)


def track_page(record: TrackRecord) -> RenderableType:
    sheets = [
        sheet for sheet in (track_sheet(record), tallies_sheet(record), pending_sheet(record)) if sheet.rows
    ]
    head = heading("Track record", cautions=[words.SYNTHETIC] * record.synthetic + record.notes)
    return stack(head, *sheets or ["Nothing has been issued yet. `meiyu issue` freezes a forecast."])
