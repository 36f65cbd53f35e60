"""The line that says which case is on screen, and how far to trust it."""

from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text

from ..shell.session import Session
from ..views import look, words
from .bars import Line

if TYPE_CHECKING:
    from ...engine.results.case import Origin


class CaseBar(Line):
    about = ""
    """All that the line has no room for."""

    def describe(self, session: Session, origin: "Origin | None", cautions: list[str]) -> None:
        synthetic = bool(session.status and session.status.synthetic)
        if session.case:
            title = words.case_title(session.case)
        else:
            title = "No case yet" if session.problem else "Opening..."
        flags: list[Text] = []
        about = [title, session.problem]
        if origin:
            about += [words.origin_line(origin), *words.cautions(origin)]
            if origin.systems:
                used, absent = len(origin.systems), len(origin.left_out)
                flags.append(look.text(f"{used} of {used + absent} systems", "warn" if absent else ""))
            if origin.sample != "new":
                flags.append(look.text(origin.sample, "warn" if origin.sample == "in-sample" else ""))
        elif synthetic:
            about.append(words.SYNTHETIC)
        if notes := len(cautions) + len(origin.notes if origin else []):
            flags.append(look.text(f"{words.count(notes, 'note')} (i)", "warn"))
        if synthetic:
            flags.append(Text(" SYNTHETIC ", "reverse"))
        self.about = "\n\n".join(line for line in about + cautions if line)
        right = Text(" ") + Text("  ").join(flags)
        if (case := session.case) and cell_len(title) + right.cell_len >= self.app.size.width:
            model = "" if case.model == "default" else f" {case.model}"
            title = f"{case.season} {case.year} {words.start_name(case)}{model} {case.region}"
        self.show(Text(" ") + look.text(title, "strong"), right)

    async def on_click(self) -> None:
        await self.run_action("screen.about")
