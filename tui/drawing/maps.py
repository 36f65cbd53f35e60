"""Maps drawn in characters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.text import Text

from . import degrees, legend, look, overlays
from .canvas import View
from .layers import Arrows, Box, Contours, Layer, Points
from .scales import Scale

if TYPE_CHECKING:
    from ...engine.results.case import Outline

_GUTTER = 4
_CONSOLE = Console(color_system=None)


class Reading(NamedTuple):
    lat: float
    lon: float
    value: float
    point: str | None
    label: str
    text: str


class Drawing(NamedTuple):
    lines: list[list[Segment]]
    """All of one width."""
    view: View
    left: int
    top: int

    @property
    def width(self) -> int:
        return Segment.get_line_length(self.lines[0])

    @property
    def height(self) -> int:
        return len(self.lines)

    @property
    def step(self) -> tuple[float, float]:
        """The degrees of latitude and longitude that one character covers."""
        return self.view.step

    @property
    def extent(self) -> Box:
        return self.view.extent

    def locate(self, x: int, y: int) -> tuple[float, float] | None:
        """The latitude and longitude of a character; None for one off the map."""
        if not (0 <= x - self.left < self.view.columns and 0 <= y - self.top < self.view.rows):
            return None
        lats, lons = self.view.centres()
        return float(lats[y - self.top]), float(lons[x - self.left])

    def position(self, lat: float, lon: float) -> tuple[int, int]:
        """The character on the map that is nearest to a place."""
        x, y = _clamped(self.view, lat, lon)
        return self.left + x, self.top + y


def _clamped(view: View, lat: float, lon: float) -> tuple[int, int]:
    x, y = view.position(lat, lon + view.shift(lon))
    return min(max(x, 0), view.columns - 1), min(max(y, 0), view.rows - 1)


@dataclass(frozen=True, eq=False)
class Map:
    layer: Layer
    scale: Scale
    title: str = ""
    outline: Outline | None = None
    box: Box | None = None
    contours: Contours | None = None
    arrows: Arrows | None = None
    cursor: tuple[float, float] | None = None
    extent: Box | None = None
    faint_label: str = "no skill"

    def read(self, lat: float, lon: float) -> Reading:
        """The value of the station or cell nearest to a place."""
        layer, point, label = self.layer, None, ""
        if isinstance(layer, Points):
            index = layer.closest(lat, lon)
            lat, lon, point = layer.lats[index], layer.lons[index], str(layer.ids[index])
            label = "" if layer.cell else str(layer.labels[index])
        else:
            index = int(layer.nearest(np.array([lat]), np.array([lon]))[0, 0])
            if index >= 0:
                lat, lon = layer.lats[index // len(layer.lons)], layer.lons[index % len(layer.lons)]
        value = float(layer.values.ravel()[index]) if index >= 0 else np.nan
        faint = f" ({self.faint_label})" if layer.faint is not None and layer.faint.ravel()[index] else ""
        amount = "no value" if np.isnan(value) else self.scale.spell(value) + faint
        text = f"{label} {degrees.place(lat, lon)}: {amount}".lstrip()
        return Reading(float(lat), float(lon), value, point, label, text)

    def _keys(self, view: View) -> list[str]:
        now, keys = look.current(), []
        if overlays.has_station_marks(self.layer, view, now):
            keys.append(f"{overlays.STATION[now.ascii]} station")
        if self.layer.faint is not None and self.layer.faint.any():
            keys.append(f"{overlays.CROSS[now.ascii]} {self.faint_label}")
        if self.contours and self.contours.label:
            keys.append(f"{'⠒~'[now.ascii] * 2} {self.contours.label}")
        if self.arrows and self.arrows.label:
            keys.append(f"{'→>'[now.ascii]} {self.arrows.label}")
        return keys

    def draw(self, width: int, height: int) -> Drawing:
        now, extent = look.current(), self.extent or self.layer.extent
        gutter = _GUTTER if extent[1] - extent[0] > 12 else _GUTTER + 2
        top, room = int(bool(self.title)), width - gutter
        view = View.fit(extent, room, height - top - 3)
        title = Text.assemble(look.text(self.title.replace("\n", " "), "strong"))
        title, *foot = legend.with_keys(title, legend.colour_bar(self.scale, room), self._keys(view), room)
        view = View.fit(extent, room, height - top - 1 - len(foot))

        canvas = overlays.painted(self.layer, self.scale, self.contours, self.arrows, view, now).copy()
        if self.outline:
            overlays.draw_region(canvas, self.outline)
        if self.box:
            canvas.frame(self.box, overlays.BOX[now.ascii], "box")
        if self.cursor and view.holds(*self.cursor):
            canvas.put(*_clamped(view, *self.cursor), "+", "cursor")

        labels, dim = legend.latitude_labels(view), Style.parse(look.style("dim") or "none")
        margin = Text(" " * gutter)
        lines = [_segments(margin + title)] * top
        for y, line in enumerate(canvas.lines()):
            lines.append([Segment(labels.get(y, "").rjust(gutter - 1) + " ", dim), *line])
        lines.append([Segment(legend.longitude_labels(view, gutter), dim)])
        lines += [_segments(margin + line) for line in foot]
        widest = min(width, max(map(Segment.get_line_length, lines)))
        return Drawing(
            [Segment.adjust_line_length(line, widest, Style.null()) for line in lines], view, gutter, top
        )

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for line in self.draw(options.max_width, options.height or _page_height(console)).lines:
            yield from (*line, Segment.line())


def _page_height(console: Console) -> int:
    """A map in a command's output is seen whole, without scrolling."""
    return min(max(console.height - 2, 16), 32)


def _segments(text: Text) -> list[Segment]:
    return [Segment(part.text, part.style or Style.null()) for part in text.render(_CONSOLE, end="")]


class Gallery(NamedTuple):
    """As many maps side by side as stay legible."""

    maps: Sequence[Map]
    least_width: int = 38
    one_row: bool = False
    """Whether to leave out those that would start a second row."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not self.maps:
            return
        most = max(1, (options.max_width + 2) // (self.least_width + 2))
        maps = self.maps[:most] if self.one_row else self.maps
        bands = -(-len(maps) // most)
        across = -(-len(maps) // bands)
        width = (options.max_width + 2) // across - 2
        height = max(8, options.height // bands) if options.height else _page_height(console)
        drawings = [each.draw(width, height) for each in maps]
        width = max(drawing.width for drawing in drawings)
        for first in range(0, len(drawings), across):
            band = drawings[first : first + across]
            if first and not options.height:
                yield Segment.line()
            for y in range(max(drawing.height for drawing in band)):
                for index, drawing in enumerate(band):
                    line = drawing.lines[y] if y < drawing.height else []
                    yield from Segment.adjust_line_length(line, width + 2 * (index < len(band) - 1))
                yield Segment.line()
