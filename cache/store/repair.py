"""Finds the cached files that the manifest is wrong about, and makes it true again."""

import shutil
from collections import defaultdict
from pathlib import Path

from ..atomic import explaining_writes, sha256, sweep, workspace_lock
from ..errors import MeiyuError, NotShared
from ..progress import Progress, Step
from .commit import settle
from .manifest import DATA_FOLDER, MANIFEST_FILE, Entry, Manifest, NewerFormat
from .writing import recovered

SET_ASIDE = "damaged"


def faults(root: Path, manifest: Manifest, progress: Progress) -> dict[str, str]:
    """For each path that has one: damaged, missing or unreadable."""
    found, done, total = {}, 0, sum(entry.size for entry in manifest.entries)
    for entry in manifest.entries:
        progress(Step("Checking cached files", done, total))
        done += entry.size
        try:
            if sha256(root / entry.path) != entry.sha256:
                found[entry.path] = "damaged"
        except FileNotFoundError:
            found[entry.path] = "missing"
        except PermissionError:
            found[entry.path] = "unreadable"
        except OSError:
            found[entry.path] = "damaged"
    return found


def unlisted(root: Path, manifest: Manifest) -> list[Path]:
    held = {root / entry.path for entry in manifest.entries}
    return sorted(path for path in (root / DATA_FOLDER).glob("*/*/*.nc") if path not in held)


def mend(root: Path, progress: Progress) -> list[str]:
    """Says what it did. Damaged files are set aside, never deleted."""
    # Before the lock too, since taking it would touch a workspace of a newer format.
    _manifest_if_sound(root)
    with workspace_lock(root, "data", progress), explaining_writes(root):
        manifest, kept, done = _manifest_if_sound(root), [], []
        if manifest:
            settle(root)
            found = faults(root, manifest, progress)
            for entry in manifest.entries:
                if found.get(entry.path) in ("damaged", "missing"):
                    _set_aside(root, root / entry.path)
                    done.append(f"Dropped {entry.path}. Add or fetch {entry.contents} again.")
                else:
                    kept.append(entry)
        else:
            _set_aside(root, root / MANIFEST_FILE)
            done.append("Rebuilt the manifest from the cached files.")
        sweep(root)
        taken, refused = _take_back(root, kept, progress)
        done += [f"Took back {entry.path}." for entry in taken if manifest]
        for path in refused:
            _set_aside(root, path)
            name = path.relative_to(root)
            done.append(f"Moved {name} to {SET_ASIDE}/: it is damaged, superseded or not meiyu's.")
        if done:
            Manifest([*kept, *taken]).save(root)
    return done


def _take_back(root: Path, kept: list[Entry], progress: Progress) -> tuple[list[Entry], list[Path]]:
    """The unlisted files that can be used, and those that cannot."""
    shelves, taken, refused = defaultdict[tuple, list[Entry]](list), [], []
    for entry in kept:
        shelves[entry.shelf].append(entry)
    # Newest first: of two files for the same months, the later was to replace the earlier.
    paths = sorted(unlisted(root, Manifest(kept)), key=lambda path: -path.stat().st_mtime_ns)
    for done, path in enumerate(paths):
        progress(Step("Reading unlisted files", done, len(paths)))
        entry = recovered(root, path)
        if entry and not any(map(entry.overlaps, shelves[entry.shelf])):
            shelves[entry.shelf].append(entry)
            taken.append(entry)
        else:
            refused.append(path)
    return taken, refused


def _manifest_if_sound(root: Path) -> Manifest | None:
    try:
        return Manifest.load(root)
    except (NewerFormat, NotShared):
        raise
    except MeiyuError:
        return None


def _set_aside(root: Path, path: Path) -> None:
    if path.exists():
        (root / SET_ASIDE).mkdir(exist_ok=True)
        # A copy where `data` is a link to another disk.
        shutil.move(path, root / SET_ASIDE / path.name)
