"""Training: the six cross-validation folds, and then the final model."""

import time
from collections.abc import Collection
from datetime import UTC, datetime
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from ....cache.errors import UsageError
from ....cache.months import Season
from ....cache.progress import Progress, Step, quiet
from ....cache.threads import threads
from ....cache.workers import overall, spread
from ....cache.workspace import Workspace
from ...results.training import Training
from ...version import key_of
from ..card import Card, model_settings, reanalysis_fingerprint
from ..fitted import Arrays
from ..inputs.folds import Fold, make_blocks, make_folds
from ..inputs.layout import Layout
from ..inputs.summaries import summarise
from ..reach import cached_starts, reaches
from .archive import Archive
from .fitting import Fitting
from .observations import FEWEST_SCORED, Observations

# The network's width by the number of runs to pretrain on: a wide one only overfits a small archive.
WIDTHS = {0: 64, 500: 128, 2000: 256}


def train(workspace: Workspace, seed: int = 0, progress: Progress = quiet) -> Training:
    """Finished folds are kept, so the same call after a kill goes on from there."""
    if seed < 0:
        raise UsageError(f"The seed must be 0 or more, not {seed}.")
    began, settings = time.monotonic(), workspace.settings
    with threadpool_limits(threads()):
        observations = Observations(workspace, progress)
        years, blocks = observations.years(observations.length), make_blocks(observations.scored_years())
        data = [workspace.fingerprint(role) for role in ("forecast", "simulation", "reanalysis", "observed")]
        chosen = (
            model_settings(settings),
            observations.length,
            observations.sources,
            observations.observed,
            observations.layout.key,
        )
        model_id = key_of(data, chosen, seed)[:12]
        with workspace.models.draft(model_id, progress) as draft:
            _summarise_newest(observations, progress)
            archive = Archive(workspace, observations.layout, observations.predictors, list(years), draft)
            network = _network(observations, len(archive.runs))
            fitting = Fitting(observations, archive, network, seed, draft)
            samples = int(_fit_all(fitting, make_folds(blocks, observations.length), progress)["samples"])
            training = Training(
                model_id=model_id,
                synthetic=settings.synthetic,
                seed=seed,
                trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
                seconds=time.monotonic() - began,
                predictors=observations.predictors,
                season_length=observations.length,
                points=observations.rain.sizes["point"],
                scored_years=[year for block in blocks for year in block],
                blocks=blocks,
                transfer=", ".join(sorted(set(observations.sources.values()))) or "hindcasts",
                observed=observations.observed,
                pretrained_on=sorted({run.source for run in archive.runs}) if samples else [],
                pretraining_samples=samples,
                notes=observations.notes + archive.notes + _unserved(Season.parse(settings.season), years),
            )
            card = Card(
                training=training,
                sources=observations.sources,
                ids=observations.rain["point"].values.tolist(),
                labels=observations.rain["label"].values.tolist(),
                cell=observations.rain.attrs["cell"],
                years={str(season): found.tolist() for season, found in years.items()},
                network=network,
                settings=model_settings(settings),
                rain_fingerprint=workspace.fingerprint("observed", observations.observed),
                reanalysis_fingerprint=reanalysis_fingerprint(workspace, observations.sources),
            )
            draft.put("layout", observations.layout.arrays())
            draft.publish(card.model_dump(mode="json"))
    return training


def _unserved(season: Season, fitted: Collection[Season]) -> list[str]:
    note = (
        f"The model cannot forecast the workspace's season, {season}, which has under {FEWEST_SCORED} years "
        f"of predictors and rain. It was fitted for {', '.join(map(str, fitted))}."
    )
    return [] if season in fitted else [note]


def _summarise_newest(observations: Observations, progress: Progress) -> None:
    """Spares the first forecast, which is waited for, the reading of every hindcast file."""
    workspace, season = observations.workspace, Season.parse(observations.workspace.settings.season)
    starts = cached_starts(workspace, tuple(observations.systems)) if observations.systems else {}
    for start, systems in starts.items():
        if reaches(workspace, start, season, tuple(systems)):
            work = partial(_summarise, workspace, observations.layout, start.month, season)
            list(spread(work, systems, overall(progress, len(systems))))
            return


def _summarise(
    workspace: Workspace, layout: Layout, month: int, season: Season, system: str, progress: Progress
) -> None:
    summarise(workspace, layout, system, month, workspace.settings.predictors, [season], progress)
    progress(Step(f"Reading {system}", 1, 1))


def _network(observations: Observations, runs: int) -> dict[str, int]:
    settings = observations.workspace.settings.network
    width = settings.width or WIDTHS[max(size for size in WIDTHS if size <= runs)]
    predictors, rows, columns = observations.layout.covered.shape
    heads = max(count for count in (2, 4, 8) if count == 2 or width >= 32 * count)
    sizes = {"patch": settings.patch, "width": width, "depth": settings.depth, "heads": heads}
    return {"predictors": predictors, "rows": rows, "columns": columns, **sizes}


def _fit_all(fitting: Fitting, folds: list[Fold], progress: Progress) -> Arrays:
    """Returns the final model's choices, which are the folds' medians."""
    *crossed, final = folds
    fitting.archive.survey([fold for fold in folds if not fitting.draft.has(_choices(fold))], progress)
    watch = overall(progress, len(crossed), 0, len(crossed), len(folds))
    choices = list(spread(partial(_fit, fitting, {}), crossed, watch))
    watch = overall(progress, 1, len(crossed), len(folds), len(folds))
    (chosen,) = spread(partial(_fit, fitting, _medians(choices)), [final], watch)
    return chosen


def _choices(fold: Fold) -> str:
    """The part that is put last, and so marks the fold as finished."""
    return f"{fold.name}-choices"


def _fit(fitting: Fitting, given: Arrays, fold: Fold, progress: Progress) -> Arrays:
    draft, label = fitting.draft, "Training the final model"
    if fold.index is not None:
        label = f"Training fold {fold.index + 1} of {len(fold.blocks)}"

    def report(step: Step) -> None:
        # A fold takes its tables from the record before its first step.
        fitting.observations.shed()
        progress(step._replace(label=label))

    if not draft.has(_choices(fold)):
        draft.put(_choices(fold), fitting.fit(fold, given, report))
    draft.drop(f"{fold.name}-checkpoint")
    fitting.archive.drop_survey(fold)
    progress(Step(label, 1, 1))
    return draft.get(_choices(fold))[0]


def _medians(choices: list[Arrays]) -> Arrays:
    stacked = {name: np.stack([one[name] for one in choices]) for name in choices[0]}
    medians = {name: np.quantile(values, 0.5, axis=0, method="higher") for name, values in stacked.items()}
    # Weights and variances stand in for one another, so only their means keep their sum.
    return medians | {name: stacked[name].mean(0) for name in ("blend", "variances")}
