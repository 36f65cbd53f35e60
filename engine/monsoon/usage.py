"""Which predictors the members used: the forecast's one by one, and all years' by field and on a map."""

import numpy as np
import xarray as xr

from ...cache.grids import east_of, spacing
from ..results.monsoon import Predictor
from .ensemble.hindcast import Choices
from .record import Layer, Record

# The map's seam runs down the Americas, so that it cuts no ocean in two.
_LATS, _LONS = np.arange(-88.75, 90, 2.5), np.arange(-78.75, 280, 2.5)


def predictors(record: Record, year: int, choices: Choices) -> list[Predictor]:
    """The most used first."""
    listed = []
    for patch in choices.patches:
        layer = record.layers[patch.layer]
        rows, columns = np.divmod(patch.cells, len(layer.lons))
        listed.append(
            Predictor(
                field=layer.field,
                month=str(record.timing.start(year).plus(layer.offset)),
                lat=float(np.average(layer.lats[rows], weights=patch.areas)),
                lon=float(np.angle(patch.areas @ np.exp(1j * np.radians(layer.lons[columns])), deg=True)),
                area_km2=float(patch.areas.sum()),
                window=patch.window,
                correlation=patch.correlation,
                anomaly_std=patch.anomaly_std,
                members=len(patch.members),
            )
        )
    return sorted(listed, key=lambda predictor: -predictor.members)


def _under_map(layer: Layer) -> np.ndarray:
    """The layer's cell under each cell of the map; -1 where it has none."""
    nearest = []
    for lines, wanted in (
        (layer.lats, _LATS),
        (layer.lons, east_of(_LONS, layer.lons[0] - spacing(layer.lons) / 2)),
    ):
        apart = np.abs(wanted[:, None] - lines)
        nearest.append(np.where(apart.min(-1) <= 0.51 * spacing(lines), apart.argmin(-1), -1))
    rows, columns = nearest[0][:, None], nearest[1]
    return np.where((rows < 0) | (columns < 0), -1, rows * len(layer.lons) + columns).ravel()


def usage(record: Record, years: list[Choices], members: int) -> tuple[dict[str, float], xr.DataArray]:
    """The share of all members of all years that use each field, and a patch of it over each place."""
    names = ["all", *dict.fromkeys(layer.field for layer in record.layers)]
    under = [_under_map(layer) for layer in record.layers]
    shares, maps = np.zeros(len(names)), np.zeros((len(names), len(_LATS) * len(_LONS)), np.float32)
    for choices in years:
        users = np.zeros((members, len(choices.patches)), np.float32)
        covers = np.zeros((len(choices.patches), maps.shape[1]), np.float32)
        for number, patch in enumerate(choices.patches):
            users[patch.members, number] = 1
            covers[number] = np.isin(under[patch.layer], patch.cells, kind="table")
        fields = np.array([record.layers[patch.layer].field for patch in choices.patches], str)
        for number, name in enumerate(names):
            own = (fields == name) | (number == 0)
            if own.any():
                # Members that use the same patches are counted together.
                sets, counts = np.unique(users[:, own], axis=0, return_counts=True)
                shares[number] += counts[sets.any(-1)].sum()
                maps[number] += counts.astype(np.float32) @ np.minimum(sets @ covers[own], 1)
    total = members * len(years)
    coords = {"field": names, "lat": _LATS, "lon": _LONS}
    by_field = sorted(zip(names[1:], (shares[1:] / total).tolist(), strict=True), key=lambda pair: -pair[1])
    return dict(by_field), xr.DataArray(
        maps.reshape(len(names), len(_LATS), -1) / total, coords, name="usage"
    )
