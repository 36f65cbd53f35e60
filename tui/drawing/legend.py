"""A map's colour bar, its keys, and its latitude and longitude labels."""

from rich.text import Text

from . import degrees, look
from .canvas import View
from .scales import Scale

_TICK_STEPS = (0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 20, 30, 60, 90)


def colour_bar(scale: Scale, width: int) -> list[Text]:
    """The classes, with the value of each edge under it."""
    now, labels = look.current(), scale.labels()
    classes, units = len(labels) + 1, look.plain(f" {scale.units}")
    low, high = (f"{scale.ends[0]} ", f" {scale.ends[1]}") if scale.ends[0] else ("", units)
    roomy = max(4, max(map(len, labels[1:] or labels)) + 1)
    size = max(1, min(roomy, (width - len(low + high)) // classes))

    bar = Text.assemble(look.text(low, "dim"))
    for colour, glyph in zip(scale.colours(now), scale.glyphs(now), strict=True):
        if now.colours == 256:
            bar.append(" " * size, f"on {colour}")
        else:
            bar.append(glyph * size, colour if now.colours else "")
    bar.append_text(look.text(high, "dim"))

    ticks, crowded = "", any(len(label) >= size for label in labels[1:-1])
    for index, label in enumerate(labels):
        # When only every other label fits, those that stay are the same on both sides of zero.
        if crowded and (min(index, len(labels) - 1 - index) if scale.neutral else index) % 2:
            continue
        start = max(0, len(low) + (index + 1) * size - len(label) // 2 - label.startswith("-"))
        if not ticks or start >= len(ticks):
            ticks = f"{ticks} ".ljust(start) + label if ticks else " " * start + label
    if low:
        ticks = ticks.ljust(len(low) + classes * size) + units
    return [bar, look.text(ticks, "dim")]


def with_keys(title: Text, bar: list[Text], keys: list[str], width: int) -> list[Text]:
    """The title and then the legend's lines. Rows are scarce, so keys go wherever they first fit."""
    lines, edge = [line.copy() for line in bar], max(line.cell_len for line in bar)
    for line in lines:
        line.pad_right(edge - line.cell_len)
    for key in (look.text(key, "dim") for key in keys):
        places = sorted(lines, key=lambda line: line.cell_len) + [title] * bool(title)
        if roomy := [line for line in places if line.cell_len + 2 + key.cell_len <= width]:
            roomy[0].append("  ").append_text(key)
        else:
            lines.append(Text.assemble(key))
    return [title, *lines]


def _ticks(low: float, high: float, least: float) -> list[float]:
    step = next((step for step in _TICK_STEPS if step >= least), 180)
    return [
        index * step for index in range(int(low // step), int(high // step) + 1) if low < index * step < high
    ]


def latitude_labels(view: View) -> dict[int, str]:
    south, north, west, _ = view.extent
    lats = _ticks(south, north, view.step[0] * 2.5) or [round((south + north) / 2, 1)]
    return {view.position(lat, west)[1]: degrees.latitude(lat) for lat in lats}


def longitude_labels(view: View, gutter: int) -> str:
    _, north, west, east = view.extent
    line = ""
    for lon in _ticks(west, east, view.step[1] * 8) or [round((west + east) / 2, 1)]:
        label = degrees.longitude(lon)
        start = gutter + view.position(north, lon)[0] - len(label) // 2
        if start > len(line) and start + len(label) <= gutter + view.columns + 1:
            line = line.ljust(start) + label
    return line
