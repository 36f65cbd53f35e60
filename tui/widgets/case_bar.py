"""The line that says which case is on screen, and how far to trust it."""

from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.text import Text

from ..drawing import look
from ..shell.session import Session
from ..views import words
from .bars import Line

if TYPE_CHECKING:
    from ...engine.results.case import Origin
    from ..panes.base import Pane


class CaseBar(Line):
    about = ""
    """All that the line has no room for."""

    def describe(self, session: Session, pane: "Pane[Any] | None") -> None:
        case = session.case if pane is None or pane.NEEDS_CASE else None
        origin, cautions = (pane.origin, pane.cautions()) if pane and pane.has_result else (None, [])
        if pane and not pane.NEEDS_CASE:
            title = pane.subject()
        else:
            title = words.case_title(case) if case else "No case" if session.problem else "Opening..."
        synthetic = bool(session.status and session.status.synthetic)
        story = (
            [words.origin_line(origin), *words.cautions(origin)] if origin else [words.SYNTHETIC * synthetic]
        )
        self.about = "\n\n".join(filter(None, [title, session.problem, *story, *cautions]))

        flags = _flags(origin) if origin else []
        if notes := len(cautions) + len(origin.notes if origin else []):
            flags.append(look.text(f"{words.count(notes, 'note')} (i)", "warn"))
        if synthetic:
            flags.append(Text(" SYNTHETIC ", "reverse"))
        right = Text(" ") + Text("  ").join(flags) + Text(" " * (not synthetic))
        if case and cell_len(title) + right.cell_len >= self.app.size.width:
            model = "" if case.model == "default" else f", {case.model}"
            title = f"{case.season} {case.year} from {words.start_name(case)}{model}, {case.region}"
        self.show(Text(" ") + look.text(title, "strong"), right)

    async def on_click(self) -> None:
        await self.run_action("screen.about")


def _flags(origin: "Origin") -> list[Text]:
    flags = []
    if origin.systems:
        used, absent = len(origin.systems), len(origin.left_out)
        flags.append(look.text(f"{used} of {words.count(used + absent, 'system')}", "warn" if absent else ""))
    if origin.sample != "new":
        flags.append(look.text(origin.sample, "warn" if origin.sample == "in-sample" else ""))
    return flags
