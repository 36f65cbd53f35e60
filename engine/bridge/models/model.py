"""One fold's fitted models. Parts are read when first needed, and only the network needs torch."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from ..fitted import Arrays
from ..inputs.folds import Fold
from ..inputs.layout import Layout
from ..inputs.scaling import Eofs, Scaling
from .baselines import Dual, DualModel
from .blend import Blend
from .coarse import Coarse
from .local import Local, LocalModel
from .nearby import Nearby

if TYPE_CHECKING:
    from ...network.target import Target
    from .vit import VitModel


@dataclass
class FoldModel:
    fold: Fold
    layout: Layout
    predictors: list[str]
    network: dict[str, Any]
    part: Callable[[str], Arrays]

    @cached_property
    def _varies(self) -> np.ndarray:
        """On (season, point). Rain that never varies, or has too short a record, is forecast as normal."""
        return Scaling.load(self.part("rain")).spread > 0

    @cached_property
    def _coarse(self) -> Coarse:
        return Coarse.of(self.layout.lats, self.layout.lons)

    @cached_property
    def _eofs(self) -> Eofs:
        return Eofs.load(self.part("eofs"))

    @cached_property
    def _local(self) -> LocalModel:
        return LocalModel(Local.load(self.part("local")), self._coarse, self.fold.season_length)

    @cached_property
    def _pooling(self) -> Nearby:
        return Nearby.load(self.part("pooling"))

    @cached_property
    def _ridge(self) -> DualModel:
        return DualModel(Dual.load(self.part("ridge")), self._coarse, self._eofs)

    @cached_property
    def _cca(self) -> DualModel:
        return DualModel(Dual.load(self.part("cca")), self._coarse, self._eofs)

    @cached_property
    def _direct(self) -> Nearby:
        return Nearby.around(self.layout, self.predictors.index("tp"))

    @cached_property
    def _vit(self) -> VitModel:
        from ...network.transformer import Shape
        from .vit import Head, VitModel

        shape = Shape(**self.network, outputs=len(self._eofs.patterns))
        return VitModel(shape, self.part("network"), Head.load(self.part("head")), self._eofs)

    @cached_property
    def _blend(self) -> dict[str, float]:
        return Blend.load(self.part("blend")).members

    def is_linear(self, model: str) -> bool:
        return "vit" not in self.mix(model)

    def mix(self, model: str) -> dict[str, float]:
        return self._blend if model == "default" else {model: 1.0}

    def members(
        self, names: Iterable[str], fields: np.ndarray, season: np.ndarray, variant: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Each member's standardised anomalies on (row, point), from the row's own season and variant."""
        names, found = list(names), {}
        for name in dict.fromkeys("local" if name == "pooled" else name for name in names):
            if name == "direct":
                found[name] = self._direct.apply(fields)
            else:
                found[name] = getattr(self, f"_{name}").predict(fields, season, variant)
        if "pooled" in names:
            found["pooled"] = self._pooling.apply(found["local"])
        return {name: found[name] * self._varies[season] for name in names}

    def predict(
        self,
        models: Iterable[str],
        fields: np.ndarray,
        season: int,
        variant: np.ndarray | int = 0,
        known: dict[str, np.ndarray] | None = None,
    ) -> dict[str, np.ndarray]:
        """`known` holds the forecasts of members that need not be run."""
        mixes, rows = {model: self.mix(model) for model in models}, np.zeros(len(fields), int)
        members = dict(known or {})
        names = dict.fromkeys(name for mix in mixes.values() for name in mix if name not in members)
        members |= self.members(names, fields, rows + season, rows + variant)
        return {
            model: np.sum([weight * members[name] for name, weight in mix.items()], axis=0, dtype=float)
            for model, mix in mixes.items()
        }

    def target(self, model: str, season: int, point_weights: np.ndarray) -> Target:
        """The weighted sum of the points' forecasts, as a function that can be differentiated."""
        import torch

        from ...network.target import Target

        points, covered = point_weights * self._varies[season], self.layout.covered
        mix, linear = dict(self.mix(model)), []
        share = mix.pop("vit", 0)
        for name, weight in mix.items():
            if name == "pooled":
                field = self._local.weights(self._pooling.adjoint(points, len(points)), season)
            elif name == "direct":
                field = self._direct.adjoint(points, covered.size).reshape(covered.shape)
            else:
                field = getattr(self, f"_{name}").weights(points, season)
            linear.append(weight * field * covered)
        return Target(
            network=self._vit.for_season(season) if share else None,
            season=season,
            readout=torch.tensor(share * self._eofs.patterns @ points).float() if share else None,
            weights=torch.tensor(np.sum(linear, axis=0)).float() if linear else None,
            offset=0.0,
            covered=torch.tensor(covered),
        )
