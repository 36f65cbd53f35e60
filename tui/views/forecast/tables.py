"""A forecast's numbers, for its regions, points and systems."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...drawing.look import Tone
from ...drawing.sheet import Cell, Column, Row, Sheet, anomaly, number, word
from .. import words
from ..words import HELP

if TYPE_CHECKING:
    from ....engine.results.forecast import Forecast

NO_SKILL = "× no skill: hindcasts like this case did not correlate with what was observed (95% level)."
_TONES: tuple[Tone, ...] = ("dry", "strong", "wet")
_TERCILES = ("p_below", "p_normal", "p_above")


def _columns(forecast: Forecast) -> list[Column]:
    return [
        Column("Anom %", help=HELP["Anomaly"]),
        Column("Std", help=HELP["Std"], priority=7),
        Column("mm", priority=4),
        Column("Normal", priority=6),
        Column("Below", help=HELP["Terciles"], priority=1),
        Column("Near", help=HELP["Terciles"], priority=5),
        Column("Above", help=HELP["Terciles"], priority=1),
        Column(f">{forecast.threshold}", help="The chance of more rain than the threshold.", priority=1),
        Column("Raw %", help=HELP["Raw"], priority=2),
        Column("Obs %", help="The anomaly that was observed.", priority=3),
        Column("Skill", help=HELP["Skill"]),
    ]


def chance_cell(probability: float | None, tone: Tone = "") -> Cell:
    if probability is not None and 0.01 <= probability <= 0.99:
        return number(probability, ".0%", tone)
    return number(probability, tone=tone)._replace(text=words.chance(probability))


def crossed(cell: Cell, skilful: bool) -> Cell:
    return cell if skilful else Cell(cell.value, f"× {cell.text:>5}", cell.tone)


def _cells(values: dict[str, Any]) -> list[Cell]:
    chances = [values[name] for name in _TERCILES]
    clear = max(0.4, *(each or 0 for each in chances))
    return [
        anomaly(values["anomaly_pct"]),
        number(values["anomaly_std"], "+z.2f"),
        number(values["mm"], ".0f"),
        number(values["normal_mm"], ".0f"),
        *(
            chance_cell(each, tone if each == clear else "")
            for each, tone in zip(chances, _TONES, strict=True)
        ),
        chance_cell(values["p_exceed"]) if "p_exceed" in values else number(None),
        anomaly(values["raw_pct"]),
        anomaly(values["observed_pct"]),
        crossed(number(values["correlation"], "z.2f"), values["skilful"]),
    ]


def regions_sheet(forecast: Forecast) -> Sheet:
    columns = [Column("Region", numeric=False), Column("Points", priority=8), *_columns(forecast)]
    rows = [
        Row(
            name,
            [word(name), number(region.count, ",.0f"), *_cells(dict(region))],
            name == forecast.case.region,
        )
        for name, region in forecast.regions.items()
    ]
    notes = [NO_SKILL] * (not all(region.skilful for region in forecast.regions.values()))
    return Sheet("Regions", columns, rows, notes).filled()


def points_sheet(forecast: Forecast, everywhere: bool = False) -> Sheet:
    points = (
        forecast.points if everywhere else forecast.points.isel(point=forecast.points["in_region"].values)
    )
    table = {
        str(name): array.values.tolist()
        for name, array in points.variables.items()
        if array.dims == ("point",)
    }
    rows = []
    for row in zip(*table.values(), strict=True):
        values = dict(zip(table, row, strict=True))
        key, label = str(values["point"]), str(values["label"])
        place = [
            word(label),
            word(key if key != label else None),
            number(values["lat"]),
            number(values["lon"]),
        ]
        rows.append(Row(key, [*place, *_cells(values)]))
    noun = "Cell" if forecast.cell else "Station"
    columns = [Column(noun, numeric=False), Column("ID", False, priority=8)]
    columns += [Column("Lat", priority=9), Column("Lon", priority=9), *_columns(forecast)]
    title = f"{noun}s" if everywhere else f"{noun}s in {forecast.case.region}"
    return Sheet(title, columns, rows, [NO_SKILL] * (not all(table["skilful"]))).filled()


def systems_sheet(forecast: Forecast, names: list[str] | None = None) -> Sheet:
    """Systems are rows, since there may be many more of them than fit across."""
    regions = {name: forecast.regions[name] for name in names or forecast.regions}
    columns = [Column("Driven by", numeric=False)]
    columns += [
        Column(name, help=HELP["Anomaly"], priority=place * (name != forecast.case.region))
        for place, name in enumerate(regions, 1)
    ]
    ours = "MME" if forecast.origin.systems else "reanalysis"
    rows = [Row(ours, [word(ours), *(anomaly(region.anomaly_pct) for region in regions.values())], True)]
    for system in forecast.origin.systems:
        cells = [anomaly(region.system_pct.get(system)) for region in regions.values()]
        rows.append(Row(f"system {system}", [word(system), *cells]))
    if any(region.raw_pct is not None for region in regions.values()):
        rows.append(Row("raw", [word("raw rain"), *(anomaly(region.raw_pct) for region in regions.values())]))
    return Sheet("Each system: anomaly, %", columns, rows)
