"""The data, model and settings behind a report."""

from datetime import UTC, datetime
from importlib.metadata import version
from typing import NamedTuple, Self

from ...cache.settings import Settings
from ...engine.results.status import Status
from ...engine.workbench import Workbench


class Provenance(NamedTuple):
    version: str
    made_at: str
    status: Status
    settings: Settings
    data_hash: str
    """Of every cached file's own hash."""

    @classmethod
    def of(cls, bench: Workbench) -> Self:
        workspace, now = bench.workspace, datetime.now(UTC).isoformat(timespec="seconds")
        return cls(version("meiyu"), now, bench.status(), workspace.settings, workspace.fingerprint())

    @property
    def signature(self) -> str:
        return f"Made by meiyu {self.version} on {self.made_at[:10]} at {self.made_at[11:16]} UTC."

    def document(self) -> dict[str, object]:
        return {
            "meiyu": self.version,
            "made_at": self.made_at,
            "synthetic": self.status.synthetic,
            "data": self.status.cached,
            "data_hash": self.data_hash,
            "model": self.status.training,
            "settings": self.settings.model_dump(mode="json"),
        }
