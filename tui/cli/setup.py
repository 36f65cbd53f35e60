"""Making a workspace, and asking after it."""

from pathlib import Path
from typing import Annotated

import typer

from ...cache.errors import MeiyuError, UsageError
from ..drawing import degrees
from . import options, session


def _named_box(text: str) -> tuple[str, tuple[float, float, float, float]]:
    name, _, box = text.rpartition("=")
    if not name.strip():
        raise UsageError(f"--region takes NAME=S,N,W,E, such as yangtze=28,33,105,122; '{text}' is not that.")
    return name.strip(), options.box(box, "--region")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new workspace.")],
    domain: Annotated[
        str | None, typer.Option(metavar="S,N,W,E", help="The predictors' area; its corners are grid points.")
    ] = None,
    resolution: Annotated[float | None, typer.Option(metavar="DEG", help="The grid's step.")] = None,
    predictors: Annotated[str | None, typer.Option(metavar="A,B", help="Such as z500,u850,v850.")] = None,
    regions: Annotated[
        list[str] | None, typer.Option("--region", metavar="NAME=S,N,W,E", help="A region; may be repeated.")
    ] = None,
    climatology: Annotated[str | None, typer.Option(metavar="A-B", help="The years of the normal.")] = None,
    season: Annotated[str | None, typer.Option(metavar="JJA", help="The season forecast by default.")] = None,
    as_json: options.Json = False,
) -> None:
    """Make a new workspace.

    What is left out is as in the paper: East Asia at 1 degree, 13 predictors, JJA and central China.

    \b
    Examples:
      meiyu init china
      meiyu init horn --domain=-5,20,25,55 --predictors tp --region ethiopia=10,15,35,40
    """
    from ...cache.settings import Settings
    from ...cache.workspace import Workspace
    from ..views.banner import heading, stack
    from ..views.steps import NextSteps

    boxes = dict(map(_named_box, regions or ()))
    if len(boxes) < len(regions or ()):
        raise UsageError("Two regions have the same name. Give each --region its own.")
    given = {
        "domain": None if domain is None else options.box(domain, "--domain"),
        "resolution": resolution,
        "predictors": options.names(predictors),
        "regions": {name: {"box": box} for name, box in boxes.items()} or None,
        "climatology": options.year_range(climatology, "--climatology"),
        "season": season,
    }
    settings = Settings.checked(**{name: value for name, value in given.items() if value is not None})
    root = Workspace.create(folder, settings).root
    grid = f"{degrees.area(settings.domain)}, {len(settings.lats)} x {len(settings.lons)} grid points"
    made = heading(f"Made {root}", f"{grid}; the settings are in meiyu.toml.")
    steps = [("add FILE --as ROLE", "to import your own files"), ("fetch", "to download the rest")]
    page = stack(made, NextSteps(session.program(folder), steps))
    session.show(as_json, {"root": root, "settings": settings}, lambda: page)


def region(
    ctx: typer.Context,
    name: Annotated[
        str, typer.Argument(metavar="[NAME]", help="Without it, each GeoJSON feature keeps its own.")
    ] = "",
    box: Annotated[str | None, typer.Option(metavar="S,N,W,E", help="A box, edges included.")] = None,
    stations: Annotated[str | None, typer.Option(metavar="A,B", help="Station IDs.")] = None,
    geojson: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Polygons: basins or provinces.")
    ] = None,
    by_area: Annotated[
        bool, typer.Option("--by-area", help="Weight its points by area, not equally.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Define a region, or list the regions.

    `meiyu forecast` has a row for every region, and --region makes one the subject of a case.

    \b
    Examples:
      meiyu region yangtze --box 28,33,105,122
      meiyu region delta --stations 58238,58362
      meiyu region --geojson provinces.geojson
    """
    from ..views import workspace

    edges = None if box is None else options.box(box, "--box")
    shapes = [each for each in (edges, list(options.names(stations) or ()), geojson) if each]
    if len(shapes) > 1 or (not shapes and (name or by_area)):
        raise UsageError("Define a region with one of --box, --stations and --geojson.")
    bench = session.bench(ctx)
    added = bench.add_region(name, shapes[0], "area" if by_area else "equal") if shapes else []
    regions = bench.workspace.settings.regions
    session.show(
        as_json, {"added": added, "regions": regions}, lambda: workspace.regions_sheet(regions, added)
    )


def status(ctx: typer.Context, as_json: options.Json = False) -> None:
    """What is cached, trained and issued, and what to run next.

    \b
    Example:
      meiyu -w china status
    """
    from ..views.status import page

    found = session.bench(ctx).status()
    session.show(as_json, found, lambda: page(found, session.program(session.named_folder(ctx))))


def doctor(
    ctx: typer.Context,
    mend: Annotated[bool, typer.Option("--repair", help="First mend what can be mended.")] = False,
    as_json: options.Json = False,
) -> None:
    """Check the installation and the workspace.

    Every cached file and model is checked against its hash. Exits with 1 when something is damaged.

    \b
    Example:
      meiyu -w china doctor
    """
    from ...cache.doctor import examine, repair
    from ..views import words, workspace

    repairs = repair(session.root(ctx)) if mend else []
    for line in repairs:
        session.say(line)
    with session.watching() as progress:
        findings = examine(session.found_folder(ctx), progress)
    faults = [finding for finding in findings if finding.level == "error"]
    session.show(
        as_json,
        {"ok": not faults, "findings": findings, "repairs": repairs},
        lambda: workspace.findings_sheet(findings),
    )
    if faults:
        first = faults[0]
        which = "" if len(faults) == 1 else f"{words.count(len(faults), 'fault')}. The first: "
        raise MeiyuError(f"{which}{first.subject}: {first.message} {first.advice}".strip())
