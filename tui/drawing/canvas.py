"""A rectangle of characters that stands for a box of the globe."""

from __future__ import annotations

import math
from collections.abc import Iterable
from copy import copy
from functools import cache
from typing import Literal, NamedTuple

import numpy as np
from rich.color import Color
from rich.segment import Segment
from rich.style import Style

from ...cache.coasts import is_land
from .layers import Box, near
from .look import Look
from .scales import GROUND, Scale

Ink = Literal["coast", "mark", "line", "low", "region", "box", "cursor"]

# Of the 256 colours, over a dark class and over a bright one; then the style on simpler terminals.
_INKS: dict[Ink, tuple[int, int, str]] = {
    "coast": (244, 242, "none"),
    "mark": (248, 239, "none"),
    "line": (230, 16, "bold"),
    "low": (81, 26, "bold"),
    "region": (231, 16, "bold"),
    "box": (118, 22, "bold green"),
    "cursor": (231, 16, "bold reverse"),
}
_SEA, _LAND = -1, -2
_BRAILLE_BITS = np.array([[1, 8], [2, 16], [4, 32], [64, 128]])
# Each change of colour along a row costs about 25 bytes. A small map is drawn coarser until it has no
# more than this many; a large one may have one for every other character.
_CHANGES = 600


def _changes(*planes: np.ndarray) -> int:
    return int(np.any([np.diff(plane) for plane in planes], axis=0).sum())


