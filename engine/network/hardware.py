"""On which device torch runs, and at which precision."""

import ctypes
import platform
from functools import cache
from typing import TYPE_CHECKING

from ...cache.threads import threads

if TYPE_CHECKING:
    import torch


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
