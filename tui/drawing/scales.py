"""Colour scales in classes. Classes keep runs of one colour long, and so a redraw small."""

from typing import Literal, NamedTuple

import numpy as np

from .look import Look

Palette = Literal["rain", "signed", "heat", "amount", "mask"]

# Of the 256 colours, on a dark background and on a light one: the stronger a value, the more it stands out.
_COLOURS: dict[Palette, tuple[tuple[int, ...], tuple[int, ...]]] = {
    "rain": ((222, 214, 172, 94, 240, 23, 30, 44, 123), (94, 130, 179, 223, 255, 152, 73, 30, 23)),
    "signed": ((153, 75, 32, 24, 237, 95, 131, 209, 223), (25, 68, 111, 189, 255, 224, 217, 167, 124)),
    "heat": ((240, 53, 90, 126, 168, 209, 222), (255, 230, 222, 215, 203, 161, 89)),
    "amount": ((238, 23, 30, 37, 44, 87, 195), (255, 195, 152, 116, 73, 30, 23)),
    "mask": ((240, 168), (255, 203)),
}
# Land and sea, where there is no value.
GROUND = (["color(236)", "color(233)"], ["color(253)", "color(231)"])
_SIXTEEN: dict[Palette, tuple[str, ...]] = {
    "rain": ("reverse yellow",) * 2 + ("yellow",) * 2 + ("default",) + ("cyan",) * 4,
    "signed": ("reverse cyan",) * 2 + ("cyan",) * 2 + ("default",) + ("red",) * 4,
    "heat": ("magenta",) * 4 + ("red",) * 3,
    "amount": ("cyan",) * 7,
    "mask": ("magenta",) * 2,
}
# With few colours or none, glyphs carry the value: lines below zero and shading above.
_GLYPHS = {9: ("≣≡=-·░▒▓█", "Dd=-,+*#@"), 7: (" ·░▒▓▇█", " ,+o*#@"), 2: (" ▒", " #")}


class Scale(NamedTuple):
    edges: tuple[float, ...]
    """Between classes: eight for "rain" and "signed", one for "mask", six for the others."""
    palette: Palette
    units: str
    ends: tuple[str, str] = ("", "")
    unsigned: bool = False
    """Whether the sign only picks a side of the scale, as with the chance of a dry or a wet season."""

    see_through: bool = False
    """Whether land and sea show in place of the lowest class."""

    def classify(self, values: np.ndarray) -> np.ndarray:
        """Each value's class; -1 for a missing one."""
        return np.where(np.isnan(values), -1, np.digitize(values, self.edges))

    def colours(self, look: Look) -> list[str]:
        if look.colours == 256:
            lowest, *others = (f"color({number})" for number in _COLOURS[self.palette][look.light])
            return [GROUND[look.light][0] if self.see_through else lowest, *others]
        return list(_SIXTEEN[self.palette]) if look.colours else ["default"] * (len(self.edges) + 1)

    def glyphs(self, look: Look) -> str:
        glyphs = _GLYPHS[len(self.edges) + 1][look.ascii]
        # Near-normal rain has to differ from no station at all; a circulation has a value everywhere.
        return glyphs.replace(glyphs[4], " ") if self.palette == "signed" else glyphs

    @property
    def neutral(self) -> int:
        """The class that means nothing of note."""
        return 4 if self.palette in ("rain", "signed") else 0

    def spell(self, value: float) -> str:
        units = self.units if self.units.startswith("%") else f" {self.units}"
        if self.palette == "mask":
            return self.ends[value > 0.5]
        if self.unsigned:
            return f"{abs(value):.0f}{units} {self.ends[value > 0]}" if value else "near normal is likeliest"
        sign = "+" if self.edges[0] < 0 else ""
        return f"{value:{sign}z.{0 if abs(value) >= 100 else 1 if abs(value) >= 3 else 2}f}{units}"

    def labels(self) -> list[str]:
        if self.palette == "mask":
            return [""]
        labels = [f"{abs(edge) if self.unsigned else edge:g}" for edge in self.edges]
        return [label.replace("0.", ".", 1) if abs(float(label)) < 1 else label for label in labels]


def reach(values: np.ndarray, percentile: float) -> float:
    """A percentile of the values' sizes, and never zero."""
    sizes = np.abs(values[np.isfinite(values)])
    return float((np.percentile(sizes, percentile) or sizes.max()) if sizes.size else 0) or 1.0


def round_step(least: float, digits: tuple[float, ...] = (1, 2, 5, 10)) -> float:
    """The first round number that is no smaller."""
    power = 10.0 ** np.floor(np.log10(least))
    return float(f"{next(digit for digit in digits if digit * power >= least * 0.999) * power:.3g}")


def _mirrored(edges: list[float]) -> tuple[float, ...]:
    return (*(-edge for edge in reversed(edges)), *edges)


def rain(values: np.ndarray) -> Scale:
    """Percentage anomalies. A calibrated forecast is much weaker than a real season, so the steps adapt."""
    ladder = [0.5, 1, 2, 5, 10, 20, 50, 100]
    top = int(np.clip(np.searchsorted(ladder, reach(values, 90)), 3, len(ladder) - 1))
    return Scale(_mirrored(ladder[top - 3 : top + 1]), "rain", "%", ("dry", "wet"))


def signed(values: np.ndarray, units: str, palette: Palette = "signed") -> Scale:
    step = round_step(reach(values, 98) / 4, (1, 1.5, 2, 3, 5, 10))
    return Scale(_mirrored([float(f"{step * i:.3g}") for i in range(1, 5)]), palette, units)


def rising(values: np.ndarray, units: str, palette: Palette = "amount", percentile: float = 98) -> Scale:
    step = round_step(reach(values, percentile) / 7, (1, 1.5, 2, 3, 4, 5, 8, 10))
    return Scale(tuple(float(f"{step * i:.3g}") for i in range(1, 7)), palette, units)


def spanning(values: np.ndarray, units: str) -> Scale:
    """For a field far from zero, such as a climatology of heights."""
    low, high = np.nanpercentile(values, [2, 98])
    step = round_step(float(high - low) / 7 or 1.0)
    middle = round(float(low + high) / 2 / step)
    return Scale(tuple(float(f"{step * (middle + i):.6g}") for i in range(-2, 4)), "heat", units)


TERCILE = Scale(_mirrored([40, 50, 60, 70]), "rain", "%", ("below", "above"), unsigned=True)
CORRELATION = Scale(_mirrored([0.1, 0.3, 0.5, 0.7]), "signed", "r")
CHANCE = Scale((10, 25, 40, 60, 75, 90), "amount", "%")
RELEVANCE = Scale((5, 10, 20, 35, 50, 75), "heat", "% of peak", see_through=True)
STANDARDISED = Scale(_mirrored([0.25, 0.5, 1, 2]), "signed", "std")
MASK = Scale((0.5,), "mask", "", ("left alone", "masked"), see_through=True)
