"""How many threads a process may use. This imports little, so it can be settled before NumPy loads."""

import os
import shutil

# The user's own limit, and what Slurm, PBS, Torque, Grid Engine and LSF set to a job's share of the node.
THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "SLURM_CPUS_PER_TASK",
    "SLURM_CPUS_ON_NODE",
    "NCPUS",
    "PBS_NUM_PPN",
    "NSLOTS",
    "LSB_DJOB_NUMPROC",
)
LOGIN_NODE_THREADS = 4


def threads() -> int:
    """The process's affinity, cut to the scheduler's allocation, or to a few on a login node."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    given = (os.environ.get(name, "") for name in THREAD_LIMITS)
    limits = [int(limit) for limit in given if limit.isdecimal() and int(limit) > 0]
    # A machine that can submit jobs, outside any job, is shared with everyone who is logged in.
    if not limits and cores > LOGIN_NODE_THREADS and any(map(shutil.which, ("sbatch", "qsub", "bsub"))):
        return LOGIN_NODE_THREADS
    return min([cores, *limits])


def limit_threads() -> None:
    """OpenBLAS, MKL and torch all read this when they load, and would otherwise start a thread a core."""
    os.environ["OMP_NUM_THREADS"] = str(threads())
