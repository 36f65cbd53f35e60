"""What a workspace holds and lacks, told from its manifest alone."""

from collections.abc import Iterator

from ...cache.errors import MeiyuError
from ...cache.months import Month, Season
from ...cache.readers.piece import ROLES
from ...cache.workspace import Workspace
from ..bridge.card import Card
from ..bridge.reach import cached_starts, reaches, reanalysis_years
from ..records.names import record_name
from ..results.status import Cached, CachedStart, IssuedEntry, NextStep, Status

# A sentence on what is missing, the step that mends it, or both.
Gap = tuple[str | None, NextStep | None]


def status(workspace: Workspace) -> Status:
    """Never fails on a damaged model or record, or on an open choice of source: it says so."""
    settings, starts = workspace.settings, cached_starts(workspace)
    training, years, issued = None, [], []
    gaps: list[Gap] = []
    try:
        years = reanalysis_years(workspace, Season.parse(settings.season))
        gaps.extend(_data_gaps(workspace, starts))
    except MeiyuError as error:
        gaps.append((str(error), NextStep(command="meiyu doctor", why="check the settings")))
    try:
        if model := workspace.models.current():
            card = Card.model_validate(workspace.models.card(model))
            training = card.training
            again = NextStep(
                command="meiyu train", why="to learn from what has changed; the model still works"
            )
            gaps.extend((reason, again) for reason in card.stale(workspace))
        issued = [IssuedEntry(name=name, versions=last) for name, last in workspace.issued.listing().items()]
    except MeiyuError as error:
        gaps.append((str(error), NextStep(command="meiyu doctor", why="find all the damage")))
    blocked = any(step for _, step in gaps)
    if training is None:
        gaps.append(
            (
                "No model is trained.",
                None if blocked else NextStep(command="meiyu train", why="fit the model"),
            )
        )
    else:
        gaps.extend(_routine(workspace, starts, years, {entry.name for entry in issued}))
    gaps.extend(_extras(workspace, starts))
    return Status(
        root=str(workspace.root),
        synthetic=settings.synthetic,
        writable=workspace.writable,
        domain=settings.domain,
        resolution=settings.resolution,
        predictors=list(settings.predictors),
        season=settings.season,
        climatology=settings.climatology,
        regions=list(settings.regions),
        cached=[_cached(workspace, role, source) for role in ROLES for source in workspace.sources(role)],
        systems=workspace.sources("forecast"),
        starts=[CachedStart(start=str(start), systems=systems) for start, systems in starts.items()],
        years=years,
        training=training,
        issued=issued,
        missing=[sentence for sentence, _ in gaps if sentence],
        next_steps=list(dict.fromkeys(step for _, step in gaps if step)),
    )


def _cached(workspace: Workspace, role: str, source: str) -> Cached:
    if role == "forecast":
        months = workspace.starts(source)
    else:
        months = sorted({month for holding in workspace.holdings(role, source) for month in holding.months})
    return Cached(
        role=role,
        source=source,
        variables=workspace.variables(role, source),
        first=str(months[0]),
        last=str(months[-1]),
        count=len(workspace.members(source) if role == "simulation" else months),
        megabytes=sum(entry.size for entry in workspace.manifest.files(role, source)) / 1e6,
    )


def _data_gaps(workspace: Workspace, starts: dict[Month, list[str]]) -> Iterator[Gap]:
    """What training cannot do without."""
    predictors = workspace.settings.predictors
    if workspace.source_for("observed", "tp") is None:
        step = NextStep(
            command="meiyu add FILE --as observed", why="rain at stations or on a grid, to be forecast"
        )
        yield "No observed rain is cached.", step
    lacking = [name for name in predictors if workspace.source_for("reanalysis", name) is None]
    whole = [
        s for s in workspace.sources("forecast") if set(predictors) <= set(workspace.variables("forecast", s))
    ]
    if lacking and whole:
        yield f"No reanalysis holds {', '.join(lacking)}, so only forecast systems can drive the model.", None
    elif lacking:
        step = NextStep(
            command="meiyu add FILE --as reanalysis", why=f"or `meiyu fetch`; for {', '.join(lacking)}"
        )
        yield f"No reanalysis holds {', '.join(lacking)}.", step


def _routine(
    workspace: Workspace, starts: dict[Month, list[str]], years: list[int], issued: set[str]
) -> Iterator[Gap]:
    """The forecaster's round, once there is a model."""
    season = Season.parse(workspace.settings.season)
    start = next((each for each in starts if reaches(workspace, each, season, None)), None)
    if start is not None:
        yield None, NextStep(command=f"meiyu forecast --start {start}", why=f"the newest start for {season}")
        if record_name(str(season), season.year_after(start), str(start)) not in issued:
            yield None, NextStep(command=f"meiyu verdict --start {start}", why="weigh the evidence for it")
            yield None, NextStep(command=f"meiyu issue --start {start}", why="it has not been issued")
    elif years:
        yield None, NextStep(command=f"meiyu forecast --year {years[0]}", why="the newest year of reanalysis")
    yield None, NextStep(command="meiyu skill", why="the cross-validated scores")
    if issued:
        yield None, NextStep(command="meiyu verify --all", why="how the issued forecasts turned out")


def _extras(workspace: Workspace, starts: dict[Month, list[str]]) -> Iterator[Gap]:
    """What the workspace works without, but would gain from."""
    settings, systems = workspace.settings, workspace.sources("forecast")
    if not systems:
        step = NextStep(
            command="meiyu fetch", why="or `meiyu add FILE --as forecast`; to forecast a coming season"
        )
        yield "No forecast system is cached, so only past years can be run.", step
    newest = max(starts, default=None)
    for system in systems:
        held = workspace.starts(system)
        if lacking := [
            name for name in settings.predictors if name not in workspace.variables("forecast", system)
        ]:
            yield f"{system} lacks {', '.join(lacking)}.", None
        # Versions that were retired years ago are not missed.
        if newest and 0 < newest.serial - held[-1].serial <= 12:
            yield (
                f"{system} lacks the newest start, {newest}.",
                NextStep(command=f"meiyu fetch --start {newest}", why="systems that are late"),
            )
        others = sum(start.month == held[-1].month for start in held) - 1
        if held[-1] == newest and others < settings.training.min_hindcasts:
            needed = settings.training.min_hindcasts
            yield f"{system} has {others} hindcasts for its newest start's month, and needs {needed}.", None
    for name, spec in settings.regions.items():
        if spec.geojson and not (workspace.root / spec.geojson).is_file():
            yield f"The region '{name}' needs the file {spec.geojson}.", None
    if not any("nino4" in workspace.variables("index", source) for source in workspace.sources("index")):
        yield "Niño-4 is not cached, so composites have no plume.", None
