"""The head of every page, and how a page's parts are laid out."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from rich.console import Group, RenderableType
from rich.text import Text

from . import look, words

if TYPE_CHECKING:
    from ...engine.results.case import Case, Origin


def heading(title: str, line: str = "", cautions: Iterable[str] = ()) -> Text:
    lines = [look.text(title, "strong")]
    if line:
        lines.append(look.text(line, "dim"))
    loud = (words.SYNTHETIC, words.IN_SAMPLE)
    lines += [look.text(caution, "warn" if caution in loud else "dim") for caution in cautions]
    return Text("\n").join(lines)


def banner(case: Case, origin: Origin) -> Text:
    return heading(words.case_title(case), words.origin_line(origin), words.cautions(origin))


def stack(*parts: RenderableType | None) -> Group:
    """Parts one under another with a blank line between. Strings are text, never markup."""
    shown = [look.text(part) if isinstance(part, str) else part for part in parts if part]
    return Group(*[item for part in shown for item in (Text(), part)][1:])
