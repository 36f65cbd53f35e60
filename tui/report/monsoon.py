"""The monsoon ensemble's report, in the format that a file's ending names."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING

from ...cache.atomic import write_text
from ...cache.progress import Progress, quiet
from ..views.documents import document, dumps
from ..views.monsoon import sentences
from .provenance import Provenance
from .write import check_path, check_room, write_page

if TYPE_CHECKING:
    from ...engine.results.monsoon import Monsoon
    from ...engine.workbench import Workbench

_SERIES = ("year", "mm", "anomaly_pct", "observed_mm", "observed_pct")
_MEANINGS = {
    "observed_mm": ("observed index", "mm"),
    "observed_pct": ("observed anomaly", "percent"),
    "mm": ("hindcast or forecast of the index", "mm"),
    "anomaly_pct": ("hindcast or forecast anomaly", "percent"),
    "picked": ("members in the nested mean", "1"),
    "candidates": ("predictors of the longest window that passed the wind test", "1"),
    "extremes": ("those of them that reach the threshold", "1"),
    "trend_only": ("members with no predictor", "1"),
    "threshold": ("anomaly in standard deviations", "1"),
    "year": ("year in which the season ends", "1"),
    "lead": ("months from the start to the season", "1"),
    "cc": ("correlation of the hindcasts with the observed index", "1"),
    "rmse": ("root mean square error of the hindcasts", "percent"),
    "noise_floor_cc": ("median correlation of the published protocol on shuffled years", "1"),
    "usage": ("share of members that use a predictor here", "1"),
    "lat": ("latitude", "degrees_north"),
    "lon": ("longitude", "degrees_east"),
}


def checked_path(bench: Workbench, path: Path | str) -> Path:
    path = check_path(path)
    check_room(bench, path)
    return path


def write_monsoon(bench: Workbench, result: Monsoon, path: Path | str, progress: Progress = quiet) -> Path:
    path, provenance = checked_path(bench, path), Provenance.of(bench)
    ending = path.suffix.lower()
    if ending == ".json":
        write_text(path, dumps(document(result) | {"provenance": document(provenance.document())}) + "\n")
    elif ending == ".csv":
        _write_csv(result, path)
    elif ending == ".nc":
        _write_netcdf(result, provenance, path)
    else:
        from .sections.monsoon import monsoon_page

        write_page(monsoon_page(result, provenance), path, progress)
    return path


def _lead(result: Monsoon, method: str) -> int:
    """A dynamical system may start later than the ensemble."""
    return result.lead if method in sentences.METHODS else result.systems[method.removeprefix("system:")]


def _write_csv(result: Monsoon, path: Path) -> None:
    """A row for each method and year. The method's skill goes with it, and the published one's floor."""
    from .spreadsheet import write_rows

    rows, data = [], "synthetic" if result.synthetic else "real"
    for method, score in result.skill.items():
        own = result.years.sel(model=method)
        skill = (
            score.cc and score.cc.value,
            score.rmse,
            result.noise_floor.cc if method == "as_published" else None,
        )
        series = (own[name].values.tolist() for name in _SERIES)
        about = result.index, result.season, _lead(result, method), method
        rows += [[*about, *values, result.normal_mm, *skill, data] for values in zip(*series, strict=True)]
    columns = ["index", "season", "lead", "method", *_SERIES, "normal_mm"]
    write_rows(path, [*columns, "cc", "rmse", "noise_floor_cc", "data"], rows)


def _write_netcdf(result: Monsoon, provenance: Provenance, path: Path) -> None:
    import numpy as np

    from .netcdf import write_dataset

    methods = result.years["model"].values.tolist()
    scores = [(score.cc and score.cc.value, score.rmse) for score in map(result.skill.__getitem__, methods)]
    cc, rmse = np.array(scores, float).T
    dataset = result.years.assign(
        lead=("model", [_lead(result, method) for method in methods]),
        cc=("model", cc),
        rmse=("model", rmse),
        noise_floor_cc=np.array(result.noise_floor.cc, float),
        usage=result.usage,
    ).copy()
    for name, (meaning, units) in _MEANINGS.items():
        dataset[name].attrs = {"long_name": meaning, "units": units}
    dataset.attrs = {
        "Conventions": "CF-1.8",
        "title": "SYNTHETIC: " * result.synthetic + sentences.title(result),
        "history": provenance.signature,
        "comment": " ".join([f"{sentences.subtitle(result)}.", sentences.summary(result), *result.notes]),
        "provenance": json.dumps(document(provenance.document())),
    }
    write_dataset(dataset, path)
