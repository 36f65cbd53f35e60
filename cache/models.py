"""Trained models: safetensors files with a JSON card beside them."""

import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from . import tensors
from .atomic import explaining_writes, json_sha256, sha256, sweep, workspace_lock, write_text, writing
from .errors import MeiyuError, NotShared, Obstacle
from .progress import Progress, quiet

Arrays = dict[str, np.ndarray]
# Nothing else under `models` is ever removed: it may be somebody's backup.
_OURS = re.compile(r"[0-9a-f]{12}(\.again|\.draft|\.old)?")


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise ValueError(f"'{name}' cannot name a file")
    return name


class _Stored(NamedTuple):
    folder: Path
    card: dict
    parts: dict[str, str]
    """Each one's SHA-256."""


class ModelStore:
    """`current.json` names the folder in use, so one rename switches every reader to a new model."""

    def __init__(self, root: Path) -> None:
        self.folder = root / "models"
        self.pointer = self.folder / "current.json"
        self._seen: dict[str, _Stored] = {}

    def in_use(self) -> Path | None:
        """The folder of the current model."""
        try:
            if not self.pointer.exists():
                return None
            pointer = self._json(self.pointer)
            return self.folder / _plain(pointer.get("folder") or pointer["id"])
        except PermissionError as error:
            raise NotShared(self.folder) from error
        except (ValueError, LookupError, TypeError) as error:
            raise self._unreadable(self.pointer) from error

    def current(self) -> str | None:
        folder = self.in_use()
        return folder and folder.name.removesuffix(".again")

    def card(self, model: str) -> dict:
        """Arrays that are read after it are this card's, or are refused: never those of a later training."""
        self._seen[model] = self._stored(model)
        return self._seen[model].card

    def arrays(self, model: str, part: str) -> Arrays:
        stored = self._seen.get(model) or self._stored(model)
        path = stored.folder / f"{_plain(part)}.safetensors"
        with self._reading(path, stored):
            _match(sha256(path), stored.parts[part])
            return safetensors.numpy.load_file(path)

    def verify(self, model: str) -> None:
        stored = self._stored(model)
        for part, digest in stored.parts.items():
            path = stored.folder / f"{part}.safetensors"
            with self._reading(path, stored):
                _match(sha256(path), digest)

    def _stored(self, model: str) -> _Stored:
        folder = self.in_use()
        if folder is None or folder.name.removesuffix(".again") != model:
            raise _superseded()
        path = folder / "card.json"
        document = self._json(path)
        with self._reading(path):
            _match(json_sha256(document["card"], document["parts"]), document["sha256"])
        return _Stored(folder, document["card"], document["parts"])

    def _json(self, path: Path) -> dict[str, Any]:
        with self._reading(path):
            return dict(json.loads(path.read_bytes()))

    @contextmanager
    def _reading(self, path: Path, stored: _Stored | None = None) -> Iterator[None]:
        try:
            yield
        except PermissionError as error:
            raise NotShared(path) from error
        except (OSError, ValueError, LookupError, TypeError) as error:
            if path != self.pointer and self.in_use() != path.parent:
                raise _superseded() from error
            if stored and stored != self._stored(self.current() or ""):
                raise _superseded() from error
            raise self._unreadable(path) from error

    def _unreadable(self, path: Path) -> Obstacle:
        return Obstacle(
            f"The model file {path} is {'damaged' if path.exists() else 'missing'}. Restore it from a backup,"
            " or run `meiyu train` again."
        )

    @contextmanager
    def draft(self, model: str, progress: Progress = quiet) -> Iterator["Draft"]:
        """A model in the making. What was put in it survives a kill, so training can resume."""
        with workspace_lock(self.folder.parent, "train", progress):
            folder, target = self.folder / f"{_plain(model)}.draft", self.folder / model
            with explaining_writes(folder):
                self.folder.mkdir(exist_ok=True)
                # With a damaged pointer nobody knows which model is in use, so all stay for now.
                with suppress(MeiyuError):
                    # The same ID again may round otherwise, so it goes beside the model in use.
                    if (used := self.in_use()) == target:
                        target = self.folder / f"{model}.again"
                    # Training that was stopped between its last two renames is finished but not in use.
                    if target.exists() and not folder.exists():
                        target.rename(folder)
                    _keep_only(self.folder, used, folder)
                folder.mkdir(exist_ok=True)
                sweep(folder)
            yield Draft(folder, target, self.pointer)
            self._seen.clear()


class Draft:
    def __init__(self, folder: Path, target: Path, pointer: Path) -> None:
        self._folder, self._target, self._pointer = folder, target, pointer

    def _path(self, part: str) -> Path:
        return self._folder / f"{_plain(part)}.safetensors"

    def has(self, part: str) -> bool:
        """A damaged part counts as absent, and is made again."""
        try:
            self.get(part)
        except MeiyuError:
            return False
        return True

    def put(self, part: str, arrays: Arrays, info: dict | None = None) -> None:
        with writing(self._path(part)) as temporary:
            temporary.write_bytes(tensors.encode(json.dumps(info or {}), arrays))

    def get(self, part: str) -> tuple[Arrays, dict]:
        try:
            text, arrays = tensors.decode(self._path(part).read_bytes())
        except (OSError, ValueError) as error:
            raise MeiyuError(f"{self._path(part)} is damaged. Run `meiyu train` again.") from error
        return arrays, json.loads(text)

    def drop(self, part: str) -> None:
        self._path(part).unlink(missing_ok=True)

    def publish(self, card: dict) -> None:
        """Makes this the current model, and removes earlier ones."""
        target = self._target
        parts = {path.stem: sha256(path) for path in sorted(self._folder.glob("*.safetensors"))}
        if damaged := [part for part in parts if not self.has(part)]:
            _retire(self._folder)
            raise MeiyuError(f"{self._path(damaged[0])} was damaged in training. Run `meiyu train` again.")
        card = json.loads(json.dumps(card))
        document = {"card": card, "parts": parts, "sha256": json_sha256(card, parts)}
        write_text(self._folder / "card.json", json.dumps(document, indent=1))
        with explaining_writes(target):
            if target.exists():
                _retire(target)
            self._folder.rename(target)
            write_text(self._pointer, json.dumps({"id": self._folder.stem, "folder": target.name}))
            _keep_only(target.parent, target)


def _match(found: str, expected: str) -> None:
    if found != expected:
        raise ValueError("the hash differs")


def _superseded() -> MeiyuError:
    return MeiyuError("Another process has trained a new model meanwhile. Run it again.")


def _keep_only(models: Path, *kept: Path | None) -> None:
    """Removes the other models and drafts, and what killed processes left."""
    sweep(models)
    for other in list(models.iterdir()):
        if other not in kept and _OURS.fullmatch(other.name):
            shutil.rmtree(_retire(other), ignore_errors=True)


def _retire(folder: Path) -> Path:
    """One rename, so that a folder which a kill leaves half deleted cannot pass for a model or a draft."""
    return folder.rename(folder.with_name(f"{secrets.token_hex(6)}.old"))
