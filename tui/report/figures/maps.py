"""Any of the views' maps, alone or in rows and columns, as a figure."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ...drawing import degrees
from ...drawing.layers import Box, Field
from ...drawing.maps import Map
from ...drawing.scales import Scale
from .canvas import GREY, WIDTH, name_panel, place
from .layers import arrow_size, colouring, paint

_LEFT, _GAP, _TITLE, _TICKS, _BAR = 0.42, 0.12, 0.24, 0.2, 0.46
_TALLEST = 3.5


def _extent(map: Map) -> Box:
    layer = map.layer
    if map.extent is None and isinstance(layer, Field) and min(layer.values.shape) > 5:
        return float(layer.lats[0]), float(layer.lats[-1]), float(layer.lons[0]), float(layer.lons[-1])
    return map.extent or layer.extent


def _frame(axes: Axes, extent: Box, size: tuple[float, float], labelled: tuple[bool, bool]) -> None:
    south, north, west, east = extent
    sides = (
        (axes.xaxis, west, east, size[0] / 0.45, degrees.longitude),
        (axes.yaxis, south, north, size[1] / 0.32, degrees.latitude),
    )
    for (axis, low, high, most, spell), shown in zip(sides, labelled, strict=True):
        ticks = MaxNLocator(int(np.clip(most, 2, 7)) + 1, steps=[1, 2, 3, 5, 10]).tick_values(low, high)
        # A longitude at the very edge would run into the next map's.
        margin = (high - low) * 0.1 / size[0] * (axis is axes.xaxis)
        ticks = [tick for tick in ticks if low + margin <= tick <= high - margin and shown]
        axis.set_ticks(ticks, [_degrees(spell(tick)) for tick in ticks])
    axes.set(xlim=(west, east), ylim=(south, north))
    axes.spines[:].set_visible(True)


def _degrees(label: str) -> str:
    return f"{label[:-1]}°{label[-1]}" if label[-1].isalpha() else f"{label}°"


def typeset(units: str) -> str:
    """1e-5 kg m-2 as 10⁻⁵ kg m⁻²."""
    raised = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
    return re.sub(r"(?<=[a-z])-[0-9]+\b", lambda power: power[0].translate(raised), units).replace(
        "1e⁻", "10⁻"
    )


def _colour_bar(figure: Figure, scale: Scale, centre: float, top: float, room: float) -> None:
    """Drawn in inches straight on the figure: matplotlib's own takes as long as the map."""
    width, y = min(room, 3.4), figure.get_figheight() - top
    cmap, _ = colouring(scale)
    x = centre + np.linspace(-width / 2, width / 2, cmap.N + 1)
    boxes = [[(a, y), (b, y), (b, y - 0.09), (a, y - 0.09)] for a, b in pairwise(x)]
    boxes[0], boxes[-1] = (
        [(x[0], y - 0.045), *boxes[0][1:3]],
        [boxes[-1][0], (x[-1], y - 0.045), boxes[-1][3]],
    )
    inches: dict[str, Any] = {"transform": figure.dpi_scale_trans}
    colours = cmap(np.arange(cmap.N))
    figure.add_artist(PolyCollection(boxes, facecolors=colours, edgecolors="0.2", linewidths=0.4, **inches))
    labels = [f"{abs(edge) if scale.unsigned else edge:g}".replace("-", "−") for edge in scale.edges]
    crowded = max(map(len, labels)) * 0.062 > width / cmap.N
    for index, (edge, label) in enumerate(zip(x[1:-1], labels, strict=True)):
        # Every other one, counted from the outside in, so that a signed scale stays symmetric.
        if not crowded or (index if scale.edges[0] >= 0 else min(index, len(labels) - 1 - index)) % 2 == 0:
            figure.text(edge, y - 0.2, label, ha="center", size=6.5, **inches)
    figure.text(centre, y - 0.34, typeset(scale.units), ha="center", size=7, **inches)
    for end, edge, side in zip(scale.ends, x[[0, -1]], ("left", "right"), strict=True):
        figure.text(edge, y - 0.34, end, ha=side, size=7, color="0.35", **inches)


def _runs(row: Sequence[Map | None]) -> list[tuple[Scale, int, int]]:
    """Each scale, with the first and last of the neighbouring columns that share it."""
    present = [(column, each.scale) for column, each in enumerate(row) if each]
    groups = [(scale, [c for c, _ in group]) for scale, group in groupby(present, key=lambda pair: pair[1])]
    return [(scale, columns[0], columns[-1]) for scale, columns in groups]


def map_figure(maps: Sequence[Map | None], columns: int = 1) -> Figure:
    """Maps of one area, row by row. Neighbours with one scale share a colour bar; None is a gap."""
    present = [each for each in maps if each]
    extent = south, north, west, east = _extent(present[0])
    shape = (north - south) / ((east - west) * max(np.cos(np.radians((south + north) / 2)), 0.3))
    width = min((WIDTH - _LEFT - 0.15 - _GAP * (columns - 1)) / columns, _TALLEST / shape)
    size, pitch = (width, width * shape), width + _GAP
    left = _LEFT + (WIDTH - _LEFT - 0.15 + _GAP - columns * pitch) / 2
    rows = [maps[first : first + columns] for first in range(0, len(maps), columns)]
    bars = [_runs(row) for row in rows]
    if len({each.scale for each in present}) == 1:
        bars = [[] for _ in rows[1:]] + [[(present[0].scale, 0, columns - 1)]]
    tops = np.cumsum([0, *(_TITLE + size[1] + bool(bar) * (_TICKS + _BAR) for bar in bars)])

    figure, count = Figure(figsize=(WIDTH, tops[-1] + 0.08)), 0
    for number, (row, bar, top) in enumerate(zip(rows, bars, tops, strict=False)):
        for column, each in enumerate(row):
            axes = place(figure, left + column * pitch, top + _TITLE, *size)
            lowest = bool(bar) or number * columns + column + columns >= len(maps)
            _frame(axes, extent, size, (lowest, column == 0))
            if each is None:
                axes.text(0.5, 0.5, "not cached", ha="center", color=GREY, transform=axes.transAxes)
                continue
            name_panel(axes, count if len(present) > 1 else None, each.title)
            count += 1
            # Maps that share a scale and a kind of arrow are there to be compared.
            alike = [m.arrows for m in present if m.arrows and m.scale == each.scale]
            paint(axes, each, extent, size, arrow_size(alike) if each.arrows else 1.0)
        for scale, first, last in bar:
            room = (last - first + 1) * pitch - _GAP
            _colour_bar(
                figure, scale, left + first * pitch + room / 2, top + _TITLE + size[1] + _TICKS + 0.05, room
            )
    return figure
