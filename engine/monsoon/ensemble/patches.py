"""From maps of where a correlation is significant to patches, by mathematical morphology."""

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import connected_components

from ....cache.grids import is_global, spacing

_KM_PER_DEGREE = 111.195


def cell_areas(lats: np.ndarray, lons: np.ndarray) -> np.ndarray:
    """Square kilometres, for each cell of the flattened grid."""
    rows = spacing(lats) * spacing(lons) * _KM_PER_DEGREE**2 * np.cos(np.radians(lats)).clip(0)
    return np.repeat(rows, len(lons))


def _neighbours(masks: np.ndarray, wraps: bool) -> list[np.ndarray]:
    framed = np.zeros((len(masks), masks.shape[1] + 2, masks.shape[2] + 2), bool)
    framed[:, 1:-1, 1:-1] = masks
    if wraps:
        framed[:, 1:-1, 0], framed[:, 1:-1, -1] = masks[..., -1], masks[..., 0]
    return [framed[:, :-2, 1:-1], framed[:, 2:, 1:-1], framed[:, 1:-1, :-2], framed[:, 1:-1, 2:]]


def opened(masks: np.ndarray, wraps: bool) -> np.ndarray:
    """Each map without what is too thin to hold a cross of five cells.

    `ndimage.binary_opening` gives the same, but it knows no seam and is many times slower.
    """
    for combine in (np.logical_and, np.logical_or):
        masks, around = masks.copy(), _neighbours(masks, wraps)
        for neighbour in around:
            combine(masks, neighbour, out=masks)
    return masks


def find(
    masks: np.ndarray, lats: np.ndarray, lons: np.ndarray, least_km2: float
) -> tuple[np.ndarray, sparse.csr_array]:
    """The patches of (map, lat, lon): each one's map, and on (patch, cell) the areas of its cells."""
    wraps = is_global(lons)
    masks = opened(masks, wraps)
    # The maps are labelled as one tall picture, of the rows that hold something and a blank after each run.
    height, width = len(lats) + 1, len(lons)
    tall = np.pad(masks, ((0, 0), (0, 1), (0, 0))).reshape(-1, width)
    busy = tall.any(1)
    rows = np.flatnonzero(busy | np.roll(busy, 1))
    if not rows.size:
        return np.zeros(0, int), sparse.csr_array((0, len(lats) * width), dtype=np.float32)
    tall, labels = tall[rows], np.empty((len(rows), width), np.int32)
    ndimage.label(tall, output=labels)
    places = np.flatnonzero(tall)
    patch = labels.ravel()[places] - 1
    count = int(patch.max()) + 1
    if wraps and (seam := tall[:, 0] & tall[:, -1]).any():
        links = sparse.coo_array((seam[seam], (labels[seam, 0] - 1, labels[seam, -1] - 1)), (count, count))
        count, joined = connected_components(links, directed=False)
        patch = joined[patch]

    row, column = np.divmod(places, width)
    cells = (rows % height * width)[row] + column
    owners = np.zeros(count, int)
    owners[patch] = (rows // height)[row]
    areas = cell_areas(lats, lons).astype(np.float32)[cells]
    large = np.bincount(patch, areas, count) >= max(least_km2, 1)
    return owners[large], sparse.csr_array((areas, (patch, cells)), (count, len(lats) * width))[large]
