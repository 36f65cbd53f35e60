"""On which device torch runs, and at which precision."""

import ctypes
import platform
from functools import cache

import torch

from ...cache.errors import Obstacle
from ...cache.threads import threads


@cache
def device() -> torch.device:
    """One GPU when there is one. The first call also holds torch to `threads()`."""
    torch.set_num_threads(min(threads(), torch.get_num_threads()))
    _keep_freed_memory()
    if not torch.cuda.is_available():
        return torch.device("cpu")
    try:
        torch.ones(1, device="cuda")
    except RuntimeError as error:
        raise Obstacle(
            f"The GPU cannot be used: {str(error).splitlines()[0]}. "
            "Set CUDA_VISIBLE_DEVICES to another one, or to nothing to use the processor."
        ) from error
    return torch.device("cuda")


def _keep_freed_memory() -> None:
    """glibc hands each batch's memory back to the kernel; faulting it in again takes a fifth of the time."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(trim_threshold, 512 << 20)
        mallopt(mmap_threshold, 32 << 20)


def fast_precision() -> torch.dtype:
    """bfloat16 where the processor multiplies it natively; emulated, it is slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32
