"""A workspace at one moment, with the results that were saved for exactly that state."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ...cache.errors import MeiyuError
from ...cache.workspace import Workspace
from ..regions.polygons import file_stamp
from ..results.base import Result
from ..version import code_version

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge

R = TypeVar("R", bound=Result)


class Snapshot:
    """For one thread at a time."""

    def __init__(self, root: Path) -> None:
        self.workspace = Workspace.open(root)
        self._stamp = self._read_stamp()

    def outdated(self) -> bool:
        return self.workspace.changed() or self._stamp != self._read_stamp()

    def issued(self) -> list[Path]:
        return self.workspace.issued.files()

    @cached_property
    def bridge(self) -> Bridge:
        from ..bridge.bridge import Bridge

        bridge = Bridge(self.workspace)
        if bridge.training.model_id != self._model:
            raise MeiyuError("Another process has trained a new model meanwhile. Run it again.")
        return bridge

    def recall(self, question: list[Any], compute: Callable[[], R]) -> R:
        """The saved answer to the question, or else a new one, which is then saved."""
        from .saved import dump, load

        key = _digest(json.dumps([self.state, question], default=repr).encode())
        if saved := self.workspace.results.get(key):
            return cast(R, load(*saved))
        result = compute()
        # Data or a model that arrived meanwhile may have gone into the result, so it has no true key.
        if not self.outdated():
            self.workspace.results.put(key, *dump(result))
        return result

    @cached_property
    def _model(self) -> str | None:
        return self.workspace.models.current()

    @cached_property
    def state(self) -> str:
        """A hash of everything that a result depends on."""
        workspace, model = self.workspace, self._model
        shapes = [_digest(file.read_bytes()) if file.is_file() else None for file in self._shape_files()]
        parts = [
            code_version(),
            workspace.settings.model_dump_json(),
            workspace.fingerprint(),
            model and workspace.models.card(model),
            shapes,
        ]
        return _digest(json.dumps(parts).encode())

    def _shape_files(self) -> list[Path]:
        specs = self.workspace.settings.regions.values()
        return sorted({self.workspace.root / spec.geojson for spec in specs if spec.geojson})

    def _read_stamp(self) -> list[Any]:
        """What the workspace does not report: edits to GeoJSON files, and changes made through itself."""
        return [self.workspace.settings, self.workspace.fingerprint(), *map(file_stamp, self._shape_files())]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
