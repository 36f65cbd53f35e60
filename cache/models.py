"""Trained models: safetensors files with a JSON card beside them."""

import hashlib
import json
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from . import tensors
from .atomic import explaining_writes, sha256, sweep, workspace_lock, write_text, writing
from .errors import MeiyuError, NotShared
from .progress import Progress, quiet

Arrays = dict[str, np.ndarray]
_RETRAIN = "Restore it from a backup, or run `meiyu train` again."


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]*", name):
        raise ValueError(f"'{name}' cannot name a file")
    return name


class ModelStore:
    """`current.json` names the model in use, so one rename switches every reader to a new one."""

    def __init__(self, root: Path) -> None:
        self.folder = root / "models"
        self.pointer = self.folder / "current.json"

    def _json(self, path: Path, *keys: str) -> list[Any]:
        try:
            document = json.loads(path.read_bytes())
            return [document[key] for key in keys]
        except PermissionError as error:
            raise NotShared(path) from error
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise self._unreadable(path) from error

    def _unreadable(self, path: Path) -> MeiyuError:
        if path != self.pointer and self.current() != path.parent.name:
            return MeiyuError("Another process has trained a new model meanwhile. Run it again.")
        return MeiyuError(f"The model file {path} is {'damaged' if path.exists() else 'missing'}. {_RETRAIN}")

    def current(self) -> str | None:
        try:
            return _plain(*self._json(self.pointer, "id")) if self.pointer.exists() else None
        except PermissionError as error:
            raise NotShared(self.folder) from error
        except (ValueError, TypeError) as error:
            raise self._unreadable(self.pointer) from error

    def _document(self, model: str) -> tuple[dict, dict[str, str]]:
        path = self.folder / model / "card.json"
        card, parts, digest = self._json(path, "card", "parts", "sha256")
        if digest != _digest(card, parts):
            raise self._unreadable(path)
        return card, parts

    def card(self, model: str) -> dict:
        return self._document(model)[0]

    def arrays(self, model: str, part: str) -> Arrays:
        path = self.folder / model / f"{_plain(part)}.safetensors"
        expected = self._document(model)[1].get(part)
        try:
            content = path.read_bytes()
        except PermissionError as error:
            raise NotShared(path) from error
        except OSError as error:
            raise self._unreadable(path) from error
        if hashlib.sha256(content).hexdigest() != expected:
            raise self._unreadable(path)
        return tensors.decode(content)[1]

    def verify(self, model: str) -> None:
        for part in self._document(model)[1]:
            self.arrays(model, part)

    @contextmanager
    def draft(self, model: str, progress: Progress = quiet) -> Iterator["Draft"]:
        """A model in the making. What was put in it survives a kill, so training can resume."""
        with workspace_lock(self.folder.parent, "train", progress):
            folder = self.folder / f"{_plain(model)}.draft"
            with explaining_writes(folder):
                self.folder.mkdir(exist_ok=True)
                # With a damaged pointer nobody knows which model is in use, so all stay for now.
                with suppress(MeiyuError):
                    current = self.current()
                    # Training that was stopped between its last two renames is finished but not in use.
                    if current != model and (self.folder / model).exists() and not folder.exists():
                        (self.folder / model).rename(folder)
                    self.keep_only(current, folder.name)
                folder.mkdir(exist_ok=True)
                sweep(folder)
            yield Draft(self, model, folder)

    def keep_only(self, *names: str | None) -> None:
        """Removes the other models and drafts, and what killed processes left."""
        sweep(self.folder)
        for other in list(self.folder.iterdir()):
            if other.name not in names and (other.suffix == ".draft" or (other / "card.json").exists()):
                _retire(other)
        for retired in self.folder.glob("*.old"):
            shutil.rmtree(retired, ignore_errors=True)


def _retire(folder: Path) -> None:
    """One rename, so that a folder which a kill leaves half deleted cannot pass for a model or a draft."""
    folder.rename(folder.with_name(f"{secrets.token_hex(6)}.old"))


class Draft:
    def __init__(self, store: ModelStore, model: str, folder: Path) -> None:
        self._store, self._model, self._folder = store, model, folder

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
        store = self._store
        target = store.folder / self._model
        parts = {path.stem: sha256(path) for path in sorted(self._folder.glob("*.safetensors"))}
        if damaged := [part for part in parts if not self.has(part)]:
            _retire(self._folder)
            raise MeiyuError(f"{self._path(damaged[0])} was damaged in training. Run `meiyu train` again.")
        card = json.loads(json.dumps(card))
        document = {"card": card, "parts": parts, "sha256": _digest(card, parts)}
        write_text(self._folder / "card.json", json.dumps(document, indent=1))
        with explaining_writes(target):
            if target.exists() and _holds(target, parts):
                (self._folder / "card.json").replace(target / "card.json")
            else:
                # The same ID again, but damaged or rounded otherwise.
                if target.exists():
                    _retire(target)
                self._folder.rename(target)
            write_text(store.pointer, json.dumps({"id": self._model}))
            store.keep_only(self._model)


def _holds(folder: Path, parts: dict[str, str]) -> bool:
    try:
        return all(sha256(folder / f"{part}.safetensors") == digest for part, digest in parts.items())
    except OSError:
        return False


def _digest(card: dict, parts: dict[str, str]) -> str:
    return hashlib.sha256(json.dumps([card, parts], sort_keys=True).encode()).hexdigest()
