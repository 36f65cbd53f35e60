"""What `fetch` remembers between runs: its jobs at the service, and the NOAA files that it keeps current."""

import json
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ..atomic import explaining_writes, sweep, write_text

FOLDER = "downloads"
_FILE = "journal.json"
# The service has dropped its results by then.
_JOB_LIFE = 30 * 86400


class Job(BaseModel):
    asked: float
    """When, in seconds since 1970."""
    refresh: bool = False
    id: str | None = None
    """None until the service answers. The job may exist all the same."""
    size: int | None = None
    """Of its result, once that is ready."""
    state: Literal["open", "delivered", "failed"] = "open"
    reason: str = ""


class _Record(BaseModel):
    jobs: dict[str, Job] = {}
    links: dict[str, str] = {}


class Journal:
    def __init__(self, root: Path) -> None:
        self.folder = root / FOLDER
        try:
            record = _Record.model_validate_json((self.folder / _FILE).read_bytes())
        except (OSError, ValidationError):
            record = _Record()  # Jobs are then asked for again, and NOAA's data count as the user's own.
        self.jobs = {name: job for name, job in record.jobs.items() if time.time() - job.asked < _JOB_LIFE}
        self._links = record.links

    def save(self) -> None:
        record = _Record(jobs=self.jobs, links=self._links)
        write_text(self.folder / _FILE, json.dumps(record.model_dump(), indent=1))

    def stamp(self, source: str, variable: str) -> str | None:
        """The Last-Modified, perhaps empty, of the file that `fetch` took it from; None if it never did."""
        return self._links.get(f"{source}/{variable}")

    def set_stamp(self, source: str, variables: Iterable[str], modified: str) -> None:
        self._links |= {f"{source}/{variable}": modified for variable in variables}
        self.save()

    def file_of(self, name: str) -> Path:
        return self.folder / f"{name}.grib"

    def forget(self, names: Iterable[str]) -> None:
        with explaining_writes(self.folder):
            for name in names:
                self.file_of(name).unlink(missing_ok=True)
                self.jobs.pop(name, None)
        self.save()

    def tidy(self) -> None:
        """Removes what no open job will resume."""
        sweep(self.folder)
        resumable = {name for name, job in self.jobs.items() if job.state == "open"}
        with explaining_writes(self.folder):
            for path in self.folder.glob("*.grib"):
                if path.stem not in resumable:
                    path.unlink()
