"""Builds the demo's workspace, carrying on from wherever an earlier build stopped."""

import shutil
from pathlib import Path

from ...cache.atomic import explaining_writes, locked
from ...cache.errors import MeiyuError, UsageError
from ...cache.progress import Progress, Step, quiet
from ...cache.workspace import Workspace
from .sizes import SIZES

_MARKS = ".demo"
"""Begins the name of a folder with an empty file for each finished step, which also tells a demo from
a user's own folder."""


def _claim(root: Path, recipe: str) -> Path:
    marks = root / f"{_MARKS}-{recipe}"
    if not marks.is_dir() and root.exists() and (not root.is_dir() or any(root.iterdir())):
        holds = "another size of the demo" if any(root.glob(f"{_MARKS}-*")) else "something else"
        raise MeiyuError(f"{root} already holds {holds}. Give the demo a new or empty folder.")
    marks.mkdir(parents=True, exist_ok=True)
    return marks


def _add_data(workspace: Workspace, marks: Path, size: str, seed: int, progress: Progress) -> None:
    from .deliveries import deliveries
    from .world import World

    world = World(seed, workspace.settings.lats, workspace.settings.lons)
    parts, scratch = deliveries(world, SIZES[size]), marks / "files"
    for done, part in enumerate(parts):
        if (marks / part.name).exists():
            continue
        step = Step("Making synthetic data", done, len(parts))
        progress(step)
        scratch.mkdir(exist_ok=True)
        try:
            file = part.write(scratch / part.name)
            workspace.add([file], part.role, source=part.source, progress=lambda _, s=step: progress(s))
        finally:
            shutil.rmtree(scratch)
        (marks / part.name).touch()
    (marks / "added").touch()


def build_demo(
    root: Path | str, progress: Progress = quiet, *, size: str = "default", seed: int = 0, train: bool = True
) -> Path:
    """Make the demo in a new or empty folder, or finish one. A finished demo is left as it is."""
    if size not in SIZES:
        raise UsageError(f"'{size}' is not a size of the demo. Choose from {', '.join(SIZES)}.")
    root = Path(root).expanduser()
    with explaining_writes(root):
        marks = _claim(root, f"{size}-{seed}")
    if not (marks / "added").exists():
        with locked(marks / "demo.lock", progress), explaining_writes(root):
            exists = (root / "meiyu.toml").exists()
            workspace = Workspace.open(root) if exists else Workspace.create(root, SIZES[size].settings())
            _add_data(workspace, marks, size, seed, progress)
    workspace = Workspace.open(root)
    if train and workspace.models.current() is None:
        from ..bridge.training.train import train as train_model

        train_model(workspace, seed, progress)
    return root
