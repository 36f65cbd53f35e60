"""A cluster of meiyu's own: a scheduler in this process, and workers as Slurm or PBS jobs."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dask.config
import platformdirs
from dask_jobqueue.core import Job, JobQueueCluster
from dask_jobqueue.pbs import PBSJob
from dask_jobqueue.slurm import SLURMJob
from distributed import Status

from ...cache.atomic import explaining_writes, scratch
from ...cache.errors import MeiyuError
from ...cache.locate import SETTINGS_FILE
from ...cache.workspace import Workspace
from .guarded import QuietScheduler, new_key, private_scratch, security

WORKER = f"{__package__}.worker"


class _Job(Job):
    def __init__(self, *arguments: Any, security: object = None, **options: Any) -> None:
        """dask-jobqueue would put the key's path in the script unquoted, so it is given another way."""
        super().__init__(*arguments, **options)

    async def close(self) -> None:
        await super().close()
        # dask-jobqueue forgets this, and then a cluster with a refused job cannot close.
        self.status = Status.closed


class _SlurmJob(_Job, SLURMJob):
    pass


class _PbsJob(_Job, PBSJob):
    pass


QUEUES = {"slurm": _SlurmJob, "pbs": _PbsJob}


@dataclass
class Jobs:
    cluster: JobQueueCluster
    most: int

    def keep(self, tasks: int) -> None:
        """Submits jobs for that many tasks, in place of lost ones too. None is given up before the end."""
        wanted = max(min(tasks, self.most), len(self.cluster.worker_spec))
        if len(self.cluster.workers) < wanted:
            try:
                self.cluster.sync(self._submit, wanted)
            except (RuntimeError, ValueError, OSError) as error:
                reason = str(error).rpartition("stderr:")[2].strip()
                raise MeiyuError(
                    f"The queue refused a job: {reason}. Check [cluster] in meiyu.toml."
                ) from error

    async def _submit(self, count: int) -> None:
        self.cluster.scale(jobs=count)
        await self.cluster


@contextmanager
def submitting(workspace: Workspace, queue: str) -> Iterator[Jobs]:
    """On the way out the jobs are cancelled and the key removed; after a kill, by the next one to come."""
    job, settings = QUEUES[queue], workspace.settings.cluster
    if not shutil.which(job.submit_command):
        raise MeiyuError(f"There is no `{job.submit_command}` here. Run it on a node that can submit jobs.")
    stat = (file := workspace.root / SETTINGS_FILE).stat()
    if (settings.prologue or settings.directives) and (stat.st_uid != os.getuid() or stat.st_mode & 0o022):
        raise MeiyuError(
            f"`prologue` and `directives` would run as you, and others can edit {file}. If it is yours, run "
            "`chmod go-w` on it; else move them to your own ~/.config/dask/jobqueue.yaml."
        )
    home = workspace.root if workspace.writable else platformdirs.user_cache_path("meiyu")
    with ExitStack() as stack:
        with explaining_writes(home):
            home.mkdir(parents=True, exist_ok=True)
            key = new_key(stack.enter_context(scratch(home)))
            stack.enter_context(private_scratch())
        try:
            cluster = _cluster(workspace, job, key)
        except (RuntimeError, ValueError) as error:
            raise MeiyuError(f"Cannot start a scheduler: {error}. Check [cluster] in meiyu.toml.") from error
        with cluster:
            yield Jobs(cluster, settings.jobs)


def _cluster(workspace: Workspace, job: Any, key: Path) -> JobQueueCluster:
    settings = workspace.settings.cluster
    prologue = settings.prologue or dask.config.get(f"jobqueue.{job.config_name}.job-script-prologue") or []
    return JobQueueCluster(
        job_cls=job,
        scheduler_cls=QuietScheduler,
        # Given in full, so that none come from the site's configuration of Dask.
        scheduler_options={"dashboard": False, "dashboard_address": None},
        security=security(key),
        interface=settings.interface or None,
        job_name="meiyu",
        cores=settings.cores,
        processes=1,
        memory=f"{settings.memory_gb}GiB",
        walltime=settings.walltime,
        queue=settings.queue or None,
        account=settings.account or None,
        job_extra_directives=list(settings.directives) or None,
        # A job inherits the environment, and with it the few threads of a login node.
        job_script_prologue=[f"export OMP_NUM_THREADS={settings.cores}", *prologue],
        # -P, or a file in the job's first folder could stand in for a module.
        python=f"{shlex.quote(sys.executable)} -P",
        worker_command=WORKER,
        worker_extra_args=["--key", shlex.quote(str(key))],
    )
