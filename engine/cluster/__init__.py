"""Work past one machine, through dask.distributed. Dask is imported only when a cluster is asked for."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from unittest.mock import patch

from ...cache.errors import MeiyuError
from ...cache.extras import install_command
from ...cache.progress import Progress, quiet
from ...cache.workers import using
from ...cache.workspace import Workspace


@contextmanager
def cluster(workspace: Workspace, where: str, progress: Progress = quiet) -> Iterator[None]:
    """Within the block, `spread` runs on `where`: slurm, pbs, a scheduler's address or its scheduler file.

    Nothing is started or joined until there is work to share out. `progress` hears of waits for workers.
    """
    try:
        # On import dask-jobqueue makes Ctrl-C exit with status 0, or fails outside the main thread.
        with patch("signal.signal") if "dask_jobqueue" not in sys.modules else nullcontext():
            from .dask_workers import DaskWorkers
    except ImportError as error:
        raise MeiyuError(f"A cluster needs Dask. Install it with: {install_command('cluster')}") from error
    with closing(DaskWorkers(workspace, where, progress)) as workers, using(workers):
        yield
