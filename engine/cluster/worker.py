"""The program that each submitted job runs. dask-jobqueue writes its arguments."""

import argparse
import asyncio
import os
import shutil
import signal
from pathlib import Path
from typing import NoReturn

from .guarded import QuietWorker, private_scratch, security


async def serve() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("scheduler")
    for option in ("--name", "--interface", "--key", "--death-timeout"):
        parser.add_argument(option)
    given, _ = parser.parse_known_args()
    async with QuietWorker(
        given.scheduler,
        name=given.name,
        interface=given.interface,
        death_timeout=given.death_timeout,
        protocol="tls",
        security=security(Path(given.key)),
        # One task has all the job's cores. The queue guards the memory; Dask would only pause for ever.
        nthreads=1,
        memory_limit=0,
    ) as worker:
        await worker.finished()


def leave(scratch: str) -> NoReturn:
    """At once: with its scheduler gone, a task that is still running must not keep the job alive."""
    shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


if __name__ == "__main__":
    with private_scratch() as folder:
        signal.signal(signal.SIGTERM, lambda *_: leave(folder))
        asyncio.run(serve())
        leave(folder)
