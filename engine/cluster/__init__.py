"""Work past one machine, through dask.distributed. Dask is imported only when a cluster is asked for."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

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
        from .dask_workers import DaskWorkers
    except ImportError as error:
        raise MeiyuError(f"A cluster needs Dask. Install it with: {install_command('cluster')}") from error
    with closing(DaskWorkers(workspace, where, progress)) as workers, using(workers):
        yield
