"""The figures' common look and layout, and their way into bytes."""

import io
import re
import string
import warnings
from threading import Lock
from typing import Any, Literal

from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ....cache.progress import Progress, Step
from ...drawing.look import safe
from ..page import Page

WIDTH = 7.2
"""Inches: two columns of a journal, or an A4 page within its margins."""
INK, GREY, PALE, RED = "#1d2329", "#7b848d", "#d3d9df", "#c81e1e"
DRY, WET, BLUE = "#a6611a", "#018571", "#0b5c8a"

_CHINESE_FONTS = (
    "Noto Sans CJK SC",
    "Source Han Sans SC",
    "WenQuanYi Zen Hei",
    "PingFang SC",
    "Microsoft YaHei",
)
_STYLE: dict[str, Any] = {
    "font.size": 8,
    "text.parse_math": False,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.titley": 1.0,  # A set place spares matplotlib from measuring every axis to find one.
    "axes.linewidth": 0.6,
    "axes.edgecolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.4,
    **{f"{axis}tick.{key}": v for axis in "xy" for key, v in (("labelsize", 7), ("major.size", 2.5))},
    **{f"{axis}tick.{key}": v for axis in "xy" for key, v in (("major.width", 0.6), ("major.pad", 2))},
    "path.simplify_threshold": 0.25,
    "svg.fonttype": "none",  # Text stays text, so the reader's own fonts draw Chinese names.
    "svg.hashsalt": "meiyu",
}
# matplotlib's settings are global, and the app exports from threads.
_SETTINGS = Lock()


def place(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes at inches from the top left corner. A layout engine would draw every figure twice."""
    across, down = figure.get_size_inches()
    return figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down))


def name_panel(axes: Axes, index: int | None, title: str) -> None:
    letter = "" if index is None else f"({string.ascii_lowercase[index % 26]}) "
    most = int(axes.get_position().width * WIDTH * 16.5) - len(letter)
    title = safe(title).replace("\n", " ")
    axes.set_title(letter + (title if len(title) <= most else title[: most - 1] + "…"))


def charts(
    titles: list[str], columns: int, height: float = 1.7, left: float = 0.55, below: float = 0.42
) -> tuple[Figure, list[Axes]]:
    """Rows of lettered panels, each `height` inches tall with `below` under it, over a strip for a legend."""
    rows, pitch = -(-len(titles) // columns), height + 0.25 + below
    figure = Figure(figsize=(WIDTH, rows * pitch + 0.22))
    span, panels = (WIDTH - 0.1) / columns, []
    for index, title in enumerate(titles):
        row, column = divmod(index, columns)
        panels.append(place(figure, column * span + left, row * pitch + 0.25, span - left, height))
        name_panel(panels[-1], index if len(titles) > 1 else None, title)
    return figure, panels


def add_legend(figure: Figure) -> None:
    """One entry for each label in any panel, in a row along the bottom."""
    entries = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries |= {safe(label): handle for handle, label in zip(handles, labels, strict=True)}
    if entries:
        figure.legend(entries.values(), entries, loc="lower center", ncols=len(entries), borderaxespad=0.1)


def _stamp(figure: Figure) -> None:
    """A picture gets copied out of its report, so it carries the label itself."""
    figure.text(0.999, 0.002, "SYNTHETIC", ha="right", va="bottom", size=6, weight="bold", color="#8a4b00")


def _shortened(svg: bytes) -> bytes:
    """Paths to a hundredth of a point: matplotlib's six decimals would double a report's size."""
    return re.sub(rb'<path d="[^"]*', lambda path: re.sub(rb"(?<=\.\d\d)\d+| (?=\n)", b"", path[0]), svg)


def render(page: Page, kind: Literal["svg", "png"], progress: Progress) -> list[bytes]:
    installed = font_manager.fontManager.get_font_names()
    fonts = ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed), "sans-serif"]
    options: dict[str, Any] = (
        {"metadata": {"Date": None}} if kind == "svg" else {"pil_kwargs": {"compress_level": 3}}
    )
    images = []
    with _SETTINGS, style.context(["default", _STYLE | {"font.family": fonts}]), warnings.catch_warnings():
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
        for picture in page.pictures:
            progress(Step("Drawing figures", len(images), len(page.pictures)))
            figure, buffer = picture.draw(), io.BytesIO()
            if page.synthetic:
                _stamp(figure)
            figure.savefig(buffer, format=kind, dpi=200, **options)
            images.append(_shortened(buffer.getvalue()) if kind == "svg" else buffer.getvalue())
    return images
