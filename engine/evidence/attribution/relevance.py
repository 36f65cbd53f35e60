"""What is read off a relevance field: its support, the predictors' shares, its likeness to another."""

import numpy as np
from scipy import ndimage

from ...results.explanation import PatchEdges


class Grid:
    """The cells that relevance lies on. Every field here is on (predictor, lat, lon)."""

    def __init__(self, lats: np.ndarray, lons: np.ndarray, covered: np.ndarray) -> None:
        self.covered = covered
        self.area = np.cos(np.deg2rad(lats)).clip(0)[:, None]
        circles = len(lons) > 1 and (lons[1] - lons[0]) * len(lons) > 359.99
        self._edges = ("reflect", "reflect", "wrap" if circles else "reflect")

    def support(self, relevance: np.ndarray, sign: int) -> np.ndarray:
        kept = np.maximum(sign * relevance, 0)
        return ndimage.gaussian_filter(kept, (0, 1, 1), mode=self._edges) * self.covered  # pyright: ignore[reportArgumentType]

    def shares(self, support: np.ndarray) -> np.ndarray:
        sums = (support * self.area).sum(axis=(1, 2), dtype=np.float64)
        return sums / sums.sum() if sums.any() else sums

    def cosine(self, first: np.ndarray, second: np.ndarray) -> float:
        """NaN when either field is all zeros."""
        return _cosine(first * np.sqrt(self.area), second * np.sqrt(self.area))

    def strongest(self, relevance: np.ndarray, sign: int, fraction: float) -> np.ndarray:
        """The mask of the top `fraction` of the supporting values, grown by one cell each way."""
        signed = sign * relevance
        supporting = signed[signed > 0]
        if not supporting.size or not fraction:
            return np.zeros_like(self.covered)
        core = signed >= np.quantile(supporting, 1 - fraction)
        return ndimage.maximum_filter(core, (1, 3, 3), mode=self._edges) & self.covered  # pyright: ignore[reportArgumentType]

    def patch_edges(self, relevance: np.ndarray, support: np.ndarray, patch: int) -> PatchEdges | None:
        ratios = [self._edge_ratio(field, patch) for field in (relevance, support)]
        return PatchEdges(relevance=ratios[0], support=ratios[1]) if np.isfinite(ratios).all() else None

    def _edge_ratio(self, field: np.ndarray, patch: int) -> float:
        across, inside = [], []
        for axis in (1, 2):
            values, covered = np.moveaxis(field, axis, 0), np.moveaxis(self.covered, axis, 0)
            steps, both = np.abs(np.diff(values, axis=0)), covered[1:] & covered[:-1]
            border = (np.arange(1, len(values)) % patch == 0)[:, None, None]
            across.append(steps[both & border])
            inside.append(steps[both & ~border])
        on, off = np.concatenate(across), np.concatenate(inside)
        return float(on.mean() / off.mean()) if on.size and off.any() else np.nan


def _cosine(first: np.ndarray, second: np.ndarray) -> float:
    first, second = first.astype(np.float64).ravel(), second.astype(np.float64).ravel()
    length = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.clip(first @ second / length, -1, 1)) if length else np.nan


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    """NaN for fewer than three values, whose ranks can only agree or be reversed."""
    if len(first) < 3:
        return np.nan
    # Ranks about their mean, ties sharing one; importing scipy.stats would take longer than LRP does.
    ranks = [np.sign(values[:, None] - values).sum(axis=1) for values in (first, second)]
    return _cosine(*ranks)
