"""Results as JSON text and plain arrays, and back. Nothing is pickled."""

import importlib
import json
import sys
from functools import partial
from typing import Any

import numpy as np

from .. import results
from ..results.base import Result

# No name that a user can give holds a NUL, so this key marks only our own objects.
_MARK = "\0"


def dump(result: Result) -> tuple[str, dict[str, np.ndarray]]:
    arrays: dict[str, np.ndarray] = {}

    def variables(group: Any) -> dict[str, list]:
        return {name: [each.dims, np.asarray(each), each.attrs] for name, each in group.items()}

    def plain(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            layout = {_MARK: "array", "dtype": value.dtype.str, "shape": value.shape}
            if value.dtype.kind in "OU":
                return {**layout, "text": value.tolist()}
            name = str(len(arrays))
            arrays[name] = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
            return {**layout, "bytes": name}
        labels = {"coords": variables(value.coords), "attrs": value.attrs}
        if isinstance(value, sys.modules["xarray"].Dataset):
            return {_MARK: "Dataset", "data_vars": variables(value.data_vars), **labels}
        return {
            _MARK: "DataArray",
            "data": np.asarray(value),
            "dims": value.dims,
            "name": value.name,
            **labels,
        }

    kind = type(result)
    module = kind.__module__.removeprefix(results.__name__)
    return json.dumps([module, kind.__name__, result.model_dump()], default=plain), arrays


def load(text: str, arrays: dict[str, np.ndarray]) -> Result:
    """Imports only the module of the result's own type, and xarray only if it holds a dataset."""

    def revive(fields: dict[str, Any]) -> Any:
        mark = fields.pop(_MARK, None)
        if mark is None:
            return fields
        if mark == "array":
            dtype = np.dtype(fields["dtype"])
            if "text" in fields:
                return np.array(fields["text"], dtype=dtype).reshape(fields["shape"])
            return arrays[fields["bytes"]].view(dtype).reshape(fields["shape"]).copy()
        import xarray as xr

        # Where Dask is installed, xarray's slow path imports dask.array only to rule it out.
        variable = partial(xr.Variable, fastpath=True)
        for group in fields.keys() & {"coords", "data_vars"}:
            fields[group] = {name: variable(*parts) for name, parts in fields[group].items()}
        if mark == "Dataset":
            return xr.Dataset(**fields)
        return xr.DataArray(variable(fields["dims"], fields.pop("data")), **fields)

    module, name, fields = json.loads(text, object_hook=revive)
    return getattr(importlib.import_module(results.__name__ + module), name).model_validate(fields)
