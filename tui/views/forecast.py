"""A forecast's tables and maps, and several starts side by side."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from rich.console import RenderableType

from ..drawing import scales
from ..drawing.charts import Lines, Series
from ..drawing.layers import Points
from ..drawing.look import Tone
from ..drawing.maps import Gallery, Map
from ..drawing.sheet import Cell, Column, Row, Sheet, anomaly, number, word
from . import words
from .banner import Beside, banner, heading, stack
from .words import HELP

if TYPE_CHECKING:
    from ...engine.results.forecast import Comparison, Forecast, History, RegionForecast

FIELDS = {
    "anomaly_pct": "Forecast anomaly",
    "tercile": "Chance of the likeliest tercile",
    "p_exceed": "Chance of passing the threshold",
    "mm": "Forecast rain",
    "raw_pct": "The systems' own rain",
    "observed_pct": "Observed anomaly",
    "correlation": "Hindcast skill",
}
NO_SKILL = "× no skill: hindcasts like this case did not correlate with what was observed (95% level)."
_TONES: tuple[Tone, ...] = ("dry", "strong", "wet")
_TERCILES = ("p_below", "p_normal", "p_above")


def size(region: RegionForecast) -> str:
    """A desert has no percentage."""
    if region.anomaly_pct is None:
        return f"{region.anomaly_std:+z.2f} standard deviations"
    return words.pct(region.anomaly_pct)


def summary(forecast: Forecast) -> str:
    case = forecast.case
    region = forecast.regions[case.region]
    points = words.count(region.count, "cell" if forecast.cell else "station")
    text = f"{case.region}: {size(region)} on average over {points}; "
    text += f"{region.mm:.0f} mm against a normal of {region.normal_mm:.0f} mm."
    if region.p_below is not None:
        below, normal, above = (words.chance(getattr(region, name)) for name in _TERCILES)
        text += f" Chances: {below} below normal, {normal} near, {above} above."
    if region.mm_median is not None:
        text += f" Allowing for past errors: {region.mm_median:.0f} mm"
        text += f" (80% range {region.mm_low:.0f} to {region.mm_high:.0f})."
    if region.p_exceed is not None:
        text += f" More than {forecast.threshold}: {words.chance(region.p_exceed)}."
    if not region.skilful:
        text += " Hindcasts show no skill here."
    return text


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


def _crossed(cell: Cell, skilful: bool) -> Cell:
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
        _crossed(number(values["correlation"], "z.2f"), values["skilful"]),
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


def systems_sheet(forecast: Forecast) -> Sheet:
    """Systems are rows, since there may be many more of them than fit across."""
    regions = forecast.regions
    columns = [Column("Driven by", numeric=False)]
    columns += [Column(name, help=HELP["Anomaly"], priority=index) for index, name in enumerate(regions)]
    ours = "MME" if forecast.origin.systems else "reanalysis"
    rows = [Row(ours, [word(ours), *(anomaly(region.anomaly_pct) for region in regions.values())], True)]
    for system in forecast.origin.systems:
        cells = [anomaly(region.system_pct.get(system)) for region in regions.values()]
        rows.append(Row(f"system {system}", [word(system), *cells]))
    if any(region.raw_pct is not None for region in regions.values()):
        rows.append(Row("raw", [word("raw rain"), *(anomaly(region.raw_pct) for region in regions.values())]))
    return Sheet("Each system: anomaly, %", columns, rows)


def starts_sheet(comparison: Comparison) -> Sheet:
    forecasts = comparison.forecasts
    columns = [Column("Region", numeric=False), *(Column(words.start_name(each.case)) for each in forecasts)]
    columns.append(Column("Range", help="The largest anomaly less the smallest, in percentage points."))
    rows, unskilled = [], False
    for name in forecasts[-1].regions:
        cells = []
        for region in (each.regions[name] for each in forecasts):
            cells.append(_crossed(anomaly(region.anomaly_pct), region.skilful))
            unskilled |= not region.skilful
        spread = number(comparison.region_range_pct.get(name), ".1f")
        rows.append(Row(name, [word(name), *cells, spread], name == forecasts[-1].case.region))
    return Sheet("Each start: anomaly, %", columns, rows, [NO_SKILL] * unskilled)


def fields(forecast: Forecast) -> list[str]:
    """Those of FIELDS that this forecast can map."""
    held = {"p_below" if name == "tercile" else name: name for name in FIELDS}
    points = forecast.points
    return [name for key, name in held.items() if key in points and np.isfinite(points[key].values).any()]


def forecast_map(forecast: Forecast, field: str = "anomaly_pct") -> Map:
    points = forecast.points
    title = FIELDS[field]
    if field == "tercile":
        below, normal, above = (points[name].values for name in _TERCILES)
        values = 100 * np.where(normal > np.maximum(below, above), 0, np.where(below > above, -below, above))
        scale = scales.TERCILE
    elif field == "p_exceed":
        values, scale, title = (
            100 * points[field].values,
            scales.CHANCE,
            f"Chance of more than {forecast.threshold}",
        )
    elif field == "correlation":
        values, scale = points[field].values, scales.CORRELATION
    else:
        values = points[field].values
        scale = scales.rising(values, "mm") if field == "mm" else scales.rain(values)
    faint = None if field in ("raw_pct", "observed_pct") else ~points["skilful"].values.astype(bool)
    layer = Points.of(points, values, forecast.cell, faint)
    return Map(layer, scale, title, forecast.regions[forecast.case.region].outline)


def start_maps(comparison: Comparison) -> list[Map]:
    """Each start on one scale, then their range."""
    forecasts = comparison.forecasts
    scale = scales.rain(np.array([each.points["anomaly_pct"].values for each in forecasts]))
    maps = [
        replace(forecast_map(each), scale=scale, title=f"From {words.start_name(each.case)}")
        for each in forecasts
    ]
    if len(forecasts) > 1:
        spread, newest = comparison.range_pct.values, forecasts[-1]
        layer = Points.of(newest.points, spread, newest.cell)
        maps.append(Map(layer, scales.rising(spread, "%", "heat"), "Range between starts", maps[-1].outline))
    return maps


def history_chart(history: History, forecast: Forecast | None = None) -> Lines:
    years = history.years["year"].values
    series = [
        Series("observed", years, history.years["observed_pct"].values, "dim"),
        Series("hindcast", years, history.years["hindcast_pct"].values, "wet", "o", joined=False),
    ]
    if forecast is not None:
        value = float(forecast.points["anomaly_pct"].sel(point=history.point))
        series.append(Series("this forecast", [forecast.case.year], [value], "warn", "X", joined=False))
    return Lines(f"{history.label}: {history.case.season} anomaly, % of {history.normal_mm:.0f} mm", series)


def page(forecast: Forecast, maps: list[str] | None = None, points: bool = False) -> RenderableType:
    """Unless maps are named, the anomaly is joined by as many others as fit beside it."""
    shown = maps or [name for name in fields(forecast) if name != "mm"] or ["mm"]
    systems = systems_sheet(forecast) if len(forecast.origin.systems) > 1 else None
    return stack(
        banner(forecast.case, forecast.origin),
        summary(forecast),
        Gallery([forecast_map(forecast, name) for name in shown], least_width=60, one_row=not maps),
        Beside(regions_sheet(forecast), systems),
        points_sheet(forecast) if points else None,
    )


def starts_page(
    comparison: Comparison, maps: list[str] | None = None, points: bool = False
) -> RenderableType:
    newest = comparison.forecasts[-1]
    title = words.starts_title([each.case for each in comparison.forecasts])
    lines = [
        f"{words.start_name(each.case)}: {words.origin_line(each.origin)}" for each in comparison.forecasts
    ]
    cautions = dict.fromkeys(line for each in comparison.forecasts for line in words.cautions(each.origin))
    return stack(
        heading(title, "\n".join(lines), cautions),
        starts_sheet(comparison),
        Gallery(start_maps(comparison)),
        replace(regions_sheet(newest), title=f"Regions, from {words.start_name(newest.case)}"),
        Gallery([forecast_map(newest, field) for field in maps], least_width=60) if maps else None,
        points_sheet(newest) if points else None,
    )


def history_page(history: History, forecast: Forecast) -> RenderableType:
    alone = forecast.model_copy(update={"points": forecast.points.sel(point=[history.point])})
    own = replace(points_sheet(alone, everywhere=True), title="")
    return stack(banner(history.case, history.origin), own, history_chart(history, forecast))
