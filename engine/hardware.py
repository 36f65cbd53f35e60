"""How many threads to use, on which device, at which precision."""

import ctypes
import os
import platform
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

# What Slurm, PBS, Grid Engine and LSF set to a job's share of the node, and the user's own limit.
THREAD_LIMITS = ("OMP_NUM_THREADS", "SLURM_CPUS_PER_TASK", "NCPUS", "NSLOTS", "LSB_DJOB_NUMPROC")


def threads() -> int:
    """The cores that this process may use: its affinity, cut to what the scheduler allocated."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits = (os.environ.get(name, "") for name in THREAD_LIMITS)
    return min([cores, *(int(limit) for limit in limits if limit.isdecimal() and int(limit) > 0)])


@cache
def device() -> "torch.device":
    """One GPU when there is one. The first call also holds torch to `threads()`."""
    import torch

    torch.set_num_threads(min(threads(), torch.get_num_threads()))
    _keep_freed_memory()
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _keep_freed_memory() -> None:
    """glibc hands each batch's memory back to the kernel; faulting it in again takes a fifth of the time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 512 << 20)
        mallopt(mmap_threshold, 32 << 20)


def fast_precision() -> "torch.dtype":
    """bfloat16 where the processor multiplies it natively; emulated, it is slower than float32."""
    import torch

    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
