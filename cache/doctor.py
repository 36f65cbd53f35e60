"""Checks the installation and a workspace, and mends what can be mended."""

import importlib.metadata
import json
import os
import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .errors import MeiyuError
from .extras import install_command
from .issued import IssuedStore
from .locate import SETTINGS_FILE
from .models import ModelStore
from .progress import Progress, quiet
from .settings import file as settings_file
from .store.commit import JOURNAL
from .store.manifest import MANIFEST_FILE, Manifest, NewerFormat
from .store.repair import faults, mend, unlisted

_REQUIRED = ("numpy", "scipy", "xarray", "netCDF4", "torch", "textual")
_EXTRAS = {
    "grib": ("eccodes", "GRIB files"),
    "cds": ("ecmwf-datastores-client", "downloads from the Climate Data Store"),
    "cluster": ("dask-jobqueue", "work on a cluster"),
}
_LOW_DISK_BYTES = 2**30


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "error"]
    subject: str
    message: str
    advice: str = ""


def examine(root: Path | None, progress: Progress = quiet) -> list[Finding]:
    """Changes nothing, and works on a workspace that does not open."""
    return [*_installation(), *(_workspace(Path(root), progress) if root else [])]


def _version(package: str) -> str | None:
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return None


def _installation() -> Iterator[Finding]:
    versions = {package: _version(package) for package in _REQUIRED}
    if absent := [package for package, version in versions.items() if version is None]:
        yield Finding("error", "installation", f"{', '.join(absent)} not installed.", "Install meiyu again.")
    else:
        listed = ", ".join(f"{package} {version}" for package, version in versions.items())
        yield Finding(
            "ok", "installation", f"meiyu {_version('meiyu')}, Python {platform.python_version()}, {listed}"
        )
    for extra, (package, purpose) in _EXTRAS.items():
        if version := _version(package):
            yield Finding("ok", f"extra {extra}", f"{package} {version}")
        else:
            yield Finding("warning", f"extra {extra}", f"Needed only for {purpose}.", install_command(extra))


def _is_workspace(root: Path) -> bool:
    """Even one that has lost its settings or its manifest."""
    return any(os.access(root / name, os.F_OK) for name in (SETTINGS_FILE, MANIFEST_FILE))


def _workspace(root: Path, progress: Progress) -> Iterator[Finding]:
    if not _is_workspace(root):
        yield Finding(
            "error",
            "workspace",
            f"{root} is not a workspace that you can read.",
            "Make one with `meiyu init DIR`.",
        )
        return
    try:
        manifest = Manifest.load(root)
    except MeiyuError as error:
        yield Finding("error", "manifest", str(error))
        if isinstance(error, NewerFormat):
            return
        manifest = None
    try:
        regions = settings_file.load(root / SETTINGS_FILE).regions.values()
        yield Finding("ok", "settings", str(root / SETTINGS_FILE))
        yield from _shapes({root / region.geojson for region in regions if region.geojson})
    except MeiyuError as error:
        afresh = (
            "Or move it away and run `meiyu init` on this folder with the same options: the data are kept."
        )
        yield Finding("error", "settings", str(error), afresh)
    if manifest:
        yield from _data(root, manifest, progress)
    models = ModelStore(root)
    try:
        if model := models.current():
            models.verify(model)
        yield Finding("ok", "model", f"{model} is intact." if model else "None is trained yet.")
    except MeiyuError as error:
        yield Finding("error", "model", str(error))
    yield from _issued(IssuedStore(root))
    if (free := shutil.disk_usage(root).free) < _LOW_DISK_BYTES:
        yield Finding(
            "warning", "disk", f"Only {free / 1e6:.0f} MB are free.", "Free some space before adding data."
        )


def _shapes(files: set[Path]) -> Iterator[Finding]:
    for file in sorted(files):
        try:
            json.loads(file.read_bytes())
        except (OSError, ValueError, RecursionError):
            advice = f"Restore it, or take its regions out of {SETTINGS_FILE}."
            yield Finding("error", "regions", f"{file} cannot be read as GeoJSON.", advice)


def _issued(store: IssuedStore) -> Iterator[Finding]:
    try:
        lost = store.lost()
    except MeiyuError as error:
        yield Finding("error", "issued", str(error))
        lost = []
    for path in lost:
        message = f"{path.name} is gone, so the track record lacks it."
        yield Finding("warning", "issued", message, "Restore it from a backup.")
    intact = 0
    for path in store.files():
        try:
            store.load(path)
            intact += 1
        except MeiyuError as error:
            yield Finding("error", "issued", str(error))
    if intact:
        yield Finding("ok", "issued", f"{intact} intact.")


def _data(root: Path, manifest: Manifest, progress: Progress) -> Iterator[Finding]:
    found = faults(root, manifest, progress)
    # Another process may have replaced a file while they were being checked.
    current = Manifest.load(root)
    faulty = [entry for entry in current.entries if entry.path in found]
    for entry in faulty:
        advice = (
            f"Restore it from a backup. Or run `meiyu doctor --repair`, then add or fetch {entry.contents}"
            " again."
        )
        if found[entry.path] == "unreadable":
            advice = "Ask its owner to let you read it: `chmod -R g+rX` on the workspace."
        yield Finding("error", "data", f"{entry.path} is {found[entry.path]}.", advice)
    if not faulty:
        size = sum(entry.size for entry in manifest.entries)
        yield Finding(
            "ok", "data", f"{len(manifest.entries)} files, {size / 1e6:,.1f} MB: every hash matches."
        )
    if (strays := unlisted(root, current)) and not (root / JOURNAL).exists():
        message = (
            f"{len(strays)} files are not in the manifest and are not used, such as"
            f" {strays[0].relative_to(root)}."
        )
        yield Finding(
            "warning", "data", message, "`meiyu doctor --repair` takes back those that meiyu wrote."
        )


def repair(root: Path, progress: Progress = quiet) -> list[str]:
    """Makes the manifest true again, and says what it did."""
    if not _is_workspace(root := Path(root)):
        raise MeiyuError(f"{root} is not a workspace, so there is nothing to repair.")
    return mend(root, progress)
