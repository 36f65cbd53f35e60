"""A map with a cursor that reads out values."""

from dataclasses import replace

from textual.binding import Binding
from textual.events import Click
from textual.message import Message
from textual.strip import Strip

from ..drawing.maps import Map
from .figure import Figure

STRIDE = 5


def arrow_keys(
    action: str, name: str, about: str, *, shifted: bool = False, show: bool = True
) -> list[Binding]:
    """The four arrows, each with its plain letter."""
    ways = [("left", "h", -1, 0), ("down", "j", 0, 1), ("up", "k", 0, -1), ("right", "l", 1, 0)]
    return [
        Binding(
            f"shift+{arrow},{letter.upper()}" if shifted else f"{arrow},{letter}",
            f"{action}({right}, {down})",
            name,
            show=show,
            tooltip=about,
            key_display="HJKL" if shifted else "arrows",
        )
        for arrow, letter, right, down in ways
    ]


class MapView(Figure[Map]):
    BINDINGS = [
        *arrow_keys("move", "Cursor", "Move the cursor; so do h, j, k, l and a click"),
        *arrow_keys(
            "move_far", "Stride", "Move in strides; Shift and an arrow does too", shifted=True, show=False
        ),
        Binding("enter", "open", "Open", tooltip="Open the station's history and forecast"),
        Binding("z", "zoom", "Zoom", tooltip="Zoom to the region, and back"),
    ]

    class Opened(Message):
        def __init__(self, point: str) -> None:
            super().__init__()
            self.point = point

    opens = False
    cursor: tuple[float, float] | None = None
    """Latitude and longitude, so that it keeps its place through zooming and resizing."""
    _zoomed = False

    def opening(self) -> "MapView":
        self.opens = True
        return self

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.ready and (action != "open" or self.opens)

    def draw(self, width: int, height: int) -> None:
        self.map = self.source()
        if self._zoomed and self.map.outline:
            south, north, west, east = self.map.outline.box
            margin = max(north - south, east - west, 4) / 4
            extent = (max(south - margin, -90), min(north + margin, 90), west - margin, east + margin)
            self.map = replace(self.map, extent=extent)
        self.paint()

    def paint(self) -> None:
        self.drawing = replace(self.map, cursor=self.cursor).draw(*self.size)
        self.lines = [Strip(line) for line in self.drawing.lines]
        in_view = self.cursor and self.drawing.view.holds(*self.cursor)
        self.say(self.map.read(*self.cursor).text if self.cursor and in_view else "")
        self.refresh()

    def _start(self) -> tuple[float, float]:
        """Where the cursor is, or first appears: in the middle of the region, else of the map."""
        boxes = [self.map.outline.box] if self.map.outline else []
        middles = [((s + n) / 2, (w + e) / 2) for s, n, w, e in [*boxes, self.drawing.extent]]
        places = [self.cursor, *middles] if self.cursor else middles
        return next((at for at in places if self.drawing.view.holds(*at)), middles[-1])

    def action_move(self, right: int, down: int) -> None:
        place = self._start()
        if place == self.cursor:
            x, y = self.drawing.position(*place)
            count = max(abs(right), abs(down))
            for step in range(1, count + 1):
                place = self.drawing.locate(x + right * step // count, y + down * step // count) or place
        self.point_at(place)

    def action_move_far(self, right: int, down: int) -> None:
        self.action_move(STRIDE * right, STRIDE * down)

    def point_at(self, place: tuple[float, float]) -> None:
        self.cursor = place
        self.paint()

    def action_zoom(self) -> None:
        self._zoomed = not self._zoomed
        self.redraw()

    def action_open(self) -> None:
        self.point_at(place := self._start())
        if (point := self.map.read(*place).point) is not None:
            self.post_message(self.Opened(point))

    def on_click(self, event: Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and self.ready and (place := self.drawing.locate(*offset)):
            self.point_at(place)
            if event.chain == 2 and self.opens:
                self.action_open()
