"""Themes and glyphs for what the terminal can show."""

from functools import cache

from rich.cells import cell_len
from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter
from textual.theme import Theme

from ..drawing.look import Look


def _theme(name: str, background: str, foreground: str, panel: str, muted: str, primary: str) -> Theme:
    return Theme(
        name,
        dark=name == "dark",
        background=background,
        surface=background,
        foreground=foreground,
        panel=panel,
        primary=primary,
        warning="#d7af5f" if name == "dark" else "#875f00",
        error="#ff8787" if name == "dark" else "#af0000",
        variables=_variables(muted, cursor=(background, primary, "bold"), faint=(panel, "none")),
    )


def _variables(muted: str, cursor: tuple[str, str, str], faint: tuple[str, str]) -> dict[str, str]:
    return {
        "muted": muted,
        "block-cursor-foreground": cursor[0],
        "block-cursor-background": cursor[1],
        "block-cursor-text-style": cursor[2],
        "block-cursor-blurred-background": faint[0],
        "block-cursor-blurred-text-style": faint[1],
        "input-cursor-text-style": "reverse" if cursor[2] == "reverse" else "none",
        "scrollbar": muted,
        "scrollbar-background": faint[0],
    }


# These colours are all in xterm's 256, so SSH shows them as truecolour does.
DARK = _theme("dark", "#1c1c1c", "#dadada", panel="#303030", muted="#949494", primary="#87afd7")
LIGHT = _theme("light", "#ffffff", "#262626", panel="#e4e4e4", muted="#626262", primary="#005faf")

# With 16 colours or none, only the terminal's own pair and its reverse are sure to be legible.
_OWN = "ansi_default"
PLAIN = Theme(
    "plain",
    ansi=True,
    background=_OWN,
    foreground=_OWN,
    primary=_OWN,
    warning="ansi_yellow",
    error="ansi_red",
    variables={
        **_variables(_OWN, cursor=(_OWN, _OWN, "reverse"), faint=(_OWN, "bold underline")),
        "ansi-background": _OWN,
        "ansi-foreground": _OWN,
    },
)
THEMES = (DARK, LIGHT, PLAIN)


def theme_for(look: Look) -> str:
    if look.colours < 256:
        return PLAIN.name
    return (LIGHT if look.light else DARK).name


_STAND_INS = {"-": "─━▔▁–—", "|": "│┃▏▕▌▐▊▎", "+": "┌┐└┘╭╮╰╯├┤┬┴┼", ".": "…·", "#": "█▀▄▂▃▅▆▇"}


@cache
def _spell(character: str, encoding: str) -> str:
    if character.isascii():
        return character
    for stand_in, glyphs in _STAND_INS.items():
        if character in glyphs:
            return stand_in
    # A GBK terminal has no blocks, but it does have the stations' names.
    if character.isalpha() and len(character.encode(encoding, "ignore")) == cell_len(character):
        return character
    return "?" * cell_len(character)


class Spelling(LineFilter):
    """Replaces the glyphs that the terminal's encoding lacks, Textual's borders among them, cell for cell."""

    def __init__(self, encoding: str) -> None:
        super().__init__()
        self._encoding = encoding

    def apply(self, segments: list[Segment], background: Color) -> list[Segment]:
        return [
            segment
            if segment.text.isascii()
            else Segment(
                "".join(_spell(character, self._encoding) for character in segment.text), segment.style
            )
            for segment in segments
        ]
