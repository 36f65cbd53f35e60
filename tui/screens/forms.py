"""The questions asked before training, adding data, defining a region, issuing and exporting."""

import glob
import re
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ...cache.errors import MeiyuError
from ...cache.progress import Progress
from ..shell.errands import Errands
from ..views import words
from .dialog import Notice, Pick

if TYPE_CHECKING:
    from ...engine.results.case import Case
    from ...engine.workbench import Workbench

ROLES = {
    "forecast": "forecast: a system's forecasts and hindcasts",
    "reanalysis": "reanalysis: monthly fields",
    "observed": "observed: rain at stations or on a grid",
    "simulation": "simulation: climate-model runs",
    "index": "index: a monthly series",
}


def _case(errands: Errands) -> "Case":
    if errands.session.case is None:
        raise MeiyuError(errands.session.problem or "The workspace is still opening.")
    return errands.session.case


async def train(errands: Errands) -> None:
    status = errands.session.status
    replaces = " that replaces the current one" if status and status.training else ""
    if await errands.confirm(f"Train a model{replaces}?", "Train, in the background", "Not now"):
        errands.app.push_screen(Notice("Trained", await errands.command("Training", "train")))


async def add(errands: Errands) -> None:
    role = await errands.app.push_screen_wait(Pick("Add data as", ROLES))
    fields = {"File, folder or pattern such as new/*.nc": "", "Source, if the files do not name it": ""}
    about = "`meiyu add` has options for files that lack their variable, units or start."
    if role and (answers := await errands.ask(f"Add data as {role}", fields, about)) and answers[0]:
        pattern = str(Path(answers[0]).expanduser())
        paths = [pattern] if Path(pattern).exists() else sorted(glob.glob(pattern)) or [pattern]  # noqa: PTH207
        source = [f"--source={answers[1]}"] if answers[1] else []
        printed = await errands.command("Adding", "add", "--as", role, *source, "--", *paths)
        errands.app.push_screen(Notice("Added", printed))


async def define_region(errands: Errands) -> None:
    about = (
        "A box is south,north,west,east: 28,33,105,122. Stations are IDs with commas or spaces between. "
        "A GeoJSON file with no name given loads each of its features under its own name."
    )
    answers: list[str] | None = ["", ""]
    problem = ""
    while answers := await errands.ask(
        "New region",
        dict(zip(("Name", "Box, stations or GeoJSON file"), answers, strict=True)),
        problem or about,
    ):
        name, text = answers
        try:
            names = await errands.session.jobs.run(lambda bench, _: bench.add_region(name, text))  # noqa: B023
        except MeiyuError as error:
            problem = f"{error}\n\n{about}"
        else:
            errands.session.choose(region=names[0])
            errands.session.reload()
            return


async def issue(errands: Errands) -> None:
    case = _case(errands)
    about = f"{words.case_title(case)}.\nEnter freezes it as a dated record, which only new versions amend."
    if answers := await errands.ask("Issue this forecast", {"Note, if any": ""}, about):
        note = answers[0] or None
        if not await errands.session.still_shows(case):
            raise MeiyuError(
                "The workspace has changed, so nothing was issued. Read the verdict, and press I again."
            )
        with errands.watched("Issuing") as progress:
            issued = await errands.session.jobs.run(
                lambda bench, step: bench.issue(case, note, step), progress
            )
        errands.tell(f"Issued {issued.name}, version {issued.version}.")
        errands.session.look_for_changes()


def _write_case(case: "Case", bench: "Workbench", path: Path, progress: Progress) -> None:
    """A report to read also shows how the forecast has moved since the earlier starts."""
    from ..report import write_report

    cases = bench.sibling_starts(case) if path.suffix.lower() in (".html", ".md") else []
    earlier = [each for each in cases if (each.start or "") < (case.start or "")]
    write_report(bench, [*earlier, case], path, progress)


async def export(errands: Errands) -> None:
    pane = errands.app.main.pane
    if pane and not pane.NEEDS_CASE:
        if not pane.finished:
            raise MeiyuError("There is no whole result to export yet.")
        name, write = pane.subject(), partial(pane.export, pane.result)
    else:
        case = _case(errands)
        name, write = (
            f"{case.region} {case.season}-{case.year} {words.start_name(case)}",
            partial(_write_case, case),
        )
    offered = re.sub(r"[^\w-]+", "-", f"meiyu {name}") + ".html"
    about = f"The ending picks the format: html, md, json, csv or nc.\nThe folder is {Path.cwd()}."
    answers = await errands.ask("Export", {"File": offered}, about)
    if not (answers and answers[0]):
        return
    path = Path(answers[0]).expanduser().absolute()
    if path.exists() and not await errands.confirm(f"{path.name} exists", "Replace it", "Keep it"):
        return
    with errands.watched("Exporting") as progress:
        await errands.session.jobs.run(lambda bench, step: write(bench, path, step), progress)
    errands.tell(f"Wrote {path}")
