"""Results as strict JSON, for `--json` and the report. Programs rely on these keys: add, never rename."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, get_args

from pydantic import BaseModel

from ...cache.months import Month, Season

if TYPE_CHECKING:
    import xarray as xr

    from ...engine.results.forecast import Comparison, Forecast
    from ...engine.results.skill import Skill

Document = dict[str, Any]

_MODELS = ("default", "vit", "ridge", "cca", "raw")
_OMIT = object()
_MOST_INDENTED = 500_000


def dumps(document: object) -> str:
    """Indented if it is short enough to be read: that doubles the size, and is several times slower."""
    text = json.dumps(document, allow_nan=False)
    return text if len(text) > _MOST_INDENTED else json.dumps(document, indent=2)


def document(result: object, grids: bool = False) -> Document:
    """Any result, with null for what is missing. Fields on (lat, lon) come only when asked for."""
    return _plain(result, grids)


def _plain(value: Any, grids: bool) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Month | Season | PurePath):
        return str(value)
    if isinstance(value, BaseModel):
        return _result(value, grids)
    if hasattr(value, "dims"):
        return _labelled(value, grids)
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()  # pyright: ignore[reportAttributeAccessIssue]
    if isinstance(value, Mapping):
        pairs = ((str(key), _plain(item, grids)) for key, item in value.items())
        return {key: item for key, item in pairs if item is not _OMIT}
    if isinstance(value, list | tuple):
        return [_plain(item, grids) for item in value]
    return _listed(value)


def _listed(array: Any) -> Any:
    import numpy as np

    if array.dtype.kind == "f":
        array = np.where(np.isfinite(array), array, np.array(None))
    return array.tolist()


def _labelled(array: Any, grids: bool) -> Any:
    dataset = array if hasattr(array, "data_vars") else array.to_dataset(name="value")
    if {"lat", "lon"} <= set(dataset.dims):
        if not grids:
            return _OMIT
        dataset = dataset.transpose(..., "lat", "lon")
        return {str(name): _listed(variable.values) for name, variable in dataset.variables.items()}
    along = next((dim for dim in ("point", "year") if dim in dataset.dims), next(iter(dataset.dims)))
    return _records(dataset, along)


def _records(dataset: xr.Dataset, along: str) -> list[Document]:
    """One record for each step along a dimension. Other dimensions become objects keyed by their labels."""

    def nested(rows: list, dims: tuple) -> list:
        if not dims:
            return rows
        return [dict(zip(labels[dims[0]], nested(row, dims[1:]), strict=True)) for row in rows]

    labels = {dim: [str(label) for label in dataset[dim].values] for dim in dataset.dims if dim != along}
    columns = {}
    for name in (along, *(name for name in (*dataset.coords, *dataset.data_vars) if name != along)):
        if along in dataset[name].dims:
            array = dataset[name].transpose(along, ...)
            key = "id" if name == "point" else str(name)
            columns[key] = nested(_listed(array.values), array.dims[1:])
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@cache
def _estimates(kind: type[BaseModel]) -> set[str]:
    """The fields that hold a score with its interval. Both keys are there even when the score is not."""
    return {
        name
        for name, field in kind.model_fields.items()
        if any(getattr(each, "__name__", "") == "Estimate" for each in get_args(field.annotation))
    }


def _result(result: BaseModel, grids: bool) -> Document:
    """Where a result came from stands beside its numbers, and those left out are listed as those used are."""
    made: Document = {}
    estimates = _estimates(type(result))
    for name, value in result:
        if name == "origin":
            made |= _result(value, grids)
        elif name == "left_out" and all(isinstance(each, BaseModel) for each in value):
            made["left_out"] = [each.system for each in value]
            made["left_out_reasons"] = {each.system: each.reason for each in value}
        elif name == "notes":
            made["notes"] = list(dict.fromkeys([*made.get("notes", []), *value]))
        elif name in estimates:
            pair = (value.value, (value.low, value.high)) if value else (None, None)
            made[name], made[f"{name}_interval"] = _plain(pair, grids)
        elif (item := _plain(value, grids)) is not _OMIT:
            made[name] = item
    finish = _FINISHES.get(type(result).__name__)
    return finish(result, made) if finish else made


def _forecast(forecast: Forecast, made: Document) -> Document:
    made["points"] = made.pop("points")
    return made


def _comparison(comparison: Comparison, made: Document) -> Document:
    """The newest start keeps the keys of a single forecast."""
    ranges = {point["id"]: point["value"] for point in made["range_pct"]}
    starts = made["forecasts"]
    return starts[-1] | {
        "starts": starts,
        "range_pct": {"regions": made["region_range_pct"], "points": ranges},
    }


def _skill(skill: Skill, made: Document) -> Document:
    absent = dict.fromkeys(made["models"]["default"])
    made["models"] = dict.fromkeys(_MODELS, absent) | made["models"]
    return made


_FINISHES: dict[str, Callable[[Any, Document], Document]] = {
    "Forecast": _forecast,
    "Comparison": _comparison,
    "Skill": _skill,
    "Monsoon": lambda monsoon, made: made | {"standing": monsoon.standing},
    "Analogues": lambda analogues, made: made | {"kept": analogues.kept},
}
