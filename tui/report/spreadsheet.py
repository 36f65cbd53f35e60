"""Forecasts as one CSV table, with a row for each region and each point of each start."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from pathlib import Path

from ...cache.atomic import writing
from ...engine.results.forecast import Forecast
from ..drawing.look import safe
from .quantities import QUANTITIES

# An apostrophe keeps text from being run. Some locales split cells at semicolons, or obey wide signs.
_FORMULA = re.compile(r'(^|[;\n][\s"]*)(?=[-=+@＝＋－＠])')


@lru_cache(maxsize=64)
def _text(text: str) -> str:
    return _FORMULA.sub(r"\1'", safe(text).strip())


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.7g}" if math.isfinite(value) else ""
    return _text(value) if isinstance(value, str) else value


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    # Without the byte-order mark, Excel misreads Chinese names.
    with writing(path) as temporary, temporary.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(map(_cell, row) for row in chain([columns], rows))


def _rows(forecast: Forecast, names: list[str]) -> Iterator[list[object]]:
    case, origin, points = forecast.case, forecast.origin, forecast.points
    about = [
        case.start,
        case.season,
        case.year,
        " ".join(origin.systems) or "reanalysis",
        case.model,
        origin.model_id,
        origin.sample,
        "synthetic" if origin.synthetic else "real",
        *([f"over {forecast.threshold}"] if forecast.threshold else []),
    ]
    for name, region in forecast.regions.items():
        yield ["region", name, name, None, None, *(getattr(region, key) for key in names), *about]
    columns = [points[key].values.tolist() for key in ("point", "label", "lat", "lon", *names)]
    for values in zip(*columns, strict=True):
        yield ["point", *values, *about]


def write_csv(forecasts: list[Forecast], path: Path) -> None:
    names = [name for name in QUANTITIES if name in forecasts[0].points]
    about = ["start", "season", "year", "driven_by", "model", "model_id", "sample", "data"]
    about += ["threshold"] * ("p_exceed" in names)
    rows = (row for forecast in forecasts for row in _rows(forecast, names))
    write_rows(path, ["kind", "id", "name", "lat", "lon", *names, *about], rows)
