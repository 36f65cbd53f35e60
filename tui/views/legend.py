"""A map's colour bar, its keys, and its latitude and longitude labels."""

from rich.text import Text

from . import look, words
from .canvas import View
from .scales import Scale

_TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 20, 30, 60, 90)


def colour_bar(scale: Scale, width: int) -> list[Text]:
    """The classes, with the value of each edge under it."""
    now, labels = look.current(), scale.labels()
    classes = len(labels) + 1
    low, high = (f"{scale.ends[0]} ", f" {scale.ends[1]}") if scale.ends[0] else ("", "")
    units = look.plain(f" {scale.units}")
    size = max(4, max(map(len, labels)) + 1)
    if len(low + high + units) + classes * size > width:
        low, high = (f"{low[:3]} ", high[:4]) if low == "drier " else ("", "")
    size = max(1, min(size, (width - len(low + high) - len(units) * (not high)) // classes))

    bar = Text.assemble(look.text(low, "dim"))
    for colour, glyph in zip(scale.colours(now), scale.glyphs(now), strict=True):
        if now.colours == 256:
            bar.append(" " * size, f"on {colour}")
        else:
            bar.append(glyph * size, colour if now.colours else "")
    bar.append_text(look.text(high or units, "dim"))

    ticks = ""
    crowded = max(map(len, labels)) >= size
    for index, label in enumerate(labels):
        # When only every other label fits, those that stay are the same on both sides of zero.
        if crowded and min(index, len(labels) - 1 - index) % 2:
            continue
        start = len(low) + (index + 1) * size - (len(label) + 1) // 2
        if not ticks or start > len(ticks):
            ticks = ticks.ljust(start) + label
    if high:
        ticks = ticks.ljust(len(low) + classes * size) + units
    return [bar, look.text(ticks, "dim")]


def with_keys(bar: list[Text], keys: list[str], width: int) -> list[Text]:
    """Keys go beside the colour bar while they fit, and then under it."""
    lines, edge = [line.copy() for line in bar], max(line.cell_len for line in bar)
    for line in lines:
        line.pad_right(edge - line.cell_len)
    for key in (look.text(key, "dim") for key in keys):
        roomy = [line for line in lines if line.cell_len + 2 + key.cell_len <= width]
        if roomy:
            min(roomy, key=lambda line: line.cell_len).append("  ").append_text(key)
        else:
            lines.append(Text.assemble(key))
    return lines


def _ticks(low: float, high: float, least: float) -> list[float]:
    step = next((step for step in _TICK_STEPS if step >= least), 180)
    return [
        index * step for index in range(int(low // step), int(high // step) + 1) if low < index * step < high
    ]


def latitude_labels(view: View) -> dict[int, str]:
    south, north, west, _ = view.extent
    lats = _ticks(south, north, view.step[0] * 2.5) or [round((south + north) / 2, 1)]
    return {view.position(lat, west)[1]: words.latitude(lat) for lat in lats}


def longitude_labels(view: View, gutter: int) -> str:
    _, north, west, east = view.extent
    line = ""
    for lon in _ticks(west, east, view.step[1] * 8) or [round((west + east) / 2, 1)]:
        label = words.longitude(lon)
        start = gutter + view.position(north, lon)[0] - len(label) // 2
        if start > len(line) and start + len(label) <= gutter + view.columns + 1:
            line = line.ljust(start) + label
    return line
