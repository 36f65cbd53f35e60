"""Changing what the store holds, so that a kill at any moment leaves the old state or the new."""

import json
import shutil
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

from ..atomic import explaining_writes, flush, write_text
from .manifest import Entry, Manifest, is_data_path

# Lists the files that are coming or going. Only those are ever deleted, so a manifest that was restored
# from an old backup costs no data.
JOURNAL = ".journal.json"


def commit(root: Path, manifest: Manifest, made: Mapping[Path, Entry], retired: Collection[Entry]) -> None:
    """Moves finished files in and retires others. The caller holds the data lock."""
    moving = {entry.path for entry in (*made.values(), *retired)}
    held = {entry.path for entry in manifest.entries}
    write_text(root / JOURNAL, json.dumps(sorted(moving)))
    try:
        for file, entry in made.items():
            target = root / entry.path
            with explaining_writes(target):
                if entry.path not in held:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    # A copy where `data` is a link to another disk. The journal covers a half-made one.
                    shutil.move(file, target)
                    flush(target)
        staying = [entry for entry in manifest.entries if entry.path not in moving]
        Manifest([*staying, *made.values()]).save(root)
    finally:
        settle(root)


def settle(root: Path) -> None:
    """Finishes or undoes a change, whichever the manifest says. The caller holds the data lock."""
    journal = root / JOURNAL
    if not journal.exists():
        return
    held = {entry.path for entry in Manifest.load(root).entries}
    with explaining_writes(journal), suppress(ValueError):
        for path in json.loads(journal.read_bytes()):
            if is_data_path(path) and path not in held:
                (root / path).unlink(missing_ok=True)
                with suppress(OSError):
                    for folder in Path(path).parents[:3]:
                        (root / folder).rmdir()
    journal.unlink()
