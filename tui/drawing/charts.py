"""Charts as plain data. plotext draws them at whatever size they are given; the report draws them too."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from rich.color import Color
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from . import look
from .look import Tone
from .scales import round_step

_ASCII = str.maketrans("─│┌┐└┘┬┴├┤┼█▇•", "-|+++++++++##*")
_WIDEST = 110
# plotext draws on one global figure.
_FIGURE = Lock()


class Series(NamedTuple):
    label: str
    x: Sequence[float] | np.ndarray
    y: Sequence[float | None] | np.ndarray
    tone: Tone = ""
    mark: str = ""
    """A character to put at each value."""
    joined: bool = True


class Rule(NamedTuple):
    """An upright line, drawn with `mark`."""

    label: str
    x: float
    tone: Tone = ""
    mark: str = "|"


@dataclass(frozen=True)
class Chart:
    title: str

    def _plot(self, plt: Any, width: int, height: int) -> None:
        raise NotImplementedError

    def _keys(self) -> list[tuple[str, Tone]]:
        return []

    def _rows(self, offered: int | None) -> int:
        return offered or 12

    def draw(self, width: int, height: int | None = None) -> Text:
        import plotext

        head = [Text.assemble(look.text(self.title, "strong"))]
        for key in (look.text(*key) for key in self._keys()):
            if head[-1].cell_len + 2 + key.cell_len > width:
                head.append(Text())
            head[-1].append("  " * bool(head[-1])).append_text(key)
        rows = max(4, self._rows(height and height - len(head)))
        with _FIGURE:
            plotext.clear_figure()
            plotext.limit_size(False, False)
            plotext.plot_size(max(width, 20), rows)
            plotext.theme("clear")
            self._plot(plotext, width, rows)
            figure = plotext.build().rstrip("\n")
        body = Text.from_ansi(figure.translate(_ASCII) if look.current().ascii else figure)
        return Text("\n", no_wrap=True, overflow="crop").join([*head, body])

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.draw(
            options.max_width if options.height else min(options.max_width, _WIDEST), options.height
        )


def _colour(tone: Tone) -> int | str:
    name = look.style(tone)
    if name.startswith("color"):
        return Color.parse(name).number or 0
    # plotext calls the terminal's yellow orange.
    return {"": "default", "bold": "default", "dim": "default", "yellow": "orange"}.get(name, name)


def _ticks(low: float, high: float, most: int, least_step: float = 0) -> tuple[list[float], list[str]]:
    step = max(round_step((high - low) / max(most, 3)), least_step)
    ticks = [i * step for i in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)]
    return [min(max(tick, low), high) for tick in ticks], [f"{tick:zg}" for tick in ticks]


def _limits(values: Sequence[float] | np.ndarray) -> tuple[float, float]:
    known = np.asarray(values, float)[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    return (low, high) if high > low else (low - 1, high + 1)


@dataclass(frozen=True)
class Bars(Chart):
    """Percentages, one row each and the first on top. Those that do not fit are left off the bottom."""

    names: Sequence[str]
    values: Sequence[float]
    tone: Tone = "wet"

    def _rows(self, offered: int | None) -> int:
        return min(offered or 100, len(self.names) + 3)

    def _plot(self, plt: Any, width: int, height: int) -> None:
        shown = list(zip(self.names, np.nan_to_num(self.values).tolist(), strict=True))[: height - 3][::-1]
        rows, sizes = list(range(1, len(shown) + 1)), [value for _, value in shown]
        plt.bar(rows, sizes, orientation="horizontal", width=0.01, marker="▇", color=_colour(self.tone))
        plt.yticks(rows, [f"{look.plain(name)} {value:3.0f}%" for name, value in shown])
        plt.ylim(*_limits(rows))
        plt.xlim(0, max(*sizes, 1))
        plt.xticks(*_ticks(0, max(*sizes, 1), (width - 12) // 7))


@dataclass(frozen=True)
class Lines(Chart):
    series: Sequence[Series]
    level: float | None = 0.0
    """Where a horizontal rule goes."""
    x_labels: Sequence[str] = ()
    """Names for the positions 0, 1, 2 and so on."""
    x_title: str = ""

    def _keys(self) -> list[tuple[str, Tone]]:
        line = ".." if look.current().ascii else "⠒⠒"
        return [(f"{each.mark or line} {each.label}", each.tone) for each in self.series if each.label]

    def _plot(self, plt: Any, width: int, height: int) -> None:
        data = [(np.asarray(each.x, float), np.asarray(each.y, float)) for each in self.series]
        left, right = _limits(np.concatenate([x for x, _ in data]))
        low, high = _limits(np.concatenate([y for _, y in data] + [np.array([self.level], float)]))
        plt.xlim(left, right)
        plt.ylim(low, high)
        if self.level is not None:
            plt.plot([left, right], [self.level] * 2, marker="─", color=_colour("dim"))
        line = "." if look.current().ascii else "braille"
        for each, (x, y) in zip(self.series, data, strict=True):
            # A gap stays a gap: no line is drawn across it.
            for run in np.split(np.arange(len(y)), np.flatnonzero(np.isnan(x + y))):
                known = run[np.isfinite((x + y)[run])]
                if len(known) and each.joined:
                    plt.plot(x[known].tolist(), y[known].tolist(), marker=line, color=_colour(each.tone))
        for each, (x, y) in zip(self.series, data, strict=True):
            if each.mark and (known := np.isfinite(x + y)).any():
                plt.scatter(x[known].tolist(), y[known].tolist(), marker=each.mark, color=_colour(each.tone))
        if self.x_labels:
            every = math.ceil(len(self.x_labels) * (max(map(len, self.x_labels)) + 3) / width)
            plt.xticks(list(range(len(self.x_labels)))[::every], list(self.x_labels)[::every])
        else:
            plt.xticks(*_ticks(left, right, width // 9, least_step=right > 1000))
        plt.yticks(*_ticks(low, high, (height - 3) // 2 + 1))
        if self.x_title:
            plt.xlabel(look.plain(self.x_title))


@dataclass(frozen=True)
class Histogram(Chart):
    label: str
    values: Sequence[float]
    rules: Sequence[Rule]

    def _rows(self, offered: int | None) -> int:
        return offered or 8

    def _keys(self) -> list[tuple[str, Tone]]:
        block = "#" if look.current().ascii else "█"
        return [(f"{block} {self.label}", "dim"), *((f"{r.mark} {r.label}", r.tone) for r in self.rules)]

    def _plot(self, plt: Any, width: int, height: int) -> None:
        left, right = _limits([*self.values, *(rule.x for rule in self.rules)])
        left, right = left - (right - left) * 0.03, right + (right - left) * 0.03
        counts, edges = np.histogram(self.values, bins=max(4, width - 5), range=(left, right))
        top = max(int(counts.max()), 1)
        for x, count in zip(((edges[1:] + edges[:-1]) / 2).tolist(), counts.tolist(), strict=True):
            if count:
                plt.plot([x, x], [0, count], marker="█", color=_colour("dim"))
        for rule in self.rules:
            plt.plot([rule.x] * 2, [0, top], marker=rule.mark, color=_colour(rule.tone))
        plt.xlim(left, right)
        plt.ylim(0, top)
        plt.xticks(*_ticks(left, right, width // 10))
        plt.yticks([0, top], ["0", f"{top:3}"])
