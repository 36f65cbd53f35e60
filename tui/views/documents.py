"""Results as strict JSON, for `--json` and the report. Programs rely on these keys: add, never rename."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from ...cache.months import Month, Season

if TYPE_CHECKING:
    import xarray as xr

    from ...engine.results.forecast import Comparison, Forecast
    from ...engine.results.skill import Skill

Document = dict[str, Any]

_MODELS = ("default", "vit", "ridge", "cca", "raw")
_OMIT = object()


def dumps(document: object) -> str:
    return json.dumps(document, allow_nan=False, indent=2)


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
    return _plain(value.tolist(), grids)


def _labelled(array: Any, grids: bool) -> Any:
    dataset = array if hasattr(array, "data_vars") else array.to_dataset(name="value")
    if {"lat", "lon"} <= set(dataset.dims):
        if not grids:
            return _OMIT
        dataset = dataset.transpose(..., "lat", "lon")
        return {str(name): _plain(variable.values, grids) for name, variable in dataset.variables.items()}
    along = next((dim for dim in ("point", "year") if dim in dataset.dims), next(iter(dataset.dims)))
    return _records(dataset, along)


def _records(dataset: xr.Dataset, along: str) -> list[Document]:
    """One record for each step along a dimension. Other dimensions become objects keyed by their labels."""

    def nested(values: Any, dims: tuple) -> Any:
        if not dims:
            return _plain(values, False)
        return {label: nested(each, dims[1:]) for label, each in zip(labels[dims[0]], values, strict=True)}

    labels = {dim: [str(label) for label in dataset[dim].values] for dim in dataset.dims if dim != along}
    columns = {}
    for name in (along, *(name for name in (*dataset.coords, *dataset.data_vars) if name != along)):
        if along in dataset[name].dims:
            array = dataset[name].transpose(along, ...)
            key = "id" if name == "point" else str(name)
            inner = array.dims[1:]
            columns[key] = [nested(values, inner) for values in array.values.tolist()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _result(result: BaseModel, grids: bool) -> Document:
    """Where a result came from stands beside its numbers, and those left out are listed as those used are."""
    made: Document = {}
    for name, value in result:
        if name == "origin":
            made |= _result(value, grids)
        elif name == "left_out" and all(isinstance(each, BaseModel) for each in value):
            made["left_out"] = [each.system for each in value]
            made["left_out_reasons"] = {each.system: each.reason for each in value}
        elif name == "notes":
            made["notes"] = list(dict.fromkeys([*made.get("notes", []), *value]))
        elif type(value).__name__ == "Estimate":
            made[name], made[f"{name}_interval"] = _plain((value.value, (value.low, value.high)), grids)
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
    absent = {"acc": None, "ps": None, "rpss": None}
    made["models"] = dict.fromkeys(_MODELS, absent) | made["models"]
    return made


_FINISHES: dict[str, Callable[[Any, Document], Document]] = {
    "Forecast": _forecast,
    "Comparison": _comparison,
    "Skill": _skill,
    "Analogues": lambda analogues, made: made | {"kept": analogues.kept},
}
