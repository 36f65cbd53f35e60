"""Checks the installation and a workspace, and mends what can be mended."""

import importlib.metadata
import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from .atomic import explaining_writes, sha256, sweep, workspace_lock
from .errors import MeiyuError
from .extras import install_command
from .issued import IssuedStore
from .locate import SETTINGS_FILE
from .models import ModelStore
from .progress import Progress, Step, quiet
from .settings import file as settings_file
from .store.commit import JOURNAL, settle
from .store.manifest import DATA_FOLDER, MANIFEST_FILE, Entry, Manifest, NewerFormat
from .store.writing import recovered

_REQUIRED = ("numpy", "scipy", "xarray", "netCDF4", "torch", "textual")
_EXTRAS = {
    "grib": ("eccodes", "GRIB files"),
    "cds": ("ecmwf-datastores-client", "downloads from the Climate Data Store"),
    "cluster": ("dask-jobqueue", "work on a cluster"),
}
_LOW_DISK_BYTES = 2**30
SET_ASIDE = "damaged"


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


def _workspace(root: Path, progress: Progress) -> Iterator[Finding]:
    if not any((root / name).exists() for name in (SETTINGS_FILE, MANIFEST_FILE)):
        yield Finding("error", "workspace", f"{root} is not a workspace.", "Make one with `meiyu init DIR`.")
        return
    try:
        manifest = Manifest.load(root)
    except MeiyuError as error:
        yield Finding("error", "manifest", str(error))
        if isinstance(error, NewerFormat):
            return
        manifest = None
    try:
        settings_file.load(root / SETTINGS_FILE)
        yield Finding("ok", "settings", str(root / SETTINGS_FILE))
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


def _faults(root: Path, manifest: Manifest, progress: Progress) -> dict[str, str]:
    faults, done, total = {}, 0, sum(entry.size for entry in manifest.entries)
    for entry in manifest.entries:
        progress(Step("Checking cached files", done, total))
        done += entry.size
        try:
            if sha256(root / entry.path) != entry.sha256:
                faults[entry.path] = "damaged"
        except FileNotFoundError:
            faults[entry.path] = "missing"
        except PermissionError:
            faults[entry.path] = "unreadable"
        except OSError:
            faults[entry.path] = "damaged"
    return faults


def _unlisted(root: Path, manifest: Manifest) -> list[Path]:
    held = {root / entry.path for entry in manifest.entries}
    return sorted(path for path in (root / DATA_FOLDER).glob("*/*/*.nc") if path not in held)


def _contents(entry: Entry) -> str:
    start = f", start {entry.start}" if entry.start else ""
    return f"{' '.join(entry.variables)} of the {entry.role} source {entry.source}{start}"


def _data(root: Path, manifest: Manifest, progress: Progress) -> Iterator[Finding]:
    faults = _faults(root, manifest, progress)
    # Another process may have replaced a file while they were being checked.
    current = Manifest.load(root)
    faulty = [entry for entry in current.entries if entry.path in faults]
    for entry in faulty:
        advice = (
            f"Restore it from a backup. Or run `meiyu doctor --repair`, then add or fetch {_contents(entry)}"
            " again."
        )
        if faults[entry.path] == "unreadable":
            advice = "Ask its owner to let you read it: `chmod -R g+rX` on the workspace."
        yield Finding("error", "data", f"{entry.path} is {faults[entry.path]}.", advice)
    if not faulty:
        size = sum(entry.size for entry in manifest.entries)
        yield Finding(
            "ok", "data", f"{len(manifest.entries)} files, {size / 1e6:,.1f} MB: every hash matches."
        )
    if (strays := _unlisted(root, current)) and not (root / JOURNAL).exists():
        message = (
            f"{len(strays)} files are not in the manifest and are not used, such as"
            f" {strays[0].relative_to(root)}."
        )
        yield Finding(
            "warning", "data", message, "`meiyu doctor --repair` takes back those that meiyu wrote."
        )


def repair(root: Path, progress: Progress = quiet) -> list[str]:
    """Makes the manifest true again, and says what it did. Damaged files are set aside, never deleted."""
    root, done = Path(root), []
    if not any((root / name).exists() for name in (SETTINGS_FILE, MANIFEST_FILE)):
        raise MeiyuError(f"{root} is not a workspace, so there is nothing to repair.")
    _readable_manifest(root)
    with workspace_lock(root, "data", progress), explaining_writes(root):
        manifest = _readable_manifest(root)
        if manifest:
            settle(root)
        else:
            _set_aside(root, MANIFEST_FILE)
            done.append("Rebuilt the manifest from the cached files.")
        sweep(root)
        faults = _faults(root, manifest or Manifest(), progress)
        kept = []
        for entry in manifest.entries if manifest else []:
            if faults.get(entry.path) in ("damaged", "missing"):
                _set_aside(root, entry.path)
                done.append(f"Dropped {entry.path}. Add or fetch {_contents(entry)} again.")
            else:
                kept.append(entry)
        # Newest first: of two files for the same months, the later was to replace the earlier.
        for path in sorted(_unlisted(root, Manifest(kept)), key=lambda path: -path.stat().st_mtime_ns):
            entry = recovered(root, path)
            if entry and not any(entry.overlaps(other) for other in kept):
                kept.append(entry)
                done += [f"Took back {entry.path}."] if manifest else []
            else:
                _set_aside(root, str(path.relative_to(root)))
                done.append(
                    f"Moved {path.relative_to(root)} to {SET_ASIDE}/: it is damaged, superseded or not"
                    " meiyu's."
                )
        if done:
            Manifest(kept).save(root)
    return done


def _readable_manifest(root: Path) -> Manifest | None:
    try:
        return Manifest.load(root)
    except MeiyuError as error:
        if isinstance(error, NewerFormat) or isinstance(error.__cause__, PermissionError):
            raise
        return None


def _set_aside(root: Path, path: str) -> None:
    if (root / path).exists():
        (root / SET_ASIDE).mkdir(exist_ok=True)
        (root / path).replace(root / SET_ASIDE / Path(path).name)
