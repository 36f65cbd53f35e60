"""Picks the format by a file's ending, and does only the work that the format needs."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...cache.errors import MeiyuError, UsageError
from ...cache.progress import Progress, quiet

if TYPE_CHECKING:
    from ...engine.results.case import Case
    from ...engine.workbench import Workbench
    from .page import Page

ENDINGS = (".html", ".md", ".json", ".csv", ".nc")


def check_path(path: Path | str, endings: Sequence[str] = ENDINGS) -> Path:
    """Refuses now what would otherwise fail only after all the computing."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in endings:
        raise UsageError(f"Cannot tell a format from '{path.name}'. End the name with {', '.join(endings)}.")
    try:
        folder = next(parent for parent in path.absolute().parents if parent.exists())
        if path.is_dir():
            raise MeiyuError(f"Cannot write {path}: it is a folder. Choose another name.")
        # Renaming over it would succeed, whatever its permissions.
        if path.exists() and not os.access(path, os.W_OK):
            raise MeiyuError(f"Cannot write {path}: it is read-only. Choose another name.")
    except OSError as error:
        raise MeiyuError(f"Cannot write {path}: {error.strerror}. Choose another path.") from error
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise MeiyuError(
            f"Cannot write {path}: {folder} is not a folder that you may write in. Choose another."
        )
    return path


def write_page(page: Page, path: Path, progress: Progress = quiet) -> None:
    """Any page, as Markdown if the path ends in .md and else as HTML."""
    if path.suffix.lower() == ".md":
        from .markdown import write_markdown as write
    else:
        from .html import write_html as write
    write(page, path, progress)


def write_report(
    bench: Workbench,
    cases: Sequence[Case],
    path: Path | str,
    progress: Progress = quiet,
    *,
    threshold: str | None = None,
) -> Path:
    """The starts are compared, and the evidence is that for the newest of them."""
    from .provenance import Provenance

    path = check_path(path)
    ending = path.suffix.lower()
    cases = sorted(cases, key=lambda case: case.start or "")
    with bench.pinned():
        check_room(bench, path)
        comparison, provenance = bench.compare(cases, threshold, progress), Provenance.of(bench)
        if ending == ".csv":
            from .spreadsheet import write_csv

            write_csv(comparison.forecasts, path)
        elif ending == ".nc":
            from .netcdf import write_netcdf

            write_netcdf(comparison.forecasts, provenance, path)
        else:
            from .findings import gather, write_json

            findings = gather(bench, comparison, provenance, progress)
            if ending == ".json":
                write_json(findings, path)
            else:
                from .sections import forecast_page

                write_page(forecast_page(findings), path, progress)
    return path


def check_room(bench: Workbench, path: Path) -> None:
    if bench.workspace.owns(path):
        raise MeiyuError(f"{path} is part of the workspace's own store. Write the report somewhere else.")
