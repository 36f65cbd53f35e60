"""What goes inside one map's frame: shading, coasts, contours, arrows and the region."""

from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap

from ....cache.coasts import coastlines
from ...drawing.layers import Arrows, Box, Contours, Field, Points, near
from ...drawing.maps import Map
from ...drawing.scales import Scale, round_step
from .canvas import BLUE, INK, RED

# ColorBrewer's, which stay apart for colour-blind readers.
_PALETTES = {"rain": "BrBG", "signed": "RdBu_r", "heat": "YlOrRd", "amount": "GnBu"}
_LEAST_FOR_CONTOURS = 6
_MOST_VECTOR_STATIONS = 1000
_NO_VALUE = "#e6e9ec"


def colouring(scale: Scale) -> tuple[ListedColormap, BoundaryNorm]:
    classes, diverging = len(scale.edges) + 1, scale.palette in ("rain", "signed")
    colours = colormaps[_PALETTES[scale.palette]](
        np.linspace(*((0.08, 0.92) if diverging else (0, 0.8)), classes)
    )
    if diverging or scale.palette == "heat":
        colours[classes // 2 * diverging] = 1.0
    return ListedColormap(colours), BoundaryNorm(scale.edges, classes, extend="both")


def _hatch(axes: Axes, lats: np.ndarray, lons: np.ndarray, where: np.ndarray) -> None:
    """Real lines, clipped: a browser prints an SVG's hatch pattern as a blur."""
    if not where.any():
        return
    area = axes.contourf(lons, lats, where.astype(float), [0.5, 1.5], colors="none")
    width, height = np.divide(axes.bbox.size, axes.figure.dpi)
    x = np.add.outer(np.arange(-height, width, 0.075), [0, height, np.nan]).ravel() / width
    (lines,) = axes.plot(
        x, np.resize([0, 1, np.nan], len(x)), color="#50565c", lw=0.3, transform=axes.transAxes
    )
    lines.set_clip_path(area.get_paths()[0], axes.transData)
    area.remove()


def _edges(centres: np.ndarray, size: float) -> tuple[np.ndarray, np.ndarray]:
    """The edges along one axis, and each point's place among them. Rows that hold no point stay empty."""
    lines, index = np.unique(centres, return_inverse=True)
    apart, middles = np.diff(lines) > 1.5 * size, (lines[1:] + lines[:-1]) / 2
    lows, highs = lines[np.r_[True, apart]] - size / 2, lines[np.r_[apart, True]] + size / 2
    edges = np.sort(np.r_[lows, middles[~apart], highs])
    return edges, (np.searchsorted(edges, lines) - 1)[index]


def _cells(axes: Axes, layer: Points, cell: tuple[float, float], scale: Scale) -> None:
    (y, rows), (x, columns) = _edges(layer.lats, cell[0]), _edges(layer.lons, cell[1])
    values = np.full((len(y) - 1, len(x) - 1), np.nan)
    values[rows, columns] = layer.values
    cmap, norm = colouring(scale)
    axes.set_facecolor(_NO_VALUE)
    axes.pcolormesh(x, y, values, cmap=cmap, norm=norm, rasterized=True)
    if layer.faint is not None:
        faint = np.zeros(values.shape, bool)
        faint[rows, columns] = layer.faint & np.isfinite(layer.values)
        # Each edge twice, so that the hatching ends where its cell does.
        _hatch(axes, y.repeat(2)[1:-1], x.repeat(2)[1:-1], faint.repeat(2, axis=0).repeat(2, axis=1))


def _stations(axes: Axes, layer: Points, scale: Scale, points_a_degree: float) -> None:
    size = float(np.clip(0.62 * layer.reach[0] * points_a_degree, 3.2, 11))
    colours, classes = colouring(scale)[0], scale.classify(layer.values)
    weak = (classes >= 0) & (layer.faint if layer.faint is not None else False)

    def mark(where: np.ndarray, marker: str, **look: Any) -> None:
        if where.any():
            axes.plot(layer.lons[where], layer.lats[where], marker, rasterized=dense, zorder=3, **look)

    dense = len(classes) > _MOST_VECTOR_STATIONS
    mark(classes < 0, ".", color="0.6", ms=1.5)
    # A class at a time is far quicker than a scatter. The strongest go on top.
    for each in sorted(range(colours.N), key=lambda each: abs(each - scale.neutral)):
        look = {"mfc": colours(each), "mec": INK, "mew": min(size / 25, 0.3)}
        mark((classes == each) & weak, "o", ms=0.75 * size, **look)
        mark((classes == each) & ~weak, "o", ms=size, **look)
    mark(weak, "x", color=INK, ms=0.36 * size, mew=min(size / 11, 0.45))


def _field(axes: Axes, field: Field, scale: Scale) -> None:
    cmap, norm = colouring(scale)
    axes.set_facecolor(_NO_VALUE)
    if min(field.values.shape) < _LEAST_FOR_CONTOURS:
        axes.pcolormesh(field.lons, field.lats, field.values, cmap=cmap, norm=norm, rasterized=True)
    elif np.isfinite(field.values).any():
        colours = cmap(np.arange(cmap.N))
        axes.contourf(field.lons, field.lats, field.values, scale.edges, colors=colours, extend="both")
    if field.faint is not None and min(field.values.shape) > 1:
        _hatch(axes, field.lats, field.lons, field.faint & np.isfinite(field.values))


def _contours(axes: Axes, contours: Contours) -> None:
    field, alone = contours.field, len(contours.levels) == 1
    known = field.values[np.isfinite(field.values)]
    levels = [level for level in sorted(contours.levels) if known.size and known.min() < level < known.max()]
    if levels and min(field.values.shape) > 1:
        look = {"colors": "#54278f", "linewidths": 1.3} if alone else {"colors": BLUE, "linewidths": 0.55}
        axes.contour(field.lons, field.lats, field.values, levels, **look)


def arrow_size(arrows: list[Arrows]) -> float:
    """A round speed that few of the vectors pass."""
    speeds = np.concatenate([np.hypot(each.u.values, each.v.values).ravel() for each in arrows])
    speeds = speeds[speeds > 0]
    return round_step(float(np.percentile(speeds, 90)), (1, 1.5, 2, 3, 5, 10)) if speeds.size else 1.0


def _arrows(axes: Axes, arrows: Arrows, inches: float, size: float) -> None:
    south, north, west, east = arrows.u.extent
    step = (east - west) / min(inches / 0.115, len(arrows.u.lons))
    lats, lons = np.arange(south + step / 2, north, step), np.arange(west + step / 2, east, step)
    u, v = arrows.u.sample(lats, lons), arrows.v.sample(lats, lons)
    lons, lats = np.meshgrid(lons, lats)
    shown = np.hypot(u, v) > arrows.least
    if not shown.any():
        return
    look = {"units": "inches", "scale_units": "inches", "width": 0.0065, "headwidth": 4, "pivot": "middle"}
    quiver = axes.quiver(*(a[shown] for a in (lons, lats, u, v)), scale=size / 0.13, zorder=5, **look)
    text = {"labelpos": "W", "labelsep": 0.03, "fontproperties": {"size": 6}, "zorder": 7}
    axes.quiverkey(quiver, 1 - 0.17 / inches, 0.05, size, f"{size:g}", **text)
    corner = 1 - (0.25 + 0.055 * len(f"{size:g}")) / inches
    axes.fill([corner, 1, 1, corner], [0, 0, 0.105, 0.105], "white", transform=axes.transAxes, zorder=6)


@lru_cache(maxsize=8)
def _coast(extent: Box, inches: float) -> np.ndarray:
    """As one broken line, which matplotlib clips, and with no detail finer than the pen."""
    pen = 0.012 * (extent[3] - extent[2]) / inches
    pieces = [np.empty((0, 2))]
    for line in coastlines(extent, smallest_km2=(200 * pen) ** 2):
        moved = np.diff(line // pen, axis=0).any(axis=1)
        pieces += [line[:-1][moved], line[-1:], np.full((1, 2), np.nan)]
    return np.concatenate(pieces)


def paint(axes: Axes, map: Map, extent: Box, size: tuple[float, float], arrow: float) -> None:
    """`size` is the frame's width and height in inches, and `arrow` the speed of the key's arrow."""
    layer = map.layer
    if isinstance(layer, Field):
        _field(axes, layer, map.scale)
    elif layer.cell:
        _cells(axes, layer, layer.cell, map.scale)
    else:
        _stations(axes, layer, map.scale, 72 * size[1] / (extent[1] - extent[0]))
    axes.plot(*_coast(extent, size[0]).T, color="#4a5057", linewidth=0.45)
    if map.contours:
        _contours(axes, map.contours)
    if map.arrows:
        _arrows(axes, map.arrows, size[0], arrow)
    for ring in map.outline.rings if map.outline else []:
        lons, lats = np.array(ring).T
        turn = near(lons.mean(), (extent[2] + extent[3]) / 2) - lons.mean()
        axes.plot(lons + turn, lats, color="white", linewidth=1.9, alpha=0.8, zorder=4)
        axes.plot(lons + turn, lats, color=RED, linewidth=1.0, zorder=4)
