"""How the workbench follows a workspace that others change, and remembers what it has computed."""

from __future__ import annotations

import inspect
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from ...cache.errors import Cancelled, MeiyuError
from ...cache.progress import Progress, quiet
from ...cache.workers import spread
from ...cache.workspace import Workspace
from ..results.base import Result
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge

P = ParamSpec("P")
T = TypeVar("T")
M = TypeVar("M", bound="Memory")
R = TypeVar("R", bound=Result)


class Memory:
    """Each call borrows a snapshot, so that threads never wait, and leaves it warm for the next."""

    def __init__(self, path: str | Path) -> None:
        first = Snapshot(Path(path).expanduser().absolute())
        self.root = first.workspace.root
        self._idle = deque([first], maxlen=4)
        self._thread = threading.local()
        self._seen = first, first.issued()

    @property
    def _held(self) -> Snapshot | None:
        return getattr(self._thread, "snapshot", None)

    @property
    def workspace(self) -> Workspace:
        """As it is now, or as it was when the current `pinned` block began."""
        return self._held.workspace if self._held else Workspace.open(self.root)

    def changed(self) -> bool:
        """Whether the data, settings, model or issued forecasts have changed since this was last asked."""
        snapshot, issued = self._seen
        if not snapshot.outdated() and snapshot.issued() == issued:
            return False
        snapshot = Snapshot(self.root)
        self._seen = snapshot, snapshot.issued()
        return True

    @contextmanager
    def pinned(self) -> Iterator[Snapshot]:
        """Within the block, this thread's calls all see one state of the workspace."""
        if held := self._held:
            yield held
            return
        snapshot = self._thread.snapshot = self._borrow()
        try:
            yield snapshot
        finally:
            self._thread.snapshot = None
            self._idle.append(snapshot)

    def _borrow(self) -> Snapshot:
        with suppress(IndexError):
            while (snapshot := self._idle.pop()).outdated():
                pass
            return snapshot
        return Snapshot(self.root)

    def _bridge(self, progress: Progress = quiet) -> Bridge:
        bridge = self._thread.snapshot.bridge
        bridge.progress = progress
        return bridge

    def cluster(self, where: str, progress: Progress = quiet) -> AbstractContextManager[None]:
        """Within the block this thread's imports, folds, cases and monsoon hindcasts run on a Dask cluster.

        `where` is slurm, pbs, a scheduler's address or its scheduler file.
        """
        from ..cluster import cluster

        return cluster(self.workspace, where, progress)

    def each(self, calls: Sequence[tuple], progress: Progress = quiet) -> list[Any]:
        """`attempt` for each (method's name, *arguments); side by side where a cluster is in use."""
        with self.pinned() as snapshot:
            return list(spread(partial(_call, self, snapshot.state), calls, lambda _, step: progress(step)))

    def __reduce__(self) -> tuple:
        return type(self), (self.root,)

    @staticmethod
    def attempt(call: Callable[..., T], *arguments: Any) -> T | MeiyuError:
        """The call's result, or the refusal that it raised. A cancellation still stops the caller."""
        try:
            return call(*arguments)
        except Cancelled:
            raise
        except MeiyuError as error:
            return error


def _call(memory: Memory, state: str, call: tuple, progress: Progress) -> Any:
    name, *arguments = call
    with memory.pinned() as snapshot:
        if snapshot.state != state:
            raise MeiyuError("Another process has changed the workspace meanwhile. Run it again.")
        return memory.attempt(partial(getattr(memory, name), progress=progress), *arguments)


def pinned(method: Callable[Concatenate[M, P], T]) -> Callable[Concatenate[M, P], T]:
    """Runs the method on one state of the workspace, and once more if that state was swept from under it."""

    @wraps(method)
    def run(self: M, *args: P.args, **kwargs: P.kwargs) -> T:
        nested = self._held is not None
        with self.pinned() as snapshot:
            try:
                return method(self, *args, **kwargs)
            except MeiyuError as error:
                if nested or isinstance(error, Cancelled) or not snapshot.outdated():
                    raise
        with self.pinned():
            return method(self, *args, **kwargs)

    return run


def remembered(method: Callable[Concatenate[M, P], R]) -> Callable[Concatenate[M, P], R]:
    """As `pinned`, and saves the result under that state and every argument but `progress`."""
    signature = inspect.signature(method)

    @wraps(method)
    def run(self: M, *args: P.args, **kwargs: P.kwargs) -> R:
        bound = signature.bind(self, *args, **kwargs)
        bound.apply_defaults()
        question = [value for name, value in bound.arguments.items() if name not in ("self", "progress")]
        with self.pinned() as snapshot:
            return snapshot.recall([method.__name__, *question], lambda: method(self, *args, **kwargs))

    return pinned(run)
