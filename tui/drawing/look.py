"""What the terminal can show, and text that is safe to show on it."""

import locale
import os
import re
import sys
import unicodedata
from typing import Literal, NamedTuple

from rich.console import Console
from rich.text import Text

Tone = Literal["", "wet", "dry", "good", "bad", "warn", "dim", "strong"]


class Look(NamedTuple):
    ascii: bool = False
    colours: int = 256
    """0, 16 or 256. Truecolour gets the 256 too: they look the same in classes and cost fewer bytes."""
    light: bool = False


def detect() -> Look:
    # The app swaps sys.stdout for a capture of its own.
    console = Console(file=sys.__stdout__)
    encodings = (console.encoding, locale.getencoding().lower())
    unset_locale = encodings[1] in ("ansi_x3.4-1968", "us-ascii") and "LC_ALL" not in os.environ
    unicode = encodings[0].startswith("utf") and (encodings[1].startswith("utf") or unset_locale)
    depth = None if console.no_color else console.color_system
    return Look(
        ascii=not unicode,
        colours={None: 0, "standard": 16, "windows": 16}.get(depth, 256),
        light=os.environ.get("COLORFGBG", "").split(";")[-1] in ("7", "15"),
    )


_chosen: Look | None = None


def current() -> Look:
    global _chosen
    _chosen = _chosen or detect()
    return _chosen


def use(look: Look | None) -> None:
    """Draw with this look from now on; None goes back to what the terminal tells."""
    global _chosen
    _chosen = look


# Control codes, and the marks that reorder or break a line, would let a name rewrite the screen.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SPELLED = str.maketrans(
    {"Φ": "Phi", "°": "", "·": "|", "–": "-", "−": "-", "—": "-", "×": "x", "±": "+/-", "…": "...", "•": "*"}
    | {"≤": "<=", "≥": ">=", "→": "->", "✓": "+", "✗": "x", "●": "*", "’": "'", "“": '"', "”": '"'}
)
_ACCENTED = re.compile("[À-ſ]")


def safe(words: object) -> str:
    """Words with no control code left."""
    return _UNSAFE.sub("?", str(words).replace("\t", " "))


def plain(words: object) -> str:
    """Safe words. In ASCII our symbols are spelled out; Chinese names stay, since GBK can show them."""
    if not current().ascii or str(words).isascii():
        return safe(words)
    spelled = safe(words).translate(_SPELLED)
    return _ACCENTED.sub(lambda letter: unicodedata.normalize("NFD", letter[0])[0], spelled)


# On 16 colours; then of 256, on a dark and on a light background.
_TONES = {
    "wet": ("cyan", "color(37)", "color(30)"),
    "dry": ("yellow", "color(172)", "color(130)"),
    "good": ("green", "color(71)", "color(28)"),
    "bad": ("red", "color(203)", "color(160)"),
    "warn": ("magenta", "color(170)", "color(127)"),
    "dim": ("dim", "color(245)", "color(242)"),
}


def style(tone: Tone) -> str:
    look = current()
    if tone == "strong":
        return "bold"
    if not tone or not look.colours:
        return ""
    return _TONES[tone][0 if look.colours == 16 else 1 + look.light]


def text(words: object, tone: Tone = "") -> Text:
    """Words that are never read as markup."""
    return Text(plain(words), style(tone))