class View(NamedTuple):
    extent: Box
    columns: int
    rows: int

    @classmethod
    def fit(cls, extent: Box, columns: int, rows: int) -> View:
        """The largest view that keeps the map's shape, a character being twice as tall as it is wide."""
        south, north, west, east = extent
        shape = 2 * (east - west) * max(np.cos(np.radians((south + north) / 2)), 0.2) / (north - south)
        rows = max(2, min(rows, round(columns / shape)))
        return cls(extent, max(2, min(columns, round(rows * shape))), rows)

    @property
    def step(self) -> tuple[float, float]:
        south, north, west, east = self.extent
        return (north - south) / self.rows, (east - west) / self.columns

    def centres(self, down: int = 1, across: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """Latitudes from the top and longitudes from the left, each character split down by across."""
        lats = self.extent[1] - (np.arange(self.rows * down) + 0.5) * self.step[0] / down
        return lats, self.extent[2] + (np.arange(self.columns * across) + 0.5) * self.step[1] / across

    def shift(self, lon: float) -> float:
        """The whole turns that bring a longitude nearest to the view."""
        return float(near(lon, (self.extent[2] + self.extent[3]) / 2)) - lon

    def holds(self, lats: np.ndarray | float, lons: np.ndarray | float) -> np.ndarray:
        south, north, west, east = self.extent
        lons = near(lons, (west + east) / 2)
        return (lats >= south) & (lats <= north) & (lons >= west) & (lons <= east)

    def position(self, lat: float, lon: float) -> tuple[int, int]:
        """The column and row of a place, which may be outside the view."""
        x, y = (lon - self.extent[2]) / self.step[1], (self.extent[1] - lat) / self.step[0]
        return math.floor(x), math.floor(y)


class Canvas:
    """Two classes to a character, one above the other, with glyphs drawn over them."""

    def __init__(self, view: View, look: Look, scale: Scale, values: np.ndarray) -> None:
        self.view, self.look, self.scale = view, look, scale
        classes = scale.classify(values)
        ground = np.where(is_land(*view.centres(2), lakes=True), _LAND, _SEA)
        classes = np.where(classes >= scale.see_through, classes, ground)
        upper, lower = classes[::2], classes[1::2]
        # A whole character takes the half that is further from the scale's neutral class.
        weight = np.where(classes < 0, -1, np.abs(classes - scale.neutral))
        self.whole = np.where(weight[1::2] > weight[::2], lower, upper)
        allowed = _CHANGES if view.columns <= 80 else max(_CHANGES, upper.size // 2)
        if look.colours == 256 and _changes(self.whole) > 1.5 * allowed:
            self.whole = self.whole[:, ::2].repeat(2, axis=1)[:, : view.columns]
        halves = look.colours == 256 and not look.ascii and _changes(upper, lower) <= allowed
        self.upper, self.lower = (upper, lower) if halves else (self.whole, self.whole)
        self.glyphs: dict[tuple[int, int], tuple[str, Ink]] = {}

    def copy(self) -> Canvas:
        twin = copy(self)
        twin.glyphs = dict(self.glyphs)
        return twin

    def put(self, x: int, y: int, glyph: str, ink: Ink) -> None:
        self.glyphs[x, y] = glyph, ink

    def dots(self, dots: np.ndarray, ink: Ink) -> None:
        """Draws a mask of four by two dots to a character."""
        cells = dots.reshape(self.view.rows, 4, self.view.columns, 2).transpose(0, 2, 1, 3)
        codes = (cells * _BRAILLE_BITS).sum(axis=(2, 3))
        for y, x in np.argwhere(codes).tolist():
            # Where glyphs carry the values, a line gives way to a strong one.
            strong = self.whole[y, x] >= 0 and abs(self.whole[y, x] - self.scale.neutral) > 1 + (
                ink != "coast"
            )
            if strong and self.look.colours < 256 and ink != "region":
                continue
            code = int(codes[y, x])
            if not self.look.ascii:
                glyph = chr(0x2800 + code)
            elif ink == "coast":
                glyph = " '.:"[bool(code & 0x1B) + 2 * bool(code & 0xE4)]
            else:
                glyph = "%" if ink == "region" else "~"
            self.put(x, y, glyph, ink)

    def trace(self, lines: Iterable[np.ndarray], ink: Ink) -> None:
        """Draws lines of (lon, lat)."""
        view = self.view
        size = np.array([view.columns * 2, view.rows * 4])
        points = np.vstack([np.empty((0, 2)), *(part for line in lines for part in (line, [[np.nan] * 2]))])
        points = (points - [view.extent[2], view.extent[1]]) / [view.step[1] / 2, -view.step[0] / 4]
        first, last = points[:-1], points[1:]
        seen = ((np.maximum(first, last) >= 0) & (np.minimum(first, last) < size)).all(axis=1)
        first, last = first[seen], last[seen]
        counts = np.abs(last - first).max(axis=1, initial=0).astype(int) + 2
        line = np.repeat(np.arange(len(counts)), counts)
        along = (np.arange(len(line)) - (np.cumsum(counts) - counts)[line]) / (counts[line] - 1)
        spots = np.floor(first[line] + (last - first)[line] * along[:, None]).astype(int)
        x, y = spots[((spots >= 0) & (spots < size)).all(axis=1)].T
        dots = np.zeros(size[::-1], bool)
        dots[y, x] = True
        self.dots(dots, ink)

    def frame(self, box: Box, glyphs: str, ink: Ink) -> None:
        """Draws a box with glyphs for its four corners, its top and its side."""
        south, north, west, east = box
        view, turn = self.view, self.view.shift((west + east) / 2)
        left, top = view.position(north, west + turn)
        right, bottom = view.position(south, east + turn)
        if right < 0 or bottom < 0 or left >= view.columns or top >= view.rows:
            return
        left, top = max(left, 0), max(top, 0)
        right, bottom = min(right, view.columns - 1), min(bottom, view.rows - 1)
        for x in range(left, right + 1):
            self.glyphs[x, top] = self.glyphs[x, bottom] = glyphs[4], ink
        for y in range(top, bottom + 1):
            self.glyphs[left, y] = self.glyphs[right, y] = glyphs[5], ink
        for corner, glyph in zip(
            [(left, top), (right, top), (left, bottom), (right, bottom)], glyphs, strict=False
        ):
            self.glyphs[corner] = glyph, ink

    def lines(self) -> list[list[Segment]]:
        row = self._painted if self.look.colours == 256 else self._shaded
        return [list(Segment.simplify(row(y))) for y in range(self.view.rows)]

    def _painted(self, y: int) -> Iterable[Segment]:
        colours = self.scale.colours(self.look) + GROUND[self.look.light]
        fore = back = None
        halves = zip(self.upper[y].tolist(), self.lower[y].tolist(), self.whole[y].tolist(), strict=True)
        for x, (upper, lower, whole) in enumerate(halves):
            above, below = colours[upper], colours[lower]
            if (x, y) in self.glyphs:
                glyph, ink = self.glyphs[x, y]
                fore, back = _ink_over(colours[whole], ink), colours[whole]
                if ink == "cursor":
                    fore, back = back, fore
            # Where it can, a character is spelled so as to continue the run before it.
            elif above == below:
                glyph, fore, back = " ", fore if above == back else None, above
            elif (below, above) == (fore, back):
                glyph = "▄"
            else:
                glyph, fore, back = "▀", above, below
            yield Segment(glyph, _style(fore, back))

    def _shaded(self, y: int) -> Iterable[Segment]:
        colours, shades = self.scale.colours(self.look), self.scale.glyphs(self.look)
        for x, whole in enumerate(self.whole[y].tolist()):
            if (x, y) in self.glyphs:
                glyph, ink = self.glyphs[x, y]
                style = Style.parse(_INKS[ink][2])
                yield Segment(glyph, style if self.look.colours else style.without_color)
            elif whole < 0:
                yield Segment(" ", Style.null())
            else:
                yield Segment(shades[whole], Style.parse(colours[whole] if self.look.colours else "none"))


@cache
def _style(fore: str | None, back: str | None) -> Style:
    return Style(color=fore, bgcolor=back)


@cache
def _ink_over(colour: str, ink: Ink) -> str:
    red, green, blue = Color.parse(colour).get_truecolor()
    return f"color({_INKS[ink][0.3 * red + 0.59 * green + 0.11 * blue > 125]})"
