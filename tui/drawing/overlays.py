"""What is drawn over a map's colours: stations, coasts, contours, arrows and the region."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...cache.coasts import coastlines
from .canvas import Canvas, View
from .layers import Arrows, Contours, Field, Layer, Points, near
from .look import Look
from .scales import Scale

if TYPE_CHECKING:
    from ...engine.results.case import Outline

# Unicode, then ASCII.
CROSS, STATION = "×x", "·o"
_REGION = ("┏┓┗┛━┃", "[][]_|")
BOX = ("╔╗╚╝═║", 'XXXX"!')
_KM_PER_DEGREE = 111


@lru_cache(maxsize=64)
def painted(
    layer: Layer, scale: Scale, contours: Contours | None, arrows: Arrows | None, view: View, look: Look
) -> Canvas:
    """All that stays still while a cursor or a box moves."""
    canvas = Canvas(view, look, scale, layer.sample(*view.centres(2)))
    dot_km = view.step[0] / 4 * _KM_PER_DEGREE
    canvas.trace(coastlines(view.extent, smallest_km2=dot_km**2), "coast")
    if contours:
        _contours(canvas, contours)
    if has_station_marks(layer, view, look):
        assert isinstance(layer, Points)
        _stations(canvas, layer)
    elif layer.faint is not None:
        _hatch(canvas, layer, layer.faint)
    if arrows:
        _arrows(canvas, arrows)
    return canvas


def has_station_marks(layer: Layer, view: View, look: Look) -> bool:
    """Marks would hide the values of a dense network, and those that are drawn in glyphs."""
    if not isinstance(layer, Points) or layer.cell or look.colours < 256:
        return False
    return int(view.holds(layer.lats, layer.lons).sum()) * 4 < view.columns * view.rows


def _stations(canvas: Canvas, points: Points) -> None:
    view = canvas.view
    lats, lons = points.lats.tolist(), near(points.lons, (view.extent[2] + view.extent[3]) / 2).tolist()
    for index in np.flatnonzero(view.holds(points.lats, points.lons)).tolist():
        marks = CROSS if points.faint is not None and points.faint[index] else STATION
        canvas.put(*view.position(lats[index], lons[index]), marks[canvas.look.ascii], "mark")


def _hatch(canvas: Canvas, layer: Layer, faint: np.ndarray) -> None:
    crossed = np.append(faint.ravel() & np.isfinite(layer.values.ravel()), False)
    marked = crossed[layer.nearest(*canvas.view.centres())]
    if isinstance(layer, Field):
        # That a field is not significant where it is near zero goes without saying.
        marked &= canvas.whole != canvas.scale.neutral
    for y, x in np.argwhere(marked).tolist():
        if (x + 2 * y) % 4 == 0 and (x, y) not in canvas.glyphs:
            canvas.put(x, y, CROSS[canvas.look.ascii], "mark")


def _contours(canvas: Canvas, contours: Contours) -> None:
    values = contours.field.sample(*canvas.view.centres(4, 2))
    for level in contours.levels:
        above, below = np.pad(values >= level, 1), np.pad(values < level, 1)
        beside = below[:-2, 1:-1] | below[2:, 1:-1] | below[1:-1, :-2] | below[1:-1, 2:]
        canvas.dots(above[1:-1, 1:-1] & beside, "low" if level < 0 else "line")
    if min(contours.levels) < 0 < max(contours.levels):
        _centres(canvas, contours)


def _centres(canvas: Canvas, contours: Contours) -> None:
    """H and L at the peaks beyond the outermost levels, so that the lines' signs show without colour."""
    values = np.nan_to_num(contours.field.sample(*canvas.view.centres()))
    for sign, letter, level in ((1, "H", max(contours.levels)), (-1, "L", min(contours.levels))):
        heights = sign * values
        for _ in range(3):
            y, x = np.unravel_index(heights.argmax(), heights.shape)
            if heights[y, x] < sign * level:
                break
            canvas.put(int(x), int(y), letter, "line" if sign > 0 else "low")
            tall, wide = canvas.view.rows // 3, canvas.view.columns // 3
            heights[max(y - tall, 0) : y + tall + 1, max(x - wide, 0) : x + wide + 1] = -np.inf


def _arrows(canvas: Canvas, arrows: Arrows) -> None:
    u, v = (field.sample(*canvas.view.centres()) for field in (arrows.u, arrows.v))
    # ASCII has no heads for the diagonals, so it gets the nearest of the four that do have one.
    points = 4 if canvas.look.ascii else 8
    for y, x in np.argwhere(np.hypot(u, v) > arrows.least).tolist():
        if (x + 2 * y) % 4 == 1:
            heading = round(np.arctan2(v[y, x], u[y, x]) / (2 * np.pi) * points) % points
            canvas.put(x, y, (">^<v" if canvas.look.ascii else "→↗↑↖←↙↓↘")[heading], "line")


def draw_region(canvas: Canvas, outline: Outline) -> None:
    south, north, west, east = outline.box
    corners = {(west, south), (west, north), (east, south), (east, north)}
    if all(tuple(point) in corners for ring in outline.rings for point in ring):
        canvas.frame(outline.box, _REGION[canvas.look.ascii], "region")
    else:
        turn = np.array([canvas.view.shift((west + east) / 2), 0])
        canvas.trace([np.array(ring) + turn for ring in outline.rings], "region")
