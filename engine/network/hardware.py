"""On which device torch runs, and at which precision."""

import ctypes
import platform
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch
from threadpoolctl import ThreadpoolController

from ...cache.errors import MeiyuError
from ...cache.threads import threads

Item, Done = TypeVar("Item"), TypeVar("Done")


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
        raise MeiyuError(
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


def lanes() -> int:
    """How many batches run at once."""
    return torch.get_num_threads() if device().type == "cpu" else 1


def side_by_side(work: Callable[[Item], Done], items: Sequence[Item], at_once: int = 0) -> Iterator[Done]:
    """`map`, with a core for each item: the network's steps are too small to be shared between cores well.

    An item starts only when the one `at_once` places before it is done, so a caller that stops waits little.
    """
    at_once = at_once or 2 * lanes()
    count = min(lanes(), at_once, len(items))
    if count <= 1:
        yield from map(work, items)
        return
    running: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(count, initializer=_hold_thread_to, initargs=(lanes() // count,)) as pool:
        for item in items:
            if len(running) == at_once:
                yield running.popleft().result()
            running.append(pool.submit(work, item))
        while running:
            yield running.popleft().result()


def _hold_thread_to(cores: int) -> None:
    # torch sets a thread's count when it is first asked. `set_num_threads` would reach later threads too.
    torch.get_num_threads()
    _open_mp().limit(limits=cores)


@cache
def _open_mp() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
