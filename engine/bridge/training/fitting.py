"""Everything that one fold fits."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (its BLAS must be loaded before its threads can be limited)
from threadpoolctl import threadpool_limits

from ....cache.models import Draft
from ....cache.progress import Progress, Step
from ...network.transformer import Shape
from ..fitted import Arrays
from ..inputs.folds import Fold
from ..inputs.rain import DRY_NORMAL
from ..inputs.samples import Samples
from ..inputs.scaling import Eofs
from ..inputs.table import Inner, Table
from ..models.baselines import fit_cca, fit_ridge
from ..models.blend import Blend, fit_blend
from ..models.coarse import Coarse
from ..models.local_fit import fit_local
from ..models.model import FoldModel
from ..models.nearby import Nearby
from ..models.vit import Head, load_network
from .archive import Archive, Stream
from .observations import Observations
from .pretrain import Pretraining

# Of the dynamical models' samples: how many shape the EOFs and join `ridge`, and how many validate.
DRAWN_SAMPLES = 600
VALIDATION_SAMPLES = 400


@dataclass
class Fitting:
    observations: Observations
    archive: Archive
    network: dict[str, Any]
    seed: int
    draft: Draft

    def fit(self, fold: Fold, given: Arrays, progress: Progress) -> Arrays:
        """Puts the fold's parts in the draft and returns its choices; those `given` are not made again.

        `progress` gets the share of the fold that is done.
        """
        # NumPy, SciPy and torch each have a pool whose idle threads spin. Taking turns on these small
        # matrices, they ran three times slower than one thread, so torch alone keeps its pool.
        with threadpool_limits(1, "blas"):
            return self._fit(fold, given, progress)

    def _fit(self, fold: Fold, given: Arrays, progress: Progress) -> Arrays:
        def stage(begin: float, end: float) -> Callable[[float], None]:
            return lambda share: progress(Step(fold.name, begin + (end - begin) * share, 1))

        observations, layout = self.observations, self.observations.layout
        table = observations.table(fold, observations.length)
        assert table is not None
        inner, coarse = Inner.of(fold, table.periods), Coarse.of(layout.lats, layout.lons)
        # Single months are three times as many independent samples as the seasons that they make up.
        months = (observations.table(fold, 1) if observations.length > 1 else None) or table
        months = months if len(months.periods) >= len(table.periods) * 0.9 else table
        variants = fold.variants(months.periods)
        local = fit_local(coarse, months, table, variants, layout, given.get("variances"), stage(0, 0.2))

        reading = stage(0.2, 0.3)
        stream = Stream(self.archive, fold, lambda step: reading(step.done / step.total))
        generator = np.random.default_rng([self.seed, _number(fold)])
        drawn = stream.draw(DRAWN_SAMPLES, generator)
        rain = table.rain if drawn is None else np.concatenate([table.rain, drawn.rain])
        eofs = Eofs.fit(rain, observations.workspace.settings.network.modes)
        ridge = fit_ridge(coarse, eofs, table, inner, drawn, given.get("ridge"))
        cca = fit_cca(coarse, eofs, table, inner, given.get("cca"))

        shape = Shape(**self.network, outputs=len(eofs.patterns))
        # A network that has been trained on observed rain can be judged only on the block kept from it.
        judged = inner
        pretrained, pooling = drawn is not None, Nearby.pooling(layout, months.rain)
        if not pretrained:
            judged = inner.only(np.isin(table.periods.year[inner.rows], fold.validation))
            samples = _observed_samples(fold, table, months, judged)
            samples += (_gain(local.variances),)
        else:
            validation = stream.draw(VALIDATION_SAMPLES, generator, validation=True)
            samples = (stream.count, stream.pools, validation, np.ones(shape.predictors, np.float32))
        # On the paper's grid these are 300 MB that pretraining's pools need.
        del drawn, months
        settings, checkpoint = observations.workspace.settings.training, f"{fold.name}-checkpoint"
        weights, epochs = Pretraining(shape, eofs, settings, (self.seed, _number(fold)), *samples).run(
            int(given["epochs"]) if given else None,
            self.draft.get(checkpoint)[0] if self.draft.has(checkpoint) else None,
            lambda state: self.draft.put(checkpoint, state),
            stage(0.3, 0.97),
        )
        head = Head.fit(load_network(shape, weights), eofs, table, judged, given.get("head"))

        fitted = {
            "fields": table.field_scaling,
            "rain": table.rain_scaling,
            "eofs": eofs,
            "local": local,
            "pooling": pooling,
            "ridge": ridge,
            "cca": cca,
            "head": head,
        }
        parts = {name: one.arrays() for name, one in fitted.items()} | {"network": weights}
        if "blend" in given:
            blend = Blend(given["blend"])
        else:
            model = FoldModel(fold, layout, observations.predictors, self.network, parts.__getitem__)
            blend = _blend(model, table, inner, with_network=pretrained)
        for name, arrays in (parts | {"blend": blend.arrays()}).items():
            self.draft.put(f"{fold.name}-{name}", arrays)
        return {
            "variances": local.variances,
            "ridge": ridge.settings,
            "cca": cca.settings,
            "head": head.settings,
            "blend": blend.weights,
            "epochs": np.array(epochs),
            "samples": np.array(stream.count),
        }


def _number(fold: Fold) -> int:
    return len(fold.blocks) if fold.index is None else fold.index


def _observed_samples(
    fold: Fold, table: Table, months: Table, judged: Inner
) -> tuple[int, Callable[[np.random.Generator], Iterator[Samples]], Samples | None]:
    """With nothing to pretrain on, the network learns from the record, its single months included."""
    seasons, parts = Samples(table.periods.first, table.fields, table.rain), []
    for one in [table] if months is table else [table, months]:
        first = one.periods.first - (table.periods.length - one.periods.length) // 2
        parts.append(Samples(first, one.fields, one.rain).only(fold.clear_of(one.periods, fold.validation)))
    pool = Samples.join(parts)
    return len(pool.first), lambda _: iter([pool]), seasons.only(judged.rows) if len(judged.rows) else None


def _gain(variances: np.ndarray) -> np.ndarray:
    """A few hundred samples cannot teach a network which predictors to ignore; the local model knows."""
    worth = variances[:-1].reshape(2, -1).sum(0) + 1e-12
    return np.sqrt(worth / worth.mean()).astype(np.float32)


def _blend(model: FoldModel, table: Table, inner: Inner, with_network: bool) -> Blend:
    names = ["local", "pooled", "ridge"] + ["vit"] * with_network + ["direct"] * ("tp" in model.predictors)
    season, present = table.periods.season[inner.rows], np.isfinite(table.mm[inner.rows])
    wet = present & (table.rain_scaling.centre >= DRY_NORMAL)[season]
    counted = wet if wet.any() else present

    def part(variant: int) -> np.ndarray:
        own = inner.variant == variant
        rows = inner.rows[own]
        forecasts = model.members(names, table.fields[rows], season[own], inner.variant[own])
        return np.stack([rain[counted[own]] for rain in (*forecasts.values(), table.rain[rows])], dtype=float)

    months = np.unique(table.periods.first[inner.rows, None] + np.arange(table.periods.length))
    return fit_blend(names, map(part, np.unique(inner.variant)), len(months) / table.periods.length)
