"""A map on which the keys move a box."""

from collections.abc import Callable
from typing import NamedTuple

from ..drawing.layers import Box
from ..drawing.maps import Map
from .map import MapView, arrow_keys


class Cells(NamedTuple):
    """A box on the workspace's grid, so that each key takes in or lets go of whole cells."""

    domain: Box
    size: float
    south: int
    west: int
    rows: int
    columns: int
    """Like `rows`, counted between the edges, which lie on grid lines."""

    @classmethod
    def around(cls, box: Box, domain: Box, size: float) -> "Cells":
        south, north, west, east = box
        cells = cls(domain, size, 0, 0, round((north - south) / size), round((east - west) / size))
        return cells.centred((south + north) / 2, (west + east) / 2)

    @property
    def box(self) -> Box:
        south, west = self.domain[0] + self.south * self.size, self.domain[2] + self.west * self.size
        edges = south, south + self.rows * self.size, west, west + self.columns * self.size
        return round(edges[0], 6), round(edges[1], 6), round(edges[2], 6), round(edges[3], 6)

    def centred(self, lat: float, lon: float) -> "Cells":
        middle = (self.domain[2] + self.domain[3]) / 2
        lon = middle + (lon - middle + 180) % 360 - 180
        south = round((lat - self.domain[0]) / self.size - self.rows / 2)
        west = round((lon - self.domain[2]) / self.size - self.columns / 2)
        return self._replace(south=south, west=west)._inside()

    def moved(self, right: int, down: int) -> "Cells":
        return self._replace(south=self.south - down, west=self.west + right)._inside()

    def resized(self, right: int, down: int) -> "Cells":
        """The north-west corner stays."""
        rows = max(self.rows + down, 1)
        return self._replace(
            south=self.south + self.rows - rows, rows=rows, columns=self.columns + right
        )._inside()

    def _inside(self) -> "Cells":
        south, north, west, east = self.domain
        tall, wide = round((north - south) / self.size), round((east - west) / self.size)
        rows, columns = min(max(self.rows, 1), tall), min(max(self.columns, 1), wide)
        return self._replace(
            south=min(max(self.south, 0), tall - rows),
            west=min(max(self.west, 0), wide - columns),
            rows=rows,
            columns=columns,
        )


class BoxMap(MapView, inherit_bindings=False):
    BINDINGS = [
        *arrow_keys("move", "Box", "Move the box; so does a click"),
        *arrow_keys("move_corner", "Size", "Resize the box; Shift and an arrow does too", shifted=True),
    ]

    def __init__(
        self, title: str, source: Callable[[], Map], change: Callable[[Callable[[Cells], Cells]], None]
    ) -> None:
        super().__init__(title, source)
        self._change = change

    def action_move(self, right: int, down: int) -> None:
        self._change(lambda cells: cells.moved(right, down))

    def action_move_corner(self, right: int, down: int) -> None:
        self._change(lambda cells: cells.resized(right, down))

    def point_at(self, place: tuple[float, float]) -> None:
        self._change(lambda cells: cells.centred(*place))
