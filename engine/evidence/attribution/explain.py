"""Attribute a regional forecast to the inputs of the model that made it."""

from collections.abc import Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import torch
import xarray as xr

from ....cache.errors import UsageError
from ....cache.progress import Progress, Step, quiet
from ...regions.region import resolve
from ...results.case import Case
from ...results.explanation import (
    AGREEING_COSINE,
    METHOD_NAMES,
    NEAR_ZERO,
    Agreement,
    Attribution,
    Explanation,
    Method,
)
from .gradients import guided_path, integrated_gradients
from .lrp import lrp
from .phi import Phi
from .relevance import Grid, spearman

if TYPE_CHECKING:
    from ...bridge.bridge import Bridge

# An agreement this near its threshold is worked out again in float32.
CLOSE_CALL = 0.05


class Subject:
    """A case as attribution sees it: its inputs, its Φ and its grid."""

    def __init__(self, bridge: "Bridge", case: Case) -> None:
        self.inputs = bridge.inputs(case).transpose("system", "predictor", "lat", "lon")
        self.phi = Phi(bridge.target(case))
        self.fields = torch.tensor(self.inputs.values, dtype=torch.float32, device=self.phi.device)
        self.grid = Grid(self.inputs.lat.values, self.inputs.lon.values, self.phi.target.covered.numpy())
        self.value = float(self.phi(self.fields).mean())
        self.sign = -1 if self.value < 0 else 1

    def labelled(self, field: np.ndarray) -> xr.DataArray:
        return xr.DataArray(field, {name: self.inputs[name].values for name in self.inputs.dims[1:]})


def check_method(method: str) -> None:
    if method not in METHOD_NAMES:
        raise UsageError(f"There is no attribution method {method!r}. Use one of: {', '.join(METHOD_NAMES)}.")


def attribute(phi: Phi, fields: torch.Tensor, method: Method, progress: Progress, exact: bool) -> np.ndarray:
    """The relevance of each system's fields. Unless `exact`, reduced precision may be used."""
    # A linear model's relevance is weight times input, whatever the method.
    if method == "lrp" or phi.network is None:
        relevance = lrp(phi if exact else phi.fast(), fields, progress)
    elif method == "ig":
        relevance = integrated_gradients(phi, fields, progress, exact)
    else:
        relevance = guided_path(phi if exact else phi.fast(), fields, progress)
    return relevance.cpu().numpy()


def explain(
    bridge: "Bridge", case: Case, methods: Sequence[Method], progress: Progress = quiet
) -> Explanation:
    for method in methods:
        check_method(method)
    origin = bridge.origin(case)
    progress(Step("Loading the model", 0, 1))
    subject = Subject(bridge, case)

    def explained(exact: bool) -> Explanation:
        relevance: dict[Method, np.ndarray] = {
            method: attribute(subject.phi, subject.fields, method, progress, exact)
            for method in dict.fromkeys(methods)
        }
        means = {method: fields.mean(axis=0) for method, fields in relevance.items()}
        return Explanation(
            case=case,
            origin=origin,
            outline=resolve(bridge.workspace, case.region, bridge.points).outline,
            target=subject.value,
            climatology=float(subject.phi(torch.zeros_like(subject.fields[:1]))),
            near_zero=abs(subject.value) < NEAR_ZERO,
            inputs=subject.labelled(subject.inputs.values.mean(axis=0)),
            methods={method: _attribution(subject, fields) for method, fields in relevance.items()},
            agreement=[_agreement(subject, a, b, means[a], means[b]) for a, b in combinations(means, 2)],
        )

    result = explained(exact=False)
    close = any(abs(pair.cosine - AGREEING_COSINE) < CLOSE_CALL for pair in result.agreement)
    return explained(exact=True) if close and subject.phi.fast() is not subject.phi else result


def _attribution(subject: Subject, by_system: np.ndarray) -> Attribution:
    grid, network = subject.grid, subject.phi.network
    predictors = [str(name) for name in subject.inputs.predictor.values]
    systems = [str(name) for name in subject.inputs.system.values] if len(by_system) > 1 else []

    def shares(field: np.ndarray) -> dict[str, float]:
        return dict(zip(predictors, grid.shares(grid.support(field, subject.sign)).tolist(), strict=True))

    relevance = by_system.mean(axis=0)
    support, total = grid.support(relevance, subject.sign), float(relevance.sum(dtype=np.float64))
    return Attribution(
        relevance=subject.labelled(relevance),
        support=subject.labelled(support),
        total=total,
        remainder=subject.value - total,
        shares=shares(relevance),
        system_shares={name: shares(by_system[row]) for row, name in enumerate(systems)},
        system_agreement=[
            _agreement(subject, name, "others", by_system[row], relevance * len(systems) - by_system[row])
            for row, name in enumerate(systems)
        ],
        patch_edges=None if network is None else grid.patch_edges(relevance, support, network.shape.patch),
    )


def _agreement(subject: Subject, first: str, second: str, one: np.ndarray, other: np.ndarray) -> Agreement:
    grid = subject.grid
    shares = (grid.shares(grid.support(field, subject.sign)) for field in (one, other))
    return Agreement(first=first, second=second, spearman=spearman(*shares), cosine=grid.cosine(one, other))
