"""A workspace at one moment, with the results that were saved for exactly that state."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast

from ...cache.errors import MeiyuError
from ...cache.workspace import Workspace
from ..regions.polygons import file_stamp
from ..results.base import Result
from ..version import key_of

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

        key = key_of(self.state, question)
        if saved := self.workspace.results.get(key):
            return cast(R, load(*saved))
        saved = dump(compute())
        # Data or a model that arrived meanwhile may have gone into the result, so it has no true key.
        if not self.outdated():
            self.workspace.results.put(key, *saved)
        # Loaded again, so that a caller who edits its arrays edits none that the bridge keeps.
        return cast(R, load(*saved))

    @cached_property
    def _model(self) -> str | None:
        return self.workspace.models.current()

    @cached_property
    def state(self) -> str:
        """A hash of everything that a result depends on."""
        workspace, model = self.workspace, self._model
        shapes = [file.is_file() and sha256(file.read_bytes()).hexdigest() for file in self._shape_files()]
        card = model and workspace.models.card(model)
        return key_of(workspace.settings.model_dump_json(), workspace.fingerprint(), card, shapes)

    def _shape_files(self) -> list[Path]:
        specs = self.workspace.settings.regions.values()
        return sorted({self.workspace.root / spec.geojson for spec in specs if spec.geojson})

    def _read_stamp(self) -> list[Any]:
        """What the workspace does not report: edits to GeoJSON files, and changes made through itself."""
        return [self.workspace.settings, self.workspace.fingerprint(), *map(file_stamp, self._shape_files())]
