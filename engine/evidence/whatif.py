"""Edit the model's inputs, and forecast again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
import xarray as xr

from ...cache.errors import MeiyuError, UsageError
from ..regions.shapes import in_box
from ..regions.specs import checked_box
from ..results.edit import Edit
from ..results.forecast import Forecast
from ..results.whatif import WhatIf

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge

MAX_FACTOR = 100
# Inputs this many times the largest that trained are far outside what the model has seen.
FAR_OUTSIDE = 1.5


def whatif(bridge: Bridge, before: Forecast, edits: Sequence[Edit]) -> WhatIf:
    """Edits apply in order, to every system's standardised anomalies."""
    case = before.case
    inputs = bridge.inputs(case)
    values = inputs.values.copy()
    swapped: dict[int, Literal["hindcast", "reanalysis"]] = {}
    for edit in edits:
        _check(edit)
        cells = _cells(edit, inputs)
        if edit.year is None:
            values[:, cells] *= edit.factor or 0
        else:
            other = bridge.in_year(case, edit.year)
            swapped[edit.year] = "hindcast" if other.start else "reanalysis"
            values[:, cells] = _by_system(bridge.inputs(other), inputs)[:, cells]
    edited = inputs.copy(data=values)
    after = bridge.forecast(case, inputs=edited)
    notes = ["This shows what the model responds to, not what the atmosphere would do."] if edits else []
    growth = np.linalg.norm(values) / max(np.linalg.norm(inputs.values), 1e-12)
    if growth > 1 and growth * bridge.novelty(case) > FAR_OUTSIDE:
        notes.append("The edited inputs are far larger than any that the model was trained on.")
    changes = {}
    for name, region in before.regions.items():
        old, new = region.anomaly_pct, after.regions[name].anomaly_pct
        changes[name] = None if old is None or new is None else new - old
    return WhatIf(
        case=case,
        origin=before.origin,
        edits=list(edits),
        before=before,
        after=after,
        change_pct=after.points["anomaly_pct"] - before.points["anomaly_pct"].values,
        region_change_pct=changes,
        inputs=edited.mean("system"),
        swapped_from=swapped,
        notes=notes,
    )


def _check(edit: Edit) -> None:
    if (edit.factor is not None) != (edit.action == "scale"):
        raise UsageError("An edit that scales needs a factor, and no other edit takes one.")
    if (edit.year is not None) != (edit.action == "swap"):
        raise UsageError("An edit that swaps needs a year, and no other edit takes one.")
    if edit.factor is not None and not abs(edit.factor) <= MAX_FACTOR:
        raise UsageError(f"A factor must lie between -{MAX_FACTOR} and {MAX_FACTOR}, not {edit.factor:g}.")
    if edit.box:
        checked_box(edit.box)


def _cells(edit: Edit, inputs: xr.DataArray) -> np.ndarray:
    """On (predictor, lat, lon)."""
    predictors, lats, lons = (inputs[name].values for name in ("predictor", "lat", "lon"))
    chosen = np.array([edit.predictor is None or edit.predictor.lower() == name for name in predictors])
    if not chosen.any():
        raise MeiyuError(
            f"The model has no predictor '{edit.predictor}'. Choose from {', '.join(predictors)}."
        )
    area = in_box(edit.box or (-90, 90, 0, 360), lats[:, None], lons)
    if not area.any():
        raise MeiyuError(
            f"The box holds no grid point. Give one within {lats[0]:g},{lats[-1]:g},{lons[0]:g},{lons[-1]:g} "
            "(S,N,W,E)."
        )
    return chosen[:, None, None] & area


def _by_system(other: xr.DataArray, inputs: xr.DataArray) -> np.ndarray:
    """Each system takes its own values of the other year, or the mean of those that ran then."""
    own = dict(zip(other["system"].values, other.values, strict=True))
    mean = other.values.mean(axis=0)
    return np.stack([own.get(system, mean) for system in inputs["system"].values])
